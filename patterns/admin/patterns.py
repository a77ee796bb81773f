"""Patterns in the admin: find, read and edit."""

from functools import reduce
from operator import or_
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join
from unfold.decorators import display

from accounts.actors import Actor
from patterns.admin.adding import PatternAdding
from patterns.admin.cells import as_seen, headline, list_url
from patterns.admin.choosing import moderators_of, teams_of
from patterns.admin.deciding import PatternDecisions
from patterns.admin.filters import FORGOTTEN, StateFilter, WaitingFilter
from patterns.admin.forms import PatternForm
from patterns.admin.inlines import Inline
from patterns.admin.pattern_inlines import conflicts_of, revisions_of, votes_of
from patterns.admin.searching import MOST_FOUND, with_every_word
from patterns.models import Pattern, Project, Proposal, Status
from patterns.queries.concerns import open_proposals
from patterns.queries.disputes import open_corrections
from patterns.queries.patterns import visible_or_trash, with_text
from patterns.screening import reveal
from patterns.services.permissions import offers
from patterns.services.revising import edit_pattern
from patterns.templatetags.lore import ago, state_name
from patterns.views.diffs import proposed
from patterns.views.finding import url_of

COLOURS = {"vouched": "success", "disputed": "danger", "pending": "warning"}


class PatternAdmin(PatternAdding, PatternDecisions):
    when_empty = "Connect an agent and ask it to remember something, or add the first pattern here."
    list_display = ["subject", "state", "score", "place", "team", "creator", "added"]
    list_filter = [StateFilter, "project", "creator", WaitingFilter, "team", "created_at"]
    search_fields = ["^uid", *(f"current__{name}" for name in ("title", "content", "why", "domain", "tags"))]
    search_help_text = "Words, a tag or an id"
    ordering = ["-pk"]

    form = PatternForm
    change_form_outer_before_template = "admin/patterns/before.html"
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
        rows = with_text(super().get_queryset(request)).select_related("team").defer("current__details")
        edits = reduce(or_, map(open_proposals, moderators_of(request)), Proposal.objects.none())
        return rows.annotate(has_proposal=Exists(edits.filter(pattern=OuterRef("pk"))))

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        # Autocompletes and the site's search come here without the state filter, which hides the trash.
        if request.path != list_url(Pattern):
            queryset = queryset.exclude(FORGOTTEN)
        if not (found := with_every_word(queryset, search_term)):
            return super().get_search_results(request, queryset, search_term)
        if len(found) == MOST_FOUND:
            messages.warning(request, f"Only the newest {MOST_FOUND:,} matches are listed.")
        return queryset.filter(pk__in=found), False

    def inlines_of(self, actor: Actor, row: Pattern) -> list[Inline]:
        return [] if _forgotten(row) else [revisions_of(actor, row), votes_of(row), conflicts_of(actor, row)]

    def event_subject(self, row: Pattern) -> str:
        return str(row.uid)

    def view_on_site(self, pattern: Pattern) -> str | None:
        return None if _forgotten(pattern) else f"{url_of(pattern)}?team={pattern.team_id}"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if obj is None:
            return super().has_change_permission(request)
        # An edit that was sent too late is refused by the service, beside what was typed.
        too_late = request.method == "POST" and not _forgotten(obj)
        return too_late or offers(self.actor_for(request, obj), obj)["change"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return [(None, {"fields": ["for_team"]}), *self.fieldsets[:2]]
        return self.fieldsets if self.has_change_permission(request, obj) else []

    def save_through_service(self, actor: Actor, pattern: Pattern, form: PatternForm) -> list[str]:
        seen, wording_only = form.cleaned_data["seen"], form.cleaned_data["wording_only"]
        return edit_pattern(
            actor, str(pattern.uid), form.changes, **form.move, revision=seen, wording_only=wording_only
        ).notices

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        if pattern := context["original"]:
            actor, form = self.actor_for(request, pattern), context["adminform"].form
            if form.is_bound:
                form.start_again()
            context["offers"] = offers(actor, pattern)
            edits = open_proposals(actor).filter(pattern=pattern)
            context["proposals"] = [(each, proposed(each)) for each in edits]
            context["corrections"] = open_corrections([pattern.pk]).get(pattern.pk, [])
        teams = [pattern.team] if pattern else teams_of(request)
        context["projects"] = Project.objects.filter(team__in=teams).values_list("name", flat=True).distinct()
        return super().render_change_form(request, context, *args, **kwargs)

    @display(description="Pattern")
    def subject(self, pattern: Any) -> str:
        waiting = {"An open correction": pattern.dispute_id, "A proposed edit": pattern.has_proposal}
        warnings = format_html_join(
            "", '<span class="lore-warning">{}</span>', ([w] for w in waiting if waiting[w])
        )
        return as_seen(headline(pattern.revision.headline, warnings), pattern, pattern.seen)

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


def _forgotten(pattern: Pattern) -> bool:
    return pattern.status == Status.FORGOTTEN


ADMINS = {Pattern: PatternAdmin}
