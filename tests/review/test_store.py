import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.errors import TempuraError
from ls_tempura.review.store import Store
from ls_tempura.sources.opening import open_origin
from ls_tempura.sources.sets import StoredSets
from tests.studio.fake import FakeStudio


def test_the_file_is_private_and_versioned(tmp_path):
    path = Store(path=tmp_path / "state").path
    assert path.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(TempuraError, match="newer ls-tempura"):
        Store(path=path)


def test_a_store_of_format_1_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    path = tmp_path / "queries.csv"
    path.write_text("text,label\nplay jazz,music\nplay rock,timer\nset a timer,timer\nrain?,weather\n")
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text().replace("'FILE'", f"'{path.as_uri()}'"))

    file = open_origin(str(path))
    reading = file.state()
    assert reading.corpus.table[["label", "trusted", "deferred"]].to_numpy().tolist() == [
        ["music", True, ""],
        ["music", True, ""],
        ["timer", False, "ask"],
        ["weather", True, ""],
    ]
    assert (reading.muted, reading.patterns) == (({"music", "timer"},), {"songs": "play $NOUN"})
    assert [action.state for action in file.store.actions()] == [*["done"] * 5, "undone"]
    assert [(run.model, run.pass_rate) for run in StoredSets(file).runs("mine").values()] == [("a model", 1)]

    assert file.fixes().columns == [(ReadOptions(label_column="label"), {"2": "music"})]

    studio = FakeStudio()
    for text, label in {"play jazz": "music", "play rock": "music", "set a timer": "music", "rain?": "weather"}.items():
        studio.add(text, label)
    studio.add("snow?", "music")  # the write of its fix had failed
    studio.views = [{"id": id, "data": {}} for id in (1005, 1006, 1008, 2000)]
    studio.patch_annotations(1001, {}), studio.patch_annotations(1003, {})
    project = studio.source()
    assert [action.state for action in project.actions()] == ["partial", "done", "done", "undone"]
    for _ in range(3):
        project.undo()
    assert [studio.labels(id) for id in studio.tasks] == [["music"], ["timer"], ["music"], ["music"], ["music"]]
    project.disconnect()
    assert [view["id"] for view in studio.views] == [2000]


def test_a_broken_file_is_reported_and_kept(tmp_path):
    (tmp_path / "state").write_text("not a database")
    with pytest.raises(TempuraError, match="Cannot use"):
        Store(path=tmp_path / "state")
    assert (tmp_path / "state").read_text() == "not a database"


def test_patterns_belong_to_one_source(tmp_path):
    store, other = Store("a", tmp_path / "state"), Store("b", tmp_path / "state")
    for name, pattern in [("x", "old"), ("@x", "new"), ("y", "gone")]:
        store.save_pattern(name, pattern)
    other.save_pattern("y", "other")
    store.forget_pattern("y")
    assert (store.patterns(), other.patterns()) == ({"x": "new"}, {"y": "other"})
    with pytest.raises(TempuraError, match="No pattern is saved"):
        store.forget_pattern("y")
    with pytest.raises(TempuraError, match="cannot name"):
        store.save_pattern("two words", "hi")
