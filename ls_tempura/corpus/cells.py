"""What a cell of any type says: a text, some labels, or spans."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool, is_list_like

from ls_tempura.corpus.limits import why_skipped
from ls_tempura.corpus.records import loads
from ls_tempura.corpus.table import Span
from ls_tempura.corpus.text import whole_characters

LABEL_SEP = "|"
_WRITTEN_LIST = re.compile(r"""\[\s*(?:["'{\d].*)?\]|\{\s*["'].*\}""", re.DOTALL)


def as_text(cell: Any) -> str:
    """Trimmed, with nothing for a missing value, and 7 rather than 7.0."""
    if isinstance(cell, str):
        return whole_characters(cell).strip()
    if isinstance(cell, bytes):
        return as_text(cell.decode(errors="replace"))
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float | np.floating) and cell.is_integer() else cell)


def why_no_query(cell: Any, text: str) -> str:
    """What keeps a cell, which reads as `text`, from being a query."""
    if not isinstance(cell, str) and (is_list_like(cell) or is_bool(cell)):
        return "its text is a list, an object or a boolean"
    return why_skipped(text)


def nested(cell: Any) -> Any:
    """The list or object that JSON or Python wrote into a cell; else the cell."""
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell.strip()):
        for read in (loads, ast.literal_eval):
            with suppress(Exception):
                return read(cell.strip())
    return cell


def as_labels(cell: Any) -> list[str]:
    """One label or a list of them. An object gives its `name` or `label`, as a model's answer does."""
    listed = nested(cell)
    labels = listed if is_list_like(listed) and not isinstance(listed, dict) else [listed]
    return [as_text(one.get("name", one.get("label", one)) if isinstance(one, dict) else one) for one in labels]


def label_separator(cells: Iterable[list[str]]) -> str:
    """A bar, if a cell lists several labels, or if most of what follows a bar in one cell also leads another."""
    distinct = set(map(tuple, cells))
    parts = [[part.strip() for part in cell[0].split(LABEL_SEP)] for cell in distinct if cell]
    first, later = {part[0] for part in parts}, {label for part in parts for label in part[1:]}
    return LABEL_SEP if any(len(cell) > 1 for cell in distinct) or 2 * len(later & first) > len(later) else ""


def as_spans(cell: Any, text: Any) -> tuple[Span, ...]:
    """A list of objects with `start`, `end` and `label`, moved to fit the trimmed text."""
    listed, trimmed = nested(cell), len(str(text)) - len(str(text).lstrip())
    with suppress(KeyError, TypeError, ValueError):
        return tuple(sorted(Span(int(s["start"]) - trimmed, int(s["end"]) - trimmed, str(s["label"])) for s in listed))
    return ()
