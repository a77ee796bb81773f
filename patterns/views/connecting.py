"""Connect your agent: what to paste into each client."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_http_methods

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.services.tokens import create_token
from accounts.views.acting import page
from patterns.clients import BRIDGE, CLIENTS, bridge_env, claude_code_lines

PLACEHOLDER = "YOUR_TOKEN"


def address_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


@require_http_methods(["GET", "HEAD", "POST"])
@page
def connect(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A new token is shown in the answer to its POST, since a redirect would have to store the secret."""
    chosen = request.GET.get("client", "claude-code")
    if not (client := CLIENTS.get(chosen)):
        raise NotFound(f"client must be one of {', '.join(CLIENTS)}.")
    secret = ""
    if request.method == "POST" and actor.user:
        secret = create_token(actor, actor.user, name=client.label).secret
    address, token = address_of(request), secret or PLACEHOLDER
    if by_command := chosen == "claude-code":
        bridge, http = claude_code_lines(address, token)
    else:
        bridge = client.snippet(client.stdio_entry(BRIDGE, bridge_env(address, token)))
        http = client.snippet(entry) if (entry := client.http_entry(address, token)) else ""
    context = {"actor": actor, "clients": CLIENTS, "chosen": chosen, "client": client, "secret": secret}
    ways = {"bridge": bridge, "http": http, "by_command": by_command, "placeholder": PLACEHOLDER}
    return render(request, "settings/connect.html", context | ways)


urlpatterns = [path("connect/", connect, name="connect")]
