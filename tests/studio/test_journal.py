"""History, undo and messages say what happened to each write."""

import httpx
import pandas as pd
import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from tests.studio.fake import region

JAZZ, ROCK = Choice("1", "play jazz", "music", "weather"), Choice("2", "play rock", "timer", "music")
TIMER = Choice("4", "set a timer", "timer", "weather")


def at_write(studio, number, fault):
    """Let `fault` answer the write with this number, counted from 1."""
    writes = []

    def intercept(request):
        if request.method == "PATCH" and len(writes.append(request) or writes) >= number:
            studio.intercept = lambda request: None
            return fault(request)
        return None

    studio.intercept = intercept


def killed(request):
    raise KeyboardInterrupt


def states(studio):
    return [action.state for action in studio.source().actions()]


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_failed_fix_says_so_and_its_undo_spares_the_one_before(studio, status):
    studio.source().accept([JAZZ])
    at_write(studio, 1, lambda request: httpx.Response(status))
    with pytest.raises(TempuraError, match="Did not fix query 4: nothing was changed"):
        studio.source().accept([TIMER])
    assert states(studio) == ["failed", "done"]
    assert not studio.origin().read().table["trusted"][3]
    with pytest.raises(TempuraError, match="nothing was undone"):
        studio.source().undo()
    assert studio.labels(1) == ["weather"]
    studio.source().undo()
    assert (studio.labels(1), states(studio)) == (["music"], ["failed", "undone"])


def test_a_fix_that_is_refused_for_a_draft_is_a_failed_one(studio):
    studio.source().accept([JAZZ])
    studio.tasks[4]["draft_exists"] = True
    studio.get_tasks_drafts = lambda *_: [
        {"annotation": studio.tasks[4]["annotations"][0]["id"], "task": 4, "user": "a"}
    ]
    with pytest.raises(TempuraError, match="unsaved draft"):
        studio.source().accept([TIMER])
    with pytest.raises(TempuraError, match="nothing was undone"):
        studio.source().undo()
    assert studio.labels(1) == ["weather"]


def test_a_bulk_fix_that_fails_halfway_lists_only_what_it_changed(studio):
    at_write(studio, 2, lambda request: httpx.Response(500))
    with pytest.raises(TempuraError, match="Fixed 1 of 2 queries") as error:
        studio.source().accept([JAZZ, TIMER])
    assert (error.value.action.state, error.value.action.choices) == ("partial", (JAZZ,))
    assert studio.source().undo().state == "undone"
    assert (studio.labels(1), studio.labels(4)) == (["music"], ["timer"])


def test_undo_spares_a_task_that_an_annotator_corrected_before_the_fix_reached_it(studio):
    at_write(studio, 2, killed)
    with pytest.raises(KeyboardInterrupt):
        studio.source().accept([JAZZ, TIMER, ROCK])
    studio.tasks[4]["annotations"][0] |= {"result": [region("weather")], "updated_by": 1}
    studio.tasks[2]["annotations"][0] |= {"result": [region("music")], "updated_by": 1}
    studio.source().undo()
    assert [studio.labels(id) for id in (1, 4, 2)] == [["music"], ["weather"], ["music", "timer", "music"]]


def test_a_write_whose_answer_was_lost_is_found_done(studio):
    def lose_answer(request):
        studio(request)
        raise httpx.ReadTimeout("lost")

    at_write(studio, 1, lose_answer)
    assert studio.source().accept([ROCK]).state == "done"
    assert studio.labels(2) == ["music"] * 3


def test_a_write_is_unknown_while_the_server_is_away_and_settled_later(studio):
    def go_away(request):
        studio(request)
        studio.intercept = lambda request: httpx.Response(503)
        return httpx.Response(503)

    at_write(studio, 1, go_away)
    source = studio.source()
    with pytest.raises(TempuraError, match="not confirmed"):
        source.accept([JAZZ])
    assert source.history()["state"].tolist() == ["unknown"]
    studio.intercept = lambda request: None
    assert states(studio) == ["done"]


def test_a_write_that_lands_after_a_gateway_gave_up_can_be_undone(studio):
    late = []
    at_write(studio, 1, lambda request: late.append(request) or httpx.Response(504))
    with pytest.raises(TempuraError, match="nothing was changed"):
        studio.source().accept([JAZZ])
    studio(*late)
    assert states(studio) == ["done"]
    studio.source().undo()
    assert studio.labels(1) == ["music"]


def test_an_undo_that_fails_halfway_is_finished_by_the_next(studio):
    studio.source().accept([JAZZ])
    studio.source().accept([ROCK])
    at_write(studio, 2, lambda request: httpx.Response(500))
    with pytest.raises(TempuraError, match="Still in force"):
        studio.source().undo()
    assert states(studio) == ["partial", "done"]
    assert studio.source().undo(by="bo").undone_by == "bo"
    assert (studio.labels(1), studio.labels(2)) == (["weather"], ["timer", "timer", "music"])


def test_a_fix_is_undone_at_another_address_but_not_on_a_copy_of_the_server(studio):
    studio.source().accept([JAZZ])
    studio.url, fixed = "http://other.test:8080", studio.tasks[1]["annotations"][0]["result"]
    studio.tasks[1]["annotations"][0]["result"] = [region("music")]
    with pytest.raises(TempuraError, match=r"made at http://studio\.test"):
        studio.source().undo()
    studio.tasks[1]["annotations"][0]["result"] = fixed
    studio.source().undo()
    assert studio.labels(1) == ["music"]


def test_a_verdict_by_id_is_refused_once_if_the_text_was_edited(studio):
    studio.source().analysis()
    studio.patch_tasks(1, {"data": {"text": "jazz weather"}})
    with pytest.raises(TempuraError, match="now “jazz weather”"):
        studio.source().accept("1", "timer")
    assert studio.source().accept(1, "timer").state == "done"


def test_the_present_label_is_a_fix_only_where_an_annotator_dissents(studio):
    assert studio.source().accept("1", "music").summary == "Kept the label of query 1"
    assert studio.source().accept(["2", "4"], "timer").choices == (ROCK._replace(new_label="timer"),)
    studio.annotate(4, "music", user=2)
    assert studio.source().dismiss("4").summary == "Left query 4 with no agreed label"


def test_an_export_counts_only_the_fixes_that_were_made(studio, tmp_path):
    at_write(studio, 2, lambda request: httpx.Response(500))
    with pytest.raises(TempuraError):
        studio.source().accept([JAZZ, TIMER])
    assert studio.source().export(tmp_path / "fixes.csv", history=True) == ("The source has 1 fix in force.",)
    assert pd.read_csv(tmp_path / "fixes.csv")["state"].tolist() == ["standing", "failed"]
