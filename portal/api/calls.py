"""Who a call comes from, and which project it is about."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts.actors import Actor
from accounts.auth import actor_for_token
from portal.requests import header_text


class Call(HttpRequest):
    """The type of a request that has passed the token check."""

    auth: Actor


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        if not token.strip():
            return None
        return actor_for_token(token.strip(), request.headers.get("Teamlore-Session", ""))


def project_of(request: HttpRequest, argument: str) -> str:
    header = header_text(request.headers.get("Teamlore-Project", ""))
    return argument.strip() or header or request.GET.get("project", "")
