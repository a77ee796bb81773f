"""A client whose id is a URL, served by a mock on loopback."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.oauth.support import ALLOW, CALLBACK, Agent, rest, web

REMOTE_HTTP = "http://agent.example/callback"


class Document(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetches += 1
        document = {
            "client_id": self.server.url,
            "client_name": "Editor",
            "redirect_uris": [CALLBACK, REMOTE_HTTP],
            "grant_types": ["authorization_code", "refresh_token", "client_credentials"],
            "token_endpoint_auth_method": "none",
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@pytest.fixture
def publisher(tmp_path, monkeypatch, settings):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=mock"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Document) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.fetches, server.url = 0, f"https://127.0.0.1:{server.server_port}/client.json"
        settings.IDP_OIDC_CIMD_ALLOWED_HOSTS = [f"127.0.0.1:{server.server_port}"]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_listed_host_needs_no_registration(publisher, author):
    agent = Agent(publisher.url)
    assert "Described by 127.0.0.1" in web(author).get(agent.consent_url()).text
    assert rest(agent.refresh(agent.connect(author)).json()).status_code == 200
    assert publisher.fetches == 1


def test_a_document_cannot_grant_itself_what_registration_refuses(publisher, author):
    agent = Agent(publisher.url)
    assert web(author).post(agent.consent_url(redirect_uri=REMOTE_HTTP), ALLOW).status_code == 422
    assert agent.token("client_credentials").json()["error"] == "unsupported_grant_type"


@pytest.mark.parametrize("listed", [[], ["127.0.0.1"]], ids=["no host", "no port"])
def test_an_unlisted_address_is_never_fetched(publisher, author, settings, listed):
    settings.IDP_OIDC_CIMD_ALLOWED_HOSTS = listed
    assert "TEAMLORE_OAUTH_CLIENT_HOSTS" in web(author).get(Agent(publisher.url).consent_url()).text
    assert publisher.fetches == 0
