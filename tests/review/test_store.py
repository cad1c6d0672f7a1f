import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.review.store import Store
from ls_tempura.sources.opening import open_source
from ls_tempura.sources.sets import StoredSets
from tests.studio.fake import FakeStudio, region


def test_the_file_is_private_and_versioned(tmp_path):
    path = Store(tmp_path / "state").path
    assert path.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(TempuraError, match="newer ls-tempura"):
        Store(path)


def test_a_store_of_format_1_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPURA_HOME", str(tmp_path))
    path = tmp_path / "queries.csv"
    path.write_text("text,label\nplay jazz,music\nplay rock,timer\nset a timer,timer\nrain?,weather\n")
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text().replace("'FILE'", f"'{path.as_uri()}'"))

    file = open_source(str(path))
    reading = file.reading()
    assert reading.corpus.table[["label", "trusted", "deferred"]].to_numpy().tolist() == [
        ["music", True, ""],
        ["music", True, ""],
        ["timer", False, "ask"],
        ["weather", True, ""],
    ]
    assert (reading.muted, reading.patterns) == (({"music", "timer"},), {"songs": "play $NOUN"})
    assert [action.undone for action in file.history()] == [True, *[False] * 5]
    assert [(run.model, run.pass_rate) for run in StoredSets(file).runs("mine").values()] == [("a model", 1)]

    studio = FakeStudio()
    studio.add("play jazz", "music")
    studio.add("play rock", "timer")
    studio.patch_annotations(1001, {"result": [region("music")]})  # the stored fix
    studio.views = [{"id": id, "data": {}} for id in (1002, 1003, 1005, 2000)]
    studio.source().undo()
    assert studio.labels(2) == ["timer"]
    studio.source().disconnect()
    assert [view["id"] for view in studio.views] == [2000]


def test_a_broken_file_is_reported_and_kept(tmp_path):
    (tmp_path / "state").write_text("not a database")
    with pytest.raises(TempuraError, match="Cannot use"):
        Store(tmp_path / "state")
    assert (tmp_path / "state").read_text() == "not a database"


def test_patterns_belong_to_one_source(tmp_path):
    store = Store(tmp_path / "state")
    for source, name, pattern in [("a", "x", "old"), ("a", "@x", "new"), ("a", "y", "gone"), ("b", "y", "other")]:
        store.save_pattern(source, name, pattern)
    store.forget_pattern("a", "y")
    assert (store.patterns("a"), store.patterns("b")) == ({"x": "new"}, {"y": "other"})
    with pytest.raises(TempuraError, match="No pattern is saved"):
        store.forget_pattern("a", "y")
    with pytest.raises(TempuraError, match="cannot name"):
        store.save_pattern("a", "two words", "hi")
