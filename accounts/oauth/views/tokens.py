"""Issuing and revoking tokens. allauth checks the grant, and the connection has the last word."""

import json
import uuid
from typing import Any

from allauth.idp.oidc.internal.clientkit import lookup_client, lookup_public_client
from allauth.idp.oidc.internal.oauthlib.server import get_server
from allauth.idp.oidc.internal.oauthlib.utils import convert_response, extract_params, get_validator_context
from allauth.idp.oidc.models import Client, Token
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from oauthlib.oauth2.rfc6749 import errors

from accounts.errors import Unauthenticated
from accounts.oauth import connections, devices
from accounts.oauth.clients import GRANTS
from accounts.oauth.models import Connection
from accounts.oauth.terms import origin_at, scopes_for
from accounts.oauth.views.endpoint import audience, endpoint, limit

POLL_SECONDS = 2


@endpoint("POST")
def token(request: HttpRequest) -> HttpResponse:
    grant = request.POST.get("grant_type")
    if grant not in GRANTS:
        raise errors.UnsupportedGrantTypeError
    context = get_validator_context()
    context.requested_resources = audience(request)
    if client_id := request.POST.get("client_id"):
        # This may fetch a metadata document, which must not hold the database's lock.
        context.clients[client_id] = lookup_client(client_id)
    with transaction.atomic():
        hooks = [_device_consent(request)] if grant == Client.GrantType.DEVICE_CODE else []
        presented = _find(request.POST.get("refresh_token", "")) if grant == "refresh_token" else None
        connection = _connection_of(presented)
        headers, body, status = get_server(pre_token=hooks).create_token_response(*_parameters(request))
        try:
            if status == 200:
                _settle(json.loads(body), presented, connection)
        except Unauthenticated as refusal:
            Token.objects.filter(pk__in=[each.pk for each in _issued(json.loads(body))]).delete()
            return JsonResponse({"error": "invalid_grant", "error_description": str(refusal)}, status=400)
    response: HttpResponse = convert_response(headers, body, status)
    return response


@endpoint("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    """Giving up a refresh token ends the connection (RFC 7009)."""
    given = _find(request.POST.get("token", ""))
    with transaction.atomic():
        connection = _connection_of(given)
        answer = get_server().create_revocation_response(*_parameters(request))
        if connection and not _find(request.POST["token"]):
            connections.end(connection)
    response: HttpResponse = convert_response(*answer)
    return response


@endpoint("POST")
def device_code(request: HttpRequest) -> HttpResponse:
    limit(request, "device_request")
    audience(request)
    client = lookup_public_client(request.POST.get("client_id", ""))
    if client is None:
        raise errors.InvalidClientError
    if Client.GrantType.DEVICE_CODE not in client.get_grant_types():
        raise errors.UnauthorizedClientError
    device, secret = devices.begin(client, scopes_for(request.POST.get("scope", "")))
    page = origin_at(request.get_host()) + reverse("oauth_device")
    return JsonResponse(
        {
            "device_code": secret,
            "user_code": str(device),
            "verification_uri": page,
            "verification_uri_complete": f"{page}?code={device}",
            "expires_in": devices.LIFETIME.seconds,
            "interval": POLL_SECONDS,
        }
    )


def _parameters(request: HttpRequest) -> tuple[Any, ...]:
    """Without `scope`, a token has what was consented to. A client may well repeat what it first asked."""
    _, method, _, headers = extract_params(request)
    given = request.POST.copy()
    for ignored in ("scope", "token_type_hint"):
        given.pop(ignored, None)
    return request.path, method, given.urlencode(), headers


def _device_consent(request: HttpRequest) -> Any:
    claim = request.POST.get("client_id", ""), request.POST.get("device_code", "")
    device = devices.collect(*claim)
    context = get_validator_context()
    context.authorized_device_code, context.grant_id = claim, uuid.uuid4().hex
    context.granted_resources = context.requested_resources

    def apply(grant: Any) -> None:
        grant.user, grant.scopes = device.user, device.scope.split()

    return apply


def _settle(answer: dict[str, Any], presented: Token | None, connection: Connection | None) -> None:
    issued = _issued(answer)
    if presented is None:
        connections.connect(issued[0])
        return
    if connection is None:
        raise Unauthenticated("This connection was revoked.")
    # allauth has deleted it. It stays until it expires, so that a second use is recognised.
    presented.save()
    for each in issued:
        each.data["parent"] = presented.hash
        each.save()
    connections.renew(connection, presented)


def _issued(answer: dict[str, Any]) -> list[Token]:
    names = ("access_token", "refresh_token")
    return [each for name in names for each in Token.objects.by_value(answer.get(name, ""))]


def _find(secret: str) -> Token | None:
    return Token.objects.lookup(Token.Type.REFRESH_TOKEN, secret)


def _connection_of(refresh: Token | None) -> Connection | None:
    """Locked, so that two refreshes of one connection take turns."""
    if refresh is None:
        return None
    return Connection.objects.select_for_update().filter(grant_id=refresh.get_grant_id()).first()
