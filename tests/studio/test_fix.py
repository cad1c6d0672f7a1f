import copy
from contextlib import nullcontext

import httpx
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from tests.studio.fake import FakeStudio, region

ROCK = Choice("2", "play rock", "timer", "music")


def test_a_fix_changes_only_our_region_of_dissenting_annotations_and_undo_restores_it(studio):
    first = studio.tasks[2]["annotations"][0]
    first["result"] = [first["result"][0] | {"id": "r1"}, region("glad", name="mood")]
    before = copy.deepcopy(studio.tasks[2]["annotations"])
    action = studio.source().accept([ROCK], reviewer="ada")
    assert first["result"] == [region("music") | {"id": "r1"}, region("glad", name="mood")]
    assert studio.writes == ["PATCH annotations"] * 2
    assert (action.reviewer, action.annotators) == ("ada", ["1@example.com", "2@example.com"])
    row = studio.origin().read().table.iloc[1]
    assert (row["label"], row["trusted"]) == ("music", True)
    assert [vote.label for vote in row["original_votes"]] == ["timer", "timer", "music"]
    studio.source().undo()
    assert [a["result"] for a in studio.tasks[2]["annotations"]] == [a["result"] for a in before]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (ROCK._replace(new_label="sport"), "no label 'sport'"),
        (ROCK._replace(label="weather"), "changed since"),
        (ROCK._replace(text="play punk"), "changed since"),
        (ROCK._replace(id="99"), "no query '99'"),
        (Choice("5", "will it rain", "", "weather"), "no label to fix"),
    ],
)
def test_one_bad_choice_refuses_the_whole_fix(studio, choice, cause):
    source = studio.source()
    with pytest.raises(TempuraError, match=cause):
        source.accept([Choice("1", "play jazz", "music", "timer"), choice])
    assert (studio.writes, source.actions()) == ([], [])


def test_an_edit_in_the_middle_of_a_fix_wins(studio):
    def edit_second(request):
        if request.method == "PATCH":
            studio.tasks[2]["annotations"][1]["result"] = [region("weather")]

    studio.intercept = edit_second
    with pytest.raises(TempuraError, match="edited just now"):
        studio.source().accept([ROCK])
    assert studio.labels(2) == ["timer", "weather", "music"]


def test_undo_leaves_a_later_edit_alone(studio):
    source = studio.source()
    source.accept([ROCK])
    studio.tasks[2]["annotations"][0]["result"] = [region("weather")]
    with pytest.raises(TempuraError, match="stays as it is"):
        source.undo()
    assert studio.labels(2) == ["weather", "timer", "music"]


def test_undo_never_writes_a_label_that_left_the_config(studio):
    source = studio.source()
    source.accept([ROCK])
    studio.details["label_config"] = studio.details["label_config"].replace("timer", "alarm")
    with pytest.raises(TempuraError, match="does not allow"):
        source.undo()
    assert studio.labels(2) == ["music"] * 3
    assert not source.actions()[0].undone


def test_a_proxys_404_is_not_taken_for_a_deleted_annotation(studio):
    source = studio.source()
    source.accept([ROCK])
    studio.intercept = lambda request: httpx.Response(404, text="down") if "annotations/" in request.url.path else None
    with pytest.raises(TempuraError, match="does not answer as Label Studio"):
        source.undo()
    assert not source.actions()[0].undone


def test_a_dismissal_lasts_until_the_label_changes(studio):
    server = studio.origin()
    seen = server.revision()
    studio.source().dismiss([Choice("4", "set a timer", "timer")])
    assert server.revision() != seen
    assert server.read().table["trusted"].tolist() == [False, False, False, True, False]
    studio.annotate(4, "music")
    assert not server.read().table["trusted"].any()


def test_gold_sets_by_column_and_ground_truth(studio):
    studio.tasks[4]["annotations"][0]["ground_truth"] = True
    source = studio.source()
    assert not studio.origin().read().table["trusted"].any()
    source.protect(where="split=Test")
    source.protect(ground_truth=True)
    assert studio.origin().read().table["trusted"].tolist() == [True, False, False, True, False]


def test_projects_with_one_id_are_kept_apart(studio):
    studio.source().accept([ROCK])
    assert len(FakeStudio().source().actions()) == 1
    studio.details["created_at"] = "2027"  # the server was set up anew
    assert studio.source().actions() == []


@pytest.mark.parametrize(("edited_to", "label"), [("timer", "music"), ("weather", "weather")])
def test_a_rate_limited_fix_is_built_again_from_a_new_read(studio, waits, edited_to, label):
    annotation = studio.tasks[4]["annotations"][0]

    def limit_once(request):
        if request.method == "PATCH" and not waits:
            annotation["result"] = [region(edited_to), region("glad", name="mood")]
            return httpx.Response(429, headers={"Retry-After": "2"})
        return None

    studio.intercept = limit_once
    with nullcontext() if label == "music" else pytest.raises(TempuraError, match="edited just now"):
        studio.source().accept([Choice("4", "set a timer", "timer", "music")])
    assert (waits, annotation["result"]) == ([2], [region(label), region("glad", name="mood")])


def test_a_fix_also_changes_an_annotators_earlier_annotation(studio):
    studio.annotate(1, "timer")
    studio.source().accept("1", "weather")
    assert studio.labels(1) == ["weather", "weather"]
