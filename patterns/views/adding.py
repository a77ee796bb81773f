"""Writing a new pattern."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Role
from accounts.views.acting import page
from patterns.queries.projects import projects
from patterns.services.previewing import similar_to_draft
from patterns.services.storing import store_pattern
from patterns.text import Text
from patterns.views.finding import url_of
from patterns.views.forms import PatternForm
from patterns.views.responding import report

PREFILLED = ("title", "content", "project")


@require_http_methods(["GET", "HEAD", "POST"])
@page
def add(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.MEMBER, "store patterns")
    form = PatternForm(request.POST or None, initial={name: request.GET.get(name) for name in PREFILLED})
    if form.is_valid():
        try:
            stored = store_pattern(actor, Text(**form.text_in()), **form.place)
        except Invalid as refusal:
            form.add_error(None, str(refusal))
        else:
            report(request, "Pattern added." if stored.created else "", stored.notices)
            return redirect(url_of(stored.pattern))
    context = {"actor": actor, "form": form, "projects": projects(actor)}
    return render(request, "patterns/new.html", context, status=Invalid.status if form.errors else 200)


@require_POST
@page
def similar(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A POST that writes nothing: a draft may hold a secret, and URLs are logged."""
    form = PatternForm(request.POST)
    form.is_valid()
    try:
        found = similar_to_draft(actor, *(form.cleaned_data[name] for name in PREFILLED))
    except Invalid as refusal:
        return render(request, "patterns/lookalikes.html", {"refusal": refusal}, status=refusal.status)
    return render(request, "patterns/lookalikes.html", {"similar": found})


urlpatterns = [
    path("patterns/new/", add, name="pattern_new"),
    path("patterns/new/similar/", similar, name="pattern_similar"),
]
