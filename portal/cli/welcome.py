"""What `serve` prints once it listens."""

import os
import shutil
import sysconfig
from shlex import quote

from portal.cli.address import portal_address


def welcome(listening_on: str) -> str:
    from django.conf import settings
    from django.db import connection

    from accounts.auth import first_owner
    from accounts.services.links import create_sign_in_link

    owner, address = first_owner().user, portal_address()
    # Under `uv run`, the command is not on the PATH of the shell that these lines are pasted into.
    program = quote(shutil.which("teamlore", path=sysconfig.get_path("scripts")) or "teamlore")
    home = f"TEAMLORE_HOME={quote(str(settings.HOME))} " if os.environ.get("TEAMLORE_HOME") else ""

    steps = {}
    if settings.PUBLIC_URL and owner.last_login:
        # A deployed portal's output goes to logs, which must hold no live credential.
        steps["Get a sign-in link"] = f"{home}{program} user link {quote(owner.email)}"
    else:
        steps[f"Sign in as {owner.email} (the link works once)"] = address + create_sign_in_link(owner)
    if connection.vendor == "sqlite" and not settings.PUBLIC_URL:
        steps["Connect an agent on this machine"] = (
            f"claude mcp add --scope user teamlore {home and '--env ' + home}-- {program} mcp"
        )
    steps["Connect an agent over HTTP"] = (
        f"claude mcp add --transport http teamlore {quote(address + '/mcp')} "
        f'--header "Authorization: Bearer $({home}{program} token create {quote(owner.email)})"'
    )
    heading = f"Teamlore is running at {address}"
    if address != listening_on:
        heading += f" (listening on {listening_on})"
    return "\n\n".join([heading, *(f"{step}:\n  {line}" for step, line in steps.items())]) + "\n"
