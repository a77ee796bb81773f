"""Read-only tables under a row's form. Django's inlines need one foreign key to the row, which
votes and conflicts lack."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils.html import format_html

from patterns.screening import reveal

SHOWN = 25


class Inline(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: list[Sequence[object]]
    total: int
    everything: str
    """Where the rows that are not shown can be read."""


def inline(
    title: str, found: QuerySet[Any], columns: dict[str, Callable[[Any], object]], everything: str = ""
) -> Inline:
    shown = found[:SHOWN] if everything else found
    rows: list[Sequence[object]] = [[cell(row) for cell in columns.values()] for row in shown]
    return Inline(title, list(columns), rows, len(rows) if len(rows) < SHOWN else found.count(), everything)


def list_url(model: type[Model], **query: Any) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist", query=query)


def change_url(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def link(url: str, text: object) -> str:
    return format_html('<a class="lore-link" href="{}">{}</a>', url, reveal(str(text)))


def link_to(row: Model) -> str:
    return link(change_url(row), row)
