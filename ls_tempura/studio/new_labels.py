"""Adding a label to a labelling config and taking it out again, with the rest of the XML left as it is."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from ls_tempura.corpus.table import PATH_SEPARATOR
from ls_tempura.errors import TempuraError
from ls_tempura.review.actions import Edit
from ls_tempura.studio.config import read_controls
from ls_tempura.studio.control import Control
from ls_tempura.studio.project import Project
from ls_tempura.studio.tasks import submitted


class _ChoiceTag(NamedTuple):
    """Where a Choice stands in the config's bytes. `lead` is where the white space in front of it starts."""

    value: str
    lead: int
    start: int
    end: int


def plan(control: Control, labels: Sequence[str]) -> Edit:
    """The edit that adds labels to the config. It names them by their regions, like any other edit."""
    return Edit("", 0, "", [], [control.regions(label)[-1] for label in labels])


def next_write(project: Project, edit: Edit, undo: bool) -> Callable[[], object] | bool:
    """The call that adds the labels or removes them. True if none is needed, and False if annotations use them."""
    config, added = _read(project, edit)
    if undo:
        results = [annotation["result"] or [] for task in project.tasks() for annotation in submitted(task)]
        if any(label in control.split(control.label(result)) for result in results for control, label in added):
            return False
        config = project.details()["label_config"]  # reading the tasks took a while
    edited = config
    for control, label in added:
        edited = (without_label if undo else with_label)(edited, control, label)
    return edited == config or partial(project.studio.patch, f"projects/{project.id}/", {"label_config": edited})


def took_effect(project: Project, edit: Edit, undo: bool) -> bool:
    return all((label in control.options) != undo for control, label in _read(project, edit)[1])


def with_label(xml: str, control: Control, label: str) -> str:
    """The config with a Choice for the label after the control's last, indented like that one."""
    if control.branches:
        name, value = control.last_level(label)
        return with_label(xml, read_controls(xml)[name], value)
    config = xml.encode()
    if control.options_key or control.options_elsewhere or not (choices := _choices(config, control)):
        raise TempuraError(f"The choices of {control.name!r} are not listed in the config, so none can be added there.")
    if label in control.options:
        return xml
    if (label,) in control.options.values():
        raise TempuraError(f"{label!r} is the alias of another label in the config. Choose another name.")
    if control.multiple and control.separator in label:
        raise TempuraError(
            f"{control.separator!r} joins a task's labels, so a label cannot hold it. Add one at a time."
        )
    if control.nested and PATH_SEPARATOR in label:
        raise TempuraError(f"Only a top-level label can be added. Add {label!r} to the config in Label Studio.")
    last, tag = choices[-1], f"<Choice value={quoteattr(label)}/>".encode()
    return (config[: last.end] + config[last.lead : last.start] + tag + config[last.end :]).decode()


def without_label(xml: str, control: Control, label: str) -> str:
    config = xml.encode()
    for choice in _choices(config, control):
        if choice.value == label:
            return (config[: choice.lead] + config[choice.end :]).decode()
    return xml


def _read(project: Project, edit: Edit) -> tuple[str, list[tuple[Control, str]]]:
    """The config as it is now, and each label that the edit adds, with its tag in that config."""
    controls = read_controls(config := project.details()["label_config"])
    if gone := [region["from_name"] for region in edit.after if region["from_name"] not in controls]:
        raise TempuraError(f"The config no longer has the control {gone[0]!r}. Put it back first.")
    return config, [(control := controls[region["from_name"]], control.label([region])) for region in edit.after]


def _choices(config: bytes, control: Control) -> list[_ChoiceTag]:
    """The Choice tags of a control that are not inside another."""
    parser, margin = expat.ParserCreate("utf-8"), len(config) - len(config.lstrip())
    opened: list[tuple[str, dict[str, str], int]] = []
    found: list[_ChoiceTag] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        named = {name.lower(): value for name, value in attributes.items()}
        opened.append((tag.lower(), named, margin + parser.CurrentByteIndex))

    def end(_: str) -> None:
        tag, attributes, begin = opened.pop()
        outer = [(name, named.get("name")) for name, named, _ in opened]
        if tag == "choice" and (control.type, control.name) in outer and "choice" not in dict(outer):
            at = margin + parser.CurrentByteIndex  # after an empty tag, and otherwise before the closing tag
            is_empty = config[begin:at].endswith(b"/>") and config.count(b"<", begin, at) == 1
            stop = at if is_empty else config.index(b">", at) + 1
            found.append(_ChoiceTag(attributes.get("value", ""), len(config[:begin].rstrip()), begin, stop))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.Parse(config[margin:], True)
    return found
