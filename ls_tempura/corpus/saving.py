"""Writing the files that the user asks for."""

from collections.abc import Iterable
from pathlib import Path

from ls_tempura.errors import TempuraError


def write_file(path: Path, content: str | bytes) -> None:
    try:
        path.expanduser().write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    except OSError as error:
        raise TempuraError(f"Cannot write {path}: {error.strerror}. Give another path.") from error


def check_outputs(*outputs: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Before any work, refuse an output that would replace an input or another output, or that has no folder."""
    taken = [(Path(name).expanduser(), "is read, so it is never written to") for name in inputs if name]
    for path in (output.expanduser() for output in outputs if output):
        try:
            clashes = [why for other, why in taken if _is_same(path, other)]
            if clashes or not path.parent.is_dir():
                raise TempuraError(f"{path} {clashes[0] if clashes else 'is in no folder'}. Give another path.")
        except OSError as error:
            raise TempuraError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
        taken.append((path, "is named for two outputs"))


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
