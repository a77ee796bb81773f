"""The first page after joining a team."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.views.acting import page
from accounts.views.addresses import absolute
from patterns.queries.patterns import live, with_text

SHOWN = 6


@require_safe
@page
def welcome(request: HttpRequest, actor: Actor) -> HttpResponse:
    best = live(actor).filter(dispute=None).order_by("-pinned", "-vouched", "-confidence", "-pk")
    then = request.GET.get("next", "")
    context = {
        "actor": actor,
        "patterns": list(with_text(best)[:SHOWN]),
        "mcp_url": absolute(request, "/mcp"),
        "then": then if url_has_allowed_host_and_scheme(then, request.get_host()) else "",
    }
    return render(request, "joining/welcome.html", context)


urlpatterns = [path("welcome/", welcome, name="welcome")]
