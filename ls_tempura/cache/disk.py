"""Files of named arrays in the cache folder. A missing or damaged file is a cache miss, and never an error."""

import logging
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ls_tempura.atomic import replacing
from ls_tempura.cache import eviction

log = logging.getLogger(__name__)

Arrays = dict[str, NDArray[Any]]

MAX_FILES = 6
"""The files that are kept of each kind, dropping the least recently used. It allows for a few sources at a time."""


def load(kind: str, key: str) -> Arrays | None:
    """The arrays last saved under this key, unless they are gone or fail their checksums."""
    file = _folder(kind) / f"{key}.npz"
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = dict(_read(archive, member) for member in archive.infolist())
    except Exception as error:  # damage shows in many ways, both in the archive and in an array's header
        log.debug("Skipping the cache %s: %s", file, error)
        return None
    eviction.mark_used(file)
    return arrays


def holds(kind: str, key: str) -> bool:
    return (_folder(kind) / f"{key}.npz").exists()


def save(kind: str, key: str, arrays: Arrays) -> None:
    """Write the arrays atomically. A file that fails halfway, as on a full disk, is removed."""
    folder = _folder(kind)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / f"{key}.npz") as draft, draft.open("wb") as stream:
            draft.chmod(0o600)  # it holds the user's words
            np.savez(stream, allow_pickle=False, **arrays)
        for stale in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns)[MAX_FILES:]:
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()  # a killed writer leaves a folder
    except OSError as error:
        log.info("Skipping the cache %s: %s", folder, error)
    eviction.evict()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[str, NDArray[Any]]:
    """Read one array to its end, which checks its CRC. `np.load` would stop where a damaged header tells it to."""
    with archive.open(member) as stream:
        array = np.lib.format.read_array(stream)
        if stream.read(1) or member.comment:  # we write no comments: this one has swallowed later members
            raise ValueError(f"{member.filename} is damaged")
    return member.filename.removesuffix(".npy"), array


def _folder(kind: str) -> Path:
    return eviction.folder() / kind
