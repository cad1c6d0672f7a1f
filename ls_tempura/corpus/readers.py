"""A user's file as a table of its cells, whatever its format."""

import codecs
import io
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd
from bs4 import UnicodeDammit

from ls_tempura.corpus import grids, rasa, records
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.limits import check_size
from ls_tempura.errors import TempuraError

ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
"""For a file with no byte-order mark, the first that fits. The last fits any bytes."""

_PART_READERS: dict[str, Callable[[TextIO, ReadOptions], Iterator[pd.DataFrame]]] = {
    ".csv": grids.read_delimited,
    ".txt": grids.read_lines,
    ".jsonl": lambda text, _: records.read_json_lines(text),
}
_READERS: dict[str, Callable[[bytes, ReadOptions], pd.DataFrame]] = {
    ".csv": lambda content, options: pd.concat(grids.read_delimited(_opened(content), options)),
    ".txt": lambda content, options: pd.concat(grids.read_lines(_opened(content), options)),
    ".xlsx": grids.read_workbook,
    ".json": lambda content, _: records.read_json(_decoded(content)),
    ".jsonl": lambda content, _: records.read_json(_decoded(content)),
    ".parquet": lambda content, _: records.read_parquet(content),
    ".yml": lambda content, _: rasa.read_rasa(_decoded(content)),
}
_READ_AS = {".tsv": ".csv", ".xlsm": ".xlsx", ".ndjson": ".jsonl", ".yaml": ".yml"}
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz")
_AS_WINDOWS = "ls-tempura-windows-1252"

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of lost characters in an empty file


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """The cells as the file has them."""
    read, content = _READERS[_format(path)], _content(path)
    with _naming(path):
        table = read(content, options)
    if table.empty:
        raise TempuraError(f"{path} holds no queries. It needs a row, line or task for each, after any header.")
    return table


def has_more_lines(path: Path, count: int) -> bool:
    """Whether `read_parts` can read a file, and it has over this many lines."""
    if _format(path) not in _PART_READERS or not path.is_file():  # a pipe can be read only once
        return False
    with _reading(path), path.open("rb") as file:
        return next(islice(file, count, None), None) is not None


def read_parts(path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The cells of a file of any size, a few rows at a time. Bytes that are not UTF-8 are taken for Windows-1252."""
    with _reading(path), _naming(path), path.open("rb") as file:
        is_wide = file.peek(2).startswith((codecs.BOM_LE, codecs.BOM_BE))
        encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8-sig", _AS_WINDOWS)
        yield from _PART_READERS[_format(path)](io.TextIOWrapper(file, encoding, errors, newline=""), options)


def read_text(path: Path) -> str:
    """A file's text, from any of the encodings that editors and spreadsheets write."""
    return _decoded(_content(path))


def _format(path: Path) -> str:
    """A file's ending says its format, and an unknown one means CSV."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise TempuraError(f"Cannot read {suffix} files such as {path}. Save the table as {', '.join(_READERS)}.")
    return _READ_AS.get(suffix, suffix if suffix in _READERS else ".csv")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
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


def _content(path: Path) -> bytes:
    with _reading(path):
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("windows-1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


def _opened(content: bytes) -> TextIO:
    return io.StringIO(_decoded(content), newline="")


def _decoded(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""
