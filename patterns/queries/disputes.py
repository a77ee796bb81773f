"""The corrections behind a dispute."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F

from patterns.confidence import Ballot, tally
from patterns.models import Vote


class Objection(NamedTuple):
    """One person's unsettled correction, and the id of the first that they made since the last approval."""

    latest: int
    first: int


def objections(ids: Iterable[int]) -> dict[int, list[Objection]]:
    """For each disputed pattern among row ids that came from an actor's own querysets."""
    votes = Vote.objects.filter(
        revision__pattern__in=ids, revision__basis=F("revision__pattern__current__basis"), withdrawal=None
    )
    cast: dict[tuple[int, int], list[Ballot]] = defaultdict(list)
    approvals: dict[int, list[Ballot]] = defaultdict(list)
    for row in votes.values_list("pk", "user", "kind", "created_at", "on_page", "revision__pattern"):
        ballot, pattern = Ballot(*row[:5]), row[5]
        (approvals[pattern] if ballot.kind == Vote.Kind.APPROVE else cast[pattern, ballot.person]).append(
            ballot
        )
    found = defaultdict(list)
    for (pattern, _), ballots in cast.items():
        if latest := tally(ballots + approvals[pattern], author=None, per_person=1).dispute:
            settled = max((each.id for each in approvals[pattern]), default=0)
            unsettled = (each.id for each in ballots if each.kind == Vote.Kind.CORRECT and each.id > settled)
            found[pattern].append(Objection(latest, min(unsettled, default=latest)))
    return dict(found)


def open_corrections(ids: Iterable[int]) -> dict[int, list[Vote]]:
    """Each person's unsettled correction, newest first. Held notes are among them."""
    pattern_of = {each.latest: pattern for pattern, some in objections(ids).items() for each in some}
    found = defaultdict(list)
    for vote in Vote.objects.filter(pk__in=pattern_of).select_related("user"):
        found[pattern_of[vote.pk]].append(vote)
    return dict(found)
