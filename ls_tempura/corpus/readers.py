"""A user's file as a table of its cells, whatever its format."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pandas as pd

from ls_tempura.corpus import documents, folders, grids, rasa, records
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.encoding import decode, decode_lines
from ls_tempura.corpus.limits import check_size
from ls_tempura.corpus.unsupported import why_no_rasa_folder
from ls_tempura.errors import TempuraError

_PART_READERS: dict[str, Callable[[Iterator[str], ReadOptions], Iterator[pd.DataFrame]]] = {
    ".csv": grids.read_delimited,
    ".txt": grids.read_lines,
    ".jsonl": lambda lines, _: records.read_json_lines(lines),
}
_READERS: dict[str, Callable[[bytes, ReadOptions], pd.DataFrame]] = {
    ".csv": lambda content, options: pd.concat(grids.read_delimited(decode_lines(io.BytesIO(content)), options)),
    ".txt": lambda content, options: pd.concat(grids.read_lines(decode_lines(io.BytesIO(content)), options)),
    ".xlsx": grids.read_workbook,
    ".json": lambda content, options: documents.read_json(decode(content), options),
    ".jsonl": lambda content, options: documents.read_json(decode(content), options),
    ".parquet": lambda content, _: records.read_parquet(content),
    ".yml": lambda content, _: rasa.read_rasa(decode(content)),
}
_READ_AS = {".tsv": ".csv", ".xlsm": ".xlsx", ".ndjson": ".jsonl", ".yaml": ".yml"}
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz")


def read_table(path: Path, options: ReadOptions, content: bytes | None = None) -> pd.DataFrame:
    """The cells as the file has them. Pass its `content` if that is at hand."""
    if path.is_dir():
        return read_folder(path, read_rasa_files(path))
    read, content = _READERS[reader_of(path)], read_bytes(path) if content is None else content
    with naming(path):
        table = read(content, options)
    if table.empty:
        raise TempuraError(f"{path} holds no queries. It needs a row, line or task for each, after any header.")
    return table


def read_rasa_files(folder: Path) -> dict[Path, bytes]:
    """The content of each file of NLU data in a Rasa project."""
    with _reading(folder):
        contents = {file: read_bytes(file) for file in folders.yaml_files(folder)}
    return {file: content for file, content in contents.items() if folders.holds_nlu(content)}


def read_folder(folder: Path, contents: dict[Path, bytes]) -> pd.DataFrame:
    """The examples of all those files, each with the name of its `file`."""
    tables = []
    for file, content in contents.items():
        with naming(file):
            tables.append(rasa.read_rasa(decode(content)).assign(file=file.relative_to(folder).as_posix()))
    with _reading(folder):
        if not any(map(len, tables)):
            raise TempuraError(why_no_rasa_folder(folder, folders.files_in(folder)))
        table = pd.concat(tables, ignore_index=True)
        table.attrs["notes"] = folders.left_out(folder)
    return table


def has_more_lines(path: Path, count: int) -> bool:
    """Whether `read_parts` can read a file, and it has over this many lines."""
    if reader_of(path) not in _PART_READERS or not path.is_file():  # a pipe can be read only once
        return False
    with _reading(path), path.open("rb") as file:
        return next(islice(file, count, None), None) is not None


def read_parts(path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The cells of a file of any size, a few rows at a time."""
    with _reading(path), naming(path), path.open("rb") as file:
        yield from _PART_READERS[reader_of(path)](decode_lines(file), options)


def read_text(path: Path) -> str:
    content = read_bytes(path)
    with naming(path):
        return decode(content)


def read_bytes(path: Path) -> bytes:
    with _reading(path):
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()


def reader_of(path: Path) -> str:
    """The ending that a file is read by. An unknown one means CSV."""
    suffix = ".yml" if path.is_dir() else path.suffix.lower()
    if suffix in _UNREAD:
        raise TempuraError(f"Cannot read {suffix} files such as {path}. Save the table as {', '.join(_READERS)}.")
    return _READ_AS.get(suffix, suffix if suffix in _READERS else ".csv")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any error about its content."""
    try:
        yield
    except TempuraError as error:
        raise TempuraError(f"{path}: {error}") from error


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TempuraError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
