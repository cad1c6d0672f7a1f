import pytest

from ls_tempura.diagnostics.cases import to_set
from ls_tempura.diagnostics.runs import looking_up, run_set
from ls_tempura.errors import TempuraError
from ls_tempura.sources.opening import Choice, open_source
from ls_tempura.sources.sets import StoredSets, with_new_names
from tests.studio.fake import region


def test_a_running_source_notices_a_rename_within_a_few_looks(studio):
    for number in range(60):
        studio.add(f"query {number}", f"label {number}")
    studio.rename("", "new")  # so that the config need not change later
    source = studio.source()
    source.reading()
    studio.rename("label 59", "new")
    assert [source.changed() for _ in range(3)] == [False, False, True]
    assert source.read().table["label"].iloc[-1] == "new"
    assert [action.summary for action in source.history()] == ["Followed the renaming of 'label 59' to 'new'"]


def test_verdicts_mutes_sets_and_undo_follow_a_rename_between_two_commands(studio):
    source, cases = studio.source(), to_set([{"text": "wake me", "expected": "timer"}])
    source.read()
    source.dismiss([Choice("4", "set a timer", "timer")])
    source.mute("timer", "weather")
    StoredSets(source).save("set", cases)
    StoredSets(source).record("set", run_set(cases, looking_up([("wake me", "timer")])))
    source.accept([Choice("2", "play rock", "timer", "music")])
    studio.rename("timer", "alarm")
    studio.source().undo()
    assert studio.labels(2) == ["alarm", "alarm", "music"]
    reading = source.reading()
    assert (reading.corpus.table["trusted"][3], reading.muted) == (True, ({"alarm", "weather"},))
    assert StoredSets(source).load("set")["expected"].tolist() == ["alarm"]
    assert [run.pass_rate for run in StoredSets(source).runs("set").values()] == [1]
    assert [action.kind for action in source.history()].count("rename") == 1
    assert source.undo().kind == "mute"


def test_an_old_name_is_given_only_once_someone_has_used_it_again(studio):
    source, jazz = studio.source(), Choice("1", "play jazz", "music", "timer")
    source.read()
    studio.rename("timer", "alarm")
    with pytest.raises(TempuraError, match="Use 'alarm'"):
        source.accept([jazz])
    studio.annotate(5, "timer")
    source.read()
    source.accept([jazz])
    assert source.read().table["trusted"][0]


def test_an_ordinary_edit_is_no_rename(studio):
    source = studio.source()
    source.read()
    studio.patch_annotations(studio.tasks[1]["annotations"][0]["id"], {"result": [region("weather")]})
    assert (source.read().table["label"][0], source.history()) == ("weather", [])


def test_a_rename_in_a_file_is_followed_when_asked(tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text("text,label\nplay jazz,timer\nplay rock,music\nset a timer,timer\n")
    source = open_source(str(path))
    source.accept([Choice("1", "play jazz", "timer", "music")])
    with pytest.raises(TempuraError, match="still in use"):
        source.rename("music", "timer")
    path.write_text(path.read_text().replace("music", "all songs"))
    source.rename("music", "all songs")
    assert source.read().table["label"].tolist() == ["all songs", "all songs", "timer"]
    cases = to_set([{"text": "play pop", "expected": "music"}])
    assert with_new_names(cases, str(path))["expected"].tolist() == ["all songs"]
