"""Files that arrive through the site. Their names never choose where they go."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ls_tempura.errors import TempuraError
from ls_tempura.paths import home


@contextmanager
def kept(name: str, content: bytes) -> Iterator[Path]:
    """Keep a file, unless it is new and the block refuses it. The same file gets the same path, and so its verdicts."""
    folder = home() / "uploads" / hashlib.sha256(content).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    is_new = not (folder / name).exists()
    try:
        with _written(folder / name, content) as path:
            yield path
    except TempuraError:
        if is_new:
            (folder / name).unlink()
        raise


@contextmanager
def passing(name: str, content: bytes) -> Iterator[Path]:
    """A file that lasts as long as the block."""
    with TemporaryDirectory() as folder, _written(Path(folder) / name, content) as path:
        yield path


@contextmanager
def _written(path: Path, content: bytes) -> Iterator[Path]:
    path.write_bytes(content)
    try:
        yield path
    except TempuraError as error:
        raise TempuraError(str(error).replace(str(path), path.name)) from error
