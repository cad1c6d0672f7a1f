"""A JSON file as a table, wherever its queries lie in it."""

import io
import json
from contextlib import suppress
from typing import Any

import pandas as pd

from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.examples import listed_spans, read_example
from ls_tempura.corpus.guessing import wordiness
from ls_tempura.corpus.nesting import find_queries, value_at
from ls_tempura.corpus.records import loads, parse_json_lines, table_of
from ls_tempura.corpus.shapes import Address, ListedIntent, RowList, are_fields
from ls_tempura.corpus.text import quoted
from ls_tempura.errors import TempuraError

_PARAPHRASES = ("variations", "variants", "paraphrases", "alternatives", "alternatequestions", "similarquestions")


def read_json(text: str, options: ReadOptions) -> pd.DataFrame:
    """`attrs` says whether the file `is_one_value` or JSON Lines, and has the `other_keys` that the table leaves out.

    A table of rows has the addresses of their `lists`. A table of intents' examples `is_grouped`.
    """
    values = outermost(text)
    groups, lists = find_queries(values, options)
    if are_fields(groups):
        raise TempuraError(
            f"Each intent has several lists, such as {groups[0].name!r}, and it is not clear which holds the examples. "
            "Give each intent one list, under the key examples."
        )
    if groups:
        table = _of_groups(groups, options)
        table.attrs["notes"] = _notes_on_misfits(values, groups) + _notes_on_repeats(text)
    elif lists:
        table = _of_lists(lists)
    elif _are_columns(values):
        raise TempuraError("It has a list for each column. Save it as a table, or with an object for each row.")
    else:
        table = table_of([] if values == [[]] else values, lists=[()])
    read = [(*one.address, key) for one in groups for key in (one.name_key, one.examples_key) if key]
    read = read or [one.address for one in groups] + [one.address for one in lists]
    table.attrs.update(is_one_value=len(values) == 1 and bool(read), other_keys=_other_keys(values, read))
    return table


def outermost(text: str) -> list[Any]:
    """The file's value, or each of its lines'."""
    try:
        return [loads(text)]
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise TempuraError(f"It is not valid JSON ({error}). Correct it, or export it again.") from error
        return list(parse_json_lines(io.StringIO(text, newline=None)))


def _are_columns(values: list[Any]) -> bool:
    is_object = len(values) == 1 and isinstance(values[0], dict) and len(values[0]) > 1
    return is_object and all(isinstance(value, list) for value in values[0].values())


def _of_groups(groups: list[ListedIntent], options: ReadOptions) -> pd.DataFrame:
    """The columns take the names that the user gave for the keys."""
    rows = [(*read_example(example), group.name) for group in groups for example in group.examples]
    text, label = options.text_column or "text", options.label_column or "label"
    table = pd.DataFrame(rows, columns=[text, "spans", label], dtype=object)
    table = table[[text, label, *["spans"] * any(table["spans"])]]
    table.attrs.update(is_grouped=True)
    return table


def _notes_on_misfits(values: list[Any], groups: list[ListedIntent]) -> list[str]:
    """Beside the intents that were read, one may have examples but be written in another way."""
    read = {group.address for group in groups}
    misfits: list[Any] = []
    keyed = [group for group in groups if group.examples_key]
    usual = {key for group in keyed for key in value_at(values, group.address) if key != group.examples_key}
    for address, model in {group.address[:-1]: group for group in keyed}.items():
        siblings = value_at(values, address)
        for at, intent in siblings.items() if isinstance(siblings, dict) else enumerate(siblings):
            if isinstance(intent, dict) and (*address, at) not in read:
                odd = (value for key, value in intent.items() if key not in usual and model.name_key in intent)
                misfits += filter(None, [intent.get(model.examples_key) or next(filter(_are_strings, odd), None)])
    note = "Left out the examples {}, whose intent is not written like the others."
    return [note.format(quoted(str(examples))) for examples in misfits[:10]]


def _notes_on_repeats(text: str) -> list[str]:
    """Of a key that an object has twice, JSON keeps the last value. It happens when two intents run together."""
    repeated: list[str] = []

    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        kept = dict(pairs)
        repeated.extend(key for key, value in pairs if isinstance(value, list | dict) and value != kept[key])
        return kept

    with suppress(ValueError):  # programs write JSON Lines, and repeat no keys
        json.loads(text, object_pairs_hook=checked, strict=False)
    note = "An object has the key {} twice, so only the last is read. Join them, or make two objects."
    return [note.format(quoted(key)) for key in list(dict.fromkeys(repeated))[:10]]


def _are_strings(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def _of_lists(lists: list[RowList]) -> pd.DataFrame:
    items, addresses = [item for rows in lists for item in rows.items], [rows.address for rows in lists]
    if lists[0].text_key == "0":
        table = pd.DataFrame([item[:2] if isinstance(item, list) else [] for item in items], dtype=object)
        is_text_first = wordiness(table[0].tolist()) >= wordiness(table[1].tolist())
        table.columns = pd.Index(["text", "label"] if is_text_first else ["label", "text"])
        table.attrs.update(lists=addresses)
        return table
    table = table_of(items, lists=addresses)
    table.attrs["notes"] = [
        f"Only one text of each object is read, and not its list {key!r}. To read that, give --text-column {key}."
        for key in table
        if plain_name(key) in _PARAPHRASES and lists[0].label_key and any(map(_are_strings, table[key]))
    ]
    if "entities" in table and "spans" not in table:
        spans = [listed_spans(item) if isinstance(item, dict) else [] for item in items]
        if any(spans):
            table["spans"] = pd.Series(spans, dtype=object)
    return table


def _other_keys(values: list[Any], addresses: list[Address]) -> list[str]:
    """The keys on the way to these values that lead to none of them."""
    ways = {address[:depth] for address in addresses for depth in range(len(address) + 1)}
    holders = {way: value_at(values, way) for way in sorted(ways - set(addresses), key=repr)}
    keys = (key for way, node in holders.items() if isinstance(node, dict) for key in node if (*way, key) not in ways)
    return list(dict.fromkeys(keys))
