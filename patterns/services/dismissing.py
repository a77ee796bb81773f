"""Clearing an unanswered search from the list."""

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.models import Role
from accounts.services.writing import record, writing
from accounts.validation import check_length
from patterns import limits
from patterns.queries.misses import misses


def dismiss_search(actor: Actor, digest: str) -> int:
    """Delete every record of the search, and say how many. It returns if it goes unanswered again."""
    with writing(actor, Role.MODERATOR, "dismiss unanswered searches"):
        times, _ = misses(actor).filter(digest=check_length("id", digest, limits.LABEL)).delete()
        if not times:
            raise NotFound("There is no such unanswered search.")
        # A short query could be guessed from its digest, and events outlive misses.
        record(actor, "search.dismissed", times=times)
    return times
