"""A hook's one call: to the portal, or through a second process where the hook's exit must not cut it off."""

import json
import subprocess
import sys
import time
from typing import Any

from portal.client.config import Portal, PortalError, configured_portal
from portal.client.connection import Connections
from portal.client.credentials import stored_login

# The hook's own deadline comes sooner.
ANSWER_SECONDS = 20.0


def ask(route: str, body: dict[str, Any], session: str, deadline: float) -> Any:
    portal = configured_portal()
    if portal and not portal.token:
        login = stored_login()
        if login and login.url == portal.url and time.time() < login.refresh_at:
            portal = portal._replace(token=login.access_token)
    if portal and portal.token:
        return ask_portal(portal, route, body, session)
    # A refresh that is cut off ends the login, and loading a model would keep the deadline from striking.
    worker = subprocess.Popen(
        # -P keeps the modules of the user's checkout from being imported.
        [sys.executable, "-P", "-m", "portal.hook_worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return json.loads(worker.communicate(json.dumps([route, body, session, deadline]).encode())[0])


def ask_portal(portal: Portal, route: str, body: dict[str, Any], session: str) -> Any:
    reply = Connections(portal).request(
        "POST", f"/api/v1/{route}", json.dumps(body).encode(), {"Teamlore-Session": session}, ANSWER_SECONDS
    )
    if reply.status != 200:
        raise PortalError(reply.complaint)
    return reply.body
