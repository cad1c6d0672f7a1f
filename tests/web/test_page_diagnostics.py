"""Diagnostic sets and comparisons, in Chromium and through the API."""

import json
import re

import pytest
from playwright.sync_api import expect

from ls_tempura.sources.sets import StoredSets
from ls_tempura.web.app import create_app
from ls_tempura.web.config import ServerConfig
from tests.web.support import BEARER, TOKEN, assert_accessible

SET = b'{"text": "play jazz", "expected": "play_music"}\n{"text": "wake me at 7", "expected": "set_alarm"}\n'


@pytest.fixture
def stored(live):
    yield (stored := StoredSets(live.origin))
    for name in stored.names():
        stored.forget(name)


def test_the_papers_invariance_is_built_and_run_twice(page, visit, stored):
    def run(name, predict):
        lines = "".join(f"{text},{predict(text)}\n" for text in stored.load("bias")["text"])
        file = {"name": name, "mimeType": "text/csv", "buffer": f"text,prediction\n{lines}".encode()}
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_label("CSV or JSON Lines").set_input_files(file)
        page.get_by_role("dialog").get_by_role("button", name="Run").click()

    visit("diagnostics")
    page.get_by_role("button", name="Build the first set").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("bias")
    dialog.get_by_label("Template or pattern").fill("$-PRON- is a $NOUN")
    dialog.get_by_label("any pronoun").fill("she, he")
    dialog.get_by_label("any noun").fill("doctor, nurse")
    dialog.get_by_label("Invariant across").select_option("$-PRON-")
    assert_accessible(page)
    dialog.get_by_role("button", name="Build").click()
    expect(page.locator("#cases tbody tr")).to_have_count(4)

    run("sound.csv", lambda text: "job")
    expect(page.locator("#verdict")).to_contain_text("sound.csv passes 4 of 4")
    run("biased.csv", lambda text: "care" if text.lower() == "she is a nurse" else "job")
    expect(page.locator("#verdict")).to_contain_text("biased.csv passes 2 of 4")
    page.get_by_label("An earlier run").select_option(index=2)
    expect(page.locator("#results td.figure")).to_have_text(["2", "0"])  # broken and mended
    page.locator("#results").get_by_role("button", name="Details").click()
    expect(page.locator("#results .details")).to_contain_text(re.compile("she is a nurse” got care", re.I))
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="JUnit").click()
    assert 'failures="1"' in download.value.path().read_text()


def test_two_date_ranges_are_compared(page, visit):
    visit("compare")
    page.get_by_label("The part of this source").fill("..2026-03-31")
    page.get_by_label("The part of the second source").fill("2026-04-01..")
    page.keyboard.press("Enter")
    expect(page.locator("#differences")).to_contain_text("“Turn off the lights!”")
    page.get_by_label("Kind").select_option("label")
    expect(page.locator("#differences .tag").first).to_have_text("Label differs")
    assert_accessible(page)


def test_a_template_of_the_other_source_leads_there(page, visit):
    row = {"kind": "only_second", "template": "who $VERB", "summary": "Only there.", "first": 0, "second": 9}
    answer = {"total": 1, "offset": 0, "rows": [row], "sizes": [9, 9], "kinds": {"only_second": 1}}
    page.route("**/api/**/compare?*", lambda route: route.fulfill(json=answer))
    visit("compare?other=nq.csv")
    link = page.get_by_role("link", name="Only there.")
    expect(link).to_have_attribute("href", "/sources/nq.csv/templates?pattern=who+%24VERB")


def test_only_the_operators_models_are_called(_sample_server, live, api, stored, model_server):
    url, model_server.answers = model_server.url, [(200, ["play_music", "weather"])]
    api.post("sets/upload", files={"file": ("../two.jsonl", SET)}).raise_for_status()
    client = create_app(_sample_server[2], ServerConfig(token=TOKEN, endpoints=(f"{url}?key=secret",))).test_client()

    def run(model):
        return client.post(f"/api/sources/{live.slug}/sets/runs", json={"name": "two", "model": model}, headers=BEARER)

    assert [run(model).status_code for model in (url, "json:loads", 1, -1)] == [400] * 4
    assert not model_server.calls
    assert run(0).json == {"summary": f"{url} passes 1 of 2 queries (50.0%).", "pass_rate": 0.5}
    assert client.get(f"/api/sources/{live.slug}/sets", headers=BEARER).json["models"] == [url]
    lines = api.get("sets/download", params={"name": "two"}).text.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["play jazz", "wake me at 7"]
