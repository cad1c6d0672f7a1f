import sqlite3
from contextlib import closing

import pytest

from ls_tempura.errors import TempuraError
from ls_tempura.workspace.store import Store


def test_the_file_is_private_and_versioned(tmp_path):
    path = Store(tmp_path / "state").path
    assert path.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(TempuraError, match="newer ls-tempura"):
        Store(path)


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
