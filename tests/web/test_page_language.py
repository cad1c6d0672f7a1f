"""A source with no pipeline, in Chromium."""

from playwright.sync_api import expect

from ls_tempura.sources.opening import open_origin
from ls_tempura.web.pages import PAGES
from tests.language.samples import THAI, labelled
from tests.web.support import TOKEN, server, settled


def test_every_page_opens_and_those_that_are_reduced_say_so(page, tmp_path):
    labelled(THAI).to_csv(tmp_path / "thai.csv", index=False)
    with server() as (sources, client):
        settled(live := sources.follow(open_origin(str(tmp_path / "thai.csv"))))
        for name in PAGES:
            page.goto(str(client.base_url.join(f"/sources/{live.slug}/{name}?token={TOKEN}")))
            expect(page.locator("#page")).to_be_visible()
            expect(page.locator("[aria-busy=true]")).to_have_count(0, timeout=120_000)
            expect(page.locator(".failure")).to_have_count(0)
            if name in ("summary", "templates", "clusters", "diagnostics"):
                expect(page.get_by_text("Thai, for which spaCy has no pipeline")).to_be_visible()
        page.goto("about:blank")
