"""The votes behind a score."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from patterns.confidence import Ballot, Tally, tally
from patterns.models import Pattern, Vote
from patterns.plurals import counted

SHOWN = 20


@dataclass(frozen=True)
class Evidence:
    summary: str
    total: int
    votes: list[Vote]
    """The latest, with counted votes and approvals ahead of those that a later one overrode."""
    counted: frozenset[int]
    ballots: list[Ballot]


def votes_on(pattern: Pattern) -> QuerySet[Vote]:
    """The votes that bear on the current revision, newest first."""
    return Vote.objects.filter(
        revision__pattern=pattern, revision__basis=pattern.revision.basis, withdrawal=None
    )


def ballots_on(pattern: Pattern) -> list[Ballot]:
    explained = ExpressionWrapper(Q(note_held=False) & ~Q(note=""), BooleanField())
    rows = votes_on(pattern).values_list(
        "pk", "user_id", "kind", "created_at", "on_page", explained, "user__is_service"
    )
    return [Ballot._make(row) for row in rows]


def tally_of(pattern: Pattern, ballots: list[Ballot] | None = None) -> Tally:
    """Of all its votes, unless some are given."""
    ballots = ballots_on(pattern) if ballots is None else ballots
    return tally(ballots, author=pattern.revision.user_id, per_person=pattern.team.votes_per_person)


def evidence_for(pattern: Pattern) -> Evidence:
    rows = list(votes_on(pattern).values_list("pk", "kind", "user_id", "session"))
    ballots = ballots_on(pattern)
    weighed = tally_of(pattern, ballots).counted
    services = {ballot.person for ballot in ballots if ballot.by_service}
    parts = []
    for kind, verb in ((Vote.Kind.CONFIRM, "confirmed"), (Vote.Kind.CORRECT, "corrected")):
        if cast := [(person, session) for _, voted, person, session in rows if voted == kind]:
            people = {person for person, _ in cast}
            voters = {"engineer": people - services, "service account": people & services}
            parts.append(
                f"{verb} {counted(len(cast), 'time')} across {counted(len(set(cast)), 'session')} "
                f"by {' and '.join(counted(len(some), noun) for noun, some in voters.items() if some)}"
            )
    revision = pattern.revision
    if revision.imported_confirmations or revision.imported_corrections:
        parts.append(
            f"imported with {counted(revision.imported_confirmations, 'confirmation')} "
            f"and {counted(revision.imported_corrections, 'correction')}"
        )
    if revision.replaced_text:
        parts.append("replaces an earlier text, which counts as one correction")
    shown = sorted(rows, key=lambda row: row[0] not in weighed and row[1] != Vote.Kind.APPROVE)[:SHOWN]
    votes = Vote.objects.filter(pk__in=[row[0] for row in shown]).select_related("user", "token")
    return Evidence("; ".join(parts) or "no votes yet", len(rows), list(votes), weighed, ballots)


def pinned_since(pattern: Pattern) -> datetime | None:
    if not pattern.pinned:
        return None
    pin = pattern.team.events.filter(subject=str(pattern.uid), action="pattern.pinned").first()
    return pin.created_at if pin else pattern.last_confirmed_at
