"""What the scan's verdict on a pair does to the pair's conflict."""

from accounts.actors import Actor
from accounts.services.writing import record
from patterns.conflicts.judge import Verdict
from patterns.models import Conflict, Pattern
from patterns.queries.conflicts import share_readers
from patterns.services.flagging import (
    Claim,
    open_flag,
    raise_flag,
    save_with_current_texts,
    standing_ruling,
    weight,
)


def apply_verdict(scan: Actor, one: Pattern, other: Pattern, verdict: Verdict | None, *, sure: bool) -> None:
    """`sure` is false if the judge wanted the model and lacked it. The caller holds the write lock."""
    conflict = open_flag(one, other)
    claim = Claim(verdict.kind, verdict.tier, verdict.reason) if verdict else None
    if conflict is None:
        if claim and not standing_ruling(one, other):
            raise_flag(scan, one, other, claim, None)
    elif conflict.user_id:
        _review_persons_flag(scan, conflict, claim)
    elif sure or not conflict.says_the_same:
        _review_own_flag(scan, conflict, claim)


def _review_own_flag(scan: Actor, conflict: Conflict, claim: Claim | None) -> None:
    if claim is None:
        conflict.status = Conflict.Status.LAPSED
        conflict.save()
        record(scan, "conflict.lapsed", conflict.subject)
    else:
        conflict.kind, conflict.tier, conflict.reason = claim.kind, claim.tier, claim.reason
        save_with_current_texts(conflict)


def _review_persons_flag(scan: Actor, conflict: Conflict, claim: Claim | None) -> None:
    """A person sees what the judge cannot, so only a moderator closes their flag."""
    stands = conflict.says_the_same and share_readers(*conflict.sides)
    if claim and all(weight(claim)) and not (stands and all(weight(conflict))):
        # Else a weak flag, raised first, would keep a contradiction out of searches.
        raise_flag(scan, conflict.first, conflict.second, claim, conflict)
        return
    if not stands and conflict.tier == Conflict.Tier.LIKELY:
        conflict.tier = Conflict.Tier.POSSIBLE
        record(scan, "conflict.lowered", conflict.subject)
    save_with_current_texts(conflict)
