"""Label Studio's export files. They hold tasks but no config, so the control is inferred from the answers."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ls_tempura.corpus.cells import as_text
from ls_tempura.corpus.columns import OUR_PREFIX, USUAL_NAMES, ReadOptions, names_text, plain_name
from ls_tempura.corpus.frames import check_ids
from ls_tempura.corpus.records import objects
from ls_tempura.corpus.table import PATH_SEPARATOR
from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes
from ls_tempura.studio import flat
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import CONTROL_TYPES, Control, choose, picked
from ls_tempura.studio.tasks import Task, read_task, submitted


class Exported(NamedTuple):
    content: list[Json]
    """The tasks as a JSON export has them."""
    control: Control
    tasks: list[Task]


def is_export(table: pd.DataFrame) -> bool:
    """Whether a file's rows are Label Studio's tasks or annotations, and not plain queries."""
    if not table.columns.is_unique:
        return False
    has_data = "data" in table and any(isinstance(data, dict) for data in table["data"])
    return flat.MARKS.issubset(table) or (has_data and not any(map(names_text, table)))


def read_export(table: pd.DataFrame, options: ReadOptions) -> Exported:
    try:
        listed = flat.unflatten(table, options) if flat.MARKS.issubset(table) else objects(table)
        content = [_completed(task, number) for number, task in enumerate(listed, 1)]
        check_ids(pd.Series([str(task["id"]) for task in content]), "or export one project at a time")
        control = _control(content, options)
        return Exported(content, control, [read_task(task, control) for task in content])
    except (AttributeError, KeyError, TypeError) as error:
        raise TempuraError("The file's annotations are not in Label Studio's form. Export them again.") from error


def relabel_export(table: pd.DataFrame, options: ReadOptions, fixes: Mapping[str, str]) -> Changes:
    """The changes that give each of these tasks its new label."""
    tasks, control, _ = read_export(table, options)
    control = replace(control, multiple=True)  # an undo may give back the file's only set of labels
    if flat.MARKS.issubset(table):
        return flat.relabel(table, control, fixes)
    if "annotations" not in table:
        table["annotations"] = pd.Series(index=table.index, dtype=object)
    column = list(table).index("annotations")
    fixed = ((row, task) for row, task in enumerate(tasks) if str(task["id"]) in fixes)
    return {(row, column): _relabelled(task, fixes[str(task["id"])], control) for row, task in fixed}


def _relabelled(task: Json, label: str, control: Control) -> list[Json]:
    """A task's annotations, each with the label. If none has a label, the last gets it, or a new one."""
    if not label:  # an undo takes the label away again, and with it an annotation that we added
        kept = (a | {"result": [r for r in a.get("result") or () if not control.owns(r)]} for a in task["annotations"])
        return [annotation for annotation in kept if annotation != {"result": []}]
    new = control.region(label)
    annotations = deepcopy(task.get("annotations") or []) + ([] if submitted(task) else [{"result": []}])
    answers = submitted({"annotations": annotations})
    regions = [region for answer in answers for region in answer.get("result") or () if control.owns(region)]
    for region in regions:
        region["value"] = (region.get("value") or {}) | new["value"]
    if not regions:
        answers[-1]["result"] = [*(answers[-1].get("result") or ()), new]
    return annotations


def _completed(task: Json, number: int) -> Json:
    """A task with `data` and an `id`, which one that was never imported may lack."""
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    id = next(id for id in (task.get("id"), data.get("id"), number) if as_text(id))
    return task | {"id": id, "data": data}


def _control(tasks: list[Json], options: ReadOptions) -> Control:
    """The control that the regions imply."""
    regions: dict[str, list[Json]] = {}
    for task in tasks:
        for answer in [*(task.get("annotations") or ()), *(task.get("predictions") or ())]:
            for region in (answer.get("result") or ()) if isinstance(answer, dict) else ():
                if region.get("type") in CONTROL_TYPES and "start" not in (region.get("value") or ()):  # not a span's
                    regions.setdefault(region["from_name"], []).append(region)
    if not regions and not options.label_column:
        return Control("", "", _text_key(tasks, options.text_column, ""))
    ours = choose(regions, options.label_column, "control", "--label-column")
    return Control(
        name=ours[0]["from_name"],
        to_name=ours[0]["to_name"],
        text_key=_text_key(tasks, options.text_column, ours[0]["to_name"]),
        type=ours[0]["type"],
        multiple=any(len(picked(region)) > 1 for region in ours),
        nested=ours[0]["type"] == "taxonomy" or any(len(path) > 1 for region in ours for path in picked(region)),
        options={PATH_SEPARATOR.join(path): path for region in ours for path in picked(region)},
    )


def _text_key(tasks: list[Json], wanted: str, to_name: str) -> str:
    values: dict[str, set[str]] = {}
    for task in tasks:
        for key, value in _strings(task["data"]):
            values.setdefault(key, set()).add(value)
    keys = list(values) if wanted else _likely_texts(values, to_name, len(tasks))
    if not keys:
        raise TempuraError("No key of the tasks looks like a text. Name one with --text-column.")
    return choose({key: key for key in keys}, wanted, "text key", "--text-column")


def _likely_texts(values: dict[str, set[str]], to_name: str, tasks: int) -> list[str]:
    """Of the keys whose values vary, those named like the Text tag or like a text; else those with the most words."""
    words = {key: sum(len(value.split()) - 1 for value in values[key]) for key in values}
    varied = [key for key in values if 4 * len(values[key]) >= max(map(len, values.values()))]
    names = [plain_name(to_name)], USUAL_NAMES["text"]
    named = ([key for key in varied if plain_name(key.split(".")[-1]) in among] for among in names)
    wordy = [key for key in values if words[key] and 4 * words[key] >= max(words.values())]
    return next(filter(None, named), wordy or [key for key in values if 2 * len(values[key]) > tasks])


def _strings(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value.strip() and not key.startswith(OUR_PREFIX):
            yield prefix + key, value
