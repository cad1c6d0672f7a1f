"""Formats whose values have types: JSON, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from ls_tempura.corpus.limits import check_size, in_parts
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError

DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_json_lines(lines: Iterable[str]) -> Iterator[pd.DataFrame]:
    return (table_of(list(part)) for part in in_parts(parse_json_lines(lines)))


def read_parquet(content: bytes) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), "Unpacked, it")
        return pd.DataFrame(file.read().to_pydict(), dtype=object)
    except (ArrowException, OSError, ValueError) as error:
        raise TempuraError("It is not a Parquet file, or is damaged. Write it again.") from error


def objects(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as the objects that they were read from."""
    names, rows = list(table.columns), table.to_numpy(object).tolist()
    return [{name: cell for name, cell in zip(names, row, strict=True) if cell == cell} for row in rows]  # not NaN


def loads(text: str) -> Any:
    """Parse JSON. NaN becomes null, and half of a surrogate pair becomes "?"."""
    try:
        value = DECODER.decode(text)
    except RecursionError as error:
        raise TempuraError("Its JSON is nested too deeply. Flatten it.") from error
    has_halves = "\\ud" in text.lower()
    return json.loads(whole_characters(json.dumps(value, ensure_ascii=False))) if has_halves else value


def parse_json_lines(lines: Iterable[str], allowed: type = object) -> Iterator[Any]:
    """The value on each line that is not empty. Each must be of the `allowed` type."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                value = loads(line)
            except ValueError as error:
                raise TempuraError(f"Line {number} is not valid JSON. Write one object a line.") from error
            if not isinstance(value, allowed):
                raise TempuraError(f"Line {number} is not a JSON object. Write one object a line.")
            yield value


def table_of(values: list[Any], **attrs: object) -> pd.DataFrame:
    """A key that an object lacks is NaN there. Among objects, any other value is a row with no cells."""
    if not any(isinstance(value, dict) for value in values):
        values = [{"text": value} for value in values]
    table = pd.DataFrame([value if isinstance(value, dict) else {} for value in values], dtype=object)
    table.attrs.update(attrs.items())
    return table
