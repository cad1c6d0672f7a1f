"""The JSON-MIN and CSV exports, which have a row for each annotation, turned back into tasks."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

import pandas as pd

from ls_tempura.corpus.cells import as_text, nested
from ls_tempura.corpus.columns import OUR_PREFIX, USUAL_NAMES, ReadOptions, listed, names_text, plain_name
from ls_tempura.corpus.records import objects
from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes
from ls_tempura.exports.relabelling import written_like
from ls_tempura.studio.branches import PATH, implied_conditions
from ls_tempura.studio.client import Json
from ls_tempura.studio.control import CONTROL_TYPES, Control, picked
from ls_tempura.studio.texts import SPAN_TYPES

MARKS = {"id", "annotation_id", "annotator", "lead_time"}
"""The columns by which such an export is known."""
_BOOKKEEPING = {*MARKS, "created_at", "updated_at", "agreement", "history"}
_CONTROL_NAMES = {*USUAL_NAMES["label"], "choice", "choices", "sentiment", "taxonomy", "topic"}


def unflatten(table: pd.DataFrame, options: ReadOptions) -> list[Json]:
    columns = {name: _Column(table, name) for name in table.columns if name not in _BOOKKEEPING}
    is_path = options.label_column not in columns and options.label_column.removesuffix(PATH) in columns
    if options.label_column not in ("", *columns) and not is_path:
        raise TempuraError(f"There is no {options.label_column!r}. Pick one with --label-column: {listed(columns)}.")
    if any(column.is_text() and column.differs_within_a_task() for column in columns.values()):
        raise TempuraError("Rows with one id have different texts, so the id is not the task's. Export as JSON.")
    answers = {name for name, column in columns.items() if column.types.intersection(SPAN_TYPES)}
    if not options.label_column:
        answers |= _with_branches(set(_controls(table, columns, options)), columns)
    elif is_path:
        answers |= _with_branches({options.label_column.removesuffix(PATH)}, columns)
    elif columns[options.label_column].types:  # else it is a key of the data
        answers.add(options.label_column)
    constant = (name for name in columns if name not in answers and not columns[name].differs_within_a_task())
    data = pd.DataFrame({name: columns[name].as_data() for name in constant}, table.index)

    tasks: dict[str, Json] = {}
    for row, own in zip(objects(table), objects(data), strict=True):
        task: Json = {"id": _whole(row.get("id")), "data": own, "annotations": []}
        task = tasks.setdefault(str(task["id"] or f"row-{len(tasks)}"), task)
        if number := _whole(row.get("annotation_id")):
            result = [region for name in sorted(answers) for region in _regions(name, row.get(name))]
            task["annotations"].append({"id": number, "completed_by": _whole(row.get("annotator")), "result": result})
            task["created_at"] = as_text(row.get("created_at"))  # the oldest annotation comes last
    return list(tasks.values())


def relabel(table: pd.DataFrame, control: Control, fixes: Mapping[str, list[Json]]) -> Changes:
    """Give each fixed task's rows that have a label these regions. If none has one, its first row gets them."""
    answers, numbers, changes = {tag: table[tag].tolist() for tag in control.tags}, table["annotation_id"].tolist(), {}
    unused = count(1 + max((number for number in map(_whole, numbers) if isinstance(number, int)), default=0))
    tasks = pd.Series([str(_whole(id)) for id in table["id"].tolist()])
    for id, rows in tasks[tasks.isin(fixes)].groupby(tasks).groups.items():
        values = {region["from_name"]: region["value"] for region in fixes[str(id)]}
        for row in [row for row in rows if _regions("", answers[control.tags[0]][row])] or rows[:1]:
            for tag, cells in answers.items():
                if tag in values or _regions(tag, cells[row]):
                    new = written_like(cells[row], _cell(values[tag], nested(cells[row]))) if tag in values else ""
                    changes[int(row), list(table).index(tag)] = new
            if not _whole(numbers[row]):  # without one, the label would be read as the task's data
                changes[int(row), list(table).index("annotation_id")] = next(unused)
    return changes


def single_choices(result: Iterable[Json]) -> dict[str, str]:
    """An annotation's choice in each Choices tag that has just one."""
    picks = {r["from_name"]: picked(r) for r in result if r.get("type") == "choices"}
    return {tag: paths[0][0] for tag, paths in picks.items() if list(map(len, paths)) == [1]}


def _cell(value: Json, old: Any) -> Any:
    """A region's value as these exports write it, with any other keys that the old one had."""
    if isinstance(old, dict):
        return old | value
    if isinstance(old, list) and old:
        return [one | value if isinstance(one, dict) and ("start" in one) == ("start" in value) else one for one in old]
    choices = value.get("choices")
    return (
        choices[0] if choices and len(choices) == 1 and isinstance(choices[0], str) else value if choices else [value]
    )


class _Column:
    """The signs of whether a column holds answers or the tasks' data, which the export does not say."""

    def __init__(self, table: pd.DataFrame, name: str) -> None:
        self.name, self._cells, self._texts = name, table[name], table[name].map(as_text)
        self._ids, self._annotated = table["id"].map(as_text), table["annotation_id"].map(as_text) != ""
        distinct = self._cells[self._annotated][~self._texts[self._annotated].duplicated()]
        self.answered = self._cells[self._annotated]
        self.types = {region["type"] for cell in distinct for region in _regions(name, cell)}
        self.is_nested = bool(self.types) and any(isinstance(nested(cell), dict | list) for cell in distinct)
        self.is_named = plain_name(name) in _CONTROL_NAMES

    def precedes_annotation(self) -> bool:
        return bool((self._texts[~self._annotated] != "").any())

    def differs_within_a_task(self) -> bool:
        return bool(self._texts.groupby(self._ids).nunique().drop("", errors="ignore").max() > 1)

    def is_prose(self) -> bool:
        texts = self._texts[(self._texts != "") & ~self._ids.duplicated()]
        return not self.is_nested and 2 * texts.nunique() > len(texts) and texts.str.count(" ").mean() >= 2

    def is_text(self) -> bool:
        return bool((self._texts != "").all()) and not self.is_named and (names_text(self.name) or self.is_prose())

    def as_data(self) -> pd.Series:
        """A CSV holds nested data as JSON, but one text may also look like JSON."""
        unpacked = self._cells.map(nested)
        is_plain = [bool(cell) and isinstance(cell, str) for cell in unpacked]
        return self._cells if any(is_plain) else unpacked


def _controls(table: pd.DataFrame, columns: dict[str, _Column], options: ReadOptions) -> list[str]:
    """The columns that may be the control. Each sign narrows them, unless it would leave none."""
    names = list(table)
    start, end = names.index("id"), names.index("annotator")
    in_order = 0 < start < end and names[start + 1] in columns  # JSON-MIN has data, id, answers, annotator
    answers = set(names[start * in_order :])
    other_roles = {name for role in USUAL_NAMES if role != "label" for name in options.names(role)}
    signs: list[Callable[[_Column], bool]] = [
        lambda column: column.name in answers,
        lambda column: column.is_named or not column.precedes_annotation(),
        lambda column: column.is_named or not (column.is_prose() or plain_name(column.name) in other_roles),
        lambda column: in_order or column.is_named or column.is_nested or column.differs_within_a_task(),
    ]
    theirs = (column for name, column in columns.items() if not name.startswith((OUR_PREFIX, "_data_")))
    candidates = [column for column in theirs if column.types.difference(SPAN_TYPES)]
    has_spans = any(column.types.intersection(SPAN_TYPES) for column in columns.values())
    for sign in signs:
        may_leave_none = has_spans and sign is not signs[-1]  # the spans may be the only answers
        candidates = list(filter(sign, candidates)) or ([] if may_leave_none else candidates)
    return [column.name for column in candidates]


def _with_branches(names: set[str], columns: dict[str, _Column]) -> set[str]:
    """These columns, and those that are answered only after certain choices in them, or the other way round."""
    choices = {
        name: column.answered.tolist()
        for name, column in columns.items()
        if column.types == {"choices"}
        and not (column.is_prose() or column.precedes_annotation() or name.startswith(OUR_PREFIX))
    }
    rows = zip(*choices.values(), strict=True) if len(choices) > 1 else ()
    results = ([r for name, cell in zip(choices, row, strict=True) for r in _regions(name, cell)] for row in rows)
    conditions = implied_conditions(list(map(single_choices, results)))
    for _ in conditions:  # each round reaches one level further
        pairs = ({tag, condition.control} for tag, (condition,) in conditions.items())
        names = names.union(*(pair for pair in pairs if pair & names))
    return names


def _regions(name: str, cell: Any) -> list[Json]:
    """A lone choice is written bare, and any other answer as its region's value, or a list of those."""
    content = nested(cell)
    if not isinstance(content, dict | list):
        content = {"choices": [as_text(content)]} if as_text(content) else {}
    return [
        {"from_name": name, "to_name": "text", "type": type, "value": value}
        for value in (content if isinstance(content, list) else [content])
        for type in (*CONTROL_TYPES, *SPAN_TYPES)
        if isinstance(value, dict) and type in value and ("start" in value) == (type in SPAN_TYPES)
    ]


def _whole(cell: Any) -> int | str:
    """An id as the JSON export has it."""
    text = as_text(cell).removesuffix(".0")
    return int(text) if text.isdecimal() else text
