"""A source that is kept current in the background."""

import multiprocessing
import os
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from ls_tempura import analyze
from ls_tempura.analysis.analysis import results_of
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.demo.sample import read_sample
from ls_tempura.live import follower, worker
from ls_tempura.settings import Settings
from ls_tempura.sources.opening import open_origin
from tests.web.support import NEVER_POLLS, TOKEN, choice, eventually, server, settled


@pytest.fixture
def path(tmp_path):
    sample = read_sample()
    sample[sample["label"].isin(["weather", "translate", "recipe"])].to_csv(tmp_path / "queries.csv", index=False)
    return tmp_path / "queries.csv"


def test_a_file_is_followed_through_changes_and_failures(path):
    good = path.read_text()
    path.write_text("")
    with server() as (sources, client):
        live = sources.follow(open_origin(str(path)))
        live.first_round.wait()
        status = client.get("/api/sources/queries.csv").json()
        assert status["state"] == "failed" and "holds no queries" in status["error"]
        assert client.get("/api/sources/queries.csv/flags").status_code == 503

        path.write_text(good)
        eventually(lambda: live.state == "ready")
        path.write_text(good + "9001,how do you say river in Spanish,weather\n")
        eventually(lambda: client.get("/api/sources/queries.csv/flags?id=9001").json()["total"])

        path.unlink()
        eventually(lambda: live.state == "failed")
        assert client.get("/api/sources/queries.csv/flags?id=9001").json()["total"] == 1


def test_an_unchanged_source_is_not_analysed_again(live, monkeypatch):
    version, looks, changed = live.snapshot.version, [], live.has_changed
    monkeypatch.setattr(live, "has_changed", lambda: looks.append(1) or changed())
    live.hasten()
    eventually(lambda: len(looks) >= 3)
    assert live.snapshot.version == version


def test_the_worker_has_low_priority_and_is_replaced_when_killed(path):
    others = set(multiprocessing.active_children())
    with server() as (sources, _):
        live = sources.follow(open_origin(str(path)))
        settled(live)
        (process,) = set(multiprocessing.active_children()) - others
        assert os.getpriority(os.PRIO_PROCESS, process.pid) > os.getpriority(os.PRIO_PROCESS, 0)
        process.terminate()
        live.refresh()
        eventually(lambda: live.snapshot.version > 1)
    assert set(multiprocessing.active_children()) <= others


def test_a_verdict_is_analysed_without_a_pause_and_as_a_new_process_would(path):
    with server(replace(NEVER_POLLS, settle=3600, rest=3600)) as (sources, client):
        live, api = sources.follow(open_origin(str(path))), "/api/sources/queries.csv"
        first = settled(live).analysis
        for flag in client.get(f"{api}/flags?kind=conflict").json()["rows"][:2]:
            client.post(f"{api}/accept", json={"choices": [choice(flag, flag["suggestion"])]}).raise_for_status()
            eventually(lambda: not client.get(api).json()["pending"])
        last = live.snapshot.analysis
        assert live.snapshot.version == 3 and results_of(last).text_index is results_of(first).text_index
        pd.testing.assert_frame_equal(last.flags(all=True), analyze(path).flags(all=True))


def test_a_large_source_shows_a_draft_after_a_verdict_and_then_the_refit(path, monkeypatch):
    monkeypatch.setattr(worker, "DRAFTS_FROM", 0)
    with server(NEVER_POLLS) as (sources, _):
        live, analyses, analyse = sources.follow(open_origin(str(path))), [], worker.Worker.analyse
        flag = settled(live).flags().query("kind == 'conflict'").iloc[0]
        monkeypatch.setattr(worker.Worker, "analyse", lambda *given: analyses.append(analyse(*given)) or analyses[-1])
        live.record(lambda source: source.accept(flag["id"], flag["suggestion"]))
        last = settled(live, after=2).analysis
        pd.testing.assert_frame_equal(last.flags(all=True), analyze(path).flags(all=True))
        live.record(lambda source: source.undo())  # the label is in doubt again, which takes a refit
        assert flag["id"] in settled(live, after=3).flags()["id"].tolist()
    assert [is_draft for _, is_draft in analyses] == [True, False, False]
    draft, refit = (analysis.flags(all=True).set_index("id")["score"] for analysis, _ in analyses[:2])
    assert draft[flag["id"]] == 0 and draft.corr(refit) > 0.98


def test_a_steady_review_gets_drafts_until_there_are_too_many(path, monkeypatch):
    monkeypatch.setattr(worker, "DRAFTS_FROM", 0)
    monkeypatch.setattr(follower, "MOST_DRAFTS", 3)
    with server(replace(NEVER_POLLS, lull=3600)) as (sources, _):
        live, analyses, analyse = sources.follow(open_origin(str(path))), [], worker.Worker.analyse
        ids = settled(live).flags(all=True).drop_duplicates("text")["id"].head(3)
        monkeypatch.setattr(worker.Worker, "analyse", lambda *given: analyses.append(analyse(*given)) or analyses[-1])
        for id in ids:
            live.record(lambda source, id=id: source.dismiss(id))
            eventually(lambda: not live.snapshot.pending)
        assert [is_draft for _, is_draft in analyses[:3]] == [True] * 3
        settled(live, after=4)
    assert [is_draft for _, is_draft in analyses[3:]] == [False]


def test_a_worker_that_has_exited_is_brought_back_before_a_verdict(path, monkeypatch):
    others = set(multiprocessing.active_children())
    monkeypatch.setattr("ls_tempura.live.jobs.IDLE_SECONDS", 1)
    with server(NEVER_POLLS) as (sources, _):
        live = sources.follow(open_origin(str(path)))
        flags = settled(live).flags()
        eventually(lambda: set(multiprocessing.active_children()) <= others)
        live.expect_verdicts()
        eventually(lambda: set(multiprocessing.active_children()) - others)
        live.refresh()
        pd.testing.assert_frame_equal(settled(live, after=1).flags(), flags)


def test_the_review_page_closes_every_row_that_a_verdict_reaches(path, page):
    path.write_text(
        path.read_text() + "".join(f"{id},how do you say river in Spanish,weather\n" for id in (9001, 9002))
    )
    with server() as (sources, client):
        sources.follow(open_origin(str(path)))
        page.goto(str(client.base_url.join(f"/sources/queries.csv/review?flag=9001&token={TOKEN}")))
        expect(page.locator("#score")).to_contain_text("9001")
        page.keyboard.press("a")
        expect(page.locator("#queue").get_by_text("Changed to translate")).to_have_count(1)
        assert [choice.id for choice in sources.get("queries.csv").source.actions()[0].choices] == ["9001", "9002"]
        expect(page.locator("#query")).not_to_contain_text("river in Spanish")
        page.close()


def test_an_undone_verdict_shows_its_evidence_again(path, page):
    path.write_text(path.read_text() + "9001,how do you say river in Spanish,weather\n")
    with server() as (sources, client):
        live = sources.follow(open_origin(str(path)))
        page.goto(str(client.base_url.join(f"/sources/queries.csv/review?flag=9001&token={TOKEN}")))
        evidence = page.locator("#evidence")
        expect(evidence).to_contain_text("Same form")
        shown = evidence.inner_text()
        page.keyboard.press("a")
        eventually(lambda: page.wait_for_timeout(50) or live.snapshot.version == 2)
        live._poll = lambda: None  # the undo is not analysed yet
        page.keyboard.press("u")
        expect(page.locator("#score")).to_contain_text("9001")
        expect(evidence).to_contain_text("Nearest")
        assert evidence.inner_text() == shown
        page.close()


def test_an_analysis_that_fails_at_its_last_step_is_made_again(path, monkeypatch):
    def fail_once(_):
        monkeypatch.undo()
        raise MemoryError

    with server(replace(NEVER_POLLS, retry=(0,))) as (sources, _):
        live = sources.follow(open_origin(str(path)))
        settled(live)
        monkeypatch.setattr(TextIndex, "prepare", fail_once)
        live.record(lambda source: source.mute("weather", "recipe"))
        eventually(lambda: not live.snapshot.pending, 20)


def test_an_upload_is_followed_after_a_restart_until_it_is_removed(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    content = path.read_text().replace("text", "said", 1)
    with server() as (_, client):
        client.post("/api/files", files={"file": ("mine.csv", content)}, data={"text_column": "said"})
    with server(settings=Settings(ReadOptions(label_column="category"))) as (sources, client):  # for another file
        sources.recall()
        assert settled(sources.get("mine.csv")).counts["flags"]
        client.delete("/api/sources/mine.csv").raise_for_status()
    with server() as (sources, _):
        sources.recall()
        assert sources.all() == []


def test_a_verdict_shows_before_the_next_analysis(path, monkeypatch):
    with server(NEVER_POLLS) as (sources, client):
        live = sources.follow(open_origin(str(path)))
        settled(live)
        monkeypatch.setattr(live, "_poll", lambda: None)
        client.base_url = client.base_url.join("/api/sources/queries.csv/")
        before = client.get("flags").json()["rows"]
        fixed, deferred = before[:2]

        client.post("accept", json={"choices": [choice(fixed, fixed["suggestion"])]}).raise_for_status()
        client.post("defer", json={"choices": [choice(deferred)], "note": "ask"}).raise_for_status()
        assert client.get("flags").json()["rows"] == before[2:]
        assert [row["deferred"] for row in client.get("flags?deferred=true").json()["rows"]] == ["ask"]
        shown = client.get("match", params={"pattern": "...", "id": fixed["id"]}).json()["rows"]
        assert [row["label"] for row in shown] == [fixed["suggestion"]]

        for _ in range(2):
            client.post("undo", json={}).raise_for_status()
        assert client.get("flags").json()["rows"] == before
        assert live.snapshot.version == 1
