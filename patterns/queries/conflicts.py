"""Which conflicts an actor may see, and the other sides that a search must show."""

from collections.abc import Sequence

from django.db.models import QuerySet

from accounts.actors import Actor
from patterns.models import Conflict, Pattern, Status
from patterns.queries.patterns import in_given_order
from patterns.search.sql import in_ids, rows

OPPONENTS = 3


def open_conflicts(actor: Actor) -> QuerySet[Conflict]:
    """Those that wait for a moderator."""
    return actor.team.conflicts.filter(
        status=Conflict.Status.OPEN, withdrawal=None, first__status=Status.LIVE, second__status=Status.LIVE
    )


def opponents(actor: Actor, patterns: Sequence[Pattern]) -> dict[int, list[tuple[Conflict, Pattern]]]:
    """The other sides of each pattern's open likely contradictions, by its row id. Most have no entry."""
    ids = {pattern.pk for pattern in patterns}
    if not ids or not (suspects := _likely_contradictions(ids)):
        return {}
    conflicts = open_conflicts(actor).filter(pk__in=suspects).select_related("user").order_by("pk")
    chosen: dict[int, list[tuple[Conflict, int]]] = {}
    # The scan's flags go first, so that nobody can crowd them out.
    for conflict in sorted(conflicts, key=lambda each: each.user_id is not None):
        for side, other in ((conflict.first_id, conflict.second_id), (conflict.second_id, conflict.first_id)):
            if side in ids and len(chosen.setdefault(side, [])) < OPPONENTS:
                chosen[side].append((conflict, other))
    wanted = [other for pairs in chosen.values() for _, other in pairs]
    loaded = {pattern.pk: pattern for pattern in in_given_order(actor, wanted)}
    return {
        side: [(conflict, loaded[other]) for conflict, other in pairs if other in loaded]
        for side, pairs in chosen.items()
    }


def _likely_contradictions(ids: set[int]) -> list[int]:
    select = (
        "SELECT id FROM patterns_conflict "
        "WHERE status = 'open' AND tier = 'likely' AND kind = 'contradiction' AND "
    )
    (first, params), (second, _) = in_ids("first_id", ids), in_ids("second_id", ids)
    return [row[0] for row in rows(f"{select}{first} UNION ALL {select}{second}", params * 2)]
