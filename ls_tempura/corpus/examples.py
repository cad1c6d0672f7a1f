"""One example in a bot's JSON, as its words and its spans."""

import re
from collections.abc import Iterator
from typing import Any

from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.rasa import ENTITY, unmarked

Spans = list[dict[str, Any]]

_SLOT = re.compile(
    r"""\{ (?: (?P<words>[^{}|]+) \| (?P<name>[^\W\d][\w.]*)     # {Oslo|city}
             | @?(?P<key>[^\W\d][\w.]*) \s*=\s* (?P<value>[^{}]+)  # {@city=Oslo}
             | @?(?P<bare>[^\W\d][\w.-]*) ) \}                    # {city}""",
    re.VERBOSE,
)
_BETWEEN_WORDS = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")
_ENTITY_NAMES = ("slot_name", "alias", "parameterId", "entity", "entityName", "category", "label")


def read_example(example: Any) -> tuple[Any, Spans]:
    """A string with any markup; an object with a text and its entities; or an object with the text in parts."""
    if isinstance(example, str):
        return unmarked(example.strip()) if ENTITY.search(example) else _without_slots(example)
    if not isinstance(example, dict):
        return example, []
    if (key := key_for("text", example, ReadOptions())) and isinstance(text := example[key], str):
        return (text, spans) if (spans := listed_spans(example)) else read_example(text)
    parts = example.get("data", example.get("parts"))
    if not (isinstance(parts, list) and all(isinstance(part, dict) and "text" in part for part in parts)):
        return example, []
    text, spans = "", []
    for part in parts:
        start, text = len(text), text + str(part["text"])
        spans += [{"start": start, "end": len(text), "label": name} for name in _entity_name(part)]
    return text, spans


def key_for(role: str, record: dict[str, Any], options: ReadOptions) -> str:
    return next((key for key in record if options.fits(role, key)), "")


def listed_spans(example: dict[str, Any]) -> Spans:
    """The entities that an example lists by their places."""
    entities = example.get("entities") or example.get("mentions")
    return [
        {"start": start, "end": end, "label": name}
        for entity in (entities if isinstance(entities, list) else ())
        if isinstance(entity, dict)
        for start, end in _place(entity)
        for name in _entity_name(entity)
    ]


def _place(entity: dict[str, Any]) -> Iterator[tuple[int, int]]:
    match entity:
        case {"start": int(start), "end": int(end)} | {"location": [int(start), int(end)]}:
            yield start, end
        case {"startPos": int(start), "endPos": int(last)}:
            yield start, last + 1
        case {"offset": int(start), "length": int(length)}:
            yield start, start + length


def _entity_name(entity: dict[str, Any]) -> list[str]:
    return [entity[key] for key in _ENTITY_NAMES if entity.get(key) and isinstance(entity[key], str)][:1]


def _without_slots(example: str) -> tuple[str, Spans]:
    """A slot with no sample value is read as the words of its name: "order {FlowerType}" is "order flower type"."""
    text, spans, done = "", [], 0
    for slot in _SLOT.finditer(example):
        words = slot["words"] or slot["value"] or _BETWEEN_WORDS.sub(" ", slot["bare"]).lower()
        start, done, text = len(text) + slot.start() - done, slot.end(), text + example[done : slot.start()] + words
        spans.append({"start": start, "end": len(text), "label": slot["name"] or slot["key"] or slot["bare"]})
    return text + example[done:], spans
