"""Patterns in the admin: find, edit, approve and reject."""

from typing import Any

from django.contrib.admin import action
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.views.decorators.http import require_POST
from unfold.decorators import display

from accounts.actors import Actor
from accounts.errors import Invalid
from patterns.admin.base import TeamAdmin, moderators_of
from patterns.admin.filters import StateFilter
from patterns.admin.forms import PatternForm
from patterns.models import Pattern
from patterns.queries.patterns import visible, with_text
from patterns.screening import reveal
from patterns.services.moderating import approve_pattern, reject_pattern
from patterns.services.revising import edit_pattern
from patterns.templatetags.lore import ago, state_name
from patterns.views.finding import url_of

COLOURS = {"vouched": "success", "disputed": "danger", "pending": "warning"}


class PatternAdmin(TeamAdmin):
    list_display = ["headline", "state", "score", "place", "team", "creator", "added"]
    list_filter = [StateFilter, "team", "project", "creator", "created_at"]
    search_fields = ["^uid", *(f"current__{name}" for name in ("title", "content", "why", "domain", "tags"))]
    search_help_text = "Text, tag or id"
    ordering = ["-pk"]
    actions = ["approve", "reject"]

    form = PatternForm
    change_form_outer_before_template = "admin/patterns/review.html"
    fieldsets = [
        ("Text", {"fields": ["title", "content", "why", "impact", "details"]}),
        (
            "Filing",
            {"fields": [("project_name", "domain"), ("category", "source"), ("tags", "related_files")]},
        ),
        ("This edit", {"fields": ["wording_only", "seen"]}),
    ]

    def rows_of(self, actor: Actor) -> QuerySet[Pattern]:
        return visible(actor)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pattern]:
        return with_text(super().get_queryset(request)).select_related("team").defer("current__details")

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [name for name in self.list_display if name != "team" or len(moderators_of(request)) > 1]

    def event_subject(self, row: Pattern) -> str:
        return str(row.uid)

    def view_on_site(self, pattern: Pattern) -> str:
        return f"{url_of(pattern)}?team={pattern.team_id}"

    def save_through_service(self, actor: Actor, pattern: Pattern, form: PatternForm) -> list[str]:
        seen, wording_only = form.cleaned_data["seen"], form.cleaned_data["wording_only"]
        return edit_pattern(
            actor, str(pattern.uid), form.changes, **form.move, revision=seen, wording_only=wording_only
        ).notices

    @action(description="Approve")
    def approve(self, request: HttpRequest, patterns: Any) -> None:
        def approve_as_seen(actor: Actor, pattern: Pattern) -> None:
            # "Select all" reaches rows that were never on the page, and so name no revision.
            seen = request.POST.get(f"seen-{pattern.pk}", "")
            revision = int(seen) if seen.isdecimal() and len(seen) < 10 else None
            approve_pattern(actor, str(pattern.uid), revision=revision)

        self.act_on(request, patterns, "Approved", approve_as_seen)

    @action(description="Reject (retires live patterns)")
    def reject(self, request: HttpRequest, patterns: Any) -> None:
        reason = request.POST.get("reason", "")
        self.act_on(
            request,
            patterns,
            "Rejected",
            lambda actor, row: reject_pattern(actor, str(row.uid), reason=reason),
        )

    def get_urls(self) -> list[URLPattern]:
        # Unfold's detail actions are links, and a link must not write.
        view = self.admin_site.admin_view(require_POST(self.decide))
        return [path("<object_id>/decide/", view, name="patterns_pattern_decide"), *super().get_urls()]

    def decide(self, request: HttpRequest, object_id: str) -> HttpResponse:
        pattern = self.row_or_404(request, object_id)
        decisions = {"approve": self.approve, "reject": self.reject}
        if (decision := request.POST.get("decision", "")) not in decisions:
            raise Invalid(f"decision must be one of {', '.join(decisions)}.")
        decisions[decision](request, [pattern])
        return redirect("admin:patterns_pattern_change", pattern.pk)

    @display(description="Pattern")
    def headline(self, pattern: Pattern) -> str:
        markup = '<span class="lore-headline">{}</span><input type="hidden" name="seen-{}" value="{}">'
        return format_html(markup, reveal(pattern.revision.headline), pattern.pk, pattern.revision.number)

    @display(description="State", label=COLOURS)
    def state(self, pattern: Pattern) -> tuple[str, str]:
        return pattern.state, state_name(pattern.state)

    @display(description="Confidence", ordering="confidence")
    def score(self, pattern: Pattern) -> str:
        return f"{pattern.score().value:.3f}"

    @display(description="Project", ordering="project__name")
    def place(self, pattern: Pattern) -> str:
        return reveal(pattern.project.name) if pattern.project else "Global"

    @display(description="Added", ordering="created_at")
    def added(self, pattern: Pattern) -> str:
        return ago(pattern.created_at)


ADMINS = {Pattern: PatternAdmin}
