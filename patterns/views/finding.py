"""Finding the pattern that a URL names, in whichever of the person's teams has it."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.views.acting import TEAM, View, actors_of, page, work_as
from patterns.models import Pattern
from patterns.queries.patterns import get_pattern


def pattern_page(view: View) -> View:
    """A `page` whose view is called with `(request, actor, pattern, ...)`, in the pattern's team."""

    @wraps(view)
    def found(request: HttpRequest, actor: Actor, pattern_id: str, **arguments: Any) -> HttpResponse:
        actor, pattern = _find([actor] if request.GET.get(TEAM) else actors_of(request), pattern_id)
        work_as(request, actor)
        return view(request, actor, pattern, **arguments)

    return page(found)


def url_of(pattern: Pattern) -> str:
    return reverse("pattern", args=[pattern.uid])


def _find(actors: list[Actor], pattern_id: str) -> tuple[Actor, Pattern]:
    actor, *others = actors
    try:
        return actor, get_pattern(actor, pattern_id)
    except NotFound:
        if not others:
            raise
    return _find(others, pattern_id)
