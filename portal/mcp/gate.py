"""The checks in front of /mcp, which Django's middleware never sees."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.exceptions import HTTPException
from starlette.requests import Request

from accounts.actors import Actor
from accounts.auth import Reader, actor_for_token
from accounts.errors import RateLimited, Refusal, Unauthenticated
from accounts.failures import log_failure, outage
from accounts.oauth.terms import LOOPBACK, InsufficientScope, NoToken, challenge
from portal.mcp.executor import in_database_thread
from portal.mcp.tools import Toolset
from portal.requests import header_text


def check_address(request: Request) -> None:
    """Keep other sites' pages out, by DNS rebinding too."""
    host, _ = split_domain_port(request.headers.get("host", ""))
    if not validate_host(host, settings.ALLOWED_HOSTS):
        raise HTTPException(421, "The portal does not know this host name. Put it in TEAMLORE_PUBLIC_URL.")
    origin = request.headers.get("origin")
    if origin and origin.lower() not in settings.CSRF_TRUSTED_ORIGINS and not _is_loopback(origin):
        raise HTTPException(403, "Pages from this origin may not call the portal.")


async def authenticate(request: Request) -> Actor:
    try:
        session = request.headers.get("teamlore-session", "")
        team, host = named(request, "team"), request.headers.get("host", "")
        return await in_database_thread(actor_for_token, _bearer_token(request), session, team, host)
    except Unauthenticated as refusal:
        raise _challenged(request, refusal) from None
    except RateLimited as refusal:
        raise HTTPException(429, str(refusal), {"Retry-After": str(refusal.retry_after)}) from None
    except Refusal as refusal:
        raise HTTPException(refusal.status, str(refusal)) from None
    except Exception as error:
        log_failure("Checking a token", error)
        cause = outage(error) or "The portal cannot use its database or cache. Its log has more."
        raise HTTPException(503, cause) from None


def check_scope(request: Request, actor: Actor, toolset: Toolset, message: object) -> None:
    """A client asks its person for more scope only on an HTTP 403, so a tool's own refusal comes too late."""
    match message:
        case {"method": "tools/call", "params": {"name": str(name)}} if isinstance(actor, Reader):
            tool = toolset.tools.get(name)
            if tool and not tool.listing["annotations"].get("readOnlyHint"):
                raise _challenged(request, InsufficientScope())


def named(request: Request, what: str) -> str:
    """The team or the project, from a header or else from the query."""
    return header_text(request.headers.get(f"teamlore-{what}", "")) or request.query_params.get(what, "")


def _challenged(request: Request, refusal: Refusal) -> HTTPException:
    header = challenge(request.headers.get("host", ""), refusal)
    return HTTPException(refusal.status, str(refusal), {"WWW-Authenticate": header})


def _bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise NoToken
    if token.startswith(("$", "{env:", "%")):
        raise Unauthenticated(
            "The token is the name of a variable, which the client did not expand. "
            "Set that variable where the client starts, and restart the client."
        )
    return token


def _is_loopback(origin: str) -> bool:
    try:
        return urlsplit(origin).hostname in LOOPBACK
    except ValueError:
        return False
