"""What every admin shares: it shows only the teams that the person moderates, and writes through services."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import attrgetter, or_
from typing import Any

from django.contrib import messages
from django.contrib.admin import RelatedOnlyFieldListFilter
from django.contrib.admin.utils import get_fields_from_path, model_ngettext, unquote
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.forms import ModelForm, ValidationError
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin

from accounts import queries
from accounts.actors import Actor
from accounts.errors import NotFound, Refusal
from accounts.views.acting import actors_of

MOST_REFUSALS_SHOWN = 5


def moderators_of(request: HttpRequest) -> list[Actor]:
    """The signed-in person in each team that they moderate."""
    return [actor for actor in actors_of(request) if actor.can_moderate]


class TeamAdmin(ModelAdmin):
    """Read-only, until a subclass defines `save_through_service` or adds actions."""

    team_path = "team"
    """The lookup that leads from a row to its team."""
    save_through_service: Callable[..., Iterable[str]] | None = None
    """A method `(actor, row, form)` that returns notices. A refusal that it raises becomes a form error."""

    list_per_page = 50
    show_full_result_count = False

    def rows_of(self, actor: Actor) -> QuerySet[Any]:
        """What one team's moderator sees."""
        return self.model.objects.filter(**{self.team_path: actor.team})

    def event_subject(self, row: Any) -> str:
        """What the audit log calls this row."""
        return str(row.pk)

    def actor_for(self, request: HttpRequest, row: Any) -> Actor:
        """The person with the role that they have in this row's team."""
        team = attrgetter(self.team_path.replace("__", "."))(row)
        return next(actor for actor in moderators_of(request) if actor.team == team)

    def row_or_404(self, request: HttpRequest, object_id: str) -> Any:
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise NotFound(f"There is no such {self.opts.verbose_name} in the teams that you moderate.")
        return row

    def act_on(
        self, request: HttpRequest, rows: Iterable[Any], done: str, service: Callable[[Actor, Any], object]
    ) -> None:
        """Call a service for each row, and report how many it took and why it refused the others."""
        taken, refusals = 0, []
        for row in rows:
            try:
                service(self.actor_for(request, row), row)
                taken += 1
            except Refusal as refusal:
                refusals.append(str(refusal))
        if taken:
            messages.success(request, f"{done} {taken:,} {model_ngettext(self.opts, taken)}.")
        for reason in refusals[:MOST_REFUSALS_SHOWN]:
            messages.error(request, reason)
        if more := refusals[MOST_REFUSALS_SHOWN:]:
            messages.error(request, f"{len(more):,} more were refused.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return reduce(or_, map(self.rows_of, moderators_of(request)), self.model.objects.none())

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        # Django's own filter for a relation lists the related rows of every team.
        return [
            (each, RelatedOnlyFieldListFilter)
            if isinstance(each, str) and get_fields_from_path(self.model, each)[-1].is_relation
            else each
            for each in self.list_filter
        ]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(moderators_of(request))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.save_through_service is not None and self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refusal as refusal:
            # The transaction is rolled back. A second pass fails validation, and so keeps what was typed.
            vars(request)["refusal"] = str(refusal)
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> type[ModelForm]:
        form = super().get_form(request, *args, **kwargs)
        if "refusal" not in vars(request):
            return form

        def clean(_: ModelForm) -> None:
            raise ValidationError(vars(request)["refusal"])

        return type(form.__name__, (form,), {"clean": clean})

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm, change: bool) -> None:
        assert self.save_through_service
        for notice in self.save_through_service(self.actor_for(request, obj), obj, form):
            messages.warning(request, notice)
            vars(request)["has_notices"] = True

    def message_user(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        # "Changed successfully" would contradict a notice that nothing changed, or that the edit must wait.
        if "has_notices" not in vars(request):
            super().message_user(request, *args, **kwargs)

    def save_related(self, *args: Any, **kwargs: Any) -> None:
        """Inlines would save behind the services' back."""

    def log_change(self, *args: Any, **kwargs: Any) -> None:
        """The services record events. Django's log would keep a row's text beyond its purge."""

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        row = self.row_or_404(request, object_id)
        events = queries.events(self.actor_for(request, row)).filter(subject=self.event_subject(row))
        context = {
            **self.admin_site.each_context(request),
            "title": "History",
            "opts": self.opts,
            "object": row,
            "page": Paginator(events, 100).get_page(request.GET.get("page")),
        }
        return TemplateResponse(request, "admin/events.html", context)
