"""A moderator's decisions in the admin: on the rows ticked in a list, or on one row from its page."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.admin import action
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from accounts.actors import Actor
from accounts.errors import Invalid
from patterns import limits
from patterns.admin.base import TeamAdmin
from patterns.admin.confirming import merge_ticked
from patterns.models import Pattern
from patterns.services import forgetting, moderating
from patterns.services.merging import merge_patterns
from patterns.services.moderating import pin_pattern


class DecidingAdmin(TeamAdmin):
    """Each of its `actions` can also be posted to a row's `decide/`, as `decision`."""

    def get_urls(self) -> list[URLPattern]:
        # Unfold's detail actions are links, and a link must not write.
        view = self.admin_site.admin_view(require_POST(self.decide))
        name = f"patterns_{self.opts.model_name}_decide"
        return [path("<object_id>/decide/", view, name=name), *super().get_urls()]

    def decide(self, request: HttpRequest, object_id: str) -> HttpResponse:
        row = self.row_or_404(request, object_id)
        if (decision := request.POST.get("decision", "")) not in self.actions:
            raise Invalid(f"decision must be one of {', '.join(self.actions)}.")
        return getattr(self, decision)(request, [row]) or self.after_deciding(row)

    def after_deciding(self, row: Any) -> HttpResponse:
        return redirect(f"admin:patterns_{self.opts.model_name}_change", row.pk)


class PatternDecisions(DecidingAdmin):
    actions = ["approve", "reject", "pin", "unpin", "retire", "restore", "merge", "accept_deletion", "purge"]

    @action(description="Approve")
    def approve(self, request: HttpRequest, patterns: Any) -> None:
        def approve_as_seen(actor: Actor, pattern: Pattern) -> None:
            moderating.approve_pattern(actor, str(pattern.uid), revision=_seen(request, pattern))

        self.act_on(request, patterns, "Approved", approve_as_seen)

    @action(description="Reject (retires live patterns)")
    def reject(self, request: HttpRequest, patterns: Any) -> None:
        reason = request.POST.get("reason", "")
        self.act_on(request, patterns, "Rejected", _by_id(moderating.reject_pattern, reason=reason))

    @action(description="Pin (approves, and stops the decay)")
    def pin(self, request: HttpRequest, patterns: Any) -> None:
        def pin_as_seen(actor: Actor, pattern: Pattern) -> None:
            pin_pattern(actor, str(pattern.uid), revision=_seen(request, pattern))

        self.act_on(request, patterns, "Pinned", pin_as_seen)

    @action(description="Unpin")
    def unpin(self, request: HttpRequest, patterns: Any) -> None:
        self.act_on(request, patterns, "Unpinned", _by_id(moderating.unpin_pattern))

    @action(description="Retire")
    def retire(self, request: HttpRequest, patterns: Any) -> None:
        self.act_on(request, patterns, "Retired", _by_id(moderating.retire_pattern))

    @action(description="Restore")
    def restore(self, request: HttpRequest, patterns: Any) -> None:
        self.act_on(request, patterns, "Restored", _by_id(forgetting.restore_pattern))

    @action(description="Merge…")
    def merge(self, request: HttpRequest, patterns: Any) -> HttpResponse | None:
        def merge(actor: Actor, duplicate: Pattern, survivor: Pattern) -> None:
            merge_patterns(actor, str(duplicate.uid), str(survivor.uid))

        return merge_ticked(self, request, patterns, "admin/merge_patterns.html", merge)

    @action(description="Accept the deletion")
    def accept_deletion(self, request: HttpRequest, patterns: Any) -> None:
        self.act_on(request, patterns, "Accepted the deletion of", _by_id(forgetting.accept_deletion))

    @action(description="Purge for good…")
    def purge(self, request: HttpRequest, patterns: Any) -> HttpResponse | None:
        # The confirmation names every row, so that nothing is destroyed unseen.
        if len(patterns := list(patterns[: limits.RESULTS + 1])) > limits.RESULTS:
            messages.error(request, f"The limit is {limits.RESULTS} patterns a purge.")
            return None
        if not request.POST.get("confirmed"):
            context = {"title": "Purge for good?", "opts": self.opts, "patterns": patterns}
            context |= self.admin_site.each_context(request)
            return TemplateResponse(request, "admin/patterns/purge.html", context)
        by_team = defaultdict(list)
        for pattern in patterns:
            by_team[pattern.team_id].append(pattern)
        for some in by_team.values():
            forgetting.purge_patterns(self.actor_for(request, some[0]), [str(each.uid) for each in some])
        messages.success(request, f"Purged {len(patterns)} pattern{'' if len(patterns) == 1 else 's'}.")
        return redirect("admin:patterns_pattern_changelist")


def _by_id(service: Callable[..., object], **given: str) -> Callable[[Actor, Pattern], object]:
    return lambda actor, pattern: service(actor, str(pattern.uid), **given)


def _seen(request: HttpRequest, pattern: Pattern) -> int | None:
    # "Select all" reaches rows that were never on the page, and so name no revision.
    seen = request.POST.get(f"seen-{pattern.pk}", "")
    return int(seen) if seen.isdecimal() and len(seen) < 10 else None
