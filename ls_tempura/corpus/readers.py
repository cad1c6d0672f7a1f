"""Delimited text files, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions, plain_name
from ls_tempura.corpus.frames import from_frame
from ls_tempura.corpus.table import Corpus
from ls_tempura.errors import TempuraError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""Reads a lone column, which needs no quotes around its commas."""
ROWS_ABOVE_HEADER = 30


def read_text(path: Path) -> str:
    """A file's text, from any of the encodings that editors and spreadsheets write."""
    try:
        decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    except OSError as error:
        raise TempuraError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if decoded is None:
        raise TempuraError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    return str(decoded)


def read_csv(path: Path, options: ReadOptions) -> Corpus:
    return from_frame(read_table(path, options), options)


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """A file's cells, without empty rows and any title, indexed by the line on which each row ends.

    `attrs["separator"]` is the one that was found.
    """
    text = read_text(path)
    separator, skipped = _find_header(text, options)
    rows = islice(_rows(text, separator), skipped, None)
    line, header = next(rows, (0, []))
    width = len(header)
    body = {}
    try:
        for line, row in rows:
            if any(cell.strip() for cell in row[width:]):
                raise TempuraError(
                    f"Line {line} of {path} has {len(row)} cells, but the header has {width}. "
                    f"Put quotes around any cell that holds {separator!r}."
                )
            if row != header or width == 1:
                body[line] = row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise TempuraError(f"The row after line {line} of {path} is broken ({error}). Check its quotes.") from error
    if not body:
        raise TempuraError(f"{path} holds no queries. It needs a header with a text column, then a row for each.")
    table = pd.DataFrame(list(body.values()), list(body), [name.strip() for name in header], dtype="str")
    table.attrs["separator"] = separator
    return table


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    # Strictness keeps an unclosed quote from swallowing the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    return ((reader.line_num, row) for row in reader if "".join(row).strip())


def _find_header(text: str, options: ReadOptions) -> tuple[str, int]:
    """The separator and the number of the row that name the text column and the most others; else the widest row."""
    start = text[:100_000]
    known = {name for role in USUAL_NAMES for name in options.names(role)}
    best, found = (0, 0), (",", 0)
    for separator in SEPARATORS:
        with suppress(csv.Error):
            for number, (_, row) in enumerate(islice(_rows(start, separator), ROWS_ABOVE_HEADER)):
                names = {plain_name(cell) for cell in row if cell.strip()}
                has_text = not names.isdisjoint(options.names("text"))
                rank = (len(names & known), 0) if has_text else (0, len(names) if number == 0 else 0)
                if rank > best:
                    best, found = rank, (separator if len(row) > 1 else NO_SEPARATOR, number)
    return found
