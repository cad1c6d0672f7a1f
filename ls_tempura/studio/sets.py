"""A diagnostic set as a project, in which people can check it."""

import json
import re
from collections.abc import Iterable
from xml.etree import ElementTree

from ls_tempura.corpus.cells import nested
from ls_tempura.diagnostics.cases import ABOUT, EXPECTED, FIELDS, INVARIANCE
from ls_tempura.progress import Progress
from ls_tempura.studio.client import Json, Studio
from ls_tempura.studio.config import read_config
from ls_tempura.studio.control import Control
from ls_tempura.studio.project import Project, create_project
from ls_tempura.studio.tasks import read_task
from ls_tempura.studio.texts import variables

VERSION = "expected"
"""The model version of the predictions that show the expected labels."""
_KEYS = {name: f"diagnostic_{name}" for name in FIELDS if name != "text"}
_ABOUT_KEY = f"diagnostic_{ABOUT}"


def plain_config(cells: Iterable[str]) -> str:
    """A labelling config for labels that come from no project. "|" joins the labels of one query."""
    labels = [cell.split("|") for cell in cells if cell]
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    choice = "multiple" if any(names[1:] for names in labels) else "single"
    choices = ElementTree.SubElement(view, "Choices", name="label", toName="text", choice=choice)
    for label in sorted({name for names in labels for name in names}):
        ElementTree.SubElement(choices, "Choice", value=label)
    return ElementTree.tostring(view, "unicode")


def task_data(config: str, control: Control, text: str) -> Json:
    """A task's data: the text, and an empty value for each other key in the config, as Label Studio requires."""
    data: Json = {}
    values = (value for _, value in re.findall(r"""value=(["'])(.*?)\1""", config))
    for key in [*(key for value in values for key in variables(value)), control.text_key]:
        *parents, name = key.split(".")
        inner = data
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[name] = control.text_tag.holding(text) if key == control.text_key else ""
    return data


def send(studio: Studio, title: str, config: str, label_column: str, cases: list[Json]) -> Project:
    control = read_config(config, label_column)
    tasks = [
        {
            "data": task_data(config, control, case["text"])
            | {key: case[name] for name, key in _KEYS.items()}
            | ({_ABOUT_KEY: json.dumps(case[ABOUT])} if ABOUT in case else {}),
            "predictions": [
                {"model_version": VERSION, "result": control.regions(control.checked(label))}
                for label in filter(None, [case["expected"]])
            ],
        }
        for case in cases
    ]
    return Project(studio, create_project(studio, title, config, tasks, model_version=VERSION))


def fetch(project: Project, label_column: str, progress: Progress) -> list[Json]:
    """A project's tasks as cases. An annotation corrects the expected label, and a skip or a tie drops the query."""
    control = read_config(project.details()["label_config"] or "", label_column)
    cases, about = [], ""
    for listed in project.tasks(progress=progress):
        task = read_task(listed, control)
        about = about or task.data.get(_ABOUT_KEY, "")  # its task may be one that is dropped
        case = {name: task.data.get(key) for name, key in _KEYS.items()} | {"text": task.text}
        if task.label:
            if case["kind"] == INVARIANCE and case["expected"] not in ("", task.label):
                case |= {"kind": EXPECTED, "group": ""}  # a corrected query leaves its invariance group
            cases.append(case | {"expected": task.label})
        elif case["kind"] and not listed["annotations"]:
            cases.append(case)
    return [case | {ABOUT: nested(about)} for case in cases[:1]] + cases[1:]
