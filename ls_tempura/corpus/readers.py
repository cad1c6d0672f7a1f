"""A user's file as a table of its cells, whatever its format."""

import logging
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from ls_tempura.corpus import grids, rasa, records
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.limits import check_size
from ls_tempura.errors import TempuraError

ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
"""For a file with no byte-order mark, the first that fits. The last fits any bytes."""

_READERS: dict[str, Callable[[bytes, ReadOptions], pd.DataFrame]] = {
    ".csv": lambda content, options: grids.read_delimited(_decoded(content), options),
    ".txt": lambda content, options: grids.read_lines(_decoded(content), options),
    ".xlsx": grids.read_workbook,
    ".json": lambda content, _: records.read_json(_decoded(content)),
    ".parquet": lambda content, _: records.read_parquet(content),
    ".yml": lambda content, _: rasa.read_rasa(_decoded(content)),
}
_READ_AS = {".tsv": ".csv", ".xlsm": ".xlsx", ".jsonl": ".json", ".ndjson": ".json", ".yaml": ".yml"}
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".gz")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of lost characters in an empty file


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """The cells as the file has them. Its ending says its format, and an unknown one means CSV."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise TempuraError(f"Cannot read {suffix} files such as {path}. Save the table as {', '.join(_READERS)}.")
    content = _content(path)
    try:
        table = _READERS.get(_READ_AS.get(suffix, suffix), _READERS[".csv"])(content, options)
    except TempuraError as error:
        raise TempuraError(f"{path}: {error}") from error
    if table.empty:
        raise TempuraError(f"{path} holds no queries. It needs a row, line or task for each, after any header.")
    return table


def read_text(path: Path) -> str:
    """A file's text, from any of the encodings that editors and spreadsheets write."""
    return _decoded(_content(path))


def _content(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise TempuraError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _decoded(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""
