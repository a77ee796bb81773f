"""The company proxy that HTTPS_PROXY and NO_PROXY prescribe."""

import base64
import ipaddress
import os
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from portal.client.errors import PortalError


class Proxy(NamedTuple):
    host: str
    port: int
    headers: dict[str, str]


def proxy_for(address: SplitResult) -> Proxy | None:
    """Plain http goes direct, since a proxy could read its token."""
    setting = os.environ.get("https_proxy", os.environ.get("HTTPS_PROXY", "")).strip()
    if not setting or address.scheme != "https" or is_loopback(address.hostname or ""):
        return None
    # Not at the top: it would slow the start of every hook.
    from urllib.request import proxy_bypass

    return None if proxy_bypass(address.netloc) else _parsed(setting)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _parsed(setting: str) -> Proxy:
    with suppress(ValueError):
        parts = urlsplit(setting if "://" in setting else f"http://{setting}")
        if parts.scheme == "http" and parts.hostname:
            login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            headers = {"Proxy-Authorization": f"Basic {login}"} if parts.username else {}
            return Proxy(parts.hostname, parts.port or 80, headers)
    # The setting may hold a password, so it is not quoted.
    raise PortalError("HTTPS_PROXY must be an http:// address, such as http://proxy.example.com:3128.")
