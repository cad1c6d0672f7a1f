"""A verdict on a file holds on to its column, its query and its file."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.cli import main
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_table
from ls_tempura.review.verdicts import Accept, Choice
from ls_tempura.sources.opening import open_origin

ROWS = "text,label,v2\nplay jazz,music,music\nplay rock,Timer,Timer\nset a timer,Timer,Timer\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("ls_tempura.review.store.home", lambda: tmp_path)
    (tmp_path / "queries.csv").write_text(ROWS)
    return tmp_path / "queries.csv"


def labels(path):
    return open_origin(str(path)).read().table["label"].tolist()


def fixes(path):
    found = open_origin(str(path)).fixes()
    return {options.label_column: fixed for options, fixed in found.columns}, [fix.choice.id for fix in found.lapsed]


def test_a_fix_belongs_to_its_column(path):
    ls_tempura.open(path, label_column="V2").accept("2", "music")
    assert (labels(path), fixes(path)) == (["music", "Timer", "Timer"], ({"v2": {"2": "music"}}, []))
    path.write_text(ROWS.replace("v2", "v3"))
    assert fixes(path) == ({}, ["2"])


def test_verdicts_survive_another_spelling_of_their_labels(path):
    source = ls_tempura.open(path)
    source.accept("2", "music"), source.dismiss("3"), source.mute("music", "Timer")
    path.write_text(ROWS + "wake me,timer,\n" * 3 + "play pop,MUSIC,\n" * 2)
    state = open_origin(str(path)).state()
    rows = state.corpus.table[["label", "trusted", "former_label"]][1:3].to_numpy().tolist()
    assert (rows, state.muted) == ([["MUSIC", True, "timer"], ["timer", True, ""]], ({"MUSIC", "timer"},))


def test_a_fix_lapses_with_its_text_but_not_with_a_later_fix(path):
    source = ls_tempura.open(path)
    source.accept("2", "music"), source.accept("2", "Timer"), source.accept("3", "music")
    path.write_text(ROWS.replace("set a", "Set a"))
    assert fixes(path) == ({}, ["3"])


def test_a_renamed_file_is_told_of_its_verdicts_and_takes_them_over(path):
    ls_tempura.open(path).accept("2", "music")
    ls_tempura.export(path, path.with_name("fixed.csv"))
    assert ls_tempura.open(path.with_name("fixed.csv")).notes == []
    moved = path.rename(path.with_name("renamed.csv"))
    path.with_name("other.csv").write_text("text,label\nwill it rain,weather\n")
    assert ls_tempura.open(path.with_name("other.csv")).notes == []
    assert f"history {moved} --take-over {path}" in CliRunner().invoke(main, ["history", str(moved)]).stderr
    assert "Fixed query 2" in CliRunner().invoke(main, ["history", str(moved), "--take-over", str(path)]).stdout
    assert (labels(moved)[1], ls_tempura.open(moved).notes) == ("music", [])
    with pytest.raises(TempuraError, match="Nothing is stored"):
        ls_tempura.open(moved).take_over(path)


def test_fixes_that_the_file_holds_are_not_made_twice_and_can_be_undone(path):
    path.write_text("text,label\nhi,a\nhi,b\nbye,c\nyo,a\n")
    source = ls_tempura.open(path)
    source.accept("2", "c"), source.accept("1", "b")
    path.write_text("text,label\nhi,b\nhi,c\nbye,c\nyo,a\n")
    assert (labels(path), fixes(path)) == (["b", "c", "c", "a"], ({}, []))
    source.undo()
    assert labels(path) == ["a", "c", "c", "a"]
    source.undo()
    assert fixes(path) == ({"label": {"1": "a", "2": "b"}}, [])
    with pytest.raises(TempuraError, match="nothing to undo"):
        source.undo()


def test_an_id_is_refused_once_its_row_has_moved(path):
    source = ls_tempura.open(path)
    source.analysis()
    path.write_text(ROWS.replace("play jazz,music,music\n", "") + "play jazz,music,music\n")
    with pytest.raises(TempuraError, match="now “set a timer”"):
        source.accept("2", "music")


@pytest.mark.parametrize("seen", [None, {"2": 0}])
def test_nobody_overrides_a_verdict_that_they_have_not_seen(path, seen):
    source, rock = ls_tempura.open(path), [Choice("2", "play rock", "Timer", "music")]
    dismissal = source.dismiss("2", "ada")
    for verdict in source.accept, source.defer:
        with pytest.raises(TempuraError, match="ada answered it"):
            verdict(rock, reviewer="bo", seen=seen)
    assert source.accept(rock, reviewer="bo", seen={"2": dismissal.id}).kind == "accept"


def test_undoing_anothers_action_asks_first_and_records_who_did(path):
    source = ls_tempura.open(path)
    source.accept("2", "music", "ada")
    with pytest.raises(TempuraError, match="ada's"):
        source.undo(by="bo", confirm=lambda action: False)
    source.undo(by="bo")
    assert source.history()[["reviewer", "undone_by", "texts"]].to_numpy().tolist() == [["ada", "bo", ["play rock"]]]


def test_a_merge_keeps_a_querys_other_labels(path):
    path.write_text("text,label\nplay jazz,music|fun\nplay rock,fun|timer\nhi,music\nyo,timer|music\n")
    source = ls_tempura.open(path)
    source.label("songs", from_label="music", new=True)
    assert (labels(path), "songs" in source.labels()) == (["fun|songs", "fun|timer", "songs", "songs|timer"], True)
    source.undo()
    assert (labels(path)[2], "songs" in source.labels()) == ("music", False)


def test_a_refusal_lets_only_the_query_that_it_shows_go_ahead(path):
    path.write_text("text,label\nplay jazz,music\nplay rock,timer\nhi,\n")
    source = ls_tempura.open(path)
    source.analysis()
    path.write_text("text,label\nhi,\nplay jazz,music\nplay rock,timer\n")
    for id, text in ("2", "play jazz"), ("3", "play rock"):
        with pytest.raises(TempuraError, match=f"now “{text}”"):
            source.label("songs", id, new=True)
    assert source.label("songs", ["2", "3"], new=True).texts == ["play jazz", "play rock"]


def test_an_undo_after_an_export_in_place_survives_moved_rows_and_brings_its_label_back(path):
    source = ls_tempura.open(path)
    source.accept("1", "Timer"), source.export(in_place=True), source.undo()
    path.write_text(path.read_text().replace("v2\n", "v2\nwake me,Timer,\n"))
    assert (labels(path), source.labels()) == (["Timer", "music", "Timer", "Timer"], ["Timer", "music"])


def test_a_text_under_two_intents_is_fixed_and_undone_in_place(path):
    intents = {"c": ["yo"], "a": ["hi", "hey"], "b": ["bye", "hi"]}
    nlu = [{"intent": name, "examples": [{"text": text} for text in texts]} for name, texts in intents.items()]
    (rasa := path.with_name("nlu.yml")).write_text(yaml.safe_dump({"nlu": nlu}))
    source = ls_tempura.open(rasa)

    def written():
        assert len(source.export(in_place=True)) == 1
        table = read_table(rasa, ReadOptions())
        return sorted(table["label"][table["text"] == "hi"])

    source.accept("2", "c")
    assert written() == ["b", "c"]
    source.accept("5", "a")
    assert written() == written() == ["a", "c"]
    source.undo()
    assert written() == written() == ["b", "c"]
    source.undo()
    assert written() == written() == ["a", "b"]
    with pytest.raises(TempuraError, match="joins two labels"):
        source.label("a+d", "1", new=True)


def test_a_duplicate_is_fixed_anew_after_its_written_fix_was_undone(path):
    path.write_text("text,label\nhi,a\nhi,b\nyo,c\n")
    source = ls_tempura.open(path)
    mistake = source.accept("2", "c")
    source.export(in_place=True), source.undo(mistake), source.accept("2", "a")
    assert fixes(path) == ({"label": {"2": "a"}}, [])


@pytest.mark.parametrize("in_place", [False, True])
def test_fixes_that_lead_back_to_a_duplicates_label_are_undone_one_by_one(path, in_place):
    path.write_text("text,label\nhi,c\nhi,b\nyo,a\n")
    source = ls_tempura.open(path)
    source.accept("2", "c"), source.accept("2", "a"), source.accept("2", "c")
    if in_place:
        source.export(in_place=True)
    for expected in "aaa", "cca", "cba":
        source.undo()
        assert "".join(labels(path)) == expected


def test_two_labels_are_swapped_on_a_text_that_has_both(path):
    path.write_text("text,label\nhi,a\nhi,b\n")
    source = ls_tempura.open(path)
    for old, new in ("a", "spare"), ("b", "a"), ("spare", "b"):
        source.label(new, from_label=old, new=True)
    source.export(in_place=True)
    assert (labels(path), path.read_text()) == (["b", "a"], "text,label\nhi,b\nhi,a\n")


@pytest.mark.parametrize("ids", [1.0, np.int64(1), np.array(1), np.array([1.0]), pd.Series([1]), pd.Index(["1"])])
def test_ids_and_labels_may_be_numbers(path, ids):
    path.write_text("text,label\nhi,0\nyo,1\nbye,0\n")
    source = ls_tempura.open(path)
    source.accept(ids, np.float64(1)), source.mute(0, 1), source.label(2, from_label=0, new=True)
    assert labels(path) == ["1", "1", "2"]


def test_a_merge_settles_the_annotators_who_were_split_between_its_labels(path):
    path.write_text("id,text,annotator,label\n1,hi,p,a\n1,hi,q,b\n2,yo,p,b\n2,yo,q,b\n2,yo,r,a\n3,bye,p,c\n")
    ls_tempura.open(path).label("b", from_label="a")
    assert fixes(path) == ({"label": {"1": "b", "2": "b"}}, [])


def test_an_option_that_is_none_is_left_out(path):
    assert ls_tempura.open(path, id_column=None, label_column=None).labels() == ["Timer", "music"]


def test_a_fix_that_needs_an_option_names_it(path):
    path.write_text("text,label\nhi,b;a\nyo,c\n")
    ls_tempura.open(path, label_sep=";").accept("1", "c")
    assert "given with --label-sep ';'" in ls_tempura.export(path, path.with_name("fixed.csv"))[1]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("log.csv", "Log\r\ntext;n\r\nhi\r\n\r\n+44 20;007", "Log\r\ntext;n;label\r\nhi;;b\r\n\r\n+44 20;007;"),
        ("log.json", '[{"text":"hi"},{"text":"yo"}]', '[{"text":"hi","label":"b"},{"text":"yo","label":null}]'),
        (
            "objects.jsonl",
            '{"text":"hi","label":{"id":1,"name":"a","p":0.5}}\n{"text":"yo","label":{"id":2,"name":"b"}}',
            '{"text":"hi","label":{"id":2,"name":"b","p":0.5}}\n{"text":"yo","label":{"id":2,"name":"b"}}',
        ),
    ],
)
def test_labelling_in_place_changes_only_the_label(path, name, before, after):
    (file := path.with_name(name)).write_bytes(before.encode())
    source = ls_tempura.open(file)
    source.label("b", "1", new=True), source.export(in_place=True)
    assert (file.read_bytes().decode(), fixes(file)) == (after, ({}, []))


def task(id, text, *labels):
    region = {"from_name": "c", "to_name": "text", "type": "choices", "value": {"choices": labels}}
    return {"id": id, "data": {"text": text}, "annotations": [{"result": [region]}] if labels else []}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tasks.json", json.dumps([task(1, "hi", "a"), task(2, "yo"), task(3, "bye", "a", "b")])),
        ("lists.json", '[{"text":"hi","label":["a"]},{"text":"yo","label":[]},{"text":"x","label":["a", "b"]}]'),
        ("numbers.json", '[{"text":"hi","label":1},{"text":"yo","label":null},{"text":"x","label":2}]'),
        ("nlu.yml", "nlu:\n- intent: a\n  examples: |\n    - hi\n    - yo\n- intent: b+a\n  examples: |\n    - x\n"),
    ],
)
def test_undoing_a_labelling_in_place_gives_back_empty_labels_and_the_only_set(path, name, content):
    (file := path.with_name(name)).write_text(content)
    source = ls_tempura.open(file)
    source.label(source.labels()[0], [2, 3]), source.export(in_place=True)
    assert len(set(labels(file))) == 1
    source.undo(), source.export(in_place=True)
    assert yaml.safe_load(file.read_text()) == yaml.safe_load(content)


def test_an_export_says_where_a_fix_with_no_recorded_column_went(path):
    open_origin(str(path)).store.record(Accept((Choice("2", "play rock", "Timer", "music"),)), "ada", {})
    assert "so they count for 'label'" in ls_tempura.export(path, path.with_name("fixed.csv"))[1]


def test_every_repeat_in_a_streamed_log_is_exported_with_its_label(path, monkeypatch):
    monkeypatch.setattr("ls_tempura.corpus.logs.has_more_lines", lambda *_: True)
    path.write_text("text,n\nhi,1\nyo,1\nhi,1\n")
    source = ls_tempura.open(path)
    source.label("b", "1", new=True), source.export(in_place=True)
    assert path.read_text() == "text,n,label\nhi,1,b\nyo,1,\nhi,1,b\n"


@pytest.mark.parametrize(("name", "content"), [("log.txt", "play jazz\nhi\n"), ("log.csv", "text\nplay jazz\nhi\n")])
def test_a_log_with_no_label_column_is_labelled_and_exported_with_one(path, name, content):
    (log := path.with_name(name)).write_text(content)
    result = CliRunner().invoke(main, ["label", str(log), "music", "--pattern", "play ...", "--new"])
    assert "Labelled query 1 as 'music'" in result.stderr
    ls_tempura.export(log, path)
    assert labels(path) == ["music", ""]
    with pytest.raises(TempuraError, match="no label column"):
        ls_tempura.open(log).export(in_place=True)
