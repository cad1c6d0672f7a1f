"""Finding the queries in JSON of any shape: intents with their examples, or examples with their intents."""

from collections.abc import Iterator
from typing import Any

from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.examples import key_for
from ls_tempura.corpus.shapes import (
    NO_QUERIES,
    OWN_NAMES,
    SAMPLE,
    SPLITS,
    Address,
    ListedIntent,
    RowList,
    are_tokens,
    as_intent,
    is_mapping,
    is_pair,
    is_row,
    mostly,
    wraps_lists,
)


def find_queries(values: list[Any], options: ReadOptions) -> tuple[list[ListedIntent], list[RowList]]:
    """The intents of a file, or else its lists of rows. `values` are its outermost ones, such as its lines."""
    is_whole = len(values) == 1 and isinstance(values[0], dict | list)
    found = list(_walk(values[0], (0,), options) if is_whole else _walk(values, (), options))
    groups = _likeliest([one for one in found if isinstance(one, ListedIntent)])
    lists = [one for one in found if isinstance(one, RowList)]
    best = max(lists, key=lambda one: (bool(one.label_key), bool(one.text_key), len(one.items)), default=None)
    lists = [one for one in lists if best and one.keys == best.keys and (one.text_key or one is best)]
    labelled = sum(len(one.items) for one in lists if one.label_key)
    return (groups, []) if sum(len(one.examples) for one in groups) > labelled else ([], lists)


def value_at(values: Any, address: Address) -> Any:
    for key in address:
        values = values[key]
    return values


def _likeliest(groups: list[ListedIntent]) -> list[ListedIntent]:
    """Those under the key `intents`, with any others that are written like them. A bare list is the last resort."""
    declared = [one for one in groups if "intents" in map(plain_name, one.address[:-1])] or groups
    if ways := {one.keys for one in declared if one.examples_key}:
        return [one for one in groups if one.keys in ways]
    return declared


def _walk(node: Any, address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    if isinstance(node, list):
        yield from _in_list(node, address, options)
    elif isinstance(node, dict):
        is_file, group = len(address) == 1, as_intent(node, address, options)
        is_wrapper = is_file and sum(isinstance(value, list) for value in node.values()) == 1
        if group and (plain_name(group.name_key) in OWN_NAMES or not is_wrapper):
            yield group
        elif is_file and is_row(node, options) and not wraps_lists(node):  # the file is one query, or has intents
            inside = _in_members(node, address, options)
            yield from (one for one in inside if isinstance(one, ListedIntent) and one.examples_key)
        elif is_mapping(node, address, options):
            lists = {key: value for key, value in node.items() if isinstance(value, list)}
            yield from (ListedIntent(key, (*address, key), "", "", lists[key]) for key in lists)
        elif is_wrapper and (texts := _bare_texts(node, address)):
            yield texts
        else:
            yield from _in_members(node, address, options)


def _bare_texts(file: dict[str, Any], address: Address) -> RowList | None:
    """A list of strings is taken for queries only if it is the file's one list. Elsewhere it could be anything."""
    key = next(key for key, value in file.items() if isinstance(value, list))
    inner = (one for value in file.values() if isinstance(value, dict) for one in value.values())
    is_bare = not any(isinstance(one, dict | list) for one in (*file[key], *inner))
    return RowList((*address, key), file[key]) if is_bare and not NO_QUERIES.fullmatch(plain_name(key)) else None


def _in_members(node: dict[str, Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    """Where several members have examples but no name, their keys are the intents."""
    keyed = {key: group for key in node if (group := as_intent(node[key], (*address, key), options, key))}
    are_splits = mostly(lambda key: bool(SPLITS.fullmatch(plain_name(key))), list(keyed))
    are_intents = not are_splits and (len(keyed) > 1 or plain_name(address[-1]) == "intents")
    for key, value in node.items():
        if are_intents and key in keyed:
            yield keyed[key]
        elif not NO_QUERIES.fullmatch(plain_name(key)):
            yield from _walk(value, (*address, key), options)
        elif len(address) == 1 and sum(isinstance(one, dict | list) for one in node.values()) == 1:
            yield from _walk(value, (*address, key), options)  # a file's only list holds its rows, whatever its key


def _in_list(items: list[Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    sample = [item for item in items[:SAMPLE] if item is not None]
    objects = [item for item in sample if isinstance(item, dict)]
    rows = [item for item in objects if is_row(item, options)]
    if sum(bool(as_intent(item, address, options)) for item in objects) > len(rows) // 2:
        yield from _intents_in(items, address, options)
    elif rows:
        keys = {key: None for row in rows for key in row}
        yield RowList(address, items, key_for("text", keys, options) or "data", key_for("label", keys, options))
    elif sample and all(map(is_pair, sample)):
        yield RowList(address, items, "0", "1")
    elif sample:
        if objects or len(address) < 2:
            yield RowList(address, items)
        for at, item in enumerate(items if objects or isinstance(sample[0], list) else ()):
            yield from _walk(item, (*address, at), options)


def _intents_in(items: list[Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    """A list's intents, and those inside its items that are written in the same way, as when one file is pasted in."""
    groups = {at: group for at, item in enumerate(items) if (group := as_intent(item, (*address, at), options))}
    if are_tokens(list(groups.values())):
        yield RowList(address, items)
        return
    ways = {group.keys for group in groups.values()}
    for at, item in enumerate(items):
        if at in groups:
            yield groups[at]
        inside = (_in_members if at in groups else _walk)(item, (*address, at), options)
        yield from (one for one in inside if isinstance(one, ListedIntent) and one.keys in ways)
