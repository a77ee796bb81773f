"""One pattern, and voting on it."""

from collections.abc import Callable

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.errors import Invalid, Outdated
from patterns import confidence
from patterns.models import Pattern, Status
from patterns.queries.evidence import evidence_for
from patterns.services.outcomes import Changed
from patterns.services.voting import confirm_pattern, correct_pattern
from patterns.views.finding import pattern_page, url_of
from patterns.views.forms import ConfirmForm, CorrectForm


@require_safe
@pattern_page
def show(request: HttpRequest, actor: Actor, pattern: Pattern) -> HttpResponse:
    return _render(request, actor, pattern)


@require_POST
@pattern_page
def confirm(request: HttpRequest, actor: Actor, pattern: Pattern) -> HttpResponse:
    return _vote(request, actor, pattern, ConfirmForm(request.POST, auto_id="confirm-%s"), confirm_pattern)


@require_POST
@pattern_page
def correct(request: HttpRequest, actor: Actor, pattern: Pattern) -> HttpResponse:
    return _vote(request, actor, pattern, CorrectForm(request.POST, auto_id="correct-%s"), correct_pattern)


def _vote(
    request: HttpRequest, actor: Actor, pattern: Pattern, form: Form, service: Callable[..., Changed]
) -> HttpResponse:
    if not form.is_valid():
        form.add_error(None, "The form did not say which revision you read. Check the text and try again.")
        return _render(request, actor, pattern, form, Invalid.status)
    try:
        outcome = service(actor, str(pattern.uid), **form.cleaned_data)
    except (Invalid, Outdated) as refusal:
        form.add_error(None, str(refusal))
        return _render(request, actor, pattern, form, refusal.status)
    before, after = outcome.previous_confidence, outcome.pattern.score().value
    change = f"stays at {after:.3f}" if before == after else f"went from {before:.3f} to {after:.3f}"
    messages.success(request, f"Confidence {change}.")
    for notice in outcome.notices:
        messages.info(request, notice)
    return redirect(url_of(pattern))


def _render(
    request: HttpRequest, actor: Actor, pattern: Pattern, refused: Form | None = None, status: int = 200
) -> HttpResponse:
    context = {
        "actor": actor,
        "pattern": pattern,
        "revision": pattern.revision,
        "score": pattern.score(),
        "constants": confidence,
        "evidence": evidence_for(pattern),
        "can_vote": actor.can_write and pattern.status in (Status.LIVE, Status.PENDING),
        "refused": refused,
        "confirm_form": refused if isinstance(refused, ConfirmForm) else ConfirmForm(auto_id="confirm-%s"),
        "correct_form": refused if isinstance(refused, CorrectForm) else CorrectForm(auto_id="correct-%s"),
    }
    return render(request, "patterns/detail.html", context, status=status)


urlpatterns = [
    path("patterns/<str:pattern_id>/", show, name="pattern"),
    path("patterns/<str:pattern_id>/confirm/", confirm, name="pattern_confirm"),
    path("patterns/<str:pattern_id>/correct/", correct, name="pattern_correct"),
]
