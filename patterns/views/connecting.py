"""Connect your agent: what to paste into each client."""

import shlex
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_http_methods

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.services.tokens import create_token
from accounts.views.acting import page
from patterns.clients import BRIDGE, CLIENTS, SERVER, Client, bridge_env, claude_code_lines

PLACEHOLDER = "YOUR_TOKEN"


class Ways(NamedTuple):
    bridge: str
    http: str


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
    address, by_command = address_of(request), chosen == "claude-code"
    context = {
        "actor": actor,
        "clients": CLIENTS,
        "chosen": chosen,
        "client": client,
        "by_command": by_command,
        "secret": secret,
        "placeholder": PLACEHOLDER,
        "login": shlex.join(["teamlore", "login", address]),
        "signed_in": _signing_in(client, address, by_command),
        "with_token": _with_token(client, address, secret or PLACEHOLDER, by_command),
    }
    return render(request, "settings/connect.html", context)


def _signing_in(client: Client, address: str, by_command: bool) -> Ways:
    # With no address, a bridge whose login is gone would write to a local store instead.
    env = {"TEAMLORE_URL": address}
    if by_command:
        add = ["claude", "mcp", "add", "--scope", "user"]
        return Ways(
            shlex.join([*add, SERVER, "--env", f"TEAMLORE_URL={address}", "--", *BRIDGE]),
            shlex.join([*add, "--transport", "http", SERVER, f"{address}/mcp"]),
        )
    entry = client.http_entry(address, "") or {}
    http = {key: value for key, value in entry.items() if key not in (client.headers_key, "oauth")}
    return Ways(client.snippet(client.stdio_entry(BRIDGE, env)), client.snippet(http) if http else "")


def _with_token(client: Client, address: str, token: str, by_command: bool) -> Ways:
    if by_command:
        return Ways(*claude_code_lines(address, token))
    http = client.http_entry(address, token)
    bridge = client.stdio_entry(BRIDGE, bridge_env(address, token))
    return Ways(client.snippet(bridge), client.snippet(http) if http else "")


urlpatterns = [path("connect/", connect, name="connect")]
