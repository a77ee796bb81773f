"""The JSON of a conflict, for MCP and REST."""

from patterns import wire
from patterns.models import Conflict
from patterns.services.flagging import Flagged
from patterns.services.settling import Settled


def conflict(found: Conflict, *, brief: bool = False) -> wire.Json:
    """The older pattern comes first."""
    answer = {
        "id": found.pk,
        "kind": found.kind,
        "tier": found.tier,
        "status": found.state,
        "reason": found.reason,
        "patterns": [wire.pattern(side, brief=brief) for side in found.sides],
        "flagged_by": found.flagged_by,
        "flagged_at": wire.timestamp(found.created_at),
    }
    if found.settled_at:
        answer["outcome"] = found.outcome
        answer["settled_by"] = found.settled_by.name if found.settled_by else "operator"
        answer["settled_at"] = wire.timestamp(found.settled_at)
    return answer


def changed(outcome: Flagged | Settled) -> wire.Json:
    notice = {"notice": " ".join(outcome.notices)} if outcome.notices else {}
    return conflict(outcome.conflict, brief=True) | notice
