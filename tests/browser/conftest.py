"""One demo and one Chromium serve all these tests, so each test changes only what no other one reads."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.demo.support import served_demo

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    with served_demo(tmp_path_factory.mktemp("demo")) as served:
        yield served


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    """Not for the whole session, since Django refuses queries while Playwright's event loop runs."""
    program = shutil.which("chromium")
    assert program, "These tests need chromium on PATH."
    env = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, env=env)


@pytest.fixture(scope="package")
def signed_in(chromium, demo):
    """The browser of the demo's owner, who has followed the printed link."""
    context = chromium.new_context(base_url=demo.address, viewport={"width": 1280, "height": 800})
    context.new_page().goto(demo.link)
    context.pages[0].close()
    return context


@pytest.fixture
def faults():
    return []


@pytest.fixture
def page(signed_in, faults):
    """A tab that fails its test on a script error or on anything that the security policy blocks."""
    with signed_in.new_page() as tab:
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", lambda message: _is_fault(message, tab) and faults.append(message.text))
        yield tab
    assert faults == []


def _is_fault(message, tab):
    # Chromium logs a page's own 4xx status, which is how the portal refuses a form.
    own_status = "status of 4" in message.text and message.location["url"] == tab.url
    return message.type == "error" and not own_status
