"""A hook's calls: to the portal, or through a second process where the hook's exit must not cut it off."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from portal.client.config import Portal, PortalError, configured_portal
from portal.client.connection import Connections
from portal.client.credentials import stored_login
from portal.client.hook_process import Deadline

# The hook's own deadline comes sooner.
ANSWER_SECONDS = 120.0
RETURN_SECONDS = 0.1


def caller(session: str, deadline: Deadline) -> Callable[[str, dict[str, Any]], Any] | None:
    """Something that takes a route and a body. None if there is no store to ask yet."""
    portal = configured_portal()
    if portal is None:
        deadline.wait_for_local_store()
        from portal.client.local_patterns import local_database

        return partial(_ask_worker, session=session, deadline=deadline) if local_database() else None
    if not portal.token:
        login = stored_login()
        if not (login and login.url == portal.url and time.time() < login.refresh_at):
            return partial(_ask_worker, session=session, deadline=deadline)
        portal = portal._replace(token=login.access_token)
    return lambda route, body: ask_portal(portal, route, body | patience(deadline.at), session)


def patience(deadline: float) -> dict[str, float]:
    """Tells the store when nobody will be listening, so that it takes no notice for told."""
    if (left := deadline - time.time() - RETURN_SECONDS) <= 0:
        raise TimeoutError
    return {"wait": left}


def _ask_worker(route: str, body: dict[str, Any], session: str, deadline: Deadline) -> Any:
    # A refresh that is cut off ends the login, and loading a model would keep the deadline from striking.
    worker = subprocess.Popen(
        # -P keeps the modules of the user's checkout from being imported.
        [sys.executable, "-P", "-m", "portal.hook_worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    call = json.dumps([route, body, session, deadline.aim, deadline.at])
    return json.loads(worker.communicate(call.encode())[0])


def ask_portal(portal: Portal, route: str, body: dict[str, Any], session: str) -> Any:
    reply = Connections(portal).request(
        "POST", f"/api/v1/{route}", json.dumps(body).encode(), {"Teamlore-Session": session}, ANSWER_SECONDS
    )
    if reply.status != 200:
        raise PortalError(reply.complaint)
    return reply.body
