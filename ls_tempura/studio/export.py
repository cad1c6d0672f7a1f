"""A JSON export, which holds tasks but no config."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.readers import read_text
from ls_tempura.corpus.table import PATH_SEPARATOR
from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import CONTROL_TYPES, Control, choose, picked
from ls_tempura.studio.tasks import Task, read_task

USUAL_TEXT_KEYS = ("text", "query", "question", "utterance", "sentence")


def read_export(path: Path, options: ReadOptions) -> tuple[list[Task], Control]:
    try:
        tasks = json.loads(read_text(path))
    except ValueError as error:
        raise TempuraError(f"Cannot read {path} as JSON ({error}). Export the project again.") from None
    if tasks == []:
        raise TempuraError(f"{path} holds no tasks. Export a project that has some.")
    try:
        control = _control(tasks, options)
        return [read_task({"id": number} | task, control) for number, task in enumerate(tasks, 1)], control
    except (AttributeError, KeyError, TypeError):
        raise TempuraError(f"{path} is not a list of Label Studio tasks. Export the project as JSON.") from None


def _control(tasks: list[Json], options: ReadOptions) -> Control:
    """The control that the regions imply."""
    regions: dict[str, list[Json]] = {}
    for task in tasks:
        for answer in [*(task.get("annotations") or ()), *(task.get("predictions") or ())]:
            for region in (answer.get("result") or ()) if isinstance(answer, dict) else ():
                if region.get("type") in CONTROL_TYPES and "start" not in region["value"]:  # else it labels a span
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
        options={PATH_SEPARATOR.join(path): path for region in ours for path in picked(region)},
    )


def _text_key(tasks: list[Json], wanted: str, to_name: str) -> str:
    """The key named like the Text tag or like a text, else the only one that holds varied sentences."""
    values: dict[str, set[str]] = {}
    for task in tasks:
        for key, value in _strings(task["data"]):
            values.setdefault(key, set()).add(value)
    if not values:
        raise TempuraError("No task in the export has a text. Export a text classification project.")
    keys = list(values)
    if not wanted:
        words = {key: sum(len(value.split()) - 1 for value in values[key]) for key in keys}
        wordy = [key for key in keys if 4 * words[key] >= max(words.values())]
        named = ([key for key in wordy if key.lower().split(".")[-1] == name] for name in (to_name, *USUAL_TEXT_KEYS))
        keys = next(filter(None, named), wordy)
    return choose({key: key for key in keys}, wanted, "text key", "--text-column")


def _strings(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value.strip() and not key.startswith("tempura_"):
            yield prefix + key, value
