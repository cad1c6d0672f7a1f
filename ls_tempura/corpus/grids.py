"""Rows of cells under a header, as people and spreadsheets save them: delimited text, plain lines and workbooks."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, starmap
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from ls_tempura.corpus.cells import TOTAL
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.headers import OPENING_ROWS, Header, Row, find_header
from ls_tempura.corpus.limits import check_size, in_parts
from ls_tempura.corpus.splitting import NO_SEPARATOR, OPENING_LINES, SEPARATORS, split_rows
from ls_tempura.corpus.unsupported import check_lines
from ls_tempura.corpus.writers import FORMULA
from ls_tempura.errors import TempuraError

_FENCES = {"```", "```csv", "```tsv", "```txt"}
_SPLIT_ROWS = 0.9
"""With no usual name to go by, a character separates cells if this share of the rows have it."""


def read_delimited(lines: Iterator[str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The rows in parts, indexed by line. `attrs` has the `separator`, `header_line` and number of `title_rows`."""
    check_lines(opening := list(islice(lines, OPENING_LINES)))
    header, separator = _find_separator(opening, options)
    rows, width = _below(header, _rows(chain(opening, lines), separator)), len(header.names)
    if header.line and header.title_rows and opening[0].startswith("# ---"):
        rows = _first_table(rows, header)

    def checked(line: int, row: list[str]) -> Row:
        if len(row) > width and (beyond := "".join(row[width:]).strip()) and not TOTAL.fullmatch(beyond):
            raise TempuraError(
                f"Line {line} has {len(row)} cells, but the table has {width} columns. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        return line, row

    return (_table(header, part, separator=separator) for part in in_parts(starmap(checked, rows)))


def read_lines(lines: Iterator[str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """A query to a line, with the line's number as its id. But spreadsheets also save tables as .txt."""
    check_lines(opening := list(islice(lines, OPENING_LINES)))
    header, separator = _find_separator(opening, options)
    lines = chain(opening, lines)
    is_labelled = "label" in header.names and not header.line
    is_tabbed = separator == "\t" and (header.roles or header.line <= 1)
    if header.roles > 1 or options.text_column or is_tabbed or is_labelled:
        return read_delimited(lines, options)
    rows = ((number, [number, query]) for number, line in enumerate(lines, 1) if (query := line.strip()))
    return (_table(Header(["id", "text"]), part, ids_are_ours=True) for part in in_parts(rows))


def read_workbook(content: bytes, options: ReadOptions) -> pd.DataFrame:
    """The first visible sheet that has a text column. A formula gives its last result.

    `attrs` has the `sheet`, its `part` in the archive, the `other_sheets`, `header_line` and number of `title_rows`.
    """
    from openpyxl import load_workbook

    try:
        check_size(sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()), "Unpacked, it")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = {sheet: find_header(list(islice(_sheet_rows(sheet), OPENING_ROWS)), options) for sheet in sheets}
            sheet = max(
                sheets, key=lambda sheet: (True, 0) if headers[sheet].roles else (False, len(headers[sheet].names))
            )
            header, others = headers[sheet], [name for name in book.sheetnames if name != sheet.title]
            rows = list(_below(header, _sheet_rows(sheet)))
            names = header.names + [""] * (max((len(row) for _, row in rows), default=0) - len(header.names))
            part = sheet._worksheet_path  # type: ignore[attr-defined]
            return _table(header._replace(names=names), rows, sheet=sheet.title, part=part, other_sheets=others)
    except TempuraError:
        raise
    except Exception as error:  # a damaged workbook fails in its zip, its XML or any of its parts
        raise TempuraError("It is not an xlsx workbook. Save it again, with no password.") from error


def _below(header: Header, rows: Iterator[Row]) -> Iterator[Row]:
    return islice(rows, header.title_rows + bool(header.line), None)


def _first_table(rows: Iterator[Row], header: Header) -> Iterator[Row]:
    """An export of Google Analytics may go on after an empty line, with a comment or a table of another width."""
    last = header.line
    for line, row in rows:
        follows_a_gap = line - last > 1 + "".join(row).count("\n")
        if follows_a_gap and (row[0].startswith("#") or len(row) != len(header.names)):
            return
        yield (last := line), row


def _table(header: Header, rows: Iterable[Row], **attrs: object) -> pd.DataFrame:
    """The rows under a header, without repeats of it."""
    width, lines, cells = len(header.names), [], []
    for line, row in rows:
        fitted = row if len(row) == width else (row + [""] * width)[:width]
        if fitted != header.names or width == 1:
            lines.append(line)
            cells += fitted  # a list for each row would keep the garbage collector busy
    grid = np.fromiter(cells, object).reshape(len(lines), width)
    table = pd.DataFrame(grid, np.array(lines, int), [str(name).strip() for name in header.names], dtype=object)
    table.attrs.update(attrs.items(), header_line=header.line, title_rows=header.title_rows)
    return table


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty, and are not the fence that a chatbot puts around a table."""
    for line, row in split_rows(lines, separator):
        if (cells := "".join(row).strip()) and cells not in _FENCES:
            yield line, list(map(_unguarded, row)) if "'" in cells else row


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


def _find_separator(opening: list[str], options: ReadOptions) -> tuple[Header, str]:
    """The separator that gives the best header, or else splits the most rows."""
    found = []
    for separator in (one for one in (*SEPARATORS, NO_SEPARATOR) if one == NO_SEPARATOR or one in "".join(opening)):
        rows: list[Row] = []
        with suppress(TempuraError):
            rows.extend(islice(_rows(opening, separator), OPENING_ROWS))
        header = find_header(rows, options)
        if separator == NO_SEPARATOR or (len(header.names) > 1 and (header.roles or header.share_split >= _SPLIT_ROWS)):
            found.append((header, separator))
    return max(found, key=lambda one: (one[0].roles, one[1] == "\t", one[0].share_split))
