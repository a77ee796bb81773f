"""The buttons that change a pattern's standing. Those with a question first ask it on a page."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import path

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from accounts.models import Role
from patterns.models import Pattern, Status
from patterns.services import forgetting, moderating
from patterns.views.finding import pattern_page, url_of
from patterns.views.forms import ApproveForm, PinForm, RetireForm


@dataclass(frozen=True)
class Action:
    service: Callable[..., Pattern]
    done: str
    form: type[Form] = Form
    question: str = ""
    asked_of: Role = Role.MODERATOR


ACTIONS = {
    "approve": Action(moderating.approve_pattern, "Approved.", ApproveForm),
    "reject": Action(moderating.reject_pattern, "Rejected."),
    "release": Action(moderating.release_capture, "Released. The team can find it now."),
    "unpin": Action(moderating.unpin_pattern, "Unpinned."),
    "restore": Action(forgetting.restore_pattern, "Restored."),
    "pin": Action(
        moderating.pin_pattern,
        "Pinned.",
        PinForm,
        "A pinned pattern is vouched for and does not fade. It comes up for review on a date.",
    ),
    "retire": Action(
        moderating.retire_pattern,
        "Retired.",
        RetireForm,
        "Searches will leave it out, and the agents that received it are told. You can restore it.",
    ),
    "forget": Action(
        forgetting.forget_pattern,
        "Forgotten. It can be restored from the trash for 30 days.",
        question="It goes from every search and page at once. It can be restored from the trash for 30 days.",
        asked_of=Role.MEMBER,
    ),
}


@pattern_page
def act(request: HttpRequest, actor: Actor, pattern: Pattern, name: str) -> HttpResponse:
    action = ACTIONS[name]
    if request.method != "POST":
        if not action.question:
            return HttpResponseNotAllowed(["POST"])
        actor.require(action.asked_of, f"{name} patterns")
        return _ask(request, actor, pattern, name, action.form())
    form = action.form(request.POST)
    try:
        if not form.is_valid():
            raise Invalid(f"Nothing was changed, because of the form's {', '.join(form.errors)}.")
        pattern = action.service(actor, str(pattern.uid), **form.cleaned_data)
    except (Invalid, Outdated) as refusal:
        if not action.question:
            raise
        if not form.errors:
            form.add_error(None, str(refusal))
        return _ask(request, actor, pattern, name, form, refusal.status)
    messages.success(request, action.done)
    return redirect("patterns" if pattern.status == Status.FORGOTTEN else url_of(pattern))


def _ask(
    request: HttpRequest, actor: Actor, pattern: Pattern, name: str, form: Form, status: int = 200
) -> HttpResponse:
    context = {"actor": actor, "pattern": pattern, "name": name, "action": ACTIONS[name], "form": form}
    return render(request, "patterns/ask.html", context, status=status)


urlpatterns = [
    path(f"patterns/<str:pattern_id>/{name}/", act, {"name": name}, name=f"pattern_{name}")
    for name in ACTIONS
]
