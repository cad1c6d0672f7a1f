"""The cache of a model's result for each text."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from ls_tempura.cache import eviction

log = logging.getLogger(__name__)

_FILES = 20  # full ones fill the cache; more would be evicted more finely, but a miss looks in each
_KEYS_PER_QUERY = 900  # SQLite before 3.32 allows 999 parameters
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class TextCache:
    """SQLite files for one `model_key`. A missing or damaged entry is a cache miss, and never an error.

    When a file is full, another is begun, so that old texts can be evicted while others stay.
    """

    def __init__(self, key: str) -> None:
        self._key = key

    @property
    def path(self) -> Path:
        """The file that is being filled."""
        files = (eviction.folder() / f"{self._key}{f'.{number}' * bool(number)}.sqlite" for number in count())
        return next(file for file in files if _size(file) < eviction.limit() / _FILES)

    def read(self, texts: list[str]) -> Iterator[tuple[int, bytes]]:
        """The index and the cached value of each text that has one."""
        missing = dict(enumerate(texts))
        for file in sorted(eviction.folder().glob(f"{self._key}.*sqlite")):
            wanted = len(missing)
            for place, value in _found(file, list(missing), texts):
                del missing[place]
                yield place, value
            if len(missing) < wanted:
                eviction.mark_used(file)

    def write(self, texts: list[str], values: list[bytes]) -> None:
        rows = [(_key(text), zlib.crc32(value), value) for text, value in zip(texts, values, strict=True)]
        with _tolerating_faults(file := self.path), _connect(file) as database:
            database.executemany("REPLACE INTO results VALUES (?, ?, ?)", rows)
        eviction.evict()


def _found(file: Path, places: list[int], texts: list[str]) -> Iterator[tuple[int, bytes]]:
    with _tolerating_faults(file), _connect(file) as database:
        for start in range(0, len(places), _KEYS_PER_QUERY):
            keys = {place: _key(texts[place]) for place in places[start : start + _KEYS_PER_QUERY]}
            query = f"SELECT key, checksum, value FROM results WHERE key IN ({','.join('?' * len(keys))})"
            rows = database.execute(query, list(keys.values())).fetchall()
            found = {key: value for key, crc, value in rows if isinstance(value, bytes) and zlib.crc32(value) == crc}
            yield from ((place, found[key]) for place, key in keys.items() if key in found)


@contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file, timeout=30)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA page_size = 16384")
        database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)")
        yield database


@contextmanager
def _tolerating_faults(file: Path) -> Iterator[None]:
    """Carry on without the file when it fails, and start it afresh when it is damaged."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        log.info("Skipping the cache %s: %s", file, error)
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
            with suppress(OSError):
                file.unlink()


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
