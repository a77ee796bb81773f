from typing import Any

from django.contrib.admin import SimpleListFilter
from django.db.models import QuerySet
from django.http import HttpRequest

from patterns.models import Pattern
from patterns.queries.filters import STATES
from patterns.templatetags.lore import state_name


class StateFilter(SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state_name(state)) for state in STATES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Pattern]) -> QuerySet[Pattern]:
        if not (state := self.value()):
            return queryset
        return queryset.filter(STATES[state]) if state in STATES else queryset.none()
