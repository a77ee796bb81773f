"""Links imported patterns to those that replaced them."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.writing import writing
from patterns.models import Status
from patterns.queries.patterns import PUBLIC
from patterns.services.arrivals import uid_for


class Succession(NamedTuple):
    retired: UUID
    successor: str
    """Its id in the source."""
    merged: bool


def link_successors(actor: Actor, successions: Sequence[Succession]) -> None:
    """Only what an import retired, and nobody has decided on since, is linked."""
    patterns = actor.team.patterns
    unlinked = patterns.filter(status=Status.RETIRED, replaced_by=None, status_changed_at=F("created_at"))
    for batch in batched(successions, 100):
        with writing(actor, Role.MODERATOR, "import retired patterns"):
            for retired, key, merged in batch:
                named = patterns.filter(Q(uid=uid_for(actor, key)) | Q(import_key=key), status__in=PUBLIC)
                if successor := named.exclude(uid=retired).first():
                    unlinked.filter(uid=retired).update(replaced_by=successor, merged=merged)
