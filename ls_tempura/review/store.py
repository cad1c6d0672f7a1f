"""The SQLite file that holds what people made."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from ls_tempura.errors import TempuraError
from ls_tempura.paths import home
from ls_tempura.review.verdicts import Action, Choice
from ls_tempura.studio.fix import Edit

MIGRATIONS = [
    [
        """CREATE TABLE actions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, kind TEXT NOT NULL, reviewer TEXT NOT NULL,
            at TEXT NOT NULL, detail TEXT NOT NULL, choices TEXT NOT NULL, edits TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0)""",
        "CREATE INDEX actions_of_source ON actions (source)",
        "CREATE TABLE patterns (source TEXT, name TEXT, pattern TEXT NOT NULL, PRIMARY KEY (source, name))",
        "CREATE TABLE facts (source TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (source, name))",
    ],
]
"""The statements that make format 1, then 2, and so on. Lists and details are stored as JSON."""


class Store:
    """Safe to share between threads and processes. Everything in it belongs to one source, named by its key."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / "state.sqlite"
        with self._transaction() as db:
            if db.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS):
                self._migrate(db)

    def record(
        self, source: str, kind: str, reviewer: str, choices: Sequence[Choice], detail: Any, edits: Sequence[Edit]
    ) -> Action:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        row = (kind, reviewer, at, json.dumps(detail), json.dumps(choices), json.dumps(edits))
        with self._transaction() as db:
            columns = "source, kind, reviewer, at, detail, choices, edits"
            id = db.execute(f"INSERT INTO actions ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", (source, *row)).lastrowid
        return _action(id, *row, False)

    def actions(self, source: str) -> list[Action]:
        """Oldest first."""
        columns = "id, kind, reviewer, at, detail, choices, edits, undone"
        with self._transaction() as db:
            rows = db.execute(f"SELECT {columns} FROM actions WHERE source = ? ORDER BY id", (source,))
            return [_action(*row) for row in rows]

    def mark_undone(self, action: int) -> None:
        with self._transaction() as db:
            db.execute("UPDATE actions SET undone = 1 WHERE id = ?", (action,))

    def revision(self, source: str) -> object:
        """Differs after any action, undo or change of saved patterns."""
        with self._transaction() as db:
            counts = db.execute("SELECT count(*), total(undone) FROM actions WHERE source = ?", (source,)).fetchone()
        return counts, self.patterns(source)

    def patterns(self, source: str) -> dict[str, str]:
        with self._transaction() as db:
            return dict(db.execute("SELECT name, pattern FROM patterns WHERE source = ? ORDER BY name", (source,)))

    def save_pattern(self, source: str, name: str, pattern: str) -> None:
        name = name.removeprefix("@")
        if name.split() != [name]:
            raise TempuraError(f"{name!r} cannot name a pattern. Use one word, such as greetings.")
        with self._transaction() as db:
            db.execute("REPLACE INTO patterns VALUES (?, ?, ?)", (source, name, pattern))

    def forget_pattern(self, source: str, name: str) -> None:
        with self._transaction() as db:
            found = db.execute("DELETE FROM patterns WHERE source = ? AND name = ?", (source, name.removeprefix("@")))
            if not found.rowcount:
                raise TempuraError(f"No pattern is saved as {name!r}. `ls-tempura patterns` lists the names.")

    def fact(self, source: str, name: str, default: Any = None) -> Any:
        """Something that we remember about a project, such as our tabs."""
        with self._transaction() as db:
            row = db.execute("SELECT value FROM facts WHERE source = ? AND name = ?", (source, name)).fetchone()
        return json.loads(row[0]) if row else default

    def remember(self, source: str, **facts: Any) -> None:
        with self._transaction() as db:
            db.executemany(
                "REPLACE INTO facts VALUES (?, ?, ?)", [(source, k, json.dumps(v)) for k, v in facts.items()]
            )

    @contextmanager
    def lock(self, source: str, purpose: str) -> Iterator[None]:
        """Excludes other threads and processes from the same kind of write to a source."""
        digest = hashlib.sha256(source.encode(errors="replace")).hexdigest()[:16]
        try:
            held = FileLock(self.path.parent / "locks" / f"{digest}.{purpose}").acquire()
        except OSError as error:
            raise self._unusable(error) from error
        with held:
            yield

    def _unusable(self, error: Exception) -> TempuraError:
        return TempuraError(
            f"Cannot use {self.path} ({error}). Check the disk and the file, or set TEMPURA_HOME to another folder."
        )

    def _migrate(self, db: sqlite3.Connection) -> None:
        db.execute("BEGIN IMMEDIATE")
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > len(MIGRATIONS):
            raise TempuraError(f"{self.path} has format {found}, from a newer ls-tempura. Upgrade ls-tempura.")
        for statements in MIGRATIONS[found:]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._unusable(error) from error


def _action(id: Any, kind: str, reviewer: str, at: str, detail: str, choices: str, edits: str, undone: int) -> Action:
    chosen, edited = tuple(map(Choice._make, json.loads(choices))), tuple(map(Edit._make, json.loads(edits)))
    return Action(id, kind, reviewer, at, json.loads(detail), chosen, edited, bool(undone))
