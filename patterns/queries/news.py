"""What is new in a team, and what has happened to a person's own patterns."""

from accounts.actors import Actor
from patterns.models import Pattern
from patterns.queries.patterns import in_given_order, live


def newest(actor: Actor, limit: int) -> list[Pattern]:
    return in_given_order(
        actor, list(live(actor).order_by("-created_at").values_list("pk", flat=True)[:limit])
    )


def own_disputed(actor: Actor, limit: int) -> list[Pattern]:
    """The actor's live patterns that someone else has corrected, the latest first."""
    disputed = live(actor).filter(dispute__isnull=False, creator=actor.user)
    ids = disputed.exclude(dispute__user=actor.user).order_by("-dispute_id").values_list("pk", flat=True)
    return in_given_order(actor, list(ids[:limit]))
