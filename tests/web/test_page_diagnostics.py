"""Diagnostic sets and comparisons, in Chromium and through the API."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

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
    expect(page.locator("#verdict")).to_contain_text("2 broke and 0 were mended")
    expect(page.locator("#results .changes tbody tr")).to_have_count(2)
    page.get_by_label("Rows").select_option("template")
    expect(page.locator("#results .by-kind tbody")).to_contain_text("is a $NOUN")
    page.locator("#results").get_by_role("button", name="Details").click()
    expect(page.locator("#results .details")).to_contain_text(re.compile("she is a nurse” got care", re.I))
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="JUnit").click()
    assert 'failures="1"' in download.value.path().read_text()


def test_a_build_is_cancelled_and_a_repeated_slot_has_two_fields(page, visit, stored):
    visit("diagnostics?template=from $GPE to $GPE, please")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("$GPE#1").first.fill("Oslo")
    dialog.get_by_label("$GPE#2").first.fill("Rome, Bern")
    held = []
    page.route("**/sets?job=*", lambda route: held.append(route), times=1)
    dialog.get_by_role("button", name="Build").click()
    expect(dialog.locator(".progress")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        dialog.get_by_role("button", name="Cancel").click()
    with page.expect_response(lambda response: response.request.method == "POST") as refused:
        held[0].continue_()
    assert "cancelled" in refused.value.json()["error"]
    assert stored.names() == []
    page.get_by_role("button", name="Build a set", exact=True).click()
    dialog.get_by_role("button", name="Build").click()
    expect(page.locator("#cases tbody tr")).to_contain_text(["Oslo to Rome, please", "Oslo to Bern, please"])
    expect(page.locator("#caveats")).to_contain_text("Untested: ")
    page.errors.remove("Failed to load resource: the server responded with a status of 400 (BAD REQUEST)")


def test_an_error_comes_back_to_a_dialog_that_was_closed(page, visit):
    held = []
    page.route("**/sets/fetch", lambda route: held.append(route))
    visit("diagnostics")
    page.get_by_role("button", name="Fetch a checked set").click()
    page.get_by_label("The project's id").fill("7")
    page.get_by_role("dialog").get_by_label("Name").fill("checked")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].fulfill(status=400, json={"error": "There is no project 7."})
    expect(page.get_by_role("dialog")).to_contain_text("There is no project 7.")
    page.errors.clear()


def test_a_run_of_a_model_that_hangs_is_watched_and_cancelled(_sample_server, live, api, stored):
    api.post("sets/upload", files={"file": ("two.jsonl", SET)}).raise_for_status()
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        config = ServerConfig(token=TOKEN, endpoints=(f"http://127.0.0.1:{silent.getsockname()[1]}",))
        client, path = create_app(_sample_server[2], config).test_client(), f"/api/sources/{live.slug}/sets/runs?job=1"
        run = pool.submit(client.post, path, json={"name": "two", "model": 0}, headers=BEARER)
        with silent.accept()[0]:
            assert api.get("sets/job?job=1").json().items() >= {"stage": "Asking the model", "total": 2}.items()
            api.request("DELETE", "sets/job?job=1", json={}).raise_for_status()
        assert "cancelled" in run.result().json["error"]
    assert not stored.runs("two")


def test_a_backend_is_not_run_for_a_file_until_its_project_is_known(_sample_server, live, api, stored, model_server):
    model_server.answers = [(200, {"results": [[], []]})]
    api.post("sets/upload", files={"file": ("two.jsonl", SET)}).raise_for_status()
    client = create_app(_sample_server[2], ServerConfig(token=TOKEN, backends=(model_server.url,))).test_client()

    def run(**more):
        return client.post(
            f"/api/sources/{live.slug}/sets/runs", json={"name": "two", "model": 0} | more, headers=BEARER
        )

    assert "Give the `project`" in run().json["error"]
    assert "(for no project) passes 0 of 2" in run(project=0).json["summary"]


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
    page.route("**/api/sources/nq.csv", lambda route: route.fulfill(json={"version": 1}))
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
    assert run(0).json.items() >= {"summary": f"{url} passes 1 of 2 queries (50.0%).", "pass_rate": 0.5}.items()
    assert client.get(f"/api/sources/{live.slug}/sets", headers=BEARER).json["models"] == [url]
    lines = api.get("sets/download", params={"name": "two"}).text.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["play jazz", "wake me at 7"]
