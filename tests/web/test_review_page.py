"""The review page, driven by its keys in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ls_tempura.demo.sample import read_sample
from ls_tempura.workspace.sources import open_source
from tests.web.support import TOKEN, choice, eventually, server

MARKUP = "<img src=x onerror=alert(1)> 🙂 how do you say river in Spanish"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome") or playwright.chromium.executable_path
        if not shutil.which(program):
            pytest.skip("No Chromium. Run `playwright install chromium`.")
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(120_000)
        expect.set_options(timeout=60_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on(
            "console",
            lambda message: message.type == "error" and "400" not in message.text and errors.append(message.text),
        )
        yield page
        assert not errors


def test_a_refused_verdict_is_explained_and_its_row_reopened(page, live, api):
    page.goto(str(api.base_url.join(f"/sources/{live.slug}/review?token={TOKEN}")))
    flag = api.get("flags").json()["rows"][0]
    expect(page.locator("#query")).to_have_text(flag["text"])
    api.post("accept", json={"choices": [choice(flag, "translate")]}).raise_for_status()  # another reviewer is first
    page.keyboard.press("a")
    expect(page.get_by_role("status")).to_contain_text("has changed since you saw it")
    expect(page.locator("#queue li").first).not_to_contain_text("Changed to")
    page.close()


def test_a_review_by_keyboard(page, tmp_path):
    sample = read_sample()[["id", "text", "label"]]
    sample.loc[len(sample)] = "9001", MARKUP, "weather"
    sample.to_csv(tmp_path / "queries.csv", index=False)
    with server() as (sources, client):
        source = sources.follow(open_source(str(tmp_path / "queries.csv"))).source
        page.goto(str(client.base_url.join(f"/?token={TOKEN}")))
        page.get_by_role("link", name="Review flags").click()
        first, second, third, fourth = client.get("/api/sources/queries.csv/flags?limit=4").json()["rows"]
        query, press = page.locator("#query"), page.keyboard.press
        expect(query).to_have_text(first["text"])
        expect(page.locator("#evidence li").first).to_be_visible()

        press("j")
        expect(query).to_have_text(second["text"])
        press("k")
        page.get_by_placeholder("Your name").fill("ada")
        press("Enter")
        for key in "adsl":
            press(key)
        page.keyboard.type("shop li")
        press("Enter")
        eventually(lambda: page.wait_for_timeout(50) or len(source.history()) == 4)
        assert [(a.kind, a.reviewer, a.choices[0].id, a.choices[0].new_label) for a in source.history()[::-1]] == [
            ("accept", "ada", first["id"], first["suggestion"]),
            ("dismiss", "ada", second["id"], ""),
            ("defer", "ada", third["id"], ""),
            ("accept", "ada", fourth["id"], "shopping_list"),
        ]

        client.post("/api/sources/queries.csv/mute", json={"labels": ["recipe", "directions"]}).raise_for_status()
        press("u")
        expect(query).to_have_text(fourth["text"])
        assert [action.undone for action in source.history()] == [False, True, False, False, False]
        expect(page.locator("#queue li").first).to_contain_text(first["text"])
        expect(page.locator("#queue li").nth(1)).to_contain_text("Dismissed")

        page.locator("#queue").get_by_text("onerror").click()
        page.reload()
        expect(query).to_have_text(MARKUP)
        press("?")
        expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
        press("Escape")
        page.get_by_role("link", name="Deferred").click()
        expect(query).to_have_text(third["text"])
        page.close()
