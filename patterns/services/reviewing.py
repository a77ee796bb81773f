"""Decisions that vouch for a text, refused if it has changed since the moderator read it."""

from datetime import date

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.writing import writing
from patterns.models import Pattern
from patterns.services.moderating import pin_pattern
from patterns.services.revising import changeable


def pin_as_read(
    actor: Actor, pattern_id: str, *, revision: int | None = None, review_on: date | None = None
) -> Pattern:
    with writing(actor, Role.MODERATOR, "pin patterns"):
        changeable(actor, pattern_id, revision)
        return pin_pattern(actor, pattern_id, review_on=review_on)
