"""Withdrawing a source: choose it, preview, confirm, and undo."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.views.acting import page
from patterns.queries.withdrawals import withdrawals
from patterns.services.withdrawing import undo_withdrawal
from patterns.views.responding import back_to, page_of
from patterns.views.source_form import preview_or_withdraw


@require_http_methods(["GET", "HEAD", "POST"])
@page
def withdraw_source(request: HttpRequest, actor: Actor) -> HttpResponse:
    past = page_of(request, withdrawals(actor))
    if (context := preview_or_withdraw(request, actor)) is None:
        messages.success(request, "Withdrawn. You can undo it below.")
        return redirect("withdraw")
    status = Invalid.status if context["form"].errors else 200
    return render(request, "review/withdraw.html", context | {"page": past}, status=status)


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
