"""The projects' banks: their files, search, and what is done to a whole bank."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.views.acting import page
from patterns.models import Project
from patterns.queries.documents import documents, held_documents
from patterns.queries.projects import get_project, projects
from patterns.search.documents import search_documents
from patterns.services.documents import delete_bank, restore_bank, start_bank
from patterns.views.finding import bank_page
from patterns.views.responding import page_of

FILES_A_PAGE = 100
PASSAGES_SHOWN = 20


@require_safe
@page
def banks(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _listing(request, actor, None)


@require_safe
@bank_page
def bank(request: HttpRequest, actor: Actor, project: Project) -> HttpResponse:
    return _listing(request, actor, project)


@require_POST
@page
def start(request: HttpRequest, actor: Actor) -> HttpResponse:
    name = request.POST.get("project", "")
    try:
        added = start_bank(actor, name)
    except Invalid as refusal:
        return _listing(request, actor, None, refusal=str(refusal), typed=name)
    messages.success(request, f"Added {_files(len(added))}." if added else "It has all six files already.")
    return redirect("bank", get_project(actor, name).pk)


@require_POST
@bank_page
def delete(request: HttpRequest, actor: Actor, project: Project) -> HttpResponse:
    count = len(delete_bank(actor, project.name))
    messages.success(request, f"Deleted {_files(count)}. The bank can be restored for 30 days.")
    return redirect(reverse("bank", args=[project.pk], query={"show": "deleted"}))


@require_POST
@bank_page
def restore(request: HttpRequest, actor: Actor, project: Project) -> HttpResponse:
    messages.success(request, f"Restored {_files(len(restore_bank(actor, project.name)))}.")
    return redirect("bank", project.pk)


def _listing(request: HttpRequest, actor: Actor, project: Project | None, **more: str) -> HttpResponse:
    query, show = request.GET.get("q", ""), request.GET.get("show", "")
    scope = {"project": project} if project else {}
    rows = documents(actor)
    if show == "deleted":
        rows = documents(actor, deleted=True).filter(current__deleted=True)
    elif show == "held":
        rows = held_documents(actor)
    context: dict[str, Any] = {"actor": actor, "project": project, "projects": projects(actor)}
    context |= {"query": query, "show": show}
    if query.strip():
        try:
            hits = search_documents(actor, query, project.name if project else "", limit=PASSAGES_SHOWN)
            context["hits"] = hits
        except Invalid as refusal:
            more["refusal"] = str(refusal)
    else:
        files = page_of(request, rows.filter(**scope), FILES_A_PAGE)
        context |= {"page": files, "restorable": any(each.version.with_bank for each in files)}
    context["waiting"] = held_documents(actor).filter(**scope).count() if actor.can_moderate else 0
    status = Invalid.status if "refusal" in more else 200
    return render(request, "documents/list.html", context | more, status=status)


def _files(count: int) -> str:
    return f"{count:,} file{pluralize(count)}"


urlpatterns = [
    path("bank/", banks, name="banks"),
    path("bank/start/", start, name="bank_start"),
    path("bank/<int:pk>/", bank, name="bank"),
    path("bank/<int:pk>/delete/", delete, name="bank_delete"),
    path("bank/<int:pk>/restore/", restore, name="bank_restore"),
]
