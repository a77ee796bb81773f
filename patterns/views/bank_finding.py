"""Finding the bank or the document that a URL names, in whichever of the person's teams has it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.views.acting import TEAM, View, actors_of, page, work_as
from patterns.queries.documents import documents
from patterns.queries.projects import projects


def _page_of(kind: str, rows_of: Callable[[Actor], QuerySet[Any]]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def found(request: HttpRequest, actor: Actor, pk: int, **arguments: Any) -> HttpResponse:
            for each in [actor] if request.GET.get(TEAM) else actors_of(request):
                if row := rows_of(each).filter(pk=pk).first():
                    work_as(request, each)
                    return view(request, each, row, **arguments)
            raise NotFound(f"There is no such {kind} in your teams.")

        return page(found)

    return decorate


bank_page = _page_of("project", projects)
document_page = _page_of("file", lambda actor: documents(actor, deleted=True))
