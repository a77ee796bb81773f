"""Decisions on an item of the queue, each refused if its pattern has changed since it was read."""

from collections.abc import Callable

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from accounts.services.writing import writing
from accounts.validation import one_of
from patterns.models import Pattern
from patterns.queries.patterns import get_pattern, get_proposal, visible_or_trash
from patterns.services import forgetting, moderating
from patterns.services.revising import decide_proposal

ON_PATTERNS: dict[str, tuple[Role, Callable[[Actor, str], Pattern]]] = {
    "approve": (Role.MODERATOR, moderating.approve_pattern),
    "reject": (Role.MODERATOR, moderating.reject_pattern),
    "retire": (Role.MODERATOR, moderating.retire_pattern),
    "pin": (Role.MODERATOR, moderating.pin_pattern),
    "unpin": (Role.MODERATOR, moderating.unpin_pattern),
    "accept_deletion": (Role.MODERATOR, forgetting.accept_deletion),
    "release": (Role.MEMBER, moderating.release_capture),
    "forget": (Role.MEMBER, forgetting.forget_pattern),
    "restore": (Role.MEMBER, forgetting.restore_pattern),
}


def decide_as_read(actor: Actor, decision: str, pattern_id: str, *, revision: int, status: str) -> Pattern:
    """With the status, turning down a pending pattern cannot retire one that was approved meanwhile."""
    role, decide = ON_PATTERNS[one_of("decision", decision, list(ON_PATTERNS))]
    with writing(actor, role, "make this decision"):
        _require_unchanged(get_pattern(actor, pattern_id, among=visible_or_trash(actor)), revision, status)
        return decide(actor, pattern_id)


def decide_proposal_as_read(
    actor: Actor, proposal_id: int | None, *, accept: bool, revision: int, status: str
) -> Pattern:
    """`revision` is the pattern's, against which the proposal's changes were shown."""
    with writing(actor, Role.MODERATOR, "decide on proposals"):
        if proposal_id is None:
            raise Invalid("Name the proposal.")
        _require_unchanged(get_proposal(actor, proposal_id).pattern, revision, status)
        return decide_proposal(actor, proposal_id, accept=accept)


def _require_unchanged(pattern: Pattern, revision: int, status: str) -> None:
    if pattern.revision.number != revision:
        raise Outdated(f"Pattern {pattern.uid} was edited after you read it. Read it again.")
    if pattern.status != status:
        raise Outdated(f"Pattern {pattern.uid} has become {pattern.get_status_display().lower()} meanwhile.")
