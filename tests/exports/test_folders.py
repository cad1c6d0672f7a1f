"""A Rasa project as one source."""

from itertools import count
from zipfile import ZipFile

import pandas as pd
import pytest

import ls_tempura
from ls_tempura import TempuraError
from ls_tempura.sources import folder_writes
from tests.corpus.conftest import corpus_of, pairs


def nlu(**intents):
    items = (
        f"- intent: {name}\n  examples: |\n" + "".join(f"    - {one}\n" for one in intents[name]) for name in intents
    )
    return 'version: "3.1"\nnlu:\n' + "".join(items)


OTHERS = {
    "domain.yml": "intents:\n- music\nresponses:\n  utter_hi:\n  - text: Hello there\n",
    "endpoints.yml": "nlu:\n  url: ${NLU_URL}\n",
    "chart.yml": "{{ not: [yaml",
    "data/rules.yml": "rules:\n- rule: r\n  steps:\n  - intent: music\n",
    "data/lookups.yml": "nlu:\n- lookup: genre\n  examples: |\n    - jazz\n",
    "data/empty.yml": "nlu:\n",
    "tests/test_nlu.yml": nlu(weather=["is it warm"]),
    ".rasa/cache/nlu.yml": nlu(weather=["is it warm"]),
}
BEFORE = {
    "data/music.yml": nlu(music=["play [jazz](genre)", "rain in [Oslo](city)"]),
    "data/nlu/weather.yaml": nlu(weather=["is it cold", "next song"]).replace("\n", "\r\n"),
}
AFTER = {
    "data/music.yml": nlu(music=["play [jazz](genre)", "next song"]),
    "data/nlu/weather.yaml": nlu(weather=["is it cold", "rain in [Oslo](city)"]).replace("\n", "\r\n"),
}


def files(folder):
    return {f.relative_to(folder).as_posix(): f.read_bytes().decode() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def bot(tmp_path):
    for name, text in (OTHERS | BEFORE).items():
        (tmp_path / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bot" / name).write_bytes(text.encode())
    return tmp_path / "bot"


@pytest.fixture
def fixed(bot):
    source = ls_tempura.open(bot)
    source.accept("2", "weather")
    source.accept("4", "music")
    return source


def test_only_the_training_examples_are_read(bot):
    assert pairs(bot) == [
        ("play jazz", "music"),
        ("rain in Oslo", "music"),
        ("is it cold", "weather"),
        ("next song", "weather"),
    ]
    assert corpus_of(bot).notes == ("Left out test data: tests/test_nlu.yml.",)
    assert pairs(bot / "tests") == [("is it warm", "weather")]


def test_examples_move_between_files_and_back(bot, fixed):
    assert fixed.export(in_place=True)[0] == "Applied 2 fixes."
    assert files(bot) == OTHERS | AFTER
    assert fixed.export(in_place=True) == ("Applied 0 fixes.",)
    fixed.undo()
    fixed.undo()
    fixed.export(in_place=True)
    assert files(bot) == OTHERS | BEFORE


def test_other_exports_leave_the_folder_alone(bot, fixed, tmp_path):
    fixed.export(tmp_path / "out.zip")
    assert {name: ZipFile(tmp_path / "out.zip").read(name).decode() for name in AFTER} == AFTER
    for name in "out.csv", "out.yml":
        fixed.export(tmp_path / name)
        assert dict(pairs(tmp_path / name))["next song"] == "music"
    assert pd.read_csv(tmp_path / "out.csv")["file"][0] == "data/music.yml"
    with pytest.raises(TempuraError, match="is read"):
        fixed.export(bot / "data/music.yml")
    assert files(bot) == OTHERS | BEFORE


def interrupt(source, monkeypatch, at, is_written):
    write, calls = folder_writes.write_file, count(1)

    def failing(*arguments, **options):
        is_last = next(calls) == at
        if is_written or not is_last:
            write(*arguments, **options)
        if is_last:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder_writes, "write_file", failing)
        source.export(in_place=True)


@pytest.mark.parametrize("at", [1, 2, 3])
@pytest.mark.parametrize("is_written", [False, True])
def test_an_interrupted_export_loses_no_example_and_the_next_one_finishes_it(bot, fixed, monkeypatch, at, is_written):
    interrupt(fixed, monkeypatch, at, is_written)
    assert {text for text, _ in pairs(bot)} == {"play jazz", "rain in Oslo", "is it cold", "next song"}
    again = ls_tempura.open(bot)
    assert "interrupted" in again.notes[0]
    assert "Finished an earlier export" in again.export(in_place=True)[0]
    assert files(bot) == OTHERS | AFTER and not again.notes


def test_a_file_that_was_edited_after_the_interruption_is_kept(bot, fixed, monkeypatch):
    interrupt(fixed, monkeypatch, 1, True)
    (bot / "data/nlu/weather.yaml").write_text(edited := nlu(weather=["is it cold", "is it wet"]))
    with pytest.raises(TempuraError, match="No example is lost"):
        fixed.export(in_place=True)
    assert (bot / "data/nlu/weather.yaml").read_text() == edited
    fixed.export(in_place=True)
    assert pairs(bot)[:2] == [("play jazz", "music"), ("next song", "music")] and pairs(bot)[-1][0] == "rain in Oslo"


def test_a_new_file_is_noticed_and_a_broken_one_is_named(bot):
    source = ls_tempura.open(bot)
    (bot / "data/new.yml").write_text(nlu(stop=["stop it"]))
    assert source.labels() == ["music", "stop", "weather"]
    (bot / "data/new.yml").write_text("nlu: [")
    with pytest.raises(TempuraError, match=r"new\.yml: It is not valid YAML"):
        source.labels()
