"""Reading a cell of any type as a text, some labels, or spans."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool, is_list_like

from ls_tempura.corpus.limits import why_skipped
from ls_tempura.corpus.records import loads
from ls_tempura.corpus.table import Span
from ls_tempura.corpus.text import whole_characters

LABEL_SEP = "|"
TOTAL = re.compile(
    r"(?:Grand [Tt]otal|GRAND TOTAL|Total[se]?|TOTALS?|Gesamt|Summe)(?:\s?:.*)?"
    r"|Other search terms|\((?:other|not set|not provided)\)"
)
"""How a report heads a row of sums. The queries in a report are in lower case."""
_SAMPLE = 200
"""A column is judged by this many of its cells."""
_NUMBER = re.compile(r"[-+<>$€£]?\s?\d[\d,.:/\s'’-]*%?")
_WORD_TAGS = re.compile(r"(?:(?:O|[BIES]-\S+|\[\d+, \d+, '[^']*'\])(?: |$))+")
_WRITTEN_LIST = re.compile(r"""\[\s*(?:["'{\d].*)?\]|\{\s*["'].*\}""", re.DOTALL)


def as_text(cell: Any) -> str:
    """A cell as trimmed text. A missing value is empty, and 7.0 is "7"."""
    if isinstance(cell, str):
        return whole_characters(cell).strip()
    if isinstance(cell, bytes):
        return as_text(cell.decode(errors="replace"))
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float | np.floating) and cell.is_integer() else cell)


def is_number(cell: Any) -> bool:
    """Whether a cell is a number, an amount or a date in figures."""
    return bool(_NUMBER.fullmatch(as_text(cell)))


def is_scores(cell: Any) -> bool:
    """Whether a cell is an object with a number for each label."""
    scores = nested(cell)
    is_unnamed = isinstance(scores, dict) and len(scores) > 1 and scores.keys().isdisjoint(("name", "label"))
    return is_unnamed and all(isinstance(score, int | float) for score in scores.values())


def tags_words(cells: Iterable[Any]) -> bool:
    """Whether the first cells label words: with a tag such as O or B-city for each, or with spans."""
    tags = [joined for cell in islice(cells, _SAMPLE) if (joined := " ".join(as_labels(cell)))]
    return any(" " in one for one in tags) and all(map(_WORD_TAGS.fullmatch, tags))


def are_lists(cells: Iterable[Any]) -> bool:
    """Whether the first cells are lists, as they are or written as text."""
    filled = [cell for cell in islice(cells, _SAMPLE) if as_text(cell)]
    return bool(filled) and all(isinstance(nested(cell), list) for cell in filled)


def why_no_query(cell: Any, text: str) -> str:
    """The reason that a cell, which reads as `text`, is not a query. It is empty if the cell is one."""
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
    """A bar if the cells hold sets of labels, a hash sign if they hold them as doccano does, and else nothing.

    They do if one is a list of several, or if most of what follows a bar in one cell also leads another. But where no
    part stands alone and the same parts come in two orders, the cells are paths, whose order matters.
    """
    distinct = set(map(tuple, cells))
    if any(len(cell) > 1 for cell in distinct):
        return LABEL_SEP
    parts = {tuple(part.strip() for part in cell[0].split(LABEL_SEP)) for cell in distinct if any(cell)}
    first, later = {part[0] for part in parts}, {label for part in parts for label in part[1:]}
    are_paths = all(len(part) > 1 for part in parts) and len(set(map(frozenset, parts))) < len(parts)
    if 2 * len(later & first) > len(later) and not are_paths:
        return LABEL_SEP
    return "#" * joins_labels("#", {cell[0] for cell in distinct if cell})


def joins_labels(mark: str, cells: set[str]) -> bool:
    """Whether most cells with this mark have a part that is also a label by itself."""
    joined = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
    return 2 * sum(all(parts) and not cells.isdisjoint(parts) for parts in joined) > len(joined)


def as_spans(cell: Any, text: Any) -> tuple[Span, ...]:
    """A list of objects with `start`, `end` and `label`, moved to fit the trimmed text."""
    listed, trimmed = nested(cell), len(str(text)) - len(str(text).lstrip())
    with suppress(KeyError, TypeError, ValueError):
        return tuple(sorted(Span(int(s["start"]) - trimmed, int(s["end"]) - trimmed, str(s["label"])) for s in listed))
    return ()
