"""Formats whose values have types: JSON, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterator
from typing import Any, TextIO

import pandas as pd

from ls_tempura.corpus.columns import names_text
from ls_tempura.corpus.limits import check_size, in_parts
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_json(text: str) -> pd.DataFrame:
    """A list of objects or of texts, perhaps wrapped in an object; or JSON Lines."""
    try:
        content = loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise TempuraError(f"It is not valid JSON ({error}). Correct it, or export it again.") from error
        return _table(list(_json_lines(io.StringIO(text, newline=None))))
    if isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list)]
        is_record = isinstance(content.get("data"), dict) or any(map(names_text, content))
        content = lists[0] if len(lists) == 1 and not is_record else [content]
    return _table(content if isinstance(content, list) else [content])


def read_json_lines(text: TextIO) -> Iterator[pd.DataFrame]:
    return (_table(list(part)) for part in in_parts(_json_lines(text)))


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
    """JSON's value, with null for NaN and with whole characters only."""
    try:
        value = _DECODER.decode(text)
    except RecursionError as error:
        raise TempuraError("Its JSON is nested too deeply. Flatten it.") from error
    has_halves = "\\ud" in text.lower()
    return json.loads(whole_characters(json.dumps(value, ensure_ascii=False))) if has_halves else value


def _json_lines(text: TextIO) -> Iterator[Any]:
    for number, line in enumerate(text, 1):
        try:
            if line.strip():
                yield loads(line)
        except ValueError as error:
            raise TempuraError(f"Line {number} is not valid JSON. Write one object a line.") from error


def _table(values: list[Any]) -> pd.DataFrame:
    """A key that an object lacks is NaN there. Among objects, any other value is a row with no cells."""
    if not any(isinstance(value, dict) for value in values):
        values = [{"text": value} for value in values]
    return pd.DataFrame([value if isinstance(value, dict) else {} for value in values], dtype=object)
