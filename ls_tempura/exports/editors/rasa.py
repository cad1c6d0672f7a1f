"""Moving examples between the intents of Rasa files, with every other line as it was.

PyYAML tells where each node is written, and the text is changed there. A round-trip library would indent it anew.
"""

import json
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pandas as pd
import yaml

from ls_tempura.corpus.cells import LABEL_SEP, as_labels
from ls_tempura.corpus.rasa import is_example, read_rasa
from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes, Splice, spliced

_LINE = re.compile("[^\r\n]*(?:\r\n?|\n)")


def edit(text: str, table: pd.DataFrame, changes: Changes) -> str:
    return move([text], table, changes)[1][0]


def move(texts: list[str], table: pd.DataFrame, changes: Changes) -> tuple[list[str], list[str]]:
    """The files that read as `table`: first with each example copied to its new intent, then with it moved there."""
    known = {name for cell in table["label"] for name in as_labels(cell)}
    labels = {
        row: [part for name in as_labels(value) for part in ([name] if name in known else name.split(LABEL_SEP))]
        for (row, _), value in changes.items()
    }
    ended = [text + _ending(text) for text in texts]
    added, removed = _splices(ended, labels)

    def edited(file: int, splices: list[Splice]) -> str:
        own = [(start, end, new.replace("\n", _newline(texts[file]))) for start, end, new in splices]
        return spliced(ended[file], own).removesuffix(_ending(texts[file]))

    moved = [edited(file, removed[file] + added[file]) for file in range(len(texts))]
    with suppress(TempuraError):
        if _queries(pd.concat(map(read_rasa, moved)), {}) == _queries(table, labels):
            return [edited(file, added[file]) for file in range(len(texts))], moved
    raise TempuraError("An example cannot be moved in this YAML. Write each intent as a block, with no aliases.")


def _newline(text: str) -> str:
    return str(next((found[0] for found in re.finditer("\r\n?|\n", text)), "\n"))


def _ending(text: str) -> str:
    return "" if text.endswith(("\r", "\n")) else _newline(text)


def _splices(texts: list[str], labels: dict[int, list[str]]) -> tuple[list[list[Splice]], list[list[Splice]]]:
    """What to add to each file, and what to remove.

    An example goes to the end of its new intent, in its own file if it can. One that does not fit that intent's form
    gets a further item.
    """
    intents = [intent for file, text in enumerate(texts) for intent in _intents(file, text)]
    places = [(intent, number) for intent in intents for number in range(len(intent.examples))]
    names = [intent.name for intent in intents]
    leaving: dict[_Intent, set[int]] = defaultdict(set)
    arriving: dict[_Intent, list[str]] = defaultdict(list)
    homeless: dict[tuple[str, bool], list[tuple[_Intent, str]]] = defaultdict(list)
    homes: dict[tuple[str, bool], dict[int, _Intent]] = defaultdict(dict)
    for intent in (intent for intent in intents if intent.is_block):
        homes[intent.name, intent.is_list][intent.file] = intent
    for row in sorted(labels):
        intent, number = places[row]
        leaving[intent].add(number)
        name, example, is_list = _name(labels[row], names), intent.examples[number], intent.is_list
        if not homes[name, is_list] and homes[name, True]:
            example, is_list = f"- text: |\n    {example.removeprefix('-').lstrip()}", True
        if by_file := homes[name, is_list]:
            arriving[by_file.get(intent.file) or by_file[min(by_file)]].append(example)
        else:
            homeless[name, is_list].append((intent, example))
    added, removed = ([list[Splice]() for _ in texts] for _ in range(2))
    for intent, examples in arriving.items():
        added[intent.file].append(intent.extended("".join(examples)))
    for (name, _), moved in homeless.items():
        first = moved[0][0]
        added[first.file].append(first.followed_by(name, "".join(example for _, example in moved)))
    for intent, numbers in leaving.items():
        removed[intent.file] += intent.without(numbers, intent in arriving)
    return added, removed


def _intents(file: int, text: str) -> list["_Intent"]:
    items = _fields(yaml.compose(text, yaml.BaseLoader))["nlu"].value
    return [_Intent(file, text, item) for item in items if {"intent", "examples"} <= _fields(item).keys()]


class _Intent:
    """An item of `nlu`. Its examples are either the lines of one text, or a list in which each may have metadata."""

    def __init__(self, file: int, text: str, item: Any) -> None:
        self.file, self._text, self._item, self._node = file, text, item, _fields(item)["examples"]
        self.name, self.is_list = _fields(item)["intent"].value, isinstance(self._node, yaml.SequenceNode)
        self.is_block = not self._node.flow_style if self.is_list else self._node.style == "|"
        start, end = self._node.start_mark.index, self._node.end_mark.index
        if self.is_block and self.is_list:
            self._lines = [(self._line_start(one), self._line_end(one)) for one in self._node.value]
        else:
            lines = list(_LINE.finditer(text, start, end))[1:]
            self._lines = [line.span() for line in lines if is_example(line[0])]
        if self.is_block:
            self.examples = [textwrap.dedent(re.sub("\r\n?", "\n", text[slice(*span)])) for span in self._lines]
        elif self.is_list:
            self.examples = [f"- {text[one.start_mark.index : one.end_mark.index]}\n" for one in self._node.value]
        else:
            self.examples = [f"{line.strip()}\n" for line in self._node.value.split("\n") if is_example(line)]

    def without(self, numbers: set[int], is_refilled: bool) -> Iterator[Splice]:
        kept = [example for number, example in enumerate(self.examples) if number not in numbers]
        if not self.is_block:
            new = f"[{', '.join(one[2:-1] for one in kept)}]" if self.is_list else _quoted("".join(kept))
            yield self._node.start_mark.index, self._end(self._node), new
            return
        yield from ((*self._lines[number], "") for number in numbers)
        if self.is_list and not kept and not is_refilled:  # Rasa refuses `examples` with no value
            key = next(key for key, node in self._item.value if node is self._node)
            colon = self._text.index(":", key.end_mark.index) + 1
            yield colon, colon, " []"

    def extended(self, examples: str) -> Splice:
        end = self._lines[-1][1] if self._lines else self._line_end(self._node)
        return end, end, textwrap.indent(examples, self._indent())

    def followed_by(self, name: str, examples: str) -> Splice:
        """A new item after this one, in its layout."""
        dash, end = self._text[self._line_start(self._item) : self._item.start_mark.index], self._line_end(self._item)
        is_plain = re.fullmatch(r"\w[\w+/.-]*", name) and yaml.safe_load(name) == name
        head = f"{dash}intent: {name if is_plain else _quoted(name)}\n{' ' * len(dash)}examples:"
        return end, end, head + ("\n" if self.is_list else " |\n") + textwrap.indent(examples, self._indent())

    def _indent(self) -> str:
        if not (self.is_block and self._lines):
            return " " * (self._item.start_mark.column + 2)
        line = self._text[slice(*self._lines[0])]
        return line.removesuffix(line.lstrip(" "))

    def _line_start(self, node: Any) -> int:
        return int(node.start_mark.index - node.start_mark.column)

    def _line_end(self, node: Any) -> int:
        return next(_LINE.finditer(self._text, self._end(node))).end()

    def _end(self, node: Any) -> int:
        """Where a node's own text ends. Its `end_mark` may lie past the empty lines and comments after it."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return int(node.start_mark.index) + len(self._text[node.start_mark.index : node.end_mark.index].rstrip())


def _fields(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _name(labels: list[str], names: list[str]) -> str:
    """The intent for these labels. If the file joins them in another order only, that is the one."""
    joined = "+".join(labels)
    return joined if joined in names else next((one for one in names if set(one.split("+")) == set(labels)), joined)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _queries(table: pd.DataFrame, labels: dict[int, list[str]]) -> Counter[tuple[str, frozenset[str]]]:
    """Each text with its intents, in no order. `labels` replace those of their rows."""
    given = dict(enumerate(map(as_labels, table["label"]))) | labels
    return Counter(zip(table["text"], (frozenset("+".join(one).split("+")) for one in given.values()), strict=True))
