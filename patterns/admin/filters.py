from typing import Any

from django.contrib.admin import SimpleListFilter
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from patterns.models import Pattern, Status
from patterns.queries.filters import STATES
from patterns.templatetags.lore import state_name

FORGOTTEN = Q(status=Status.FORGOTTEN)
CHOICES = STATES | {"forgotten": FORGOTTEN, "deletion_unseen": FORGOTTEN & Q(deletion_unseen=True)}


class StateFilter(SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state_name(state)) for state in CHOICES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Pattern]) -> QuerySet[Pattern]:
        if not (state := self.value()):
            return queryset.exclude(FORGOTTEN)
        return queryset.filter(CHOICES[state]) if state in CHOICES else queryset.none()
