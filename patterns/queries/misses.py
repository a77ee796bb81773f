"""The searches that found nothing: what the team has not written down."""

from typing import Any

from django.db.models import Count, QuerySet, Window
from django.db.models.functions import RowNumber

from accounts.actors import Actor
from accounts.models import Role
from patterns.models import Miss
from patterns.queries.projects import get_project


def misses(actor: Actor) -> QuerySet[Miss]:
    actor.require(Role.MODERATOR, "read unanswered searches")
    return Miss.objects.filter(team=actor.team)


def unanswered_searches(actor: Actor, project: str = "") -> QuerySet[Any]:
    found = misses(actor)
    return grouped(found.filter(project=get_project(actor, project)) if project.strip() else found)


def grouped(found: QuerySet[Miss]) -> QuerySet[Any]:
    """The latest miss of each search, with the number of `times` that it was made. The commonest lead."""
    same = ["team", "digest"]
    counted = found.annotate(
        times=Window(Count("pk"), same), place=Window(RowNumber(), same, ["-created_at", "-pk"])
    )
    return counted.filter(place=1).select_related("project").order_by("-times", "-created_at", "-pk")
