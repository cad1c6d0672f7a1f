"""Rasa's NLU training data."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from ls_tempura.corpus.table import Span
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError

ENTITY = re.compile(
    r"""\[(?P<words>[^\[\]]+)\]
        (?: \( (?P<name>[^:()]+) (?::[^()]+)? \)    # [Oslo](city), or (city:synonym)
          | \{[^{}]*\}                              # [Oslo]{"entity": "city"}
          | \[\{[^\[\]]*\}\] )                      # [Oslo][{"entity": "city"}, ...]""",
    re.VERBOSE,
)
_NAME = re.compile(r'"entity"\s*:\s*"([^"]+)"')


def read_rasa(text: str) -> pd.DataFrame:
    """A row for each example of an intent, with its entities as spans. "+" joins several intents."""
    import yaml

    try:
        items = yaml.load(text, yaml.BaseLoader)["nlu"]  # every value stays text: "no", "007"
        rows = [
            (*unmarked(whole_characters(example).strip()), _intents(item["intent"]))
            for item in items
            if "intent" in item
            for example in _examples(item.get("examples", ""))
        ]
    except (yaml.YAMLError, RecursionError) as error:
        raise TempuraError(f"It is not valid YAML ({' '.join(str(error).split())}). Correct it.") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise TempuraError("It is not Rasa NLU data. It needs `nlu:`, a list of intents with examples.") from error
    return pd.DataFrame(rows, columns=["text", "spans", "label"], dtype=object)[["text", "label", "spans"]]


def with_markup(text: str, spans: Iterable[Span]) -> str:
    """A text with its spans written as entities. Of those that overlap, Rasa's markup holds only one."""
    limit = len(text)
    for start, end, label in sorted(spans, reverse=True):
        if 0 <= start < end <= limit:
            entity = json.dumps({"entity": label}, ensure_ascii=False)
            text, limit = f"{text[:start]}[{text[start:end]}]{entity}{text[end:]}", start
    return text


def is_example(line: str) -> bool:
    """Whether a line in a block of examples is neither empty nor a comment."""
    return line.strip()[:1] not in ("", "#")


def _examples(examples: str | list[Any]) -> Iterator[str]:
    """Examples come as lines of one block, or as a list in which each may have metadata."""
    if isinstance(examples, str):
        return (line.strip().removeprefix("-") for line in examples.split("\n") if is_example(line))
    return (example["text"] if isinstance(example, dict) else example for example in examples)


def _intents(name: str) -> str | list[str]:
    parts = name.split("+")
    return parts if len(parts) > 1 and all(parts) else name


def unmarked(example: str) -> tuple[str, list[dict[str, Any]]]:
    spans, removed = [], 0
    for marked in ENTITY.finditer(example):
        start, length = marked.start() - removed, len(marked["words"])
        names = [marked["name"]] if marked["name"] else _NAME.findall(marked[0])
        spans += [{"start": start, "end": start + length, "label": name} for name in names]
        removed += len(marked[0]) - length
    return ENTITY.sub(r"\g<words>", example), spans
