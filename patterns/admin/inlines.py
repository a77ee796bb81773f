"""Read-only tables under a row's form. Django's inlines need one foreign key to the row, which
votes and conflicts lack."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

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
