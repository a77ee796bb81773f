"""Every door that parses JSON says what is wrong with it, keeps none of it, and goes on serving."""

import json
import subprocess

import pytest
from django.test import Client

from patterns.models import Pattern
from tests.api.support import api_of, refusal
from tests.cast import store, token_of
from tests.mcp.support import TEAMLORE, answer_of, environment, send, tool_request

pytestmark = pytest.mark.django_db(transaction=True)

# Each stands where text is expected, with words of which the refusal must have one.
ODD = {
    "nested past any parser": (b"[" * 100_000 + b"]" * 100_000, ["nested"]),
    "nested past Python's frames": (b'{"a":' * 1_200 + b"1" + b"}" * 1_200, ["nested"]),
    "nested past the SDK's parser": (b"[" * 250 + b"]" * 250, ["nested"]),
    "a number of 5,000 digits": (b"9" * 5_000, ["digits"]),
    "an infinite number": (b"1e999", ["finite"]),
    "NaN": (b"NaN", ["NaN"]),
    "an escaped NUL": (rb'"a\u0000b"', ["NUL"]),
    "a bare NUL": (b'"a\0b"', ["not valid JSON"]),
    "a lone surrogate": (rb'"a\ud83d"', ["surrogate", "unicode"]),
    "a surrogate in UTF-8": (b'"a\xed\xa0\xbd"', ["surrogate", "unicode", "UTF-8"]),
    "Latin-1": (b'"caf\xe9"', ["UTF-8"]),
}
NUMBERS = [b"NaN", b"-Infinity", b"1e999", b"1e300", b"9" * 400, b"-" + b"9" * 400]
STORE = tool_request("store_pattern", {"content": "§", "scope": "global"})


def with_value(message, value):
    return json.dumps(message).encode().replace(rb'"\u00a7"', value)


def complaint(answer):
    if "error" in answer:
        return answer["error"]["message"]
    return answer["result"]["content"][0]["text"] if answer["result"]["isError"] else "accepted"


def unclear(complaints):
    said = dict(zip(ODD, complaints, strict=True))
    return {name: text for name, text in said.items() if not any(word in text for word in ODD[name][1])}


def test_mcp_over_http(author):
    token = token_of(author)
    assert unclear(complaint(send(token, with_value(STORE, value)).json()) for value, _ in ODD.values()) == {}
    assert not Pattern.objects.exists()
    assert answer_of(send(token, STORE).json())["id"]


@pytest.mark.services
@pytest.mark.parametrize("bridged", [False, True], ids=["embedded", "bridge"])
def test_mcp_over_stdio(live_portal, author, tmp_path, bridged):
    where = {"URL": live_portal, "TOKEN": token_of(author)} if bridged else {"EMBEDDING_MODEL": "none"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [TEAMLORE, "mcp"], env=environment(tmp_path, **where), cwd=tmp_path, **pipes
    ) as mcp:

        def ask(value):
            mcp.stdin.write(with_value(STORE, value) + b"\n")
            mcp.stdin.flush()
            return json.loads(mcp.stdout.readline())

        assert unclear(complaint(ask(value)) for value, _ in ODD.values()) == {}
        assert answer_of(ask(b'"Squash merges"'))["id"]
    assert mcp.returncode == 0


def test_rest(author):
    api = api_of(author)
    answers = [api.post("patterns", with_value({"content": "§"}, value)) for value, _ in ODD.values()]
    assert unclear(refusal(each)[2] if each.status_code in (400, 422) else "?" for each in answers) == {}
    assert not Pattern.objects.exists()


@pytest.mark.parametrize("number", NUMBERS, ids=lambda number: number[:9].decode())
def test_an_absurd_number_is_refused_by_name_or_capped(author, number):
    token, api, uid = token_of(author), api_of(author), str(store(author, "Squash merges").uid)
    file = {"projectName": "shop", "fileName": "a.md", "content": "Text"}
    send(token, tool_request("memory_bank_write", file))
    for tool, arguments, name in [
        ("search_patterns", {}, "limit"),
        ("search_patterns", {}, "min_confidence"),
        ("memory_search", {"query": "merges"}, "limit"),
        ("memory_context", {}, "limit"),
        ("memory_bank_search", {"query": "text"}, "limit"),
        ("memory_bank_update", file | {"content": "Other"}, "expected_version"),
        ("confirm_pattern", {"id": uid}, "revision"),
    ]:
        said = complaint(send(token, with_value(tool_request(tool, arguments | {name: "§"}), number)).json())
        causes = [name.split("_")[-1], "number", "NaN"] + ["accepted"] * (name == "limit")
        assert any(cause in said for cause in causes), (tool, said)
    answer = api.post(f"patterns/{uid}/confirm", with_value({"revision": "§"}, number))
    assert refusal(answer)[0] in (400, 409, 422)


@pytest.mark.parametrize("field", ["client_name", "redirect_uris", "grant_types"])
def test_oauth_registration(field):
    good = {"client_name": "Agent", "redirect_uris": ["http://127.0.0.1/back"]}

    def register(body):
        return Client().post("/oauth/register", body, "application/json")

    place = "§" if field == "client_name" else ["§"]
    answers = {name: register(with_value(good | {field: place}, value)) for name, (value, _) in ODD.items()}
    assert {name: each.status_code for name, each in answers.items() if each.status_code != 400} == {}
    assert all(each.json()["error_description"] for each in answers.values())
    assert register(good).status_code == 201


@pytest.mark.services
def test_a_hook_never_gets_in_the_agents_way(live_portal, author, tmp_path):
    """Whatever a hook prints reaches the agent, so its answer to bad input is silence."""
    env = environment(tmp_path, URL=live_portal, TOKEN=token_of(author))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "§"}
    for value, _ in ODD.values():
        done = subprocess.run(
            [TEAMLORE, "hook"], input=with_value(event, value), env=env, cwd=tmp_path, capture_output=True
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
