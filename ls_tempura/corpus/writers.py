"""Tables as text that other programs read."""

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

FORMULA = re.compile(r"(?![-+]?[\d.]+$)[=+\-@\t\r]")
_QUOTED_OR_RETURN = re.compile(r'("[^"]*")|\r')


def to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON values, with null for what is missing."""
    records: list[dict[str, Any]] = json.loads(table.to_json(orient="records", date_format="iso", double_precision=15))
    return records


def to_json_lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def to_csv(table: pd.DataFrame, separator: str = ",") -> str:
    """CSV with JSON for nested cells. An apostrophe keeps a spreadsheet from running a cell as a formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    texts = table.select_dtypes(["object", "str"])
    cells = {name: pd.Series(map(cell, texts[name]), table.index, object) for name in texts.columns}
    # Only the characters of the line ending get a cell quoted, so write one that has both, and then shorten it.
    written = table.assign(**cells).rename(columns=cell).to_csv(index=False, sep=separator, lineterminator="\r\n")
    return _QUOTED_OR_RETURN.sub(lambda found: found[1] or "", written)
