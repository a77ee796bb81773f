"""Who a call comes from, and which project it is about."""

from urllib.parse import unquote

from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts.actors import Actor
from accounts.auth import actor_for_token


class Call(HttpRequest):
    """The type of a request that has passed the token check."""

    auth: Actor


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        if not token.strip():
            return None
        return actor_for_token(token.strip(), request.headers.get("Teamlore-Session", ""))


def project_of(request: HttpRequest, argument: str) -> str:
    # The header should be percent-encoded, but one typed after `curl -H` arrives as raw UTF-8.
    header = unquote(request.headers.get("Teamlore-Project", "").encode("latin-1"))
    return argument.strip() or header.strip() or request.GET.get("project", "")
