"""Finding, in a labelling config, the controls that classify a text."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar
from xml.etree import ElementTree

from ls_tempura.errors import TempuraError
from ls_tempura.studio.branches import only_one, with_paths
from ls_tempura.studio.control import CONTROL_TYPES, Control, options_in
from ls_tempura.studio.texts import TEXT_TAGS, TextTag, variables
from ls_tempura.studio.visibility import Condition, conditions

_SPELLING = "tag as written"
"""An attribute that we add to each tag. No config can have it, because of its spaces."""
_WANTED = "a Choices or Taxonomy tag for a whole Text, HyperText or Paragraphs"

T = TypeVar("T")


class ChoiceNeededError(TempuraError):
    """Several controls, keys or versions could be meant."""


def read_config(xml: str, label_column: str = "", usual: str = "", speaker: str = "") -> Control:
    """The control named `label_column`, else the `usual` one if it is still there, else the only one."""
    controls = read_controls(xml)
    wanted = label_column or (usual if usual in controls else only_one(controls))
    control = choose(controls, wanted, "control", "--label-column")
    return replace(control, text_tag=replace(control.text_tag, speaker=speaker))


def read_controls(xml: str) -> dict[str, Control]:
    """The controls that classify a text, by name."""
    root = _parsed(xml)
    named, shown_when = {tag.attrib["name"]: tag for tag in root.iter() if tag.get("name")}, conditions(root)
    faults = {tag: _fault(tag, named) for tag in named.values() if tag.get("toname")}
    controls = [
        _control(tag, _text_tag(named[tag.attrib["toname"]]), shown_when) for tag, fault in faults.items() if not fault
    ]
    if not controls:
        nearest = sorted(faults, key=lambda tag: tag.tag not in CONTROL_TYPES)[:3]
        causes = "; ".join(f"{_called(tag)} {faults[tag]}" for tag in nearest) or "it has no control"
        raise TempuraError(f"The project's labelling config classifies no text: {causes}. Add {_WANTED}.")
    required = {name for name, tag in named.items() if _is_on(tag, "required")}
    return with_paths({control.name: control for control in controls}, required)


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


def _parsed(xml: str) -> ElementTree.Element:
    """The config with its tags' and attributes' names in lower case, as Label Studio's editor reads it."""
    try:
        root = ElementTree.fromstring(xml.strip())
    except ElementTree.ParseError:
        return ElementTree.Element("view")
    for tag in root.iter():
        tag.attrib = {name.lower(): value for name, value in tag.attrib.items()} | {_SPELLING: tag.tag}
        tag.tag = tag.tag.lower()
    return root


def _is_on(tag: ElementTree.Element, attribute: str) -> bool:
    return tag.get(attribute, "").lower() == "true"


def _called(tag: ElementTree.Element) -> str:
    return f"the {tag.get(_SPELLING)} tag {tag.get('name')!r}"


def _fault(tag: ElementTree.Element, named: Mapping[str, ElementTree.Element]) -> str:
    """Why a control gives no label to a whole text. It is empty if the control does."""
    targets = [named[name] for name in map(str.strip, tag.attrib["toname"].split(",")) if name in named]
    about = " and ".join(map(_called, targets)) or "no tag"
    if tag.tag.endswith("labels") or any(_is_on(tag, name) for name in ("perregion", "peritem", "labeling")):
        return f"labels only parts of {about}"
    if tag.tag not in CONTROL_TYPES:
        return f"gives no class to {about}"
    if (text := named.get(tag.attrib["toname"])) is None or text.tag not in TEXT_TAGS:
        return f"is about {about}"
    if text.get("valuetype", "").lower() == "url":
        return f'is about {about}, whose valueType="url" means that tasks hold links in place of texts'
    return "" if variables(text.get("value", "")) else f"is about {about}, which is the same in every task"


def _text_tag(tag: ElementTree.Element) -> TextTag:
    keys = variables(tag.attrib["value"])
    return TextTag(keys, tag.tag, tag.get("namekey") or TextTag.name_key, tag.get("textkey") or TextTag.words_key)


def _control(tag: ElementTree.Element, text_tag: TextTag, conditions: Mapping[str, tuple[Condition, ...]]) -> Control:
    taxonomy = tag.tag == "taxonomy"
    nested = taxonomy or _is_on(tag, "allownested")
    return Control(
        name=tag.attrib["name"],
        to_name=tag.attrib["toname"],
        text_tag=text_tag,
        type=tag.tag,
        multiple=tag.get("maxusages") != "1" if taxonomy else tag.get("choice") == "multiple",
        nested=nested,
        options=options_in(tag, nested),
        options_key=tag.get("value", "").removeprefix("$"),
        options_elsewhere=bool(tag.get("apiurl")),
        leaves_only=_is_on(tag, "leafsonly"),
        conditions=conditions,
    )
