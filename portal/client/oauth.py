"""Calls to the portal's OAuth server."""

import time
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

from portal.client.credentials import Login
from portal.client.errors import PortalError
from portal.client.transport import Transport

ANSWER_SECONDS = 20.0
REFRESH_AHEAD_SECONDS = 120
FORM = "application/x-www-form-urlencoded"


class OAuthError(PortalError):
    def __init__(self, url: str, status: int, body: Any) -> None:
        body = body if isinstance(body, dict) else {}
        error = body.get("error")
        self.code = error if isinstance(error, str) else ""
        self.status = status
        self.resumes = body.get("resumes") is True
        """The login is refused only until its person signs in again."""
        cause = error.get("message") if isinstance(error, dict) else body.get("error_description") or error
        super().__init__(f"The portal at {url} answered HTTP {status}: {cause or 'no reason given'}")


def call(url: str, endpoint: str, body: str | None = None, kind: str = FORM) -> dict[str, Any]:
    """Call one of the portal's own endpoints."""
    if not endpoint.startswith(f"{url}/"):
        raise PortalError(
            f"{url} sends logins to {endpoint!r}, and a credential never goes to another address. "
            "If the portal is there, log in to that address."
        )
    method, content = ("GET", None) if body is None else ("POST", body.encode())
    headers = {"Accept": "application/json", "Content-Type": kind}
    # A new connection, since a call on a kept one may be sent twice, and a refresh token works once.
    with closing(Transport(url)) as transport:
        reply = transport.send(method, endpoint.removeprefix(url), content, headers, ANSWER_SECONDS)
    if reply.status >= 300:
        raise OAuthError(url, reply.status, reply.body)
    return reply.body if isinstance(reply.body, dict) else {}


def with_new_tokens(login: Login, **grant: str) -> Login:
    form = {"client_id": login.client_id, "resource": f"{login.url}/mcp", **grant}
    now = time.time()
    match answer := call(login.url, login.token_endpoint, urlencode(form)):
        case {"access_token": str(access_token), "expires_in": int(seconds)}:
            return login._replace(
                access_token=access_token,
                refresh_token=answer.get("refresh_token") or login.refresh_token,
                refresh_at=now + max(seconds - REFRESH_AHEAD_SECONDS, seconds / 2),
                expires_at=now + seconds,
            )
    raise PortalError(f"The portal at {login.url} answered with no token.")


def revoke(login: Login) -> None:
    for kind, token in (("refresh_token", login.refresh_token), ("access_token", login.access_token)):
        if token:
            form = {"client_id": login.client_id, "token": token, "token_type_hint": kind}
            call(login.url, login.revocation_endpoint, urlencode(form))
