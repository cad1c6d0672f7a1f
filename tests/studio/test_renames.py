import pytest

import ls_tempura
from ls_tempura.diagnostics.cases import to_set
from ls_tempura.diagnostics.runs import Lookup, run_set
from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.sets import StoredSets, with_new_names
from tests.studio.fake import region


def test_a_running_source_notices_a_rename_within_a_few_looks(studio):
    for number in range(60):
        studio.add(f"query {number}", f"label {number}")
    studio.rename("", "new")  # so that the config need not change later
    source = studio.origin()
    seen = source.revision()
    studio.rename("label 59", "new")
    assert [source.revision() != seen for _ in range(3)] == [False, False, True]
    assert studio.origin().read().table["label"].iloc[-1] == "new"
    assert [action.summary for action in source.store.actions()] == ["Followed the renaming of 'label 59' to 'new'"]


def test_verdicts_mutes_sets_and_undo_follow_a_rename_between_two_commands(studio):
    source, cases = studio.source(), to_set([{"text": "wake me", "expected": "timer"}])
    studio.origin().read()
    source.dismiss([Choice("4", "set a timer", "timer")])
    source.mute("timer", "weather")
    StoredSets(studio.origin()).save("set", cases)
    StoredSets(studio.origin()).record("set", run_set(cases, Lookup([("wake me", "timer")])))
    source.accept([Choice("2", "play rock", "timer", "music")])
    studio.rename("timer", "alarm")
    studio.source().undo()
    assert studio.labels(2) == ["alarm", "alarm", "music"]
    reading = studio.origin().state()
    assert (reading.corpus.table["trusted"][3], reading.muted) == (True, ({"alarm", "weather"},))
    assert StoredSets(studio.origin()).load("set")["expected"].tolist() == ["alarm"]
    assert [run.pass_rate for run in StoredSets(studio.origin()).runs("set").values()] == [1]
    assert [action.kind for action in source.actions()].count("rename") == 1
    assert source.undo().kind == "mute"


def test_an_old_name_is_given_only_once_someone_has_used_it_again(studio):
    source, jazz = studio.source(), Choice("1", "play jazz", "music", "timer")
    studio.origin().read()
    studio.rename("timer", "alarm")
    with pytest.raises(TempuraError, match="Use 'alarm'"):
        source.accept([jazz])
    studio.annotate(5, "timer")
    studio.origin().read()
    source.accept([jazz])
    assert studio.origin().read().table["trusted"][0]


def test_an_ordinary_edit_is_no_rename(studio):
    source = studio.source()
    studio.origin().read()
    studio.patch_annotations(studio.tasks[1]["annotations"][0]["id"], {"result": [region("weather")]})
    assert (studio.origin().read().table["label"][0], source.actions()) == ("weather", [])


def test_a_rename_in_a_file_is_followed_when_asked(tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text("text,label\nplay jazz,timer\nplay rock,music\nset a timer,timer\n")
    source = ls_tempura.open(path)
    source.accept([Choice("1", "play jazz", "timer", "music")])
    with pytest.raises(TempuraError, match="still in use"):
        source.rename("music", "timer")
    path.write_text(path.read_text().replace("music", "all songs"))
    source.rename("music", "all songs")
    assert open_origin(str(path)).read().table["label"].tolist() == ["all songs", "all songs", "timer"]
    cases = to_set([{"text": "play pop", "expected": "music"}])
    assert with_new_names(cases, str(path))["expected"].tolist() == ["all songs"]
