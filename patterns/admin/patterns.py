"""Patterns in the admin: find, read and edit."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.decorators import display

from accounts.actors import Actor
from patterns.admin.base import moderators_of
from patterns.admin.deciding import PatternDecisions
from patterns.admin.differences import differences
from patterns.admin.filters import StateFilter
from patterns.admin.forms import PatternForm
from patterns.models import Pattern, Status
from patterns.queries.concerns import open_proposals
from patterns.queries.disputes import open_corrections
from patterns.queries.patterns import visible_or_trash, with_text
from patterns.screening import reveal
from patterns.services.revising import edit_pattern
from patterns.templatetags.lore import ago, state_name
from patterns.views.finding import url_of

COLOURS = {"vouched": "success", "disputed": "danger", "pending": "warning"}


class PatternAdmin(PatternDecisions):
    list_display = ["headline", "state", "score", "place", "team", "creator", "added"]
    list_filter = [StateFilter, "team", "project", "creator", "created_at"]
    search_fields = ["^uid", *(f"current__{name}" for name in ("title", "content", "why", "domain", "tags"))]
    search_help_text = "Text, tag or id"
    ordering = ["-pk"]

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
        return visible_or_trash(actor)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pattern]:
        return with_text(super().get_queryset(request)).select_related("team").defer("current__details")

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [name for name in self.list_display if name != "team" or len(moderators_of(request)) > 1]

    def event_subject(self, row: Pattern) -> str:
        return str(row.uid)

    def view_on_site(self, pattern: Pattern) -> str | None:
        return None if _forgotten(pattern) else f"{url_of(pattern)}?team={pattern.team_id}"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not _forgotten(obj) and super().has_change_permission(request, obj)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return [] if _forgotten(obj) else self.fieldsets

    def save_through_service(self, actor: Actor, pattern: Pattern, form: PatternForm) -> list[str]:
        seen, wording_only = form.cleaned_data["seen"], form.cleaned_data["wording_only"]
        return edit_pattern(
            actor, str(pattern.uid), form.changes, **form.move, revision=seen, wording_only=wording_only
        ).notices

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        pattern = context["original"]
        edits = open_proposals(self.actor_for(request, pattern)).filter(pattern=pattern)
        context["proposals"] = [(each, differences(each)) for each in edits]
        context["corrections"] = open_corrections([pattern.pk]).get(pattern.pk, [])
        return super().render_change_form(request, context, *args, **kwargs)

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


def _forgotten(pattern: Pattern | None) -> bool:
    return pattern is not None and pattern.status == Status.FORGOTTEN


ADMINS = {Pattern: PatternAdmin}
