"""Which buttons a pattern's page shows. The services decide what is allowed; this only spares dead ends."""

from accounts.actors import Actor
from patterns.models import Pattern, Status
from patterns.models.patterns import CAPTURED
from patterns.services.holding import DISCARDED


def offers(actor: Actor, pattern: Pattern) -> dict[str, bool]:
    if not actor.can_write or pattern.status == Status.WITHDRAWN:
        return {}
    live, pending = pattern.status == Status.LIVE, pattern.status == Status.PENDING
    discarded, moderates = pattern.status in DISCARDED, actor.can_moderate
    return {
        "change": live or pending,
        "flag": live,
        "forget": moderates or (actor.is_person(pattern.creator_id) and not discarded),
        "release": pending and pattern.status_reason == CAPTURED,
        "approve": moderates and (live or pending),
        "reject": moderates and pending,
        "pin": moderates and live and not pattern.pinned,
        "unpin": moderates and pattern.pinned,
        "retire": moderates and live,
        "restore": pattern.status == Status.SET_ASIDE or (moderates and discarded),
    }
