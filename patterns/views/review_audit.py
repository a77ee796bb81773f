"""The audit log. Its filters live in the URL."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.queries import members
from accounts.views.acting import page
from patterns.queries.audit_log import audit_log
from patterns.views.responding import page_of
from patterns.views.review_sentences import SENTENCES, tell


@require_safe
@page
def audit(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = {name: request.GET.get(name, "") for name in ("person", "action", "pattern")}
    shown = page_of(request, audit_log(actor, **filters))
    context = {
        "actor": actor,
        "page": shown,
        "entries": tell(actor, list(shown)),
        "filters": filters,
        "people": list(members(actor).values_list("user__email", flat=True)),
        "actions": sorted({*SENTENCES, filters["action"]} - {""}),
    }
    return render(request, "review/audit.html", context)


urlpatterns = [path("review/audit/", audit, name="audit")]
