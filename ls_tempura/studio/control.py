"""The control that classifies a text, and the translation between its regions and our labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

from ls_tempura.corpus.table import PATH_SEPARATOR, Span
from ls_tempura.errors import TempuraError, unknown_label
from ls_tempura.studio.client import Json
from ls_tempura.studio.texts import SPAN_TYPES, TextTag, lookup
from ls_tempura.studio.visibility import Condition

CONTROL_TYPES = ("choices", "taxonomy")
SEPARATORS = "|;¦\x1f"
"""The labels of one answer are joined by the first of these that no label contains."""

Path = tuple[str, ...]


@dataclass(frozen=True)
class Control:
    """A Choices or Taxonomy tag, or conditional Choices tags that make one path, and the text that it is about."""

    name: str
    to_name: str
    text_tag: TextTag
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
    branches: Mapping[Path, str] = field(default_factory=dict)
    """If it is a path, the tag that asks for the next level after each beginning. The empty one has the first tag."""
    in_data: bool = False
    """Whether it stands for the key `name` of a file's tasks, which hold their labels in their data."""

    @property
    def text_key(self) -> str:
        return self.text_tag.keys[0]

    @cached_property
    def tags(self) -> list[str]:
        """The names that its regions come from."""
        return list(dict.fromkeys(self.branches.values())) or [self.name]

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

    def owns(self, region: Json) -> bool:
        return region.get("from_name") in self.tags and region.get("type") == self.type

    def label(self, result: Iterable[Json]) -> str:
        """The label cell that an annotation's or prediction's regions give."""
        own = [region for region in result if self.owns(region)]
        paths = self._followed(own) if self.branches else {path for region in own for path in picked(region)}
        deepest = [path for path in paths if not any(path != other and path == other[: len(path)] for other in paths)]
        names = (PATH_SEPARATOR.join(path) for path in deepest)
        return self.separator.join(sorted({self._aliases.get(name, name) for name in names}))

    def spans(self, data: Json, result: Iterable[Json]) -> tuple[Span, ...]:
        """What another tag marked in the same text."""
        marks = (r for r in result if r.get("type") in SPAN_TYPES and r.get("to_name") == self.to_name)
        return self.text_tag.spans(data, (region for region in marks if not self.owns(region)))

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
        options = options_in(_as_choices(lookup(data, self.options_key)), self.nested)
        if not (options or self.options):
            raise TempuraError(f"The task offers no choices under {self.options_key!r}. Correct its data first.")
        own = replace(self, options={**self.options, **options}, options_key="")
        return self.label(own.regions(own.checked(own.separator.join(self.split(label)))))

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

    def regions(self, label: str) -> list[Json]:
        """The regions that give this label cell: one, or one for each level of a path."""
        if not self.branches:
            return [self.region(label)]
        path = self._stored(label)
        levels = [level for level in range(len(path)) if path[:level] in self.branches]
        return [
            self._region(self.branches[path[:level]], [PATH_SEPARATOR.join(path[level:end])])
            for level, end in zip(levels, [*levels[1:], None], strict=True)
        ]

    def relabelled(self, result: list[Json], label: str) -> list[Json]:
        """Like `regions`, but each keeps all else, such as its id, of the region that it replaces in a result."""
        old = {region["from_name"]: region for region in reversed(result) if self.owns(region)}
        pairs = ((old.get(new["from_name"], new), new) for new in self.regions(label))
        return [region | {"value": (region.get("value") or {}) | new["value"]} for region, new in pairs]

    def region(self, label: str) -> Json:
        """The region that gives this label cell in a control of one tag, in that tag's own form."""
        paths = map(self._stored, self.split(label))
        return self._region(self.name, [list(path) if self.nested else PATH_SEPARATOR.join(path) for path in paths])

    def last_level(self, label: str) -> tuple[str, str]:
        """The tag whose choice a label would be, and that choice's value."""
        if not self.branches:
            return self.name, label
        above, _, value = label.rpartition(PATH_SEPARATOR)
        if not (tag := self.branches.get(self._stored(above) if above else ())):
            raise TempuraError(f"No Choices tag is shown for {above!r}. Add one to the config in Label Studio.")
        return tag, value

    def split(self, label: str) -> list[str]:
        return label.split(self.separator) if self.multiple else [label]

    def _stored(self, name: str) -> Path:
        """A label's path in regions. A new label under a known one has that one's aliases."""
        above, _, last = name.rpartition(PATH_SEPARATOR)
        return self.options.get(name) or (*(self._stored(above) if above else ()), last)

    def _region(self, tag: str, stored: list[Any]) -> Json:
        return {"from_name": tag, "to_name": self.to_name, "type": self.type, "value": {self.type: stored}}

    def _followed(self, regions: list[Json]) -> set[Path]:
        """The path that these regions take. An answer in a branch that the editor hides does not count."""
        picks = {region["from_name"]: pick for region in regions for pick in picked(region)}
        path: Path = ()
        while pick := picks.get(self.branches.get(path)):
            path += pick
        return {path} - {()}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {PATH_SEPARATOR.join(path): label for label, path in self.options.items()}


def picked(region: Json) -> list[Path]:
    """What a Choices or Taxonomy region holds, each as a path."""
    picks = (region.get("value") or {}).get(region["type"]) or []
    picks = picks if isinstance(picks, list) else [picks]
    return [tuple(map(str, pick)) if isinstance(pick, list) else (str(pick),) for pick in picks if pick not in ([], "")]


def _as_choices(listed: Any, attributes: dict[str, str] | None = None) -> ElementTree.Element:
    """A task's own options, which are objects with `value`, `alias` and `children`, as Choice tags."""
    tag = ElementTree.Element("choice", attributes or {})
    for option in listed if isinstance(listed, list) else ():
        if isinstance(option, dict):
            named = {name: str(option[name]) for name in ("value", "alias") if option.get(name) is not None}
            tag.append(_as_choices(option.get("children"), named))
    return tag


def options_in(parent: ElementTree.Element, nested: bool, shown: Path = (), stored: Path = ()) -> dict[str, Path]:
    options: dict[str, Path] = {}
    for tag in parent:
        above = shown, stored
        if tag.tag == "choice" and (value := tag.get("value")):
            here = (*shown, value), (*stored, tag.get("alias") or value)
            options[PATH_SEPARATOR.join(here[0])] = here[1]
            above = here if nested else above
        options |= options_in(tag, nested, *above)
    return options
