"""One's own API tokens, and for an owner everyone's."""

from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST
from django.views.generic import RedirectView

from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.queries import tokens
from accounts.services.tokens import create_token, revoke_token
from accounts.views.acting import page
from patterns.clients import CLIENTS
from patterns.views.connecting import address_of
from patterns.views.responding import page_of


@require_http_methods(["GET", "HEAD", "POST"])
@page
def token_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, Any] = {"actor": actor}
    if request.method == "POST" and actor.user:
        name, reach = request.POST.get("name", ""), request.POST.get("reach", "")
        try:
            new = create_token(
                actor, actor.user, name=name, moderate=reach == "moderate", manage=reach == "manage"
            )
        except Invalid as refusal:
            context |= {"error": str(refusal), "name": name, "reach": reach}
        else:
            context |= {
                "new": new,
                "line": CLIENTS["claude-code"].ways(address_of(request), new.secret).bridge,
            }
    listed = tokens(actor).order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    context["page"] = page_of(request, listed)
    return render(
        request, "settings/tokens.html", context, status=Invalid.status if "error" in context else 200
    )


@require_POST
@page
def revoke(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    messages.success(request, f"The token {revoke_token(actor, token_id)} no longer works.")
    return redirect("settings_tokens")


urlpatterns = [
    path("settings/", RedirectView.as_view(pattern_name="settings_tokens", query_string=True)),
    path("settings/tokens/", token_list, name="settings_tokens"),
    path("settings/tokens/<int:token_id>/revoke/", revoke, name="settings_revoke_token"),
]
