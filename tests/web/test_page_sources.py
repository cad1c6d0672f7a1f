"""Adding, replacing, downloading and removing sources."""

import json
import signal
from contextlib import closing
from threading import Event, Thread, main_thread

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

import ls_tempura
from ls_tempura.cli.serve import finishing_verdicts
from ls_tempura.live.registry import LiveSources
from ls_tempura.sources.opening import open_origin
from tests.web.support import TOKEN, Command, assert_accessible, eventually, server, settled
from tests.web.test_live_project import MISTAKES, studio  # noqa: F401

ROWS = [("play some jazz", "weather"), ("will it rain", "weather"), ("play a song", "music"), ("+44 20", "music")]
FIX = {"choices": [{"id": "1", "text": "play some jazz", "label": "weather", "new_label": "music"}]}


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))


def tsv(rows, header=("text", "label")):
    return "".join("\t".join(row) + "\n" for row in [("id", *header), *((str(i), *r) for i, r in enumerate(rows, 1))])


def upload(client, content, name="q.tsv", **options):
    return client.post("/api/files", files={"file": (name, content)}, data=options).raise_for_status().json()


def visit(page, client, path):
    page.goto(str(client.base_url.join(f"{path}?token={TOKEN}")))


def titles(client):
    return {source["id"]: source["title"] for source in client.get("/api/sources").json()["sources"]}


def test_a_new_version_of_an_upload_replaces_it_with_its_verdicts_and_columns():
    header, others = ("said", "meant"), [("set a timer", "timer"), ROWS[1]]
    with server() as (_, client):
        upload(client, tsv(ROWS, header), text_column="said", label_column="meant")
        client.post("/api/sources/q.tsv/accept", json=FIX).raise_for_status()
        assert upload(client, tsv(others))["title"] == "q.tsv (2)"
        for rows in [*ROWS, ("is it cold", "weather")], ROWS, ROWS:
            assert upload(client, tsv(rows, header))["id"] == "q.tsv"
            assert client.get("/api/sources/q.tsv/export").text == tsv([("play some jazz", "music"), *rows[1:]], header)
    with server() as (sources, client):
        sources.recall()
        assert titles(client) == {"q.tsv": "q.tsv", "2-q.tsv": "q.tsv (2)"}
        assert [client.get(f"/api/sources/{id}/history").json()["total"] for id in titles(client)] == [1, 0]


def test_the_demo_recalls_uploads(tmp_path):
    for run in "first", "second":
        with closing(Command(tmp_path / run, "demo", "--no-studio", "--port", "0")) as demo, demo.site() as client:
            if run == "first":
                upload(client, tsv(ROWS))
            assert "q.tsv" in titles(client)


def test_verdicts_of_another_path_are_taken_over_and_downloaded_with_notes(page, tmp_path):
    (tmp_path / "old.tsv").write_text(tsv(ROWS))
    ls_tempura.open(tmp_path / "old.tsv").accept(["1", "2"], label="music")
    with server() as (_, client):
        upload(client, tsv([ROWS[0], *ROWS[2:]]), "née.tsv")
        visit(page, client, "/sources/née.tsv/")
        expect(page.locator("#strays")).to_contain_text("another file, named old.tsv")
        page.get_by_role("button", name="Download corrected data").click()
        expect(page.locator("#exported")).to_contain_text("stored for another file were left out")
        assert str(tmp_path) not in page.content() + client.get("/api/sources/née.tsv/strays").text
        assert client.post("/api/sources/née.tsv/strays", json={"id": str(tmp_path / "old.tsv")}).status_code == 400
        assert_accessible(page)
        page.get_by_role("button", name="Take them over").click()
        expect(page.locator("#strays")).to_be_hidden()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download corrected data").click()
        assert download.value.suggested_filename == "née.tsv"
        assert download.value.path().read_text() == tsv([("play some jazz", "music"), *ROWS[2:]])
        expect(page.locator("#exported")).to_contain_text("will it rain")
        assert str(tmp_path) not in page.content()
        page.close()


def test_a_refused_upload_names_a_field_and_stopping_asks_first(page):
    content = pd.DataFrame(ROWS, columns=["text", "label"]).assign(id=7, row=range(4)).to_csv(index=False).encode()
    with server() as (sources, client):
        visit(page, client, "/")
        page.get_by_role("button", name="Upload a file").click()
        page.get_by_label("File", exact=True).set_input_files({"name": "q.csv", "mimeType": "a/b", "buffer": content})
        expect(page.locator(".preview")).to_contain_text("is on several queries")
        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("with the field “Id column”")
        assert "400" in page.errors.pop()
        page.get_by_label("Id column").select_option("row")
        page.get_by_role("button", name="Upload", exact=True).click()
        page.wait_for_url("**/q.csv/")
        visit(page, client, "/")
        for answer in "Cancel", "Stop following":
            assert sources.all()
            page.get_by_role("button", name="Stop following").click()
            page.get_by_role("dialog", name="Stop following q.csv?").get_by_role("button", name=answer).click()
        expect(page.get_by_role("heading", name="No source yet")).to_be_visible()
        page.close()


def choose_file(page, name, content):
    page.get_by_role("button", name="Upload a file").click()
    page.get_by_label("File", exact=True).set_input_files({"name": name, "mimeType": "a/b", "buffer": content.encode()})


def test_an_uploads_columns_are_picked_from_its_first_rows_and_changed_later(page):
    content = tsv([(*row, "<b>calm</b>") for row in ROWS], ("said", "meant", "mood"))
    with server() as (_, client):
        visit(page, client, "/")
        choose_file(page, "q.tsv", content)
        expect(page.get_by_role("region", name="The first rows")).to_contain_text("play some jazz")
        expect(page.locator(".preview")).to_contain_text("the field “Text column” set to said")
        page.get_by_label("Text column").select_option("said")
        expect(page.locator(".preview")).to_contain_text("4 queries, none with a label")
        page.get_by_label("Label column").select_option("mood")
        expect(page.locator(".preview")).to_contain_text("4 queries, 4 labelled, with 1 label.")
        assert_accessible(page)
        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.locator("#labels")).to_contain_text("<b>calm</b>")
        page.get_by_role("button", name="Change columns").click()
        expect(page.get_by_label("Label column")).to_have_value("mood")
        page.get_by_label("Label column").select_option("meant")
        page.get_by_text("More columns").click()
        expect(page.locator(".preview")).to_contain_text("with 2 labels.")
        page.get_by_role("button", name="Read it again").click()
        expect(page.locator("#labels")).to_contain_text("weather")
        visit(page, client, "/")
        choose_file(page, "q.tsv", content)
        expect(page.get_by_label("Label column")).to_have_value("meant")
        page.close()
    with server() as (sources, client):
        sources.recall()
        refused = client.put("/api/sources/q.tsv/columns", data={"text_column": "gone"})
        assert refused.status_code == 400 and "'said' (play some jazz)" in refused.json()["error"]
        assert client.post("/api/sources/q.tsv/columns/preview").json()["found"]["label"] == "meant"


def test_an_exports_control_is_picked_and_changed(tmp_path):
    def task(text, label):
        picks = {"intent": label, "mood": "calm"}
        result = [
            {"from_name": n, "to_name": "text", "type": "choices", "value": {"choices": [picks[n]]}} for n in picks
        ]
        return {"data": {"text": text}, "annotations": [{"result": result}]}

    content = json.dumps([task(*row) for row in ROWS])
    with server() as (sources, client):
        shown = client.post("/api/files/preview", files={"file": ("q.json", content)}).json()
        assert (shown["controls"], shown["rows"][0]) == (["intent", "mood"], ["play some jazz"]) and shown["error"]
        assert not sources.all()
        upload(client, content, "q.json", label_column="mood")
        client.put("/api/sources/q.json/columns", data={"label_column": "intent"}).raise_for_status()
        assert [live.origin.labels() for live in sources.all()] == [["music", "weather"]]
        (tmp_path / "own.tsv").write_text(tsv(ROWS))
        sources.follow(open_origin(str(tmp_path / "own.tsv")))
        assert client.post("/api/sources/own.tsv/columns/preview").status_code == 400


def test_a_wrong_control_is_changed_and_a_failed_download_is_told_in_the_page(page, studio):  # noqa: F811
    mood = '<Choices name="mood" toName="query"><Choice value="calm"/></Choices></View>'
    studio.details["label_config"] = studio.details["label_config"].replace("</View>", mood)
    with server() as (sources, client):
        sources.add_project(1)
        visit(page, client, "/sources/project-1/")
        page.get_by_role("button", name="mood").click()
        expect(page.locator("#control [aria-pressed=true]")).to_have_text("mood")
        page.get_by_role("button", name="intent").click()
        expect(page.locator("#steps")).to_contain_text("Review 2 flags")
        settled(sources.project(1))
        assert studio.suggestions() == [(1, "weather"), (2, "weather")]

        studio.intercept = lambda request: httpx.Response(500, json={})
        page.get_by_role("button", name="Download corrected data").click()
        expect(page.locator("#exported")).to_contain_text("Nothing was downloaded. Label Studio answered 500")
        page.close()
        page.errors.clear()


def test_stopping_waits_for_the_queued_fixes_and_a_key_is_not_carried_out_again_after_a_restart(studio):  # noqa: F811
    choices = [{"id": str(i), "text": t, "label": "recipe", "new_label": "weather"} for i, t in enumerate(MISTAKES, 1)]
    body = {"browser": "b", "submissions": [{"key": c["id"], "kind": "accept", "choices": [c]} for c in choices]}
    url, stopping = "/api/sources/project-1/submissions", Event()

    def resume_once_the_server_refuses_verdicts(address):
        with httpx.Client(base_url=address, headers=client.headers, trust_env=False) as late:
            eventually(lambda: late.post("/api/sources/project-1/dismiss", json={"choices": []}).status_code == 503)
        stopping.set()

    with server() as (sources, client):
        settled(sources.add_project(1))
        studio.intercept = lambda request: request.method == "PATCH" and stopping.wait() and None
        assert client.post(url, json=body).json() == {"receipts": {}}
        Thread(target=resume_once_the_server_refuses_verdicts, args=[client.base_url]).start()
    assert studio.labels(1) == studio.labels(2) == ["weather"]

    studio.source().undo()
    with server() as (sources, client):
        settled(sources.add_project(1))
        receipts = client.post(url, json=body).json()["receipts"]
    assert [receipts[key]["action"]["state"] for key in "12"] == ["done", "undone"]
    assert studio.labels(2) == ["recipe"]


def test_a_second_interrupt_ends_the_wait_for_a_fix(capsys):
    with closing(LiveSources()) as sources, sources.submissions.direct():

        def interrupt_once_it_waits():
            eventually(lambda: sources.submissions._closed)
            signal.pthread_kill(main_thread().ident, signal.SIGINT)

        Thread(target=interrupt_once_it_waits).start()
        with finishing_verdicts(sources):
            pass
        sources.close()
    waiting, stopped = capsys.readouterr().err.splitlines()
    assert "being saved (1)" in waiting and "Did not wait" in stopped
