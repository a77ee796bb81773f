"""The patterns that are tied to a project's code."""

from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.errors import Invalid
from patterns.models import Pattern
from patterns.queries.filters import Filters, filtered


def anchored(actor: Actor, project: str) -> QuerySet[Pattern]:
    """A global pattern is left out: no one repository can speak for its files."""
    if not project.strip():
        raise Invalid("Name the project whose patterns are to be checked.")
    patterns = filtered(actor, Filters(project, scope="project")).exclude(current__related_files=[])
    return patterns.select_related("current").defer("current__details").order_by("pk")
