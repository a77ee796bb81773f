"""Reading a document, and its history."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.actors import Actor
from accounts.errors import Forbidden
from patterns.models import Document, DocumentVersion
from patterns.queries.documents import get_version, may_read, versions
from patterns.views.bank_text import BOM, Hunks, hunks
from patterns.views.finding import document_page
from patterns.views.responding import page_of

VERSIONS_A_PAGE = 10
LONGEST_RENDERED = 200_000


@require_safe
@document_page
def read(request: HttpRequest, actor: Actor, document: Document, number: int | None = None) -> HttpResponse:
    context = {"actor": actor, "document": document}
    try:
        version = get_version(actor, document, document.version.number if number is None else number)
    except Forbidden as refusal:
        return render(request, "documents/read.html", context | {"refusal": refusal}, status=refusal.status)
    markdown = document.key.endswith((".md", ".markdown")) and version.size <= LONGEST_RENDERED
    # A moderator approves what agents will read, which is the source.
    can_render = markdown and not version.held
    context |= {"version": version, "text": version.content.removeprefix(BOM), "can_render": can_render}
    return render(request, "documents/read.html", context | {"source": "source" in request.GET})


@require_safe
@document_page
def history(request: HttpRequest, actor: Actor, document: Document) -> HttpResponse:
    page = page_of(request, versions(document), VERSIONS_A_PAGE)
    rows = list(versions(document).defer(None)[page.start_index() - 1 : page.end_index() + 1])
    entries = [(row, _changes(actor, row, rows[at + 1 :])) for at, row in enumerate(rows[:VERSIONS_A_PAGE])]
    context = {"actor": actor, "document": document, "page": page, "entries": entries}
    return render(request, "documents/history.html", context)


def _changes(actor: Actor, version: DocumentVersion, earlier: list[DocumentVersion]) -> Hunks | None:
    """Since the last text that the actor may read. None if this version shows them no text."""
    if version.deleted or not may_read(actor, version):
        return None
    before = next((each.content for each in earlier if not each.deleted and may_read(actor, each)), "")
    return hunks(before, version.content)


urlpatterns = [
    path("bank/files/<int:pk>/", read, name="document"),
    path("bank/files/<int:pk>/history/", history, name="document_history"),
    path("bank/files/<int:pk>/history/<int:number>/", read, name="document_version"),
]
