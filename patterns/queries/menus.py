"""What the list's filters offer, at a cost that does not grow with the team's patterns."""

from accounts.actors import Actor
from patterns.models import Label
from patterns.queries.patterns import live

RECENT_PATTERNS = 300


def people(actor: Actor) -> dict[str, str]:
    """Names by email."""
    return dict(actor.team.memberships.order_by("user__name").values_list("user__email", "user__name"))


def recent_labels(actor: Actor) -> dict[str, list[str]]:
    """The domains and tags of the newest live patterns, by kind."""
    newest = live(actor).order_by("-created_at").values("pk")[:RECENT_PATTERNS]
    labels = sorted(set(Label.objects.filter(pattern__in=newest).values_list("kind", "value")))
    return {kind: [value for each, value in labels if each == kind] for kind in Label.Kind.values}
