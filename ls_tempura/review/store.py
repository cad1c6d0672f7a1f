"""The SQLite file that holds what people made."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ls_tempura.errors import TempuraError
from ls_tempura.paths import home
from ls_tempura.review.actions import Action, Edit
from ls_tempura.review.migrations import MIGRATIONS
from ls_tempura.review.verdicts import KINDS, Choice, Verdict


class Store:
    """The stored state of one source, named by its key. Safe to share between threads and processes."""

    def __init__(self, key: str = "", path: Path | None = None) -> None:
        self.key, self.path = key, path or home() / "state.sqlite"
        with self._transaction() as db:
            if db.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS):
                self._migrate(db)

    def other_keys(self) -> list[str]:
        """The keys of the other sources that have any state."""
        tables = " UNION ".join(f"SELECT source FROM {table}" for table in ("actions", "patterns", "facts"))
        return [key for (key,) in self._run(tables) if key != self.key]

    def is_empty(self) -> bool:
        return not any(
            self._run(f"SELECT 1 FROM {table} WHERE source = :key LIMIT 1")
            for table in ("actions", "patterns", "facts")
        )

    def take_over(self, key: str) -> None:
        """Move another source's state to this one. A pattern or fact whose name is in use here stays where it is."""
        with self._transaction() as db:
            for table in ("actions", "patterns", "facts"):
                db.execute(f"UPDATE OR IGNORE {table} SET source = ? WHERE source = ?", (self.key, key))

    # The journal

    def record(
        self, verdict: Verdict, reviewer: str, scope: dict[str, str], edits: Sequence[Edit] = (), failure: str = ""
    ) -> Action:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        as_json = map(json.dumps, (verdict.detail, verdict.choices, scope))
        with self._transaction() as db:
            columns = "source, kind, reviewer, at, failure, detail, choices, scope"
            row = (self.key, verdict.kind, reviewer, at, failure, *as_json)
            id: Any = db.execute(f"INSERT INTO actions ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
            rows = [(id, *e._replace(before=json.dumps(e.before), after=json.dumps(e.after))) for e in edits]
            db.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        return self.action(id)

    def actions(self) -> list[Action]:
        """Oldest first."""
        return self._actions("source = ?", self.key)

    def action(self, id: int) -> Action:
        return self._actions("id = ?", id)[0]

    def unsettled(self) -> list[Action]:
        """The actions with a write that is not yet known to have taken effect, or to have failed for good."""
        open_edits = "state IN ('planned', 'unknown') OR undo = 'unknown' OR sent_at NOTNULL"
        return self._actions(f"source = ? AND id IN (SELECT action FROM edits WHERE {open_edits})", self.key)

    def save_states(self, action: int, *edits: Edit) -> None:
        rows = [(edit.state, edit.undo, edit.sent_at, action, edit.annotation) for edit in edits]
        with self._transaction() as db:
            db.executemany(
                "UPDATE edits SET state = ?, undo = ?, sent_at = ? WHERE action = ? AND annotation = ?", rows
            )

    def mark_failed(self, action: int, failure: str) -> None:
        self._run("UPDATE actions SET failure = :failure WHERE id = :id", failure=failure, id=action)

    def mark_undone(self, action: int, by: str) -> None:
        self._run("UPDATE actions SET undone_by = :by WHERE id = :id", by=by, id=action)

    def revision(self) -> object:
        """Differs after any action, write, undo or change of saved patterns."""
        writes = "total(state = 'done'), total(state = 'failed'), total(undo IN ('done', 'superseded'))"
        counts = f"count(*), count(undone_by), {writes}"
        joined = "actions LEFT JOIN edits ON action = id"
        return self._run(f"SELECT {counts} FROM {joined} WHERE source = :key"), self.patterns()

    # Saved patterns and facts

    def patterns(self) -> dict[str, str]:
        return dict(self._run("SELECT name, pattern FROM patterns WHERE source = :key ORDER BY name"))

    def save_pattern(self, name: str, pattern: str) -> None:
        name = name.removeprefix("@")
        if name.split() != [name]:
            raise TempuraError(f"{name!r} cannot name a pattern. Use one word, such as greetings.")
        self._run("REPLACE INTO patterns VALUES (:key, :name, :pattern)", name=name, pattern=pattern)

    def forget_pattern(self, name: str) -> None:
        if name.removeprefix("@") not in self.patterns():
            raise TempuraError(f"No pattern is saved as {name!r}. `ls-tempura patterns` lists the names.")
        self._run("DELETE FROM patterns WHERE source = :key AND name = :name", name=name.removeprefix("@"))

    def fact(self, name: str, default: Any = None) -> Any:
        """Something that we remember about the source, such as our tabs in a project."""
        rows = self._run("SELECT value FROM facts WHERE source = :key AND name = :name", name=name)
        return json.loads(rows[0][0]) if rows else default

    def remember(self, **facts: Any) -> None:
        rows = [(self.key, name, json.dumps(value)) for name, value in facts.items()]
        with self._transaction() as db:
            db.executemany("REPLACE INTO facts VALUES (?, ?, ?)", rows)

    @contextmanager
    def lock(self, purpose: str, wait: bool = True) -> Iterator[bool]:
        """Excludes other threads and processes from the same kind of write. Yields whether the lock was got."""
        digest = hashlib.sha256(self.key.encode(errors="replace")).hexdigest()[:16]
        lock = FileLock(self.path.parent / "locks" / f"{digest}.{purpose}")
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            pass
        except OSError as error:
            raise self._unusable(error) from error
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _actions(self, condition: str, value: object) -> list[Action]:
        edits = defaultdict(list)
        with self._transaction() as db:
            db.execute("BEGIN")  # so that both tables are read at one moment
            chosen = f"FROM actions WHERE {condition}"
            for id, *row in db.execute(
                f"SELECT * FROM edits WHERE action IN (SELECT id {chosen}) ORDER BY rowid", [value]
            ):
                edit = Edit(*row)
                edits[id].append(edit._replace(before=json.loads(edit.before), after=json.loads(edit.after)))
            columns = "id, kind, choices, detail, reviewer, at, scope, failure, undone_by"
            rows = db.execute(f"SELECT {columns} {chosen} ORDER BY id", [value]).fetchall()
        return [
            Action(id, _verdict(kind, choices, detail), reviewer, at, json.loads(scope), tuple(edits[id]), *rest)
            for id, kind, choices, detail, reviewer, at, scope, *rest in rows
        ]

    def _run(self, statement: str, **values: object) -> list[Any]:
        with self._transaction() as db:
            return db.execute(statement, {"key": self.key, **values}).fetchall()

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


def _verdict(kind: str, choices: str, detail: str) -> Verdict:
    return KINDS[kind](tuple(map(Choice._make, json.loads(choices))), json.loads(detail))
