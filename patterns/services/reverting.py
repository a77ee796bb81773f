"""A pattern's text and status, once some of its rows are withdrawn or put back. The caller holds the lock."""

from accounts.actors import Actor
from accounts.services.writing import record
from patterns.models import Pattern, Status, Vote
from patterns.queries.evidence import votes_on
from patterns.queries.withdrawals import latest_standing
from patterns.screening import suspicion
from patterns.services.holding import UNAPPROVED
from patterns.services.moderating import set_status
from patterns.services.retracting import advice_changed
from patterns.services.revising import make_current
from patterns.services.scoring import rescore


def settle(actor: Actor, pattern: Pattern) -> None:
    """Give a pattern its latest text that stands, or take it away if none does."""
    standing = _standing(pattern)
    if standing and standing != pattern.current_id:
        make_current(pattern, pattern.revisions.get(pk=standing))
    else:
        pattern.relied_on = False
        rescore(pattern)
    settle_status(actor, pattern)
    advice_changed(actor.team)


def settle_status(actor: Actor, pattern: Pattern) -> None:
    """A forgotten pattern stays so, and comes here again when it is restored."""
    stands = _standing(pattern) is not None
    if not stands and pattern.status not in (Status.WITHDRAWN, Status.FORGOTTEN):
        set_status(actor, pattern, Status.WITHDRAWN, pattern.status_reason)
        _unmerge(actor, pattern)
    if stands and pattern.status == Status.WITHDRAWN:
        set_status(actor, pattern, pattern.former_status, pattern.status_reason)
    if pattern.status in (Status.LIVE, Status.RETIRED) and _lacks_approval(pattern):
        # Anyone can read a retired pattern by its id, and only its author a rejected one.
        held = Status.PENDING if pattern.status == Status.LIVE else Status.REJECTED
        set_status(actor, pattern, held, UNAPPROVED)
    elif pattern.status_reason == UNAPPROVED and not _lacks_approval(pattern):
        if pattern.status == Status.PENDING:
            set_status(actor, pattern, Status.LIVE)
        elif pattern.status == Status.REJECTED:
            set_status(actor, pattern, Status.RETIRED)


def _standing(pattern: Pattern) -> int | None:
    history = pattern.revisions.order_by("number").values_list("pk", "digest", "withdrawal")
    return latest_standing((pk, digest, bool(gone)) for pk, digest, gone in history)


def _lacks_approval(pattern: Pattern) -> bool:
    """Text that was never let out, or that reads like an attack, is public only on a moderator's word."""
    revision = pattern.revision
    if revision.by_moderator or votes_on(pattern).filter(kind=Vote.Kind.APPROVE).exists():
        return False
    return revision.number < pattern.public_from or bool(suspicion("\n".join(revision.text.prose)))


def _unmerge(actor: Actor, survivor: Pattern) -> None:
    for duplicate in actor.team.patterns.filter(replaced_by=survivor, status=Status.RETIRED, merged=True):
        set_status(actor, duplicate, Status.LIVE)
        record(actor, "pattern.restored", duplicate.uid, status=duplicate.status)
