"""Label Studio's export files. They hold tasks but no config, so the control is inferred from the answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ls_tempura.corpus.cells import as_labels, as_text
from ls_tempura.corpus.columns import ReadOptions, names_text, plain_name
from ls_tempura.corpus.frames import check_ids
from ls_tempura.corpus.records import objects
from ls_tempura.corpus.table import PATH_SEPARATOR
from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes
from ls_tempura.exports.relabelling import relabel_table
from ls_tempura.studio import flat
from ls_tempura.studio.branches import implied_conditions, only_one, with_paths
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import choose
from ls_tempura.studio.control import CONTROL_TYPES, Control, picked
from ls_tempura.studio.export_texts import find_text
from ls_tempura.studio.tasks import Answer, Task, read_task, submitted
from ls_tempura.studio.texts import TextTag

_UNKNOWN = TextTag(("",))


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
    with _in_known_form():
        listed = flat.unflatten(table, options) if flat.MARKS.issubset(table) else objects(table)
        content = [_completed(task, number) for number, task in enumerate(listed, 1)]
        check_ids(pd.Series([str(task["id"]) for task in content]), "or export one project at a time")
        control, readable = _control(content, options)
        tasks = [read_task(task, control) for task in readable]
        return Exported(content, *_labelled_by_data(tasks, control, options))


@contextmanager
def _in_known_form() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError) as error:
        raise TempuraError("The file's annotations are not in Label Studio's form. Export them again.") from error


def choices_in(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """What the text and the labels can be taken from: the tasks' data, and the controls that were answered."""
    if flat.MARKS.issubset(table):
        return table, []
    tasks = [_completed(task, number) for number, task in enumerate(objects(table), 1)]
    data = pd.json_normalize([task["data"] for task in tasks[:1000]])
    with _in_known_form():
        return data, list(_implied_controls(tasks))


def relabel_export(table: pd.DataFrame, options: ReadOptions, fixes: Mapping[str, str]) -> Changes:
    """The changes that give each of these tasks its new label."""
    content, control, tasks = read_export(table, options)
    if control.in_data:
        return _relabel_data(table, content, control, fixes)
    control = replace(control, multiple=True)  # an undo may give back the file's only set of labels
    new = {task.id: _regions(control, fixes[task.id], task.text) for task in tasks if task.id in fixes}
    if flat.MARKS.issubset(table):
        return flat.relabel(table, control, new)
    if "annotations" not in table:
        table["annotations"] = pd.Series(index=table.index, dtype=object)
    column = list(table).index("annotations")
    fixed = ((row, task, str(task["id"])) for row, task in enumerate(content) if str(task["id"]) in fixes)
    return {(row, column): _relabelled(task, fixes[id], new[id], control) for row, task, id in fixed}


def _regions(control: Control, label: str, text: str) -> list[Json]:
    """The regions of a first label. A Labels tag gives one by marking the whole text."""
    extent = {"start": 0, "end": len(text), "text": text} if control.type == "labels" else {}
    return [region | {"value": extent | region["value"]} for region in control.regions(label)] if label else []


def _relabelled(task: Json, label: str, first: list[Json], control: Control) -> list[Json]:
    """A task's annotations, each with the label. If none has a label, the last or a new one gets the `first`."""
    if not label:  # an undo takes the label away again, and with it an annotation that we added
        kept = (a | {"result": [r for r in a.get("result") or () if not control.owns(r)]} for a in task["annotations"])
        return [annotation for annotation in kept if annotation != {"result": []}]
    annotations = deepcopy(task.get("annotations") or []) + ([] if submitted(task) else [{"result": []}])
    answers = submitted({"annotations": annotations})
    labelled = [answer for answer in answers if any(map(control.owns, answer.get("result") or ()))]
    for answer in labelled:
        result = answer["result"]
        place, others = list(map(control.owns, result)).index(True), [r for r in result if not control.owns(r)]
        answer["result"] = [*others[:place], *control.relabelled(result, label), *others[place:]]
    if not labelled:
        answers[-1]["result"] = [*(answers[-1].get("result") or ()), *first]
    return annotations


def _relabel_data(table: pd.DataFrame, tasks: list[Json], control: Control, fixes: Mapping[str, str]) -> Changes:
    """Labels in the tasks' data are written as those in a table's column are."""
    key, options = control.name, ReadOptions(label_sep=control.separator)
    if flat.MARKS.issubset(table):
        ids, cells, column = table["id"].tolist(), table[key].tolist(), list(table).index(key)
    else:
        ids, cells, column = [t["id"] for t in tasks], [t["data"].get(key) for t in tasks], list(table).index("data")
    rows = pd.DataFrame({"id": ids, "text": "", "label": cells}, dtype=object)
    return {
        (row, column): label if flat.MARKS.issubset(table) else tasks[row]["data"] | {key: label}
        for (row, _), label in relabel_table(rows, options, fixes).items()
    }


def _completed(task: Json, number: int) -> Json:
    """A task with `data` and an `id`, which one that was never imported may lack."""
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    id = next(id for id in (task.get("id"), data.get("id"), number) if as_text(id))
    return task | {"id": id, "data": data}


def _control(tasks: list[Json], options: ReadOptions) -> tuple[Control, list[Json]]:
    """The control that the regions imply, and the tasks to read with it."""
    controls, wanted = _implied_controls(tasks), options.label_column
    if wanted and wanted not in controls and any(wanted in task["data"] for task in tasks):
        control = Control(wanted, "", _UNKNOWN, in_data=True)
    elif controls or wanted:
        in_data = {key: Control(key, "", _UNKNOWN) for task in tasks if wanted for key in task["data"]}
        control = choose(controls or in_data, wanted or only_one(controls), "control", "--label-column")
    else:
        control = Control("", "", _UNKNOWN)
    text_tag, readable = find_text(tasks, options, control.to_name)
    return replace(control, text_tag=text_tag), readable


def _implied_controls(tasks: list[Json]) -> dict[str, Control]:
    """The Choices and Taxonomy tags. With none, a Labels tag whose spans all cover a whole text."""
    classes, spans = defaultdict(list), defaultdict(list)
    partial: set[str] = set()
    for task in tasks:
        for region in _every_region(task):
            if region.get("type") in CONTROL_TYPES and "start" not in (region.get("value") or ()):  # not a span's
                classes[region["from_name"]].append(region)
            elif region.get("type") == "labels":
                spans[region["from_name"]].append(region)
                partial |= set() if _is_whole(region, task["data"]) else {region["from_name"]}
    regions = classes or {name: own for name, own in spans.items() if name not in partial}
    controls = {
        name: Control(
            name=name,
            to_name=own[0]["to_name"],
            text_tag=_UNKNOWN,
            type=own[0]["type"],
            multiple=any(len(picked(region)) > 1 for region in own),
            nested=own[0]["type"] == "taxonomy" or any(len(path) > 1 for region in own for path in picked(region)),
            options={PATH_SEPARATOR.join(path): path for region in own for path in picked(region)},
        )
        for name, own in regions.items()
    }
    if len(controls) < 2:
        return controls
    results = (annotation.get("result") or () for task in tasks for annotation in submitted(task))
    conditions = implied_conditions([flat.single_choices(result) for result in results])
    return with_paths({name: replace(control, conditions=conditions) for name, control in controls.items()})


def _every_region(task: Json) -> Iterator[Json]:
    for answer in [*(task.get("annotations") or ()), *(task.get("predictions") or ())]:
        yield from (answer.get("result") or ()) if isinstance(answer, dict) else ()


def _is_whole(region: Json, data: Json) -> bool:
    value = region.get("value") or {}
    start, end = value.get("start"), value.get("end")
    texts = (text for text in data.values() if isinstance(text, str))
    if not (isinstance(start, int) and isinstance(end, int)):
        return False
    return any(text[start:end].strip() == text.strip() and end <= len(text) <= end + 2 for text in texts)


def _labelled_by_data(tasks: list[Task], control: Control, options: ReadOptions) -> tuple[Control, list[Task]]:
    """Tasks that nobody has annotated may have their labels in their data, as those that are yet to be imported do."""
    if not control.in_data:
        keys = {plain_name(key): key for key in sorted({key for task in tasks for key in task.data})}
        key = next((keys[name] for name in options.names("label") if name in keys), "")
        if not key or any(task.answers for task in tasks):
            return control, tasks
        control = Control(key, control.to_name, control.text_tag, in_data=True)
    cells = [sorted(set(filter(None, as_labels(task.data.get(control.name))))) for task in tasks]
    names = {name: (name,) for cell in cells for name in cell}
    control = replace(control, options=names, multiple=any(cell[1:] for cell in cells))
    return control, [
        replace(task, label=label, answers=(Answer(0, "", label, ""),) * bool(label))
        for task, label in zip(tasks, map(control.separator.join, cells), strict=True)
    ]
