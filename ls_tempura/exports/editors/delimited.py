"""Changing cells of CSV and TSV, in the file's own dialect."""

import io
import json
import re
from functools import cache
from itertools import pairwise

import pandas as pd

from ls_tempura.corpus.splitting import split_rows
from ls_tempura.corpus.writers import FORMULA
from ls_tempura.exports.editors import Changes


def edit(text: str, table: pd.DataFrame, changes: Changes) -> str:
    separator = table.attrs["separator"]
    (records, cells), mark = _records(text, separator), re.escape(separator)
    field = re.compile(rf'{mark}( *(?:"(?:[^"]|"")*+"|[^{mark}]*))')

    @cache
    def guarded(value: str) -> str:
        """A value that looks like a formula gets an apostrophe, unless the file has it only without one."""
        return f"'{value}" if FORMULA.match(value) and (f"'{value}" in text or value not in text) else value

    for (row, column), value in changes.items():
        record = records[line := table.index[row]]
        body = record.rstrip("\r\n")
        has_no_quoting = len(fields := body.split(separator)) == len(cells[line]) and "\n" not in body
        fields = fields if has_no_quoting else field.findall(separator + body)
        fields += [""] * (column + 1 - len(fields))
        new = guarded(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        fields[column] = _in_place_of(fields[column], new, separator)
        records[line] = separator.join(fields) + record[len(body) :]
    return "".join(records.values())


def with_column(text: str, table: pd.DataFrame, name: str) -> str:
    """The text with a last column, whose cells are empty."""
    separator, width = table.attrs["separator"], len(table.columns)
    records, cells = _records(text, separator)
    header = [cell.strip() for cell in cells[table.attrs["header_line"]]]
    for line, row in cells.items():
        if (is_header := line not in table.index) and [cell.strip() for cell in row] != header:
            continue
        if len(row) <= width or not "".join(row[width:]).strip():  # a total may have a note beyond the last column
            body = records[line].rstrip("\r\n")
            records[line] = body + separator * (width + 1 - len(row)) + name * is_header + records[line][len(body) :]
    return "".join(records.values())


def _records(text: str, separator: str) -> tuple[dict[int, str], dict[int, list[str]]]:
    """Each row as it is written, and its cells, by the number of its last line."""
    lines = io.StringIO(text, newline="").readlines()
    cells = dict(split_rows(lines, separator))
    return {end: "".join(lines[start:end]) for start, end in pairwise([0, *cells])}, cells


def _in_place_of(field: str, value: str, separator: str) -> str:
    """A value with the padding and the quotes of the field that it replaces. It gets quotes if it needs them."""
    body = field.lstrip(" ")
    is_quoted = body.startswith('"') or any(char in value for char in f'{separator}"\r\n')
    written = '"' + value.replace('"', '""') + '"' if is_quoted else value + body[len(body.rstrip(" ")) :]
    return field.removesuffix(body) + written
