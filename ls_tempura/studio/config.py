"""The control that classifies a project's text, and the translation between its regions and our labels."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from xml.etree import ElementTree

from ls_tempura.corpus.table import PATH_SEPARATOR, Span
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.studio.client import Json
from ls_tempura.studio.visibility import Condition, conditions

CONTROL_TYPES = ("choices", "taxonomy")
SEPARATORS = "|;¦\x1f"
"""The labels of one answer are joined by the first of these that no label contains."""

Path = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Control:
    """A Choices or Taxonomy tag, and the text that it is about."""

    name: str
    to_name: str
    text_key: str
    type: str = "choices"
    multiple: bool = False
    nested: bool = False
    """Whether regions hold paths."""
    options: Mapping[str, Path] = field(default_factory=dict)
    """Each label, with the aliases or values that a region stores for it."""
    options_key: str = ""
    """The key of a task's data that holds further options of its own."""
    options_elsewhere: bool = False
    """Whether the options come from an address, which we do not read."""
    leaves_only: bool = False
    conditions: Mapping[str, tuple[Condition, ...]] = field(default_factory=dict)
    """When the editor shows each of the config's conditional controls."""

    @property
    def is_dynamic(self) -> bool:
        return bool(self.options_key or self.options_elsewhere or not self.options)

    @cached_property
    def labels(self) -> list[str]:
        """The options that can be picked."""
        parents = {path[:-1] for path in self.options.values()} if self.leaves_only else set()
        return [label for label, path in self.options.items() if path not in parents]

    @cached_property
    def separator(self) -> str:
        return next(mark for mark in SEPARATORS if not any(mark in label for label in self.options))

    def text(self, data: Json) -> str:
        """A task's text, or "" when it has none."""
        value = lookup(data, self.text_key)
        if value is None:
            value = data.get("$undefined$")
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return ""
        return whole_characters(str(value))

    def owns(self, region: Json) -> bool:
        return region.get("from_name") == self.name and region.get("type") == self.type

    def label(self, result: Iterable[Json]) -> str:
        """The label cell that an annotation's or prediction's regions give."""
        paths = {path for region in result if self.owns(region) for path in picked(region)}
        deepest = [path for path in paths if not any(path != other and path == other[: len(path)] for other in paths)]
        names = (PATH_SEPARATOR.join(path) for path in deepest)
        return self.separator.join(sorted({self._aliases.get(name, name) for name in names}))

    def spans(self, result: Iterable[Json]) -> tuple[Span, ...]:
        """What a Labels tag marked in the same text."""
        values = (r["value"] for r in result if r.get("type") == "labels" and r.get("to_name") == self.to_name)
        marked = (v for v in values if v.get("labels") and all(isinstance(v.get(e), int) for e in ("start", "end")))
        return tuple(sorted(Span(value["start"], value["end"], value["labels"][0]) for value in marked))

    def checked(self, label: str) -> str:
        """The label cell in its usual spelling, if the config allows it."""
        names = {self._aliases.get(name, name) for name in self.split(label)}
        for name in sorted(names):
            if not name or not (self.is_dynamic or name in self.labels):
                raise unknown_label(name, self.labels)
        return self.separator.join(sorted(names))

    def checked_for(self, data: Json, label: str) -> str:
        """Like `checked`, for a task that may bring options of its own. Those are known by their stored values."""
        if not self.options_key:
            return self.checked(label)
        options = _options(_as_choices(lookup(data, self.options_key)), self.nested)
        if not (options or self.options):
            raise TempuraError(f"The task offers no choices under {self.options_key!r}. Correct its data first.")
        own = replace(self, options={**self.options, **options}, options_key="")
        return self.label([own.region(own.checked(own.separator.join(self.split(label))))])

    def hidden(self, result: Iterable[Json]) -> set[str]:
        """The controls that have an answer in this result, though the editor would not show them."""
        regions, hidden = list(result), set[str]()
        while True:  # a hidden answer no longer counts, which can hide further ones
            chosen: dict[str, set[str]] = {}
            for region in regions:
                if region.get("type") in CONTROL_TYPES and region["from_name"] not in hidden:
                    chosen.setdefault(region["from_name"], set()).update(*picked(region))
            answered = {region.get("from_name", "") for region in regions} - hidden
            if not (more := {n for n in answered if not all(c.holds(chosen) for c in self.conditions.get(n, ()))}):
                return hidden
            hidden |= more

    def region(self, label: str) -> Json:
        """The region that gives this label cell, in the control's own form."""
        paths = [self.options.get(name) or tuple(name.split(PATH_SEPARATOR)) for name in self.split(label)]
        stored = [list(path) if self.nested else PATH_SEPARATOR.join(path) for path in paths]
        return {"from_name": self.name, "to_name": self.to_name, "type": self.type, "value": {self.type: stored}}

    def split(self, label: str) -> list[str]:
        return label.split(self.separator) if self.multiple else [label]

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {PATH_SEPARATOR.join(path): label for label, path in self.options.items()}


class ChoiceNeededError(TempuraError):
    """Several controls, keys or versions could be meant."""


def read_config(xml: str, label_column: str = "", usual: str = "") -> Control:
    """The control named `label_column`, else the `usual` one if it is still there, else the only one."""
    controls = read_controls(xml)
    return choose(controls, label_column or (usual if usual in controls else ""), "control", "--label-column")


def read_controls(xml: str) -> dict[str, Control]:
    """The controls that classify a text, by name."""
    root = _parsed(xml)
    texts = {
        tag.get("name"): tag.attrib["value"][1:]
        for tag in root.iter()
        if tag.tag in ("text", "hypertext")
        and tag.get("value", "").startswith("$")
        and tag.get("valuetype", "").lower() != "url"
    }
    on_text = [tag for tag in root.iter() if tag.tag in CONTROL_TYPES and tag.get("toname") in texts]
    whole = [tag for tag in on_text if not any(_is_on(tag, name) for name in ("perregion", "peritem", "labeling"))]
    controls = [_control(tag, texts[tag.get("toname")], conditions(root)) for tag in whole]
    if not controls:
        cause = f"labels only spans with {on_text[0].get('name')!r}" if on_text else "classifies no text"
        raise TempuraError(f"The project's labelling config {cause}. Add a Choices or Taxonomy tag for a whole Text.")
    return {control.name: control for control in controls}


def choose(candidates: Mapping[str, T], wanted: str, what: str, option: str) -> T:
    """The candidate that the user named, or the only one."""
    if wanted in candidates:
        return candidates[wanted]
    if len(candidates) == 1 and not wanted:
        return next(iter(candidates.values()))
    remedy = f"Pick one with {option}: {', '.join(map(repr, candidates)) or 'there is none'}."
    if wanted:
        raise TempuraError(f"There is no {what} named {wanted!r}. {remedy}")
    raise ChoiceNeededError(f"More than one {what} could be meant. {remedy}")


def picked(region: Json) -> list[Path]:
    """What a Choices or Taxonomy region holds, each as a path."""
    picks = (region.get("value") or {}).get(region["type"]) or []
    picks = picks if isinstance(picks, list) else [picks]
    return [tuple(map(str, pick)) if isinstance(pick, list) else (str(pick),) for pick in picks if pick not in ([], "")]


def lookup(data: Any, key: str) -> Any:
    """`data["doc"]["body"]` for `doc.body`; None when it is missing."""
    if isinstance(data, dict) and key in data:
        return data[key]
    for step in key.replace("[", ".").replace("]", "").split("."):
        if isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data


def cell(data: Json, key: str) -> str:
    """A data column's value as a person would type it."""
    value = lookup(data, key)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _parsed(xml: str) -> ElementTree.Element:
    """The config with its tags' and attributes' names in lower case, as Label Studio's editor reads it."""
    try:
        root = ElementTree.fromstring(xml.strip())
    except ElementTree.ParseError:
        return ElementTree.Element("view")
    for tag in root.iter():
        tag.tag, tag.attrib = tag.tag.lower(), {name.lower(): value for name, value in tag.attrib.items()}
    return root


def _is_on(tag: ElementTree.Element, attribute: str) -> bool:
    return tag.get(attribute, "").lower() == "true"


def _control(tag: ElementTree.Element, text_key: str, conditions: Mapping[str, tuple[Condition, ...]]) -> Control:
    taxonomy = tag.tag == "taxonomy"
    nested = taxonomy or _is_on(tag, "allownested")
    return Control(
        name=tag.attrib["name"],
        to_name=tag.attrib["toname"],
        text_key=text_key,
        type=tag.tag,
        multiple=tag.get("maxusages") != "1" if taxonomy else tag.get("choice") == "multiple",
        nested=nested,
        options=_options(tag, nested),
        options_key=tag.get("value", "").removeprefix("$"),
        options_elsewhere=bool(tag.get("apiurl")),
        leaves_only=_is_on(tag, "leafsonly"),
        conditions=conditions,
    )


def _as_choices(listed: Any, attributes: dict[str, str] | None = None) -> ElementTree.Element:
    """A task's own options, which are objects with `value`, `alias` and `children`, as Choice tags."""
    tag = ElementTree.Element("choice", attributes or {})
    for option in listed if isinstance(listed, list) else ():
        if isinstance(option, dict):
            named = {name: str(option[name]) for name in ("value", "alias") if option.get(name) is not None}
            tag.append(_as_choices(option.get("children"), named))
    return tag


def _options(parent: ElementTree.Element, nested: bool, shown: Path = (), stored: Path = ()) -> dict[str, Path]:
    options: dict[str, Path] = {}
    for tag in parent:
        above = shown, stored
        if tag.tag == "choice" and (value := tag.get("value")):
            here = (*shown, value), (*stored, tag.get("alias") or value)
            options[PATH_SEPARATOR.join(here[0])] = here[1]
            above = here if nested else above
        options |= _options(tag, nested, *above)
    return options
