"""Arrays worked out from a whole source, kept on disk between runs. Losing any of them costs only time."""

import functools
import hashlib
import logging
import os
import uuid
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ls_tempura import paths

log = logging.getLogger(__name__)

Arrays = dict[str, NDArray[Any]]

KEPT = 6
"""Files of each kind. The least recently used go first."""


def digest(*parts: NDArray[Any] | str) -> str:
    """The key for what is worked out from these values. It also changes with the code."""
    hashed = hashlib.sha256(_code_version().encode())
    for part in parts:
        array = np.frombuffer(part.encode(errors="surrogatepass"), np.uint8) if isinstance(part, str) else part
        hashed.update(f"{array.dtype}{array.shape}".encode())
        hashed.update(np.ravel(array).view(np.uint8).data)
    return hashed.hexdigest()[:32]


def load(kind: str, key: str) -> Arrays | None:
    """The arrays last saved under this key, unless they are gone or fail their checksums."""
    file = _folder(kind) / f"{key}.npz"
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = dict(_read(archive, member) for member in archive.infolist())
    except Exception as error:  # damage shows in many ways, both in the archive and in an array's header
        log.debug("Skipping the cache %s: %s", file, error)
        return None
    with suppress(OSError):
        os.utime(file)
    return arrays


def holds(kind: str, key: str) -> bool:
    return (_folder(kind) / f"{key}.npz").exists()


def save(kind: str, key: str, arrays: Arrays) -> None:
    """Readers see all of the file or none. One that fails halfway, as on a full disk, is removed."""
    folder = _folder(kind)
    draft = folder / f"{uuid.uuid4()}.draft"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600)  # it holds the user's words
        with draft.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)
        draft.replace(folder / f"{key}.npz")
        for stale in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns)[KEPT:]:
            stale.unlink()
    except OSError as error:
        log.info("Skipping the cache %s: %s", folder, error)
    finally:
        with suppress(OSError):
            draft.unlink()


def fingerprint(files: Iterable[Path]) -> str:
    """Changes when any of the files does, as when a model is trained again in place."""
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files) if file.is_file()]
    return hashlib.blake2b(repr(stamps).encode(), digest_size=16).hexdigest()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[str, NDArray[Any]]:
    """`np.load` stops where a damaged header tells it to, and so never reaches the checksum."""
    with archive.open(member) as stream:
        array = np.lib.format.read_array(stream)
        if stream.read(1) or member.comment:  # a comment, which we never write, has swallowed later members
            raise ValueError(f"{member.filename} is damaged")
    return member.filename.removesuffix(".npy"), array


def _folder(kind: str) -> Path:
    return paths.home() / "cache" / kind


@functools.cache
def _code_version() -> str:
    return fingerprint(Path(__file__).parents[1].rglob("*.py"))
