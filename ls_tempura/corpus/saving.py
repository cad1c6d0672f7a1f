"""Writing the files that the user asks for."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ls_tempura.atomic import replacing
from ls_tempura.errors import TempuraError


def write_file(path: Path, content: str | bytes, expected: bytes | None = None) -> None:
    """Replace a file atomically, keeping its permissions and following a symbolic link.

    If `expected` is given, a file that no longer has that content is left alone.
    """
    encoded = content.encode(errors="replace") if isinstance(content, str) else content
    with _writing(path):
        named = path.expanduser()
        target = _followed(named)
        if named.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            named.write_bytes(encoded)
        else:
            _replace(target, encoded, expected)


def check_outputs(*outputs: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Before any work, refuse an output that would replace an input or another output, or that has no folder."""
    taken = [(Path(name).expanduser(), "is read, so it is never written to") for name in inputs if name]
    for path in (output.expanduser() for output in outputs if output):
        with _writing(path):
            clashes = [why for other, why in taken if _is_same(path, other)]
            if clashes or not path.parent.is_dir():
                raise TempuraError(f"{path} {clashes[0] if clashes else 'is in no folder'}. Give another path.")
        taken.append((path, "is named for two outputs"))


def _replace(target: Path, content: bytes, expected: bytes | None) -> None:
    with replacing(target) as draft:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.close(os.open(target, os.O_WRONLY))  # a rename would not respect a read-only file
            with suppress(PermissionError, AttributeError):  # not every user may set an owner, and Windows has none
                os.chown(draft, (old := target.stat()).st_uid, old.st_gid)
            shutil.copymode(target, draft)
        if expected is not None and target.read_bytes() != expected:
            raise TempuraError(f"{target} changed during the export, so it was left as it is. Export it again.")


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else _followed(one) == _followed(other)


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))  # before Python 3.13, `resolve` raises a RuntimeError for a loop of links


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TempuraError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
