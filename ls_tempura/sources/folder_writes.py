"""Replacing several files of a folder in a given order. The writes are journalled, so an interrupted run is resumed."""

import os
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path

from ls_tempura.corpus.readers import read_bytes
from ls_tempura.corpus.saving import write_file
from ls_tempura.errors import TempuraError
from ls_tempura.review.store import Store

_FACT = "unwritten"
"""The writes that are left: each with its file's name, the digest of what it replaces, and the new content."""


def write(store: Store, folder: Path, contents: dict[Path, bytes], steps: list[tuple[Path, bytes]]) -> None:
    """`contents` are the files as they were read. One that has changed since is left alone, as are all after it."""
    if locked := [file for file, _ in steps if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))]:
        raise TempuraError(f"{locked[0]} cannot be written, so no file was changed. Make it writable.")
    held, journal = dict(contents), []
    for file, content in steps:
        journal.append([file.relative_to(folder).as_posix(), _digest(held[file]), b64encode(content).decode()])
        held[file] = content
    store.remember(**{_FACT: journal})
    _carry_out(store, folder, journal)


def resume(store: Store, folder: Path) -> str:
    """Finish an interrupted run, if there was one, and say so."""
    _carry_out(store, folder, journal := store.fact(_FACT, []))
    return "Finished an earlier export, which was interrupted." * bool(journal)


def notes(store: Store) -> list[str]:
    note = "An export was interrupted, so a moved example may be in two files. `export --in-place` finishes it."
    return [note] * bool(store.fact(_FACT))


def _carry_out(store: Store, folder: Path, journal: list[list[str]]) -> None:
    for done, (name, digest, encoded) in enumerate(journal, 1):
        file, content = folder / name, b64decode(encoded)
        if (held := read_bytes(file) if file.exists() else b"") != content:
            if _digest(held) != digest:
                store.remember(**{_FACT: []})
                raise TempuraError(
                    f"{file} changed before the export had finished, so it was left as it is. No example is lost, but "
                    "a moved one may be under both its intents. Delete any such copy, and export again."
                )
            write_file(file, content, expected=held)
        store.remember(**{_FACT: journal[done:]})


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
