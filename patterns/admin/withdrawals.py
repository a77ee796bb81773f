"""Who received what, and withdrawing a source."""

from typing import Any

from django.contrib import messages
from django.contrib.admin import action
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.decorators import display

from accounts.actors import Actor
from accounts.errors import Refusal
from patterns.admin.base import TeamAdmin, moderators_of
from patterns.models import Serving, Status, Withdrawal
from patterns.queries.withdrawals import EFFECTS
from patterns.screening import reveal
from patterns.services.withdrawing import preview_withdrawal, undo_withdrawal, withdraw
from patterns.views.source_form import SourceForm


class ServingAdmin(TeamAdmin):
    list_display = ["headline", "revision", "user", "token", "session", "times", "last_at", "session_told"]
    list_select_related = ["revision", "user", "token", "team"]
    list_filter = ["team", "last_at", "session_told"]
    search_fields = ["^pattern__uid", "user__email", "=session"]
    search_help_text = "Pattern id, email or agent session"
    fields = [*list_display, "first_at", "person_told"]

    def rows_of(self, actor: Actor) -> Any:
        return actor.team.servings.exclude(pattern__status=Status.FORGOTTEN)

    @display(description="Pattern")
    def headline(self, serving: Serving) -> str:
        return reveal(serving.revision.headline)


class WithdrawalAdmin(TeamAdmin):
    list_display = ["__str__", "since", "until", "user", "created_at", "undone_at"]
    list_select_related = ["user", "of_person", "of_token", "team"]
    list_filter = ["team"]
    fields = ["of_person", "of_token", "of_session", "since", "until", "reason", "user", "undone_at"]
    actions = ["undo"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """A GET with a source previews it, and a POST withdraws it."""
        moderators = moderators_of(request)
        actor = next(
            (each for each in moderators if str(each.team.pk) == request.GET.get("team")), moderators[0]
        )
        given = request.POST or (request.GET if request.GET.keys() - {"team"} else None)
        form, effects, preview = SourceForm(actor, given), [], None
        try:
            if form.is_valid() and request.method == "POST":
                withdraw(actor, form.source, reason=form.cleaned_data["reason"])
                messages.success(request, "Withdrawn. Those who received any of it will be told.")
                return redirect("admin:patterns_withdrawal_changelist")
            if form.is_valid():
                preview = preview_withdrawal(actor, form.source)
                effects = [(pattern, effect, EFFECTS[effect]) for pattern, effect in preview.effects]
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        context = {
            "form": form,
            "preview": preview,
            "effects": effects,
            "actor": actor,
            "moderators": moderators,
        }
        context |= {**self.admin_site.each_context(request), "title": "Withdraw a source", "opts": self.opts}
        return TemplateResponse(request, "admin/withdraw.html", context)

    @action(description="Undo")
    def undo(self, request: HttpRequest, rows: Any) -> None:
        self.act_on(request, rows, "Undid", lambda actor, row: undo_withdrawal(actor, row.pk))


ADMINS = {Serving: ServingAdmin, Withdrawal: WithdrawalAdmin}
