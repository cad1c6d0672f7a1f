"""Where an export's tasks have their text, and of what kind it is. An export has no config that would say so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ls_tempura.corpus.columns import OUR_PREFIX, USUAL_NAMES, ReadOptions, plain_name
from ls_tempura.corpus.limits import ONLY_A_LINK, why_skipped
from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json
from ls_tempura.studio.config import choose
from ls_tempura.studio.markup import is_markup
from ls_tempura.studio.tasks import submitted
from ls_tempura.studio.texts import TextTag

_NAME_KEYS = ("author", "role", "speaker", "from", "sender", "name")
_WORDS_KEYS = ("text", "content", "utterance", "message", "value")
"""The usual keys of a dialogue's turns."""


def find_text(tasks: list[Json], options: ReadOptions, to_name: str) -> tuple[TextTag, list[Json]]:
    """The tag that the control `to_name` would be about, and the tasks to read with it.

    Where the text is a transcript, which annotators typed, those tasks have it in their data.
    """
    tags, values = _candidates(tasks)
    typed = sorted({name for task in tasks for name in _typed(task)} - tags.keys())
    links = [
        key for key in values if 2 * sum(why_skipped(one) == ONLY_A_LINK for one in values[key]) > len(values[key])
    ]
    if options.text_column:
        keys = [*tags, *typed]
    else:
        texts = {key: values[key] for key in values if key not in links}
        keys = _likely_texts(texts, tags, to_name, len(tasks), or_any=not links)
        keys = keys or [name for name in typed if links and "transcri" in name.lower()]
    if not keys and links:
        remedy = f"Annotators typed {typed[0]!r}: to read that, give --text-column {typed[0]}." if typed else ""
        raise TempuraError(
            f'The tasks hold only links or paths under {links[0]!r}, as for audio or valueType="url", and not the '
            f"texts. {remedy or 'Put the texts themselves into the data of the tasks.'}"
        )
    if not keys:
        raise TempuraError("No key of the tasks looks like a text. Name one with --text-column.")
    key = choose({key: key for key in keys}, options.text_column, "text key", "--text-column")
    if key in typed:
        tasks = [task | {"data": task["data"] | {key: _typed(task).get(key)}} for task in tasks]
    return replace(tags.get(key) or TextTag((key,)), speaker=options.speaker), tasks


def _candidates(tasks: list[Json]) -> tuple[dict[str, TextTag], dict[str, set[str]]]:
    """For each key that holds words, the kind of tag that fits most tasks, and its distinct texts."""
    kinds: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    values: dict[str, set[str]] = defaultdict(set)
    for task in tasks:
        for key, kind, text in _texts(task["data"]):
            kinds[key][kind] += 1
            values[key].add(text)
    return {key: TextTag((key,), *max(sorted(kinds[key]), key=kinds[key].__getitem__)) for key in kinds}, values


def _likely_texts(
    values: dict[str, set[str]], tags: dict[str, TextTag], to_name: str, tasks: int, or_any: bool
) -> list[str]:
    """Of the keys whose values vary, those named like the tag or like a text, or else dialogues.

    Else those with the most words, or with `or_any` those that differ in most tasks.
    """
    words = {key: sum(len(value.split()) - 1 for value in values[key]) for key in values}
    varied = [key for key in values if 4 * len(values[key]) >= max(map(len, values.values()))]
    names = [plain_name(to_name)], USUAL_NAMES["text"]
    by_tag, usual = ([key for key in varied if plain_name(key.split(".")[-1]) in among] for among in names)
    dialogues = [key for key in varied if tags[key].type == "paragraphs"]
    wordy = [key for key in values if words[key] and 4 * words[key] >= max(words.values())]
    return by_tag or usual or dialogues or wordy or [key for key in values if or_any and 2 * len(values[key]) > tasks]


def _texts(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Each key that holds words, with the type and keys of a tag that would show them, and the words."""
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _texts(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value.strip() and not key.startswith(OUR_PREFIX):
            yield prefix + key, ("hypertext" if is_markup(value) else "text",), value
        elif isinstance(value, list) and (turns := [turn for turn in value if isinstance(turn, dict)]):
            name, words = (next((key for key in usual if key in turns[0]), "") for usual in (_NAME_KEYS, _WORDS_KEYS))
            if name and words:
                yield prefix + key, ("paragraphs", name, words), " ".join(str(turn.get(words)) for turn in turns)


def _typed(task: Json) -> dict[str, str]:
    """What the last annotator typed into each TextArea."""
    typed: dict[str, str] = {}
    for annotation in submitted(task):
        parts: dict[str, list[Any]] = defaultdict(list)
        for region in annotation.get("result") or ():
            if region.get("type") == "textarea" and (text := (region.get("value") or {}).get("text")):
                parts[region["from_name"]] += text if isinstance(text, list) else [text]
        typed |= {name: " ".join(map(str, texts)) for name, texts in parts.items()}
    return typed
