"""Which cells of a user's table a fix changes, and the value that each gets."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from pandas.api.types import is_scalar

from ls_tempura.corpus.cells import LABEL_SEP, as_labels, as_text, is_number, label_separator, nested
from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.frames import row_ids
from ls_tempura.corpus.guessing import locate
from ls_tempura.exports.editors import Changes
from ls_tempura.exports.editors.json_text import with_value

_TWIN = re.compile(r"(label|intent|category|class)(text|name|id|idx|index|num|number|code|encoded)?")


def relabel_table(table: pd.DataFrame, options: ReadOptions, fixes: Mapping[str, str]) -> Changes:
    """`fixes` holds the new label of each id. It goes to each annotator's row, but a skip stays a skip."""
    place = locate(table, options)["label"]
    cells, changes = table.iloc[:, place].tolist(), {}
    column = _LabelColumn(cells, options.label_sep or label_separator(map(as_labels, cells)) or LABEL_SEP)
    ids = row_ids(table, options)
    for id, rows in ids[ids.isin(fixes)].groupby(ids).groups.items():
        for row in [row for row in rows if any(as_labels(cells[row]))] or rows[-1:]:
            if (new := column.value_for(fixes[str(id)], cells[row])) != cells[row] or type(new) is not type(cells[row]):
                changes[int(row), place] = new
    return changes | _in_twins(table, place, changes)


def _in_twins(table: pd.DataFrame, place: int, changes: Changes) -> Changes:
    """The same changes in a column that names the labels' numbers or numbers their names, as `label_text` does."""
    found = {}
    for twin in (at for at, name in enumerate(table.columns) if at != place and _TWIN.fullmatch(plain_name(name))):
        labels, cells = list(map(as_text, table.iloc[:, place])), table.iloc[:, twin].tolist()
        pairs = {(label, as_text(cell)) for label, cell in zip(labels, cells, strict=True) if label}
        is_one_to_one = len(pairs) == len(dict(pairs)) == len({other for _, other in pairs})
        if is_one_to_one and len(pairs) > 1 and all(is_number(label) != is_number(other) for label, other in pairs):
            known = dict(zip(labels, cells, strict=True))
            for (row, _), new in changes.items():
                found[row, twin] = known.get(as_text(new), "" if isinstance(cells[row], str) else None)
    return found


def written_like(cell: Any, value: Any) -> Any:
    """A value for a cell. If that is a list or an object written as text, the value is written in the same way."""
    if not isinstance(cell, str) or not isinstance(value, dict | list):
        return value
    with suppress(ValueError):
        json.loads(cell)
        return with_value(cell, value)
    return repr(value) if re.match(r"[\s\[{]+'", cell) else json.dumps(value, ensure_ascii=False)


class _LabelColumn:
    """Writes a label as its column does: as text, a number, a boolean, an object or a list."""

    def __init__(self, cells: list[Any], separator: str) -> None:
        distinct = {repr(cell): cell for cell in cells}.values()
        self._filled, self._separator = [cell for cell in distinct if any(as_labels(cell))], separator
        self._known = {label for cell in self._filled for label in as_labels(cell)}
        self._lists = [cell for cell in self._filled if isinstance(nested(cell), list)]
        items = (one for cell in map(nested, self._filled) for one in (cell if isinstance(cell, list) else [cell]))
        pairs = {
            (as_labels(one)[0], one["id"]) for one in items if isinstance(one, dict) and is_scalar(one.get("id", []))
        }
        is_one_to_one = len(pairs) == len(dict(pairs)) == len({id for _, id in pairs})
        self._ids = dict(pairs) if is_one_to_one else {}
        """Each label's own `id`, if the objects have one that goes with the label."""

    def value_for(self, label: str, cell: Any) -> Any:
        if not label:  # an undo takes the label away again
            return written_like(cell, []) if isinstance(nested(cell), list) else "" if isinstance(cell, str) else None
        labels = [label] if label in self._known else label.split(self._separator)
        is_filled = any(as_labels(cell))
        model = cell if is_filled else next(iter(self._filled), "")
        if len(labels) > 1 and self._lists and not isinstance(nested(model), list):
            model, is_filled = self._lists[0], False
        if not isinstance(items := nested(model), list):
            return written_like(model, self._like(items, label, is_filled))
        staying = dict(zip(as_labels(items), items, strict=True)) if is_filled else {}
        return written_like(
            model, [staying.get(one, self._like(items[0], one, is_filled and len(items) == 1)) for one in labels]
        )

    def _like(self, value: Any, label: str, keeps_other_keys: bool) -> Any:
        new = _like(value, label, keeps_other_keys)
        return new | {"id": self._ids.get(label)} if self._ids and isinstance(new, dict) and "id" in value else new


def _like(value: Any, label: str, keeps_other_keys: bool) -> Any:
    """A label in the type of another value, if it can be."""
    if isinstance(value, dict):
        key = "name" if "name" in value else "label"
        return (value if keeps_other_keys else {}) | {key: _like(value.get(key), label, keeps_other_keys)}
    if isinstance(value, bytes):
        return label.encode()
    with suppress(ValueError):
        if isinstance(value, bool | int | float) and as_text(typed := json.loads(label.lower())) == label:
            return float(typed) if isinstance(value, float) and type(typed) is int else typed
    return label
