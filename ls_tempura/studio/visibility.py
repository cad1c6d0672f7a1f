"""Which controls the editor shows only for certain choices, as a config's `visibleWhen` attributes say."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element


class Condition(NamedTuple):
    control: str
    """Whose choices count, or "" for any control's."""
    values: frozenset[str]
    """One of these must be chosen, each given by its value or its alias. With none, any choice will do."""
    selected: bool
    """False if the condition is that none of them is chosen."""

    def holds(self, chosen: Mapping[str, set[str]]) -> bool:
        picks = chosen.get(self.control, set()) if self.control else set().union(*chosen.values())
        return bool(picks & self.values if self.values else picks) == self.selected


def conditions(root: Element) -> dict[str, tuple[Condition, ...]]:
    """For each named tag, the conditions of its own and of the tags around it. Names must be in lower case."""
    aliases = [
        (control.get("name"), choice.get("value"), choice.attrib["alias"])
        for control in root.iter()
        for choice in control.iter("choice")
        if control.get("name") and choice.get("alias")
    ]

    def walk(tag: Element, outer: tuple[Condition, ...]) -> Iterator[tuple[str, tuple[Condition, ...]]]:
        when, control = tag.get("visiblewhen", "").lower(), tag.get("whentagname", "")
        values = {value.strip() for value in tag.get("whenchoicevalue", "").split(",")} - {""}
        values |= {alias for name, value, alias in aliases if control in ("", name) and value in values}
        if when in ("choice-selected", "choice-unselected") or (values and not when):
            outer = (*outer, Condition(control, frozenset(values), when != "choice-unselected"))
        if outer and tag.get("name"):
            yield tag.attrib["name"], outer
        for child in tag:
            yield from walk(child, outer)

    return dict(walk(root, ()))
