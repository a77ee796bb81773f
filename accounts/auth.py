"""Turns credentials into actors. MCP and REST share these checks."""

import contextlib
import re
import time
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import DatabaseError, connection
from django.utils import timezone

from accounts.actors import Actor
from accounts.errors import Forbidden, Invalid, RateLimited, Unauthenticated
from accounts.models import ApiToken, Membership, Role
from accounts.models.credentials import digest_of

SESSION = re.compile(r"[\w.:@+/=-]{1,128}", re.ASCII)
LAST_USE_PRECISION = timedelta(minutes=10)


def actor_for_token(secret: str, session: str = "") -> Actor:
    """Return the agent behind a bearer token, and count the call against the token's rate limit."""
    token = ApiToken.objects.filter(digest=digest_of(secret)).first()
    if token is None:
        raise Unauthenticated("This token is not known. Create one with `teamlore token create`.")
    memberships = Membership.objects.select_related("user", "team").filter(user__is_active=True)
    membership = memberships.filter(team=token.team_id, user=token.user_id).first()
    if token.revoked_at or membership is None:
        raise Unauthenticated("This token was revoked.")
    _count_call(token)
    _note_use(token)
    if session and not SESSION.fullmatch(session):
        raise Invalid("Teamlore-Session must be up to 128 letters, digits or the signs _ . : @ + / = -")
    return Actor.agent(membership, session or f"token-{token.pk}-{timezone.now():%Y-%m-%d}", token)


def first_owner() -> Membership:
    """The person whose installation this is: the first team's longest-standing owner."""
    owners = Membership.objects.select_related("user", "team").filter(role=Role.OWNER)
    return owners.order_by("team", "pk")[0]


def local_actor(session: str) -> Actor:
    """Return the owner's agent, for commands that run with no portal and no token."""
    if connection.vendor != "sqlite":
        raise Forbidden(
            "TEAMLORE_DATABASE_URL names a shared database, where nobody acts without a token. "
            "Set TEAMLORE_URL and TEAMLORE_TOKEN to go through the portal."
        )
    return Actor.agent(first_owner(), session)


def _count_call(token: ApiToken) -> None:
    if not settings.RATE_LIMIT:
        return
    minute, second = divmod(int(time.time()), 60)
    key = f"calls:{token.digest[:24]}:{minute}"
    try:
        calls = 1 if cache.add(key, 1, timeout=120) else cache.incr(key)
    except ValueError:
        # The counter went between the two calls, as when Redis fails or comes back.
        calls = 1
    if calls > settings.RATE_LIMIT:
        message = f"The limit is {settings.RATE_LIMIT:,} calls a minute per token."
        raise RateLimited(f"{message} Try again in {60 - second} s.", retry_after=60 - second)


def _note_use(token: ApiToken) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        # Reads must go on when the disk is full or read-only.
        with contextlib.suppress(DatabaseError):
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
