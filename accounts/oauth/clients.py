"""Which clients may register (RFC 7591), and where a code may be sent."""

import re
import secrets
from typing import Any
from urllib.parse import urlsplit

from allauth.idp.oidc import app_settings
from allauth.idp.oidc.adapter import DefaultOIDCAdapter
from allauth.idp.oidc.forms import ClientRegistrationForm
from allauth.idp.oidc.models import Client
from django.core.exceptions import ValidationError

from accounts.oauth.terms import SCOPES
from accounts.validation import UNSTORABLE

GRANTS = ("authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
BROWSER_SCHEMES = ("javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss")
PLAIN_URI = re.compile(r"[a-z][a-z0-9+.-]*:[\w.~:/?\[\]!$&'()+,;=%-]{1,2000}", re.ASCII)
MAX_REDIRECTS = 10


def is_safe_redirect(uri: str) -> bool:
    """HTTPS, this computer or an app's own scheme, with no user name or fragment to disguise it."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return False
    if not PLAIN_URI.fullmatch(uri) or parts.scheme in BROWSER_SCHEMES:
        return False
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK
    return parts.scheme != "https" or bool(parts.hostname)


class Adapter(DefaultOIDCAdapter):
    def is_cimd_url_allowed(self, url: str) -> bool:
        """allauth compares the host alone, which would let a caller try every port of it."""
        return urlsplit(url).netloc in app_settings.CIMD_ALLOWED_HOSTS


class Registration(ClientRegistrationForm):
    def __init__(self, metadata: dict[str, Any]) -> None:
        super().__init__(data=metadata)
        self.fields["redirect_uris"].required = False

    def clean_client_name(self) -> str:
        return " ".join(UNSTORABLE.sub("", self.cleaned_data["client_name"]).split()) or "Unnamed agent"

    def clean_scope(self) -> list[str]:
        """The person grants scopes at consent, and a reader may later ask to write."""
        return list(SCOPES)

    def clean_redirect_uris(self) -> list[str]:
        uris: list[str] = self._clean_string_list("redirect_uris")
        if len(uris) > MAX_REDIRECTS:
            raise ValidationError(f"The limit is {MAX_REDIRECTS}.")
        if not all(is_safe_redirect(uri) for uri in uris):
            raise ValidationError("Each must be https, http on loopback, or an app's own scheme.")
        return uris

    def clean_grant_types(self) -> list[str]:
        grants = self._clean_string_list("grant_types") or ["authorization_code"]
        if not set(grants) <= set(GRANTS):
            raise ValidationError(f"An agent acts for a person, so the grants are: {', '.join(GRANTS)}.")
        if "authorization_code" in grants and self.cleaned_data.get("redirect_uris") == []:
            self.add_error("redirect_uris", "The authorization_code grant needs at least one.")
        return [grant for grant in GRANTS if grant in grants or grant == "refresh_token"]

    def register(self) -> dict[str, Any]:
        given = self.cleaned_data
        client = Client(name=given["client_name"], type=Client.Type.PUBLIC, secret="")
        client.set_scopes(given["scope"])
        client.set_grant_types(given["grant_types"])
        # allauth lets `localhost` come back on any port only if it registered none.
        client.set_redirect_uris(
            [re.sub(r"^http://localhost:\d+", "http://localhost", uri) for uri in given["redirect_uris"]]
        )
        echoed = ("client_name", "redirect_uris", "grant_types", "token_endpoint_auth_method")
        answer = {name: given[name] for name in echoed} | {
            "client_id": client.pk,
            "client_id_issued_at": int(client.created_at.timestamp()),
            "response_types": ["code"],
            "scope": " ".join(given["scope"]),
        }
        if given["token_endpoint_auth_method"] != "none":
            answer |= {"client_secret": secrets.token_urlsafe(32), "client_secret_expires_at": 0}
            client.type = Client.Type.CONFIDENTIAL
            client.set_secret(answer["client_secret"])
        client.save()
        return answer
