"""Projects, with how much each holds and when it last changed."""

from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Greatest

from accounts.actors import Actor
from accounts.errors import NotFound
from patterns.models import Project, Status
from patterns.queries.projects import projects


def with_activity(actor: Actor) -> QuerySet[Project]:
    """`live` counts its live patterns, and `active_at` is when one was last written or confirmed."""
    live = Q(patterns__status=Status.LIVE)
    latest = Greatest("patterns__current__created_at", "patterns__last_confirmed_at")
    counted = projects(actor).annotate(
        live=Count("patterns", filter=live), active_at=Max(latest, filter=live)
    )
    return counted.order_by("name").prefetch_related("aliases")


def project_numbered(actor: Actor, number: int) -> Project:
    if project := with_activity(actor).filter(pk=number).first():
        return project
    raise NotFound(f"Project not found: {number}")
