"""Adding a pattern in the admin."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.utils.html import format_html

from patterns.admin.base import TeamAdmin, moderators_of
from patterns.admin.cells import link_to
from patterns.admin.forms import NewPatternForm
from patterns.services.storing import store_pattern


class PatternAdding(TeamAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        if obj is None:
            kwargs["form"] = type("NewPatternForm", (NewPatternForm,), {"moderators": moderators_of(request)})
        return super().get_form(request, obj, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        """Django goes on with the row that this returns, which may be one that was already there."""
        if change:
            return super().save_form(request, form, change)
        stored = store_pattern(form.actor, form.text, **form.place)
        for notice in stored.notices:
            messages.warning(request, notice)
        for similar in stored.similar:
            messages.info(request, format_html("A similar pattern exists: {}", link_to(similar)))
        if not stored.created:
            vars(request)["has_notices"] = True
        return stored.pattern

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            super().save_model(request, obj, form, change)
