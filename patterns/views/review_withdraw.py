"""Withdrawing a source: choose it, preview, confirm, and undo."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from accounts.views.acting import page
from patterns.queries.withdrawals import EFFECTS, withdrawals
from patterns.services.withdrawing import preview_withdrawal, undo_withdrawal, withdraw
from patterns.views.review_paging import back_to, page_of
from patterns.views.source_form import SourceForm


@require_http_methods(["GET", "HEAD", "POST"])
@page
def withdraw_source(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, Any] = {"actor": actor, "page": page_of(request, withdrawals(actor))}
    confirmed = request.method == "POST"
    given = request.POST if confirmed else request.GET
    form = SourceForm(actor, given if confirmed or given.keys() & SourceForm.base_fields.keys() else None)
    try:
        if form.is_valid() and confirmed:
            withdraw(actor, form.source, reason=form.cleaned_data["reason"])
            messages.success(request, "Withdrawn. You can undo it below.")
            return redirect("withdraw")
        if form.is_valid():
            preview = preview_withdrawal(actor, form.source)
            effects = [(pattern, effect, EFFECTS[effect]) for pattern, effect in preview.effects]
            context |= {"preview": preview, "effects": effects}
    except (Invalid, NotFound) as refusal:
        form.add_error(None, str(refusal))
    status = Invalid.status if form.errors else 200
    return render(request, "review/withdraw.html", context | {"form": form}, status=status)


@require_POST
@page
def undo(request: HttpRequest, actor: Actor, withdrawal_id: int) -> HttpResponse:
    undo_withdrawal(actor, withdrawal_id)
    messages.success(request, "The withdrawal is undone.")
    return back_to("withdraw", request)


urlpatterns = [
    path("review/withdraw/", withdraw_source, name="withdraw"),
    path("review/withdraw/<int:withdrawal_id>/undo/", undo, name="withdraw_undo"),
]
