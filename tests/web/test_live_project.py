"""Projects that the server follows, in a Label Studio that is held in memory."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.demo.sample import read_sample
from ls_tempura.review.verdicts import Choice
from ls_tempura.settings import Settings
from ls_tempura.sources.exporting import export
from ls_tempura.studio.client import Studio
from tests.studio.fake import FakeStudio
from tests.web.support import TOKEN, eventually, server, settled

MISTAKES = ["will it rain in Oslo tomorrow", "will it snow in Lima today"]


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    studio = FakeStudio()
    monkeypatch.setattr(Studio, "from_environment", lambda: Studio(studio.url, "key", httpx.MockTransport(studio)))
    studio.details["label_config"] = studio.details["label_config"].replace("music", "recipe")
    for text in MISTAKES:
        studio.add(text, "recipe")
    for text, label in (
        read_sample().query("intended_label in ['recipe', 'weather']")[["text", "intended_label"]].values
    ):
        studio.add(text, label)
    return studio


def test_a_verdict_does_not_wait_for_a_push_and_the_push_is_finished_later(studio):
    with server() as (sources, _):
        versions, whole_reads = [], []

        def dismiss_at_the_first_write(request):
            if request.url.params.get("include") == "id,data":
                whole_reads.append(request)
            if request.method != "GET" and "data-column" not in request.url.path:  # the fake lacks that endpoint
                versions.append((live := sources.project(1)).snapshot.version)
                if len(versions) == 1:
                    live.record(lambda source: source.dismiss([Choice("1", MISTAKES[0], "recipe")]))

        studio.intercept = dismiss_at_the_first_write
        settled(sources.add_project(1), after=1)
    assert versions[:2] == [1, 2] and not whole_reads
    assert studio.suggestions() == [(2, "weather")] and list(studio.column("tempura_score")) == [2]


def test_an_added_project_is_followed_after_a_restart_but_stays_disconnected(studio):
    with server() as (sources, client):
        client.post("/api/projects", json={"id": 1}).raise_for_status()
        settled(sources.project(1))
    studio.origin().publisher.disconnect()
    studio.writes.clear()
    with server() as (sources, client):
        sources.recall()
        assert settled(sources.project(1)).counts["flags"] == 2 and studio.writes == []
        client.delete("/api/sources/project-1").raise_for_status()
    with server() as (sources, _):
        sources.recall()
        assert sources.all() == []


def test_an_added_project_keeps_its_control_when_a_later_run_names_a_column(studio):
    with server() as (sources, _):
        settled(sources.add_project(1))
    studio.writes.clear()
    with server(settings=Settings(ReadOptions(label_column="category", prediction_column="guess"))) as (sources, _):
        sources.recall()
        assert settled(sources.project(1)).counts["flags"] == 2
    assert studio.writes == [] and studio.origin().control == "intent"


def test_an_export_has_the_annotations_with_their_times(studio):
    tasks = json.loads(export(studio.origin(), "json").content)
    assert tasks[0]["annotations"] == studio.tasks[1]["annotations"]


def test_another_project_with_the_id_of_an_added_one_is_left_alone(studio):
    with server() as (sources, _):
        settled(sources.add_project(1))
    studio.details["created_at"] = "2027"  # the server was set up anew
    studio.writes.clear()
    with server() as (sources, _):
        sources.recall()
        eventually(lambda: not sources.all())
    assert studio.writes == []


def test_one_of_several_controls_is_picked_on_the_page(studio, page):
    mood = '<Choices name="mood" toName="query"><Choice value="calm"/></Choices></View>'
    studio.details["label_config"] = studio.details["label_config"].replace("</View>", mood)
    with server() as (sources, client):
        sources.add_project(1)
        page.goto(str(client.base_url.join(f"/sources/project-1/review?token={TOKEN}")))
        expect(page.locator("#waiting button")).to_have_text(["intent", "mood"])
        assert client.put("/api/sources/project-1/control", json={"control": "other"}).status_code == 400
        page.get_by_role("button", name="intent").click()
        expect(page.locator("#queue")).to_contain_text(MISTAKES[0])
        assert client.get("/api/sources/project-1/control").json()["control"] == "intent"
        page.close()
