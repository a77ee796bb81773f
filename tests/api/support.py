import json

from django.test import Client

from tests.cast import token_of


class Api:
    """Calls the REST API with one token. A body that is not bytes is sent as JSON."""

    def __init__(self, token):
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def call(self, method, path, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(method, f"/api/v1/{path}", body, "application/json", headers=headers)

    def get(self, path, headers=None):
        return self.call("GET", path, headers=headers)

    def post(self, path, body=b"", headers=None):
        return self.call("POST", path, body, headers)

    def contents(self, parameters="", headers=None):
        return [item["content"] for item in self.get(f"patterns?{parameters}", headers).json()["items"]]


def api_of(person, moderate=False, manage=False):
    return Api(token_of(person, moderate, manage))


def refusal(response):
    """The status, code and message of an answer, which must be in the one error format."""
    assert response["Content-Type"] == "application/json"
    [(key, error)] = response.json().items()
    assert (key, list(error)) == ("error", ["code", "message"])
    return response.status_code, error["code"], error["message"]
