"""Arrays worked out from a whole source, kept on disk between runs. Losing any of them costs only time."""

import functools
import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ls_tempura import paths

log = logging.getLogger(__name__)

Arrays = dict[str, NDArray[Any]]

KEPT = 6
"""Files of each kind. The least recently used go first."""


def shelved(kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
    """What `make` gives. `key` is the `digest` of all that this depends on."""
    arrays = load(kind, key)
    if arrays is None:
        save(kind, key, arrays := make())
    return arrays


def digest(*parts: NDArray[Any] | str) -> str:
    """A short name for these values, and for the code that works on them."""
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
        with file.open("rb") as stream, np.load(stream) as stored:
            arrays = dict(stored)
        file.touch()
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        log.debug("Skipping the cache %s: %s", file, error)
        return None
    return arrays


def holds(kind: str, key: str) -> bool:
    return (_folder(kind) / f"{key}.npz").exists()


def save(kind: str, key: str, arrays: Arrays) -> None:
    folder = _folder(kind)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as stream:
            np.savez(stream, allow_pickle=False, **arrays)
        Path(stream.name).replace(folder / f"{key}.npz")
        for stale in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns)[KEPT:]:
            stale.unlink()
    except OSError as error:
        log.info("Skipping the cache %s: %s", folder, error)


def fingerprint(files: Iterable[Path]) -> str:
    """Changes when any of the files does, as when a model is trained again in place."""
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files) if file.is_file()]
    return hashlib.blake2b(repr(stamps).encode(), digest_size=16).hexdigest()


def _folder(kind: str) -> Path:
    return paths.home() / "cache" / kind


@functools.cache
def _code_version() -> str:
    return fingerprint(Path(__file__).parent.rglob("*.py"))
