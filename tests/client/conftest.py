import os
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from django.test import Client

from portal.cli import login, teamlore
from tests.mcp.support import live_portal  # noqa: F401


@pytest.fixture(autouse=True)
def _home_of_its_own(tmp_path, monkeypatch):
    """The one that `environment(tmp_path)` gives a child process."""
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path / ".teamlore"))
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delitem(os.environ, name, raising=False)


@pytest.fixture
def log_in(live_portal, author, monkeypatch):  # noqa: F811
    """Runs `teamlore login` against the real application, while the author answers in a browser."""
    monkeypatch.setattr("accounts.oauth.views.tokens.POLL_SECONDS", 0.05)
    monkeypatch.setattr("webbrowser.open", lambda address: None)

    def log_in(*options, decision="allow", show=login._show):
        def answer(address, code):
            show(address, code)
            author.user.refresh_from_db()
            browser = Client()
            browser.force_login(author.user)
            page = "{0.path}?{0.query}".format(urlsplit(address))
            assert code in browser.get(page).text
            if decision:
                assert browser.post(page, {"decision": decision, "write": "on"}).status_code == 200

        with monkeypatch.context() as patch:
            patch.setattr(login, "_show", answer)
            return CliRunner().invoke(teamlore, ["login", live_portal, *options], catch_exceptions=False)

    return log_in
