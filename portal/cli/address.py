"""Where people and agents reach the portal."""

import ipaddress

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
LAST_ADDRESS = "last_address"


def url_host(host: str) -> str:
    """The host as a URL spells it. One that stands for every interface is reached on loopback."""
    try:
        address = ipaddress.ip_address(host or "0.0.0.0")
    except ValueError:
        return host.lower()
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return DEFAULT_HOST if address.is_unspecified else str(address)


def remember_address(address: str) -> None:
    from django.conf import settings

    (settings.HOME / LAST_ADDRESS).write_text(address)


def portal_address() -> str:
    """The public URL, else where `serve` last listened in this home, else where it would."""
    from django.conf import settings

    last = settings.HOME / LAST_ADDRESS
    remembered = last.read_text().strip() if last.exists() else ""
    return settings.PUBLIC_URL or remembered or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
