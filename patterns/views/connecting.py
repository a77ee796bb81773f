"""Connect your agent: what to paste into each client."""

import shlex

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_http_methods

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.services.tokens import create_token
from accounts.views.acting import page
from accounts.views.addresses import absolute
from patterns.clients import CLIENTS

PLACEHOLDER = "YOUR_TOKEN"


def address_of(request: HttpRequest) -> str:
    return absolute(request, "/").removesuffix("/")


@require_http_methods(["GET", "HEAD", "POST"])
@page
def connect(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A new token is shown in the answer to its POST, since a redirect would have to store the secret."""
    chosen = request.GET.get("client", "claude-code")
    if not (client := CLIENTS.get(chosen)):
        raise NotFound(f"There are steps only for these clients: {', '.join(CLIENTS)}.")
    secret = ""
    if request.method == "POST" and actor.user:
        secret = create_token(actor, actor.user, name=client.label).secret
    address = address_of(request)
    context = {
        "actor": actor,
        "clients": CLIENTS,
        "chosen": chosen,
        "client": client,
        "secret": secret,
        "placeholder": PLACEHOLDER,
        "login": shlex.join(["teamlore", "login", address]),
        "signed_in": client.ways(address),
        "with_token": client.ways(address, secret or PLACEHOLDER),
    }
    return render(request, "settings/connect.html", context)


urlpatterns = [path("connect/", connect, name="connect")]
