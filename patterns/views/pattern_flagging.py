"""Choosing the pattern that this one contradicts or repeats."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from patterns.models import Pattern
from patterns.queries.patterns import get_pattern, live
from patterns.search.searching import list_patterns
from patterns.services.flagging import flag_conflict
from patterns.services.permissions import permitted
from patterns.services.previewing import related_patterns
from patterns.views.finding import pattern_page, url_of
from patterns.views.forms import FlagForm
from patterns.views.responding import report

OFFERED = 8


@require_http_methods(["GET", "HEAD", "POST"])
@pattern_page
def flag(request: HttpRequest, actor: Actor, pattern: Pattern) -> HttpResponse:
    permitted(actor, "flag", str(pattern.uid))
    form, other = FlagForm(request.POST or None), request.POST.get("other", "")
    if form.is_valid():
        try:
            if not other:
                raise Invalid("Choose the other pattern.")
            flagged = flag_conflict(actor, str(pattern.uid), other, **form.cleaned_data)
        except (Invalid, NotFound) as refusal:
            form.add_error(None, str(refusal))
        else:
            report(request, "Flagged for a moderator." if flagged.created else "", flagged.notices)
            return redirect(url_of(pattern))
    query = request.GET.get("q", "")
    context = {"actor": actor, "pattern": pattern, "form": form, "query": query, "other": other}
    # The form's address may be older than the search that found the chosen one.
    context["candidates"] = [each for each in _candidates(actor, pattern, other or query) if each != pattern]
    return render(request, "patterns/flag.html", context, status=Invalid.status if form.errors else 200)


def _candidates(actor: Actor, pattern: Pattern, query: str) -> list[Pattern]:
    if not query.strip():
        return related_patterns(actor, pattern)
    with suppress(NotFound):
        return [get_pattern(actor, query, among=live(actor))]
    return list_patterns(actor, query, limit=OFFERED).patterns


urlpatterns = [path("patterns/<str:pattern_id>/flag/", flag, name="pattern_flag")]
