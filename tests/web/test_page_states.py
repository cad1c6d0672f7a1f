"""What every page must get right, in Chromium: failures, links, typing and long text."""

import pandas as pd
from playwright.sync_api import expect

from tests.web.support import TOKEN, server, settled


def test_a_browser_is_asked_for_the_token_and_shown_a_failure_as_a_page(page, visit, api):
    page.goto(str(api.base_url.join("/")))
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Sources")).to_be_visible()
    visit("nowhere")
    expect(page.locator("main")).to_contain_text("There is no such page")
    page.errors.clear()


def test_one_cause_is_told_once(page, visit):
    visit("clusters?path=nothing")
    expect(page.locator(".failure")).to_have_count(3)
    expect(page.get_by_role("alert")).to_have_count(1)
    page.errors.clear()


def test_a_refusal_leaves_with_its_dialog(page, visit):
    visit("diagnostics")
    page.get_by_role("button", name="Upload a set").click()
    page.locator("#upload input").set_input_files({"name": "a.jsonl", "mimeType": "text/plain", "buffer": b"{"})
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(refusal := page.locator("#upload .notice")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(refusal).to_have_count(0)
    page.errors.clear()


def test_a_link_in_a_table_is_followed(page, visit):
    visit("")
    link = page.locator("#labels td.main a").first
    label = link.inner_text()
    link.click()
    expect(page.locator("[data-param=label]")).to_have_value(label)


def test_news_of_the_source_undoes_no_typing(page, visit):
    visit("compare")
    expect(page.locator("#unasked")).to_be_visible()
    field = page.get_by_label("The part of this source")
    field.fill("split=tr")
    page.evaluate("import('/static/shared/view.js').then((view) => view.refresh())")
    assert field.input_value() == "split=tr"


def test_a_search_that_finds_no_finding_says_so(page, visit):
    visit("findings?q=zzzz")
    expect(page.locator("#findings")).to_contain_text("No finding fits")


def test_long_texts_and_labels_leave_the_verdicts_in_view(page):
    table = pd.DataFrame({"text": ["a long query " * 200] * 2, "label": ["a" * 200, "b" * 200]})
    with server() as (sources, client):
        added = client.post("/api/files", files={"file": ("long.csv", table.to_csv(index=False))})
        assert added.json()["title"] == "long.csv"  # not its path, even before it is read
        settled(sources.get("long.csv"))
        page.goto(str(client.base_url.join(f"/sources/long.csv/review?token={TOKEN}")))
        expect(page.locator("#query")).to_contain_text("a long query")
        expect(page.get_by_role("button", name="Dismiss")).to_be_in_viewport()
        assert page.locator("#flag").evaluate("(flag) => flag.scrollWidth <= flag.clientWidth")
        page.close()
        client.delete("/api/sources/long.csv").raise_for_status()  # or later servers would recall it


def test_a_page_asks_for_its_lists_once(page, visit, live):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit("history")
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith(f"/api/sources/{live.slug}"))
    assert sum("/api/" in url and "/history" in url for url in asked) == 1
