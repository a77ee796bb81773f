"""One way into the product, and how to knock on it as a given person."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from django.test import Client
from django.urls import reverse

from tests.mcp.support import send, tool_request


class Caller(NamedTuple):
    token: str
    browser: Client


class Answer(NamedTuple):
    accepted: bool
    text: str


def filled(value, names):
    """Put the scene's ids in place of each `{name}`."""
    if isinstance(value, dict):
        return {filled(key, names): filled(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [filled(each, names) for each in value]
    return value.format_map(names) if isinstance(value, str) else value


@dataclass
class Door:
    request: str
    """A tool's name, or a method and a path."""
    needs: str = "viewer"
    """The least role that may use it. Past `viewer`, a door that is no GET must change something."""
    data: dict = field(default_factory=dict)

    def __str__(self):
        return " ".join([self.request, *(str(self.data[key]) for key in ("action",) if key in self.data)])

    @property
    def method(self):
        return self.request.partition(" ")[0]

    @property
    def path(self):
        return self.request.partition(" ")[2]

    @property
    def writes(self):
        return self.needs != "viewer" and self.method != "GET"


class Tool(Door):
    def knock(self, caller, names):
        response = send(caller.token, tool_request(self.request, filled(self.data, names)))
        accepted = response.status_code == 200 and not response.json()["result"]["isError"]
        assert response.status_code in (200, 401)
        return Answer(accepted, response.text)


class Route(Door):
    def knock(self, caller, names):
        body = json.dumps(filled(self.data, names)) if self.method != "GET" else ""
        headers = {"Authorization": f"Bearer {caller.token}"}
        response = Client().generic(
            self.method, filled(self.path, names), body, "application/json", headers=headers
        )
        assert response.status_code < 500
        return Answer(response.status_code < 300, response.content.decode())


class Page(Door):
    def knock(self, caller, names):
        call = getattr(caller.browser, self.method.lower())
        response = call(filled(self.path, names), filled(self.data, names) or None, follow=True)
        assert response.status_code < 500
        signed_out = response.request["PATH_INFO"] == reverse("account_login")
        return Answer(response.status_code == 200 and not signed_out, response.content.decode())
