"""Changing values in JSON and JSON Lines, with the layout and every other value as they were written."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import pandas as pd

from ls_tempura.corpus.records import DECODER, loads
from ls_tempura.corpus.shapes import Address
from ls_tempura.exports.editors import Changes, Splice, spliced

_TOKEN = re.compile(r"[^\s,:]")


class Place(NamedTuple):
    """Where a value is written. `lead` is where the space in front of it, or of its key, starts."""

    lead: int
    start: int
    end: int


def edit(text: str, table: pd.DataFrame, changes: Changes) -> str:
    rows, dumps = _rows(text, table), writer_like(text)
    new = {rows[row]: _read(text, rows[row]) for row, _ in changes}
    for (row, column), value in changes.items():
        cells = new[rows[row]]
        cells[column if isinstance(cells, list) else table.columns[column]] = value
    return spliced(text, (splice for place in new for splice in _differences(text, place, new[place], dumps)))


def with_key(text: str, table: pd.DataFrame, key: str) -> str | None:
    """The text with a further key in each row, whose value is null. None if a row is not an object."""
    rows, dumps = _rows(text, table), writer_like(text)
    if any(text[row.start] != "{" for row in rows):
        return None
    return spliced(
        text, (one for row in rows for one in _differences(text, row, _read(text, row) | {key: None}, dumps))
    )


def with_value(text: str, value: Any) -> str:
    """A JSON text, changed as little as it takes to hold this value."""
    return spliced(text, _differences(text, next(_values(text, 0)), value, writer_like(text)))


def with_values(text: str, values: Mapping[Address, Any]) -> str:
    """The same for the values at some addresses, none of which lies inside another."""
    members, dumps = members_by_address(text), writer_like(text)
    places = ((members(address[:-1])[address[-1]], value) for address, value in values.items())
    return spliced(text, (splice for place, value in places for splice in _differences(text, place, value, dumps)))


def members_by_address(text: str) -> Callable[[Address], dict[Any, Place]]:
    """Gives the places of the members of the list or object at an address."""

    @cache
    def members(address: Address) -> dict[Any, Place]:
        return _members(text, members(address[:-1])[address[-1]]) if address else dict(enumerate(_values(text, 0)))

    return members


def _rows(text: str, table: pd.DataFrame) -> list[Place]:
    members = members_by_address(text)
    return [row for address in table.attrs["lists"] for row in members(address).values()]


def _differences(text: str, place: Place, new: Any, dumps: Callable[[Any], str]) -> Iterator[Splice]:
    """The splices that turn the value at a place into a new one. Members are changed or added one by one."""
    if (old := _read(text, place)) == new:
        return
    kept, added = _paired(old, new)
    if not kept:
        yield place.start, place.end, dumps(new)
        return
    members = _members(text, place)
    for key in kept:
        yield from _differences(text, members[key], new[key], dumps)
    last = max(members.values())
    indent = _TOKEN.split(text[last.lead : last.end], maxsplit=1)[0].rpartition(",")[2]
    comma = f",{indent}" if indent else dumps([0, 0]).strip("[0]")
    for member in added:
        yield last.end, last.end, comma + dumps(member)[1:-1]


def _paired(old: Any, new: Any) -> tuple[list[Any], list[Any]]:
    """If the new list or object has every key of the old: those keys, and a list or object for each further member."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        return list(old), [{key: new[key]} for key in new if key not in old]
    if isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        return list(range(len(old))), [[item] for item in new[len(old) :]]
    return [], []


def _values(text: str, at: int) -> Iterator[Place]:
    """The values from here to the closing bracket, or to the end of the text. An object's keys count as values."""
    while (token := _TOKEN.search(text, at)) and token[0] not in "]}":
        yield Place(at, token.start(), at := DECODER.raw_decode(text, token.start())[1])


def _members(text: str, place: Place) -> dict[Any, Place]:
    """A list's items by index, or an object's values by key."""
    values = list(_values(text, place.start + 1))
    if text[place.start] == "[":
        return dict(enumerate(values))
    return {
        _read(text, key): value._replace(lead=key.lead) for key, value in zip(values[::2], values[1::2], strict=True)
    }


def _read(text: str, place: Place) -> Any:
    return loads(text[place.start : place.end])


def writer_like(text: str) -> Callable[[Any], str]:
    """`json.dumps` with the text's own habits of spacing and escaping."""
    separators = (",", ":") if re.search(r'":\S', text[: text.find('":') + 3]) else (", ", ": ")
    return partial(json.dumps, ensure_ascii=text.isascii() and "\\u" in text, separators=separators)
