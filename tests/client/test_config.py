import pytest

from portal.client.config import Portal, PortalError, configured_portal


def test_a_token_alone_names_no_portal(monkeypatch):
    monkeypatch.setenv("TEAMLORE_TOKEN", "tl_secret")
    assert configured_portal() is None


@pytest.mark.parametrize("ending", ["", "/", "/mcp", "/mcp/", "\n"])
def test_the_address_may_be_the_one_that_agents_are_given(monkeypatch, ending):
    monkeypatch.setenv("TEAMLORE_URL", "https://lore.example" + ending)
    monkeypatch.setenv("TEAMLORE_TOKEN", "tl_secret\n")
    assert configured_portal() == Portal("https://lore.example", "tl_secret")
    assert "secret" not in repr(configured_portal())


@pytest.mark.parametrize(
    "url",
    [
        "lore.example",
        "${TEAMLORE_URL}",
        "http://",
        "http://a:port",
        "https://u:secret@lore.example",
        "http://a b",
    ],
)
def test_a_wrong_address_is_refused_without_being_repeated(monkeypatch, url):
    monkeypatch.setenv("TEAMLORE_URL", url)
    with pytest.raises(PortalError, match="TEAMLORE_URL must be") as raised:
        configured_portal()
    assert "secret" not in str(raised.value)


def test_a_token_that_would_break_its_header_is_refused(monkeypatch):
    monkeypatch.setenv("TEAMLORE_URL", "https://lore.example")
    monkeypatch.setenv("TEAMLORE_TOKEN", "tl_one\ntl_two")
    with pytest.raises(PortalError, match="TEAMLORE_TOKEN"):
        configured_portal()
