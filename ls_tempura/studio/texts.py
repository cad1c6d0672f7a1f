"""A task's query, as the Text, HyperText or Paragraphs tag of a config shows it."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

from ls_tempura.corpus.table import Span
from ls_tempura.corpus.text import whole_characters
from ls_tempura.errors import TempuraError
from ls_tempura.studio.client import Json
from ls_tempura.studio.markup import visible_words

TEXT_TAGS = ("text", "hypertext", "paragraphs")
SPAN_TYPES = ("labels", "hypertextlabels", "paragraphlabels")
USERS = {"user", "human", "customer", "client", "caller", "visitor", "guest", "patient", "prompter"}
BOTS = {"bot", "chatbot", "robot", "assistant", "agent", "system", "ai", "gpt", "model", "support", "operator", "tool"}
"""The usual names of the two sides of a dialogue."""

_VARIABLE = re.compile(r"\$(?!\d+\b)([\w\[\].]*[\w\]])")


@dataclass(frozen=True)
class TextTag:
    keys: tuple[str, ...]
    """Where the text is in a task's data. The words around them in the tag's value are the same in every task."""
    type: str = "text"
    name_key: str = "author"
    words_key: str = "text"
    """The keys of each turn of a dialogue."""
    speaker: str = ""
    """Whose turns are read, with commas between several. By default, the user's."""

    @property
    def is_plain(self) -> bool:
        """Whether the query is a data column as it stands."""
        return self.type == "text" and len(self.keys) == 1

    def text(self, data: Json) -> str:
        """A task's query, or "" when it has none."""
        if self.type == "paragraphs":
            return whole_characters(" ".join(self._spoken(data).values()))
        text = whole_characters(" ".join(filter(None, map(_words, self._values(data)))))
        return visible_words(text) if self.type == "hypertext" else text

    def holding(self, text: str) -> Any:
        """The value of its first key in a task with this query."""
        if self.type == "paragraphs":
            return [{self.name_key: self.speaker.split(",")[0].strip() or "user", self.words_key: text}]
        return escape(text, quote=False) if self.type == "hypertext" else text

    def spans(self, data: Json, regions: Iterable[Json]) -> tuple[Span, ...]:
        """The characters of the query that these regions of span types mark."""
        return tuple(sorted(filter(None, (self._span(data, region) for region in regions))))

    def check_speaker(self, tasks: Iterable[Json]) -> None:
        """Refuse a speaker who has no turn in the data of any task."""
        if self.speaker and self.type != "paragraphs":
            raise TempuraError("The text is no dialogue (a Paragraphs tag), so it has no speaker. Leave out --speaker.")
        names = {name.casefold(): name for data in tasks for _, name, _ in self._turns(data)} if self.speaker else {}
        if names and (missing := self._named - names.keys()):
            known = ", ".join(map(repr, sorted(names.values())[:20]))
            raise TempuraError(f"No dialogue has the speaker {min(missing)!r}. Pick one with --speaker: {known}.")

    def notes(self, tasks: Iterable[Json]) -> list[str]:
        """Says so where the user's side of the dialogues is a guess."""
        if self.type == "paragraphs" and not self.speaker:
            for data in tasks:
                names = [name for _, name, _ in self._turns(data)]
                if len(set(names)) > 1 and _role(user := _user(names) or "") not in USERS:
                    return [f"Only one speaker of each dialogue is read, such as {user!r}. --speaker names another."]
        return []

    @cached_property
    def _named(self) -> set[str]:
        return {name.strip().casefold() for name in self.speaker.split(",")} - {""}

    def _values(self, data: Json) -> list[Any]:
        values = [lookup(data, key) for key in self.keys]
        return [data.get("$undefined$")] if values == [None] else values

    def _turns(self, data: Json) -> Iterator[tuple[int, str, str]]:
        """The number, speaker and words of each turn that has words."""
        turns = self._values(data)[0]
        for number, turn in enumerate(turns if isinstance(turns, list) else ()):
            if isinstance(turn, dict) and (words := _words(turn.get(self.words_key))).strip():
                yield number, _words(turn.get(self.name_key)).strip(), words

    def _spoken(self, data: Json) -> dict[int, str]:
        """The words of the turns that are read, by number."""
        turns = list(self._turns(data))
        user = _user([name for _, name, _ in turns])
        wanted = self._named or (set() if user is None else {user.casefold()})
        return {number: words for number, name, words in turns if name.casefold() in wanted}

    def _span(self, data: Json, region: Json) -> Span | None:
        """Offsets count what the editor shows, which may be more than the query. So the marked words decide."""
        value, text = region.get("value") or {}, self.text(data)
        labels, start, end = value.get(region["type"]), value.get("start"), value.get("end")
        if self.type == "paragraphs":
            spoken = self._spoken(data)
            if str(start) != str(end) or str(start) not in map(str, spoken):
                return None
            lead = sum(len(words) + 1 for number, words in spoken.items() if number < int(str(start)))
            start, end = (lead + int(value.get(edge) or 0) for edge in ("startOffset", "endOffset"))
        if not labels:
            return None
        words = _words(value.get("text"))
        places = [found.start() for found in re.finditer(re.escape(words), text)] if words else []
        if self.type == "hypertext" or not (isinstance(start, int) and isinstance(end, int)):  # an XPath says no place
            return Span(places[0], places[0] + len(words), labels[0]) if len(places) == 1 else None
        if places:
            start = max([place for place in places if place <= start] or places[:1])
            end = start + len(words)
        return Span(start, end, labels[0])


def variables(value: str) -> tuple[str, ...]:
    """The keys of a task's data that a tag's value names, as in "$text" or "Customer: $doc.body"."""
    found = tuple(_VARIABLE.findall(value))
    return (value[1:],) if re.fullmatch(r"\$[\w\[\].-]*[\w\]]", value) else found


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


def _words(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def _user(names: list[str]) -> str | None:
    """The first speaker with a user's name, or else the first without a bot's."""
    users = [name for name in names if _role(name) in USERS]
    return next(iter(users or [name for name in names if _role(name) not in BOTS]), None)


def _role(name: str) -> str:
    """The last word of a name that tells a side, as in "Customer 2" or "customer_support"."""
    return next((word for word in reversed(re.findall(r"[a-z]+", name.lower())) if word in USERS | BOTS), "")
