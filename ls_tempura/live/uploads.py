"""Files that arrive through the site. Their names never choose where they go."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ls_tempura.errors import TempuraError
from ls_tempura.paths import home
from ls_tempura.sources.origin import Origin


@contextmanager
def kept(name: str, content: bytes) -> Iterator[Path]:
    """Keep a file, unless it is new and the block refuses it. The same file gets the same path, and so its verdicts."""
    path = _folder() / hashlib.sha256(content).hexdigest()[:16] / name
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    try:
        with _written(path, content):
            yield path
    except TempuraError:
        if is_new:
            path.unlink()
        raise


def holds(path: Path) -> bool:
    return path.is_relative_to(_folder())


def mostly_same(earlier: Origin, later: Origin) -> bool:
    """Whether both can be read, and most of the distinct texts of each are in the other."""
    try:
        old, new = (set(origin.read().table["text"]) for origin in (earlier, later))
    except TempuraError:
        return False
    return 2 * len(old & new) > max(len(old), len(new))


@contextmanager
def passing(name: str, content: bytes) -> Iterator[Path]:
    """A file that lasts as long as the block."""
    with TemporaryDirectory() as folder, _written(Path(folder) / name, content) as path:
        yield path


@contextmanager
def _written(path: Path, content: bytes) -> Iterator[Path]:
    if not (path.exists() and path.read_bytes() == content):  # a follower may be reading it
        path.write_bytes(content)
    with by_name(path):
        yield path


@contextmanager
def by_name(path: Path) -> Iterator[None]:
    """Keep a file's place on the server out of any error."""
    try:
        yield
    except TempuraError as error:
        raise TempuraError(str(error).replace(str(path), path.name)) from error


def _folder() -> Path:
    return (home() / "uploads").resolve()
