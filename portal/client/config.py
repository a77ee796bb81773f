"""Where the portal is, and with which token to call it."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit


class PortalError(Exception):
    """The portal cannot be used. The message names the cause and holds no secret."""


class Portal(NamedTuple):
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Portal({self.url!r})"


def configured_portal() -> Portal | None:
    """Return the portal that commands go to, or None if they work on the local store."""
    url = os.environ.get("TEAMLORE_URL", "").strip()
    token = os.environ.get("TEAMLORE_TOKEN", "").strip()
    if not url:
        return None
    if not re.fullmatch(r"[ -~]*", token):
        raise PortalError("TEAMLORE_TOKEN holds characters that no token has. Copy it again.")
    return Portal(base_url(url), token)


def base_url(url: str) -> str:
    """Accept the portal's address with or without the `/mcp` that agents are given."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.username is not None or parts.query or not re.fullmatch(r"[!-~]+", url):
        raise PortalError(
            "TEAMLORE_URL must be the portal's address with no login or query, such as https://lore.example.com."
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}"
