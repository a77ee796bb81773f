"""Conflicts: the list, and one pair side by side with its outcomes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Outdated, Refusal
from accounts.views.acting import page
from patterns.admin.settling_forms import SettleForm
from patterns.models import Conflict
from patterns.queries.conflicts import STATES, get_conflict, list_conflicts
from patterns.queries.disputes import open_corrections
from patterns.queries.evidence import evidence_for
from patterns.services.settling import settle_conflict
from patterns.views.review_paging import page_of


@require_safe
@page
def conflicts(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = {name: request.GET.get(name, "") for name in ("status", "kind", "tier", "pattern")}
    context = {
        "actor": actor,
        "page": page_of(request, list_conflicts(actor, **filters)),
        "filters": filters,
        "narrowed": any(filters.values()),
        "states": list(STATES),
        "kinds": Conflict.Kind.values,
        "tiers": Conflict.Tier.values,
    }
    return render(request, "conflicts/list.html", context)


@require_safe
@page
def conflict(request: HttpRequest, actor: Actor, conflict_id: int) -> HttpResponse:
    return _show(request, actor, SettleForm(get_conflict(actor, conflict_id)))


@require_POST
@page
def settle(request: HttpRequest, actor: Actor, conflict_id: int) -> HttpResponse:
    form = SettleForm(get_conflict(actor, conflict_id), request.POST)
    try:
        settled = settle_conflict(actor, conflict_id, **form.ruling())
    except (Invalid, NotFound, Outdated) as refusal:
        return _show(request, actor, form, refusal)
    messages.success(request, " ".join(["Settled.", *settled.notices]))
    return redirect("conflict", conflict_id)


def _show(
    request: HttpRequest, actor: Actor, form: SettleForm, refusal: Refusal | None = None
) -> HttpResponse:
    pair = form.conflict
    corrections = open_corrections([side.pk for side in pair.sides])
    sides = [
        {
            "letter": "AB"[at],
            "other": "BA"[at],
            "at": at,
            "pattern": side,
            "evidence": evidence_for(side).summary,
            "corrections": corrections.get(side.pk, []),
            **{
                name: form.data.get(f"{name}{at}", form.initial[f"{name}{at}"])
                for name in ("content", "project")
            },
        }
        for at, side in enumerate(pair.sides)
    ]
    context = {"actor": actor, "conflict": pair, "sides": sides, "form": form, "refusal": refusal}
    return render(request, "conflicts/detail.html", context, status=refusal.status if refusal else 200)


urlpatterns = [
    path("conflicts/", conflicts, name="conflicts"),
    path("conflicts/<int:conflict_id>/", conflict, name="conflict"),
    path("conflicts/<int:conflict_id>/settle/", settle, name="conflict_settle"),
]
