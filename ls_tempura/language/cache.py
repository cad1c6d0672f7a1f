"""What a model made of each text, kept on disk. Losing any of it costs only time."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress

from ls_tempura import paths

log = logging.getLogger(__name__)

Compute = Callable[[list[str]], Iterable[list[bytes]]]
"""Yields one value for each of the texts, in their order, a batch at a time."""

_KEYS_PER_QUERY = 900
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Cache:
    """One SQLite file for each kind of result and each model."""

    def __init__(self, kind: str, version: str) -> None:
        self.path = paths.home() / "cache" / f"{kind}-{version}.sqlite"

    def values(self, texts: list[str], compute: Compute) -> list[bytes]:
        """A value for each text. Those not yet stored are computed once and stored as they come."""
        keys = {text: _key(text) for text in texts}
        found = self._read(sorted(keys.values()))
        if missing := [text for text, key in keys.items() if key not in found]:
            pending = (keys[text] for text in missing)
            for batch in compute(missing):
                fresh = {next(pending): value for value in batch}
                self._write(fresh)
                found.update(fresh)
        return [found[keys[text]] for text in texts]

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        found = {}
        with self._tolerating_faults(), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, checksum, value FROM results WHERE key IN ({','.join('?' * len(some))})"
                for key, checksum, value in database.execute(query, some):
                    if isinstance(value, bytes) and zlib.crc32(value) == checksum:
                        found[key] = value
        return found

    def _write(self, values: dict[bytes, bytes]) -> None:
        rows = [(key, zlib.crc32(value), value) for key, value in values.items()]
        with self._tolerating_faults(), self._connect() as database:
            database.executemany("REPLACE INTO results VALUES (?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA page_size = 16384")
            database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)")
            yield database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        """Carry on without the cache when it fails, and start it afresh when it is damaged."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            log.info("Skipping the cache %s: %s", self.path, error)
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self.path.unlink()


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
