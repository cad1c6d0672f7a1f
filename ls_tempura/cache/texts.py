"""The cache of a model's result for each text."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ls_tempura import paths

log = logging.getLogger(__name__)

_KEYS_PER_QUERY = 900  # SQLite before 3.32 allows 999 parameters
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class TextCache:
    """One SQLite file for each `model_key`. A missing or damaged entry is a cache miss, and never an error."""

    def __init__(self, key: str) -> None:
        self.path = paths.home() / "cache" / f"{key}.sqlite"

    def read(self, texts: list[str]) -> Iterator[tuple[int, bytes]]:
        """The index and the cached value of each text that has one."""
        with self._tolerating_faults(), self._connect() as database:
            for start in range(0, len(texts), _KEYS_PER_QUERY):
                keys = list(map(_key, texts[start : start + _KEYS_PER_QUERY]))
                query = f"SELECT key, checksum, value FROM results WHERE key IN ({','.join('?' * len(keys))})"
                rows = database.execute(query, keys).fetchall()
                found = {
                    key: value for key, crc, value in rows if isinstance(value, bytes) and zlib.crc32(value) == crc
                }
                yield from ((place, found[key]) for place, key in enumerate(keys, start) if key in found)

    def write(self, texts: list[str], values: list[bytes]) -> None:
        rows = [(_key(text), zlib.crc32(value), value) for text, value in zip(texts, values, strict=True)]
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
