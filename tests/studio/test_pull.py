from datetime import timedelta

import httpx
import pandas as pd
import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.settings import Settings
from ls_tempura.studio.config import ChoiceNeededError
from tests.studio.fake import ChosenAnalysis, FakeStudio, region


def column(source, name):
    return source.read().table[name].tolist()


def test_the_label_is_the_majority_of_each_annotators_latest_answer(studio):
    studio.annotate(1, "timer", user=2)
    studio.annotate(2, "music", user=1)
    studio.annotate(4, "music", user=1)
    studio.tasks[4]["annotations"][-1]["was_cancelled"] = True
    table = studio.origin().read().table
    assert table["label"].tolist() == ["", "music", "timer", "timer", ""]
    assert table["votes"][0] == (("1@example.com", "music"), ("2@example.com", "timer"))
    assert table["date"][0] == pd.Timestamp("2026-01-01 00:00:30")


def test_only_changed_tasks_are_read_again(studio):
    for number in range(100):
        studio.add(f"play {number}", "music")
    source = studio.origin()
    seen = source.revision()
    studio.tasks_read = 0
    assert source.revision() == seen
    studio.annotate(5, "weather")
    assert column(source, "label")[4] == "weather"
    assert source.revision() != seen
    assert studio.tasks_read < 15  # the changed one, and a sentinel of each label at each look
    seen = source.revision()
    assert source.revision() == seen


def test_changes_that_move_no_timestamp_are_noticed(studio):
    source = studio.origin()
    source.read()
    del studio.tasks[2]
    studio.add("play soul")
    assert column(source, "id") == ["1", "3", "4", "5", "6"]
    studio.predict(1, "timer", "v1")
    assert column(source, "prediction")[0] == "timer"
    studio.tasks[1]["annotations"][0]["result"] = [region("songs")]
    studio.details["label_config"] = studio.details["label_config"].replace("music", "songs")
    assert column(source, "label")[0] == "songs"
    studio.tasks[5]["data"]["text"] = "will it snow"
    studio.now += timedelta(hours=7)
    assert column(source, "text")[3] == "will it snow"


def test_a_control_is_picked_once_and_survives_another_being_added(studio):
    mood = '<Choices name="mood" toName="query"><Choice value="glad"/></Choices></View>'
    source = studio.origin()
    source.publisher.push(ChosenAnalysis(source))
    studio.details["label_config"] = studio.details["label_config"].replace("</View>", mood)
    studio.tasks[1]["annotations"][0]["result"].append(region("glad", name="mood"))
    assert (source.controls(), column(source, "label")[0]) == (["intent", "mood"], "music")
    seen = source.revision()
    studio.origin().pick_control("mood")
    assert source.revision() != seen
    assert (column(source, "label")[0], source.store.actions()) == ("glad", [])
    with pytest.raises(TempuraError, match="no control named"):
        source.pick_control("tone")
    studio.details["created_at"] = "2027"  # a project in which nothing was picked
    with pytest.raises(ChoiceNeededError, match="'intent', 'mood'"):
        studio.origin().read()


def test_a_partial_read_is_a_failure(studio, monkeypatch):
    monkeypatch.setattr("ls_tempura.studio.project.PAGE", 2)
    source = studio.origin()
    studio.intercept = lambda request: httpx.Response(500) if studio.tasks_read else None
    with pytest.raises(TempuraError, match="500"):
        source.read()
    studio.intercept = lambda request: None
    assert len(source.read()) == 5


def test_predictions_are_the_selected_or_newest_version_and_never_ours(studio):
    for label, version in [("music", "v1"), ("timer", "v2"), ("weather", "ls-tempura")]:
        studio.predict(1, label, version)

    def read(selected, asked=""):
        studio.details["model_version"] = selected
        corpus = studio.origin(Settings(ReadOptions(prediction_column=asked))).read()
        return corpus.model, corpus.table["prediction"][0]

    assert read("") == read("ls-tempura") == read("v1", asked="v2") == ("v2", "timer")
    assert read("v1") == ("v1", "music")


def test_tasks_without_a_text_are_listed(studio):
    studio.add(None, "music")
    assert studio.origin().read().skipped == (("6", "it has no text"),)


def test_an_empty_or_missing_project_is_bad_input():
    studio = FakeStudio()
    with pytest.raises(TempuraError, match="has no tasks"):
        studio.origin().read()
    studio.intercept = lambda request: httpx.Response(404, json={})
    with pytest.raises(TempuraError, match="no project 1"):
        studio.origin().read()
