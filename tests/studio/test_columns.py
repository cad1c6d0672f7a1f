"""Our columns: unique scores, equal duplicates, and each release's way of writing them."""

import itertools
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ls_tempura.errors import TempuraError
from ls_tempura.studio.columns import unique_scores
from ls_tempura.studio.duplicates import WITHHELD
from tests.studio.fake import ChosenAnalysis, EndpointStudio, FakeStudio, RewrittenStudio

PROJECTS = itertools.count()
RELEASES = {
    "1.23": FakeStudio,
    "rewritten": RewrittenStudio,
    "with a job": lambda: RewrittenStudio(job_steps=2),
    "with the endpoint": EndpointStudio,
}


@pytest.fixture(autouse=True)
def quick_jobs(monkeypatch):
    monkeypatch.setattr("ls_tempura.studio.writer.JOB_PAUSES", [0] * 100)


def push(source, flags):
    return source.publisher.push(ChosenAnalysis(source, flags))


def filled(studio, *texts):
    for text in texts:
        studio.add(text, "timer")
    return studio


def distinct(studio):
    """How many tasks Remove Duplicated Tasks would leave."""
    return len({json.dumps(task["data"]) for task in studio.tasks.values()})


@given(st.lists(st.tuples(st.sampled_from(["", "0.99", "0.989999", "0.50", "x"]), st.sampled_from([0, 0.5, 0.99]))))
def test_scores_are_unique_near_the_truth_and_then_stay(scores):
    texts, true = unique_scores(scores), [score for _, score in scores]
    assert len(set(texts)) == len(scores)
    assert sorted(texts) == sorted(texts, key=float)
    assert list(map(float, texts)) == pytest.approx(true, abs=0.011)
    assert unique_scores(list(zip(texts, true, strict=True))) == texts


def test_tied_scores_of_an_earlier_release_are_parted_in_the_queues_order():
    studio = FakeStudio()
    for text, score in [("play a", "0.99"), ("play b", "0.99"), ("play c", "0.99"), ("play d", "0.97")]:
        studio.add(text, "timer", tempura_score=score)
    lines = push(studio.origin(), dict.fromkeys([3, 1, 2, 4], ("music", 0.999))).lines
    assert studio.column("tempura_score") == {3: "0.99", 1: "0.989999", 2: "0.989998", 4: "0.97"}
    assert "set the column tempura_score on 2 tasks" in lines


def test_only_the_flagged_one_of_duplicates_is_in_the_tab_and_no_annotator_sees_an_answer():
    studio = filled(FakeStudio(), "play jazz", "play jazz", "set it")
    source = studio.origin()
    push(source, {2: ("music", 0.9)})
    assert (studio.tabs()["Label conflicts"], studio.suggestions(), distinct(studio)) == ([2], [(2, "music")], 2)
    assert studio.column("tempura_reason")[2] == "Task 2: Looks like music."
    hers = {"filter": "filter:tasks:id", "operator": "less", "value": 100}
    studio.views[1]["data"]["filters"]["items"].append(hers)
    studio.add("play jazz")
    studio.intercept = lambda request: seen.add(studio.tasks[4]["data"].get("tempura_reason"))
    seen = set()
    push(source, {1: ("music", 0.9)})
    assert (studio.tabs()["Label conflicts"], distinct(studio), seen) == ([1], 2, {None, WITHHELD})
    studio.annotate(4, "timer")
    studio.tasks[4]["is_labeled"] = True
    push(source, dict.fromkeys([1, 2, 4], ("music", 0.9)))
    assert studio.column("tempura_reason") == dict.fromkeys([1, 2, 4], "Looks like music.")
    assert (studio.tabs()["Label conflicts"], studio.views[1]["data"]["filters"]["items"][1:]) == ([1, 2, 4], [hers])


def test_duplicates_that_an_earlier_release_parted_are_made_equal():
    studio = FakeStudio()
    studio.add("play a", "timer", tempura_score="0.90", tempura_reason="Looks like music.", tempura_template="play")
    studio.add("play a", "music", tempura_template="play")
    assert "duplicates among 2 tasks" in push(studio.origin(), {1: ("music", 0.9)}).lines[0]
    assert (distinct(studio), push(studio.origin(), {1: ("music", 0.9)}).lines) == (1, [])
    studio.add("play a")
    studio.origin().publisher.disconnect(purge=False)
    assert distinct(studio) == 1


@pytest.mark.parametrize("release", RELEASES)
@settings(max_examples=5)
@given(
    st.lists(st.tuples(st.lists(st.sampled_from(["play a", "play b", "set c"]), min_size=1), st.randoms()), max_size=3)
)
def test_duplicates_are_equal_after_each_push_and_at_each_call_after_that(release, rounds):
    studio = RELEASES[release]()
    studio.details["created_at"] = str(next(PROJECTS))
    for texts, chance in rounds:
        source = filled(studio, *texts[:4]).origin()
        expected = len({task["data"]["text"] for task in studio.tasks.values()})
        for is_first in (True, False):
            flags = {id: ("music", chance.choice([0.6, 0.99])) for id in studio.tasks if chance.random() < 0.4}
            counts = set()
            studio.intercept = lambda request, counts=counts: counts.add(distinct(studio))
            push(source, flags)
            assert (distinct(studio), studio.tabs().get("Label conflicts", [])) == (expected, sorted(flags))
            assert is_first or release == "with a job" or counts == {expected}
            assert push(source, flags).lines == push(studio.origin(), flags).lines == []


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_gets_the_same_columns_once_and_loses_them_again(release):
    studio = filled(RELEASES[release](), "play a", "play b", "set c", "stop")
    source, flags = studio.origin(), {1: ("music", 0.9), 3: ("weather", 0.7)}
    seen = source.revision()
    push(source, flags)
    assert studio.tabs() == {"All tasks": [1, 2, 3, 4], "Label conflicts": [1, 3], "play": [1, 2], "set": [3]}
    assert studio.column("tempura_reason") == {1: "Looks like music.", 3: "Looks like weather."}
    assert studio.column("tempura_template") == {1: "play", 2: "play", 3: "set"}
    studio.writes.clear()
    assert (push(source, flags).lines, studio.writes, source.revision()) == ([], [], seen)
    assert (studio.column("tempura_score"), push(studio.origin(), flags).lines) == ({1: "0.90", 3: "0.70"}, [])
    source.publisher.disconnect()
    assert [list(task["data"]) for task in studio.tasks.values()] == [["text"]] * 4


def test_the_endpoint_takes_many_values_in_one_call():
    studio = filled(EndpointStudio(), *(f"play {number}" for number in range(600)))
    push(studio.origin(), dict.fromkeys(range(1, 41), ("music", 0.99)))
    assert len(set(studio.column("tempura_score").values())) == 40
    assert (studio.writes.count("POST projects_tasks_data_column"), studio.writes.count("POST dm_actions")) == (9, 0)


@pytest.mark.parametrize("kind", [RewrittenStudio, EndpointStudio])
def test_without_the_feature_flag_only_suggestions_are_written(kind):
    studio = filled(kind(enabled=False), "play a", "set b")
    result = push(studio.origin(), {1: ("music", 0.9)})
    assert (result.lines, studio.views) == (["add 1 prediction of ours"], [])
    assert "Add or Update Columns" in result.notes[0]


def test_a_job_that_never_ends_is_an_error_and_the_next_push_mends_what_it_overwrites():
    studio = filled(RewrittenStudio(job_steps=10_000), "play a")
    studio.add("set b", "weather")
    source, flags = studio.origin(), {1: ("music", 0.9), 2: ("music", 0.7)}
    with pytest.raises(TempuraError, match="background job"):
        push(source, flags)
    late, studio.job, studio.job_steps = list(filter(None, studio.job)), [], 0
    push(source, flags)
    for write in late:
        studio.set(*write)
    assert push(source, flags).lines == ["set the column tempura_label on 1 task"]
    assert studio.column("tempura_label") == {1: "timer", 2: "weather"}


def test_a_duplicate_that_cannot_be_rewritten_ends_no_push():
    studio = FakeStudio()
    studio.add("play a", "timer", tempura_groups="", tempura_template="play")
    studio.add("play a", "timer", tempura_template="play", tempura_groups="")
    studio.intercept = lambda request: httpx.Response(400, json={}) if request.method == "PATCH" else None
    assert "may miss it" in push(studio.origin(), {}).notes[0]
    assert studio.tabs()["play"] == [1, 2]
