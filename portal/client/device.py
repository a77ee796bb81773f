"""Logging in by OAuth's device flow (RFC 8628): the person approves a code in any browser."""

import json
import time
from collections.abc import Callable
from urllib.parse import urlencode, urlsplit

from portal.client import oauth
from portal.client.credentials import Login
from portal.client.errors import PortalError
from portal.client.proxies import is_loopback

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
SCOPE = "read write offline_access"
REGISTRATION = {
    "client_name": "Teamlore command line",
    "grant_types": [DEVICE_GRANT, "refresh_token"],
    "token_endpoint_auth_method": "none",
    "application_type": "native",
    "scope": SCOPE,
}


def log_in(url: str, team: str, show: Callable[[str, str], None]) -> Login:
    """Call `show` with the address to visit and the code, and wait for the person's answer."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise PortalError("Plain http would show the login to the network. Use the portal's https address.")
    try:
        server = oauth.call(url, f"{url}/.well-known/oauth-authorization-server")
        if server["issuer"] != url:
            raise PortalError(
                f"{url} calls itself {server['issuer']!r}, and a credential never goes to another address. "
                "If the portal is there, log in to that address."
            )
        client = oauth.call(
            url, server["registration_endpoint"], json.dumps(REGISTRATION), "application/json"
        )
        login = Login(url, team, client["client_id"], server["token_endpoint"], server["revocation_endpoint"])
        form = {"client_id": login.client_id, "scope": SCOPE, "resource": f"{url}/mcp"}
        device = oauth.call(url, server["device_authorization_endpoint"], urlencode(form))
        address = device.get("verification_uri_complete") or device["verification_uri"]
        code, secret, seconds = device["user_code"], device["device_code"], device["expires_in"]
    except KeyError as missing:
        raise PortalError(f"{url} does not offer this kind of login: it names no {missing}.") from None
    if not address.startswith(f"{url}/"):
        raise PortalError(f"{url} asks for approval at {address!r}. If the portal is there, log in to that.")
    show(address, code)
    return _await_approval(login, secret, device.get("interval", 5), time.monotonic() + seconds)


def _await_approval(login: Login, secret: str, interval: float, deadline: float) -> Login:
    while time.monotonic() + interval < deadline:
        time.sleep(interval)
        try:
            return oauth.with_new_tokens(login, grant_type=DEVICE_GRANT, device_code=secret)
        except oauth.OAuthError as error:
            if error.code == "slow_down":
                interval += 5
            elif error.code == "access_denied":
                raise PortalError("The login was declined.") from None
            elif error.code in ("expired_token", "invalid_grant"):
                break
            elif error.status >= 500:
                interval *= 2
            elif error.code != "authorization_pending":
                raise
        except PortalError:
            # The portal may be restarting, or the laptop changing networks.
            interval *= 2
    raise PortalError("The code expired before an approval arrived. Run `teamlore login` again.")
