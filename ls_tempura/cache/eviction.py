"""Keeps the cache within its size, by deleting the files that were least recently used.

It takes no lock. A file that another process has open stays readable there, and one that is gone is a cache miss.
"""

import math
import os
from contextlib import suppress
from pathlib import Path

from ls_tempura import paths
from ls_tempura.errors import TempuraError

GIGABYTES = 10
"""The default size. It holds all that the templates, clusters and flags of a million labelled queries need."""


def folder() -> Path:
    return paths.home() / "cache"


def limit() -> float:
    """The most bytes that the cache may take."""
    setting = os.environ.get("TEMPURA_CACHE_GB") or GIGABYTES
    with suppress(ValueError):
        if 0 < float(setting) < math.inf:
            return float(setting) * 1e9
    raise TempuraError(f"TEMPURA_CACHE_GB is {setting!r}. Set it to a number of gigabytes above 0, or leave it out.")


def mark_used(file: Path) -> None:
    with suppress(OSError):
        os.utime(file)


def evict() -> None:
    """Call this after each write."""
    files = []
    for parent, _, names in os.walk(folder()):
        for file in (Path(parent, name) for name in names):
            with suppress(OSError):
                files.append(((status := file.stat()).st_mtime_ns, status.st_size, file))
    room = limit()
    for _, size, file in sorted(files, reverse=True):
        if size <= room:
            room -= size
        else:
            with suppress(OSError):
                file.unlink()
