"""Changing cells of CSV and TSV, in the file's own dialect."""

import csv
import io
import json
import re
from functools import cache

import pandas as pd

from ls_tempura.corpus.writers import FORMULA
from ls_tempura.exports.editors import Changes


def edit(text: str, table: pd.DataFrame, changes: Changes) -> str:
    separator = table.attrs["separator"]
    records, mark = _records(text, separator), re.escape(separator)
    field = re.compile(rf'{mark}( *(?:"(?:[^"]|"")*+"|[^{mark}]*))')

    @cache
    def guarded(value: str) -> str:
        """A value that looks like a formula gets an apostrophe, unless the file has it only without one."""
        return f"'{value}" if FORMULA.match(value) and (f"'{value}" in text or value not in text) else value

    for (row, column), value in changes.items():
        record = records[line := table.index[row]]
        body = record.rstrip("\r\n")
        fields = field.findall(separator + body)
        fields += [""] * (column + 1 - len(fields))
        new = guarded(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        fields[column] = _in_place_of(fields[column], new, separator)
        records[line] = separator.join(fields) + record[len(body) :]
    return "".join(records.values())


def with_column(text: str, table: pd.DataFrame, name: str) -> str:
    """The text with a last column, whose cells are empty."""
    separator, width = table.attrs["separator"], len(table.columns)
    records = _records(text, separator)
    cells = {line: next(csv.reader([row], delimiter=separator, skipinitialspace=True)) for line, row in records.items()}
    filled = [line for line in records if "".join(cells[line]).strip()][table.attrs["title_rows"] :]
    for line in filled:
        body, is_header = records[line].rstrip("\r\n"), line not in table.index
        records[line] = (
            body + separator * (width + 1 - len(cells[line])) + name * is_header + records[line][len(body) :]
        )
    return "".join(records.values())


def _records(text: str, separator: str) -> dict[int, str]:
    """Each row as it is written, by the number of its last line."""
    lines, records, done = io.StringIO(text, newline="").readlines(), {}, 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for _ in reader:
        records[reader.line_num], done = "".join(lines[done : reader.line_num]), reader.line_num
    return records


def _in_place_of(field: str, value: str, separator: str) -> str:
    """A value with the padding and the quotes of the field that it replaces. It gets quotes if it needs them."""
    body = field.lstrip(" ")
    is_quoted = body.startswith('"') or any(char in value for char in f'{separator}"\r\n')
    written = '"' + value.replace('"', '""') + '"' if is_quoted else value + body[len(body.rstrip(" ")) :]
    return field.removesuffix(body) + written
