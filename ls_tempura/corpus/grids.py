"""Rows of cells under a header, as people and spreadsheets save them: delimited text, plain lines and workbooks."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, starmap
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from ls_tempura.corpus.columns import USUAL_NAMES, ReadOptions, plain_name
from ls_tempura.corpus.limits import MAX_FILE_BYTES, check_size, in_parts
from ls_tempura.corpus.writers import FORMULA
from ls_tempura.errors import TempuraError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""Reads a lone column, which needs no quotes around its commas."""
ROWS_ABOVE_HEADER = 30
_OPENING_LINES = 1000
"""Enough lines to hold those rows, even with empty lines between them and line breaks in their cells."""

Row = tuple[int, list[Any]]
"""The line on which a row ends, and its cells."""
Rank = tuple[int, int]
"""How much a row looks like a header: its number of known names if one is the text's, and else its width."""


def read_delimited(lines: Iterator[str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The rows in parts, indexed by line. `attrs` has the `separator` and the number of `title_rows`."""
    opening = list(islice(lines, _OPENING_LINES))
    _, separator, above = _find_separator(opening, options)
    rows = islice(_rows(chain(opening, lines), separator), above, None)
    _, header = next(rows, (0, []))

    def checked(line: int, row: list[str]) -> Row:
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            raise TempuraError(
                f"Line {line} has {len(row)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        return line, row

    return (_table(header, part, separator=separator, title_rows=above) for part in in_parts(starmap(checked, rows)))


def read_lines(lines: Iterator[str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """A query to a line, with the line's number as its id. But spreadsheets also save tables as .txt."""
    opening = list(islice(lines, _OPENING_LINES))
    (known, _), separator, _ = _find_separator(opening, options)
    lines = chain(opening, lines)
    if known > 1 or options.text_column or (known and separator == "\t"):
        return read_delimited(lines, options)
    rows = ((number, [number, query]) for number, line in enumerate(lines, 1) if (query := line.strip()))
    return (_table(["id", "text"], part, ids_are_ours=True) for part in in_parts(rows))


def read_workbook(content: bytes, options: ReadOptions) -> pd.DataFrame:
    """The first visible sheet that has a text column. A formula gives its last result.

    `attrs` has the `sheet`'s name, its `part` in the archive, the `other_sheets` and the number of `title_rows`.
    """
    from openpyxl import load_workbook

    try:
        check_size(sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()), "Unpacked, it")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = {sheet: _find_header(_sheet_rows(sheet), options) for sheet in sheets}
            sheet = max(sheets, key=lambda sheet: (headers[sheet][0][0] > 0, headers[sheet][0][1]))
            above, others = headers[sheet][1], [name for name in book.sheetnames if name != sheet.title]
            rows = list(islice(_sheet_rows(sheet), above, None)) or [(0, [])]
            header = rows[0][1] + [""] * (max(len(row) for _, row in rows) - len(rows[0][1]))
            part = sheet._worksheet_path  # type: ignore[attr-defined]
            return _table(header, rows[1:], sheet=sheet.title, part=part, other_sheets=others, title_rows=above)
    except TempuraError:
        raise
    except Exception as error:  # a damaged workbook fails in its zip, its XML or any of its parts
        raise TempuraError("It is not an xlsx workbook. Save it again, with no password.") from error


def _table(header: list[Any], rows: Iterable[Row], **attrs: object) -> pd.DataFrame:
    """The rows under a header, without repeats of it."""
    width, lines, cells = len(header), [], []
    for line, row in rows:
        fitted = row if len(row) == width else (row + [""] * width)[:width]
        if fitted != header or width == 1:
            lines.append(line)
            cells += fitted  # a list for each row would keep the garbage collector busy
    grid = np.fromiter(cells, object).reshape(len(lines), width)
    table = pd.DataFrame(grid, np.array(lines, int), [str(name).strip() for name in header], dtype=object)
    table.attrs.update(attrs.items())
    return table


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    # Strictness keeps an unclosed quote from swallowing the rows after it.
    csv.field_size_limit(MAX_FILE_BYTES)  # one long cell must not stop the reading
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for row in reader:
            if cells := "".join(row).strip():
                yield (line := reader.line_num), list(map(_unguarded, row)) if "'" in cells else row
    except csv.Error as error:
        raise TempuraError(f"The row after line {line} is broken ({error}). Check its quotes.") from error


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        if cell.value is None or cell.data_type == "e":  # an error such as #N/A
            return ""
        return unescape(cell.value) if isinstance(cell.value, str) else cell.value

    sheet.reset_dimensions()  # some writers state them wrongly
    rows = ((line, list(map(value, row))) for line, row in enumerate(sheet.iter_rows(), 1))
    return ((line, row) for line, row in rows if any(str(cell).strip() for cell in row))


def _unguarded(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell


def _find_separator(opening: list[str], options: ReadOptions) -> tuple[Rank, str, int]:
    """The best header's rank, the separator that gives it, and the number of rows above it."""
    found = []
    for separator in SEPARATORS:
        rows: list[Row] = []
        with suppress(TempuraError):
            rows.extend(islice(_rows(opening, separator), ROWS_ABOVE_HEADER + 1))
        rank, number = _find_header(rows, options)
        found.append((rank, separator if rows and len(rows[number][1]) > 1 else NO_SEPARATOR, number))
    return max(found, key=lambda one: one[0])


def _find_header(rows: Iterable[Row], options: ReadOptions) -> tuple[Rank, int]:
    """The rank and number of the row that names the text column and the most others; else of the first."""
    known = {name for role in USUAL_NAMES for name in options.names(role)}
    ranks = []
    for number, (_, row) in enumerate(islice(rows, ROWS_ABOVE_HEADER + 1)):
        names = {plain_name(cell) for cell in row} - {""}
        has_text = not names.isdisjoint(options.names("text"))
        ranks.append(((len(names & known), 0) if has_text else (0, len(names) if number == 0 else 0), number))
    return max(ranks, key=lambda one: one[0], default=((0, 0), 0))
