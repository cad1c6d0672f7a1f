import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ls_tempura.demo.sample import sample_file
from ls_tempura.sources.opening import open_origin
from tests.web.support import TOKEN, server, settled


@pytest.fixture(scope="session")
def _sample_server(tmp_path_factory):
    with server() as (sources, client):
        live = sources.follow(open_origin(str(sample_file(tmp_path_factory.mktemp("sample"), log=False))))
        client.base_url = client.base_url.join(f"/api/sources/{live.slug}/")
        yield live, client, sources


@pytest.fixture
def live(_sample_server):
    """The sample, served and analysed. A test's verdicts are undone after it."""
    live = _sample_server[0]
    settled(live)
    yield live
    for action in live.source.actions():
        if not action.undone:
            live.record(lambda source, id=action.id: source.undo(action=id))


@pytest.fixture
def api(_sample_server, live):
    """A client whose paths start from the sample's part of the API."""
    return _sample_server[1]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome") or playwright.chromium.executable_path
        if not shutil.which(program):
            pytest.skip("No Chromium. Run `playwright install chromium`.")
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page whose every error fails the test, unless the test takes it out of `page.errors`."""
    page = browser.new_page(viewport={"width": 1100, "height": 800})
    page.set_default_timeout(120_000)
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(error.message))
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    yield page
    page.close()
    assert page.errors == []


@pytest.fixture
def visit(page, live, api):
    """Opens one of the sample's pages."""
    return lambda name: page.goto(str(api.base_url.join(f"/sources/{live.slug}/{name}").copy_add_param("token", TOKEN)))
