"""The buttons that change a pattern's standing. Those with a question first ask it on a page."""

from typing import NamedTuple

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import path

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Outdated
from patterns.models import Pattern, Status
from patterns.services.decisions import decide
from patterns.services.permissions import permitted
from patterns.services.seen import Seen
from patterns.views.finding import pattern_page, url_of
from patterns.views.forms import PinForm, RetireForm


class Action(NamedTuple):
    done: str
    question: str = ""
    form: type[Form] = Form


ACTIONS = {
    "approve": Action("Approved."),
    "reject": Action("Rejected."),
    "release": Action("Released. The team can find it now."),
    "unpin": Action("Unpinned."),
    "restore": Action("Restored."),
    "pin": Action(
        "Pinned.",
        "A pinned pattern is vouched for and does not fade. It comes up for review on a date.",
        PinForm,
    ),
    "retire": Action(
        "Retired.",
        "Searches will leave it out, and the agents that received it are told. You can restore it.",
        RetireForm,
    ),
    "forget": Action(
        "Forgotten. It can be restored from the trash for 30 days.",
        "It goes from every search and page at once. It can be restored from the trash for 30 days.",
    ),
}


@pattern_page
def act(request: HttpRequest, actor: Actor, pattern: Pattern, name: str) -> HttpResponse:
    action = ACTIONS[name]
    if request.method != "POST":
        if not action.question:
            return HttpResponseNotAllowed(["POST"])
        return _ask(request, actor, permitted(actor, name, str(pattern.uid)), name, action.form())
    form = action.form(request.POST)
    try:
        if form.is_valid():
            seen = Seen.parse(request.POST.get("seen", ""))
            pattern = decide(actor, name, str(pattern.uid), seen, **form.cleaned_data)
            messages.success(request, action.done)
            return redirect("patterns" if pattern.status == Status.FORGOTTEN else url_of(pattern))
    except (Invalid, NotFound, Outdated) as refusal:
        if not action.question:
            # The page shows the pattern as it is now, with the buttons that apply.
            messages.error(request, str(refusal))
            return redirect(url_of(pattern))
        form.add_error(None, str(refusal))
        return _ask(request, actor, pattern, name, form, refusal.status)
    return _ask(request, actor, pattern, name, form, Invalid.status)


def _ask(
    request: HttpRequest, actor: Actor, pattern: Pattern, name: str, form: Form, status: int = 200
) -> HttpResponse:
    context = {"actor": actor, "pattern": pattern, "name": name, "action": ACTIONS[name], "form": form}
    return render(request, "patterns/ask.html", context | {"revision": pattern.revision}, status=status)


urlpatterns = [
    path(f"patterns/<str:pattern_id>/{name}/", act, {"name": name}, name=f"pattern_{name}")
    for name in ACTIONS
]
