"""The list of patterns. Its query, filters and page live in the URL."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.views.acting import page
from patterns.queries.filters import STATES, Filters
from patterns.queries.projects import projects
from patterns.search.searching import list_patterns

PAGE_SIZE = 50
CHIPS = ("scope", "domain", "tag", "person")


@require_safe
@page
def browse(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "")
    filters = Filters(
        tags=request.GET.getlist("tag"),
        **{name: request.GET.get(name, "") for name in ("project", "scope", "domain", "status", "person")},
    )
    context = {
        "query": query,
        "filters": filters,
        "chips": _chips(request.GET),
        "narrowed": any(request.GET.get(name) for name in ("q", "project", "status", *CHIPS)),
        "projects": list(projects(actor).values_list("name", flat=True)),
        "states": STATES,
    }
    try:
        results = _results(actor, query, filters, request.GET.get("page", ""))
    except Invalid as refusal:
        return render(request, "patterns/list.html", {**context, "refusal": refusal}, status=refusal.status)
    return render(request, "patterns/list.html", context | results)


def _results(actor: Actor, query: str, filters: Filters, asked: str) -> dict[str, Any]:
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 8 else 1
    listing = list_patterns(actor, query, filters, limit=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    shown = Paginator(range(listing.count), PAGE_SIZE).get_page(number)
    if shown.number != number:
        return _results(actor, query, filters, str(shown.number))
    return {"patterns": listing.patterns, "page": shown}


def _chips(given: QueryDict) -> list[dict[str, str]]:
    """The filters that have no control of their own, each with the query string that lacks it."""
    chips = []
    for name in CHIPS:
        for value in filter(None, given.getlist(name)):
            rest = given.copy()
            rest.setlist(name, [other for other in given.getlist(name) if other != value])
            rest.pop("page", None)
            chips.append({"name": name, "value": value, "without": rest.urlencode()})
    return chips


urlpatterns = [path("patterns/", browse, name="patterns")]
