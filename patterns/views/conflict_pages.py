"""Conflicts: the list, and one pair side by side with its outcomes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Outdated, Refusal
from accounts.views.acting import page
from patterns.models import Conflict
from patterns.queries.conflicts import STATES, list_conflicts
from patterns.queries.disputes import open_corrections
from patterns.queries.evidence import evidence_for
from patterns.services.settling import settle_conflict
from patterns.views.finding import conflict_page
from patterns.views.responding import page_of
from patterns.views.settle_form import SettleForm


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
@conflict_page
def conflict(request: HttpRequest, actor: Actor, pair: Conflict) -> HttpResponse:
    return _show(request, actor, SettleForm(pair))


@require_POST
@conflict_page
def settle(request: HttpRequest, actor: Actor, pair: Conflict) -> HttpResponse:
    form = SettleForm(pair, request.POST)
    try:
        settled = settle_conflict(actor, pair.pk, **form.ruling())
    except (Invalid, NotFound, Outdated) as refusal:
        form.start_again()
        return _show(request, actor, form, refusal)
    messages.success(request, " ".join(["Settled.", *settled.notices]))
    return redirect("conflict", pair.pk)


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
            "inputs": inputs,
        }
        for at, (side, inputs) in enumerate(form.sides)
    ]
    context = {"actor": actor, "conflict": pair, "sides": sides, "form": form, "refusal": refusal}
    return render(request, "conflicts/detail.html", context, status=refusal.status if refusal else 200)


urlpatterns = [
    path("conflicts/", conflicts, name="conflicts"),
    path("conflicts/<int:pk>/", conflict, name="conflict"),
    path("conflicts/<int:pk>/settle/", settle, name="conflict_settle"),
]
