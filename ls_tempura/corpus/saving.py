"""Writing the files that the user asks for."""

from pathlib import Path

from ls_tempura.errors import TempuraError


def write_file(path: Path, content: str | bytes) -> None:
    try:
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    except OSError as error:
        raise TempuraError(f"Cannot write {path}: {error.strerror}. Give another path.") from error


def refuse_overwriting(read: str | Path, *outputs: Path | None) -> None:
    source = Path(read).expanduser()
    if source.exists() and any(path and path.exists() and path.samefile(source) for path in outputs):
        raise TempuraError(f"{read} is read, so it is never written to. Give another path.")
