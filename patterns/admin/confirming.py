"""Bulk actions that name every row on a page of their own before they act."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from accounts.actors import Actor
from patterns import limits
from patterns.admin.base import TeamAdmin


def ticked(request: HttpRequest, rows: Any) -> list[Any]:
    """The rows, or none if a page could not name them all."""
    if len(rows := list(rows[: limits.RESULTS + 1])) > limits.RESULTS:
        messages.error(request, f"The limit is {limits.RESULTS} at a time.")
        return []
    return rows


def merge_ticked(
    admin: TeamAdmin,
    request: HttpRequest,
    rows: Any,
    template: str,
    merge: Callable[[Actor, Any, Any], object],
) -> HttpResponse | None:
    """Ask which row stays, then call `merge(actor, row, survivor)` for each of the others."""
    if not (rows := ticked(request, rows)):
        return None
    plural = admin.opts.verbose_name_plural
    if len(rows) < 2 or len({row.team_id for row in rows}) > 1:
        messages.error(request, f"To merge, tick two or more {plural} of one team.")
        return None
    survivor = next((row for row in rows if str(row.pk) == request.POST.get("survivor")), None)
    if survivor is None:
        return admin.show(request, template, f"Merge {len(rows)} {plural}", rows=rows)
    others = [row for row in rows if row != survivor]
    admin.act_on(request, others, "Merged", lambda actor, row: merge(actor, row, survivor))
    return None
