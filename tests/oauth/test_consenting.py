import pytest

from tests.oauth.support import ALLOW, CALLBACK, Agent, post, query_of, register, rest, web

pytestmark = pytest.mark.django_db


def test_a_401_leads_to_every_endpoint():
    challenge = web().get("/api/v1/patterns")["WWW-Authenticate"]
    assert 'scope="read write"' in challenge
    resource = web().get(challenge.split('resource_metadata="')[1].split('"')[0]).json()
    server = web().get("/.well-known/oauth-authorization-server").json()
    assert resource["resource"] == "http://localhost/mcp"
    assert resource["authorization_servers"] == [server["issuer"]]
    preflight = web().options(server["token_endpoint"])
    assert (preflight.status_code, preflight["Access-Control-Allow-Origin"]) == (204, "*")


def test_the_answer_names_the_issuer_and_returns_the_state(author):
    url = Agent().consent_url()
    allowed, denied = (query_of(web(author).post(url, answer)) for answer in (ALLOW, {"decision": "deny"}))
    assert allowed.pop("code")
    assert denied.pop("error") == "access_denied"
    assert allowed == denied == {"iss": "http://localhost", "state": "a b&c"}


def test_the_page_shows_the_name_as_text_the_destination_and_the_team(author):
    target = "https://agent.example/done"
    agent = Agent(client_name="<b>Editor</b>", redirect_uris=[target])
    text = web(author).get(agent.consent_url(redirect_uri=target, prompt="none")).text
    assert all(each in text for each in ("&lt;b&gt;Editor", "agent.example", "acme"))


def test_consent_takes_a_signed_in_member_and_their_own_form(author):
    url = Agent().consent_url()
    assert web().post(url, ALLOW)["Location"].startswith("/sign-in/")
    assert web(author, enforce_csrf_checks=True).post(url, ALLOW).status_code == 403


@pytest.mark.parametrize("registered", ["localhost", "localhost:8787", "127.0.0.1", "127.0.0.1:8787"])
def test_a_loopback_client_may_come_back_on_any_port_but_no_other_path(author, registered):
    agent, host = Agent(redirect_uris=[f"http://{registered}/callback"]), registered.partition(":")[0]
    target = f"http://{host}:50123/callback"
    assert agent.exchange(agent.code(author, redirect_uri=target), redirect_uri=target).status_code == 200
    assert web(author).get(agent.consent_url(redirect_uri=f"http://{host}:50123/other")).status_code == 422


@pytest.mark.parametrize(
    "change",
    [
        {"code_challenge": None},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": None},
        {"resource": "https://other.example/mcp"},
        {"client_id": "unknown"},
        {"client_id": "a\x00"},
        {"client_id": None},
    ],
    ids=str,
)
def test_a_faulty_request_gets_a_page_and_no_code(author, change):
    assert web(author).post(Agent().consent_url(**change), ALLOW).status_code == 422


@pytest.mark.parametrize(
    "metadata",
    [
        {"grant_types": ["client_credentials"]},
        {"redirect_uris": ["http://agent.example/callback"]},
        {"redirect_uris": ["http://localhost@agent.example/"]},
        {"redirect_uris": ["javascript:void(0)"]},
        {"redirect_uris": [f"{CALLBACK}\nhttp://agent.example/"]},
        {"redirect_uris": []},
        {"redirect_uris": 7},
        {"client_name": "x" * 101},
    ],
    ids=str,
)
def test_unsafe_registrations_are_refused(metadata):
    assert register(**metadata).status_code == 400


def test_an_office_can_register_but_not_without_end():
    assert [register().status_code for _ in range(61)] == [201] * 60 + [429]


def test_a_client_with_a_secret_needs_it_and_still_needs_a_person(author):
    client = register(token_endpoint_auth_method="client_secret_post").json()
    agent, secret = Agent(client["client_id"]), client["client_secret"]
    assert agent.exchange(agent.code(author)).status_code == 401
    assert agent.exchange(agent.code(author), client_secret=secret).status_code == 200
    assert agent.token("client_credentials", client_secret=secret).json()["error"] == "unsupported_grant_type"


@pytest.mark.django_db(transaction=True)
def test_a_code_needs_its_verifier_and_a_second_use_ends_what_it_gave(author):
    agent = Agent()
    code = agent.code(author)
    assert agent.exchange(code, code_verifier="w" * 50).json()["error"] == "invalid_grant"
    tokens = agent.exchange(code).json()
    assert rest(tokens).status_code == 200
    assert agent.exchange(code).json()["error"] == "invalid_grant"
    assert rest(tokens).status_code == 401


@pytest.mark.parametrize("resource", [None, "http://localhost/mcp/?project=shop"])
def test_a_token_is_good_at_this_address_only(author, resource):
    tokens = Agent().connect(author, resource=resource, scope="openid")
    assert rest(tokens).status_code == 200
    assert rest(tokens, host="127.0.0.1").status_code == 401


@pytest.mark.parametrize("path", ["token", "revoke", "device-code", "register"])
@pytest.mark.parametrize("fields", [{}, {"grant_type": "refresh_token", "client_id": "é", "token": "%"}])
def test_nonsense_gets_an_oauth_error(path, fields):
    response = post(f"/oauth/{path}", **fields)
    assert response.status_code in (400, 401)
    assert response.json()["error"]
