"""Finding the queries in JSON of any shape: intents with their examples, or examples with their intents."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.examples import key_for, read_example
from ls_tempura.corpus.guessing import RESPONSES

Address = tuple[str | int, ...]
"""The keys and indexes that lead to a value, from the list of a file's outermost values."""

_SAMPLE = 50
"""A list is judged by this many of its items."""
_EXAMPLES = re.compile(
    r"(sample|training|example|user|trigger)?(patterns|examples|samples|utterances|phrases|expressions)"
    r"|usersays|triggers"
)
_TEXTS = re.compile(
    r"(sample|training|example|user)?(pattern|example|utterance|questions?|queries|query|sentences|texts?|inputs?|faqs)"
)
"""Keys that may hold an intent's examples, unless the object is itself a query with such a list beside its text."""
_KEYWORDS = "keywords"
"""These stand for an intent's examples only where it has none."""
_OWN_NAMES = ("intent", "intentname", "tag", "label")
_NO_QUERIES = re.compile(
    r".*(responses?|answers|replies|entities|slots|synonyms|prompts|stopwords|lookuptables|features|closedlists)"
    r"|(slot|entity|input)?types|phraselists|dialog(nodes)?|counterexamples|metadata|contexts"
)
_SPLITS = re.compile(r"(oos)?(train(ing)?|test(ing)?|dev|val(id(ation)?)?)(set|data)?")
_LANGUAGE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?|english|french|german|spanish|arabic|hindi", re.IGNORECASE)
_USUAL = ReadOptions()


class ListedIntent(NamedTuple):
    """An intent with its examples."""

    name: Any
    address: Address
    name_key: str
    """Empty if the name is the last key of the address."""
    examples_key: str
    """Empty if the intent is nothing but its list."""
    examples: list[Any]

    @property
    def keys(self) -> tuple[str, str]:
        """The same for intents that are written alike."""
        return self.name_key, self.examples_key


class RowList(NamedTuple):
    """A list with a query in each item."""

    address: Address
    items: list[Any]
    text_key: str = ""
    label_key: str = ""

    @property
    def keys(self) -> tuple[str, str]:
        return self.text_key, self.label_key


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


def are_fields(groups: list[ListedIntent]) -> bool:
    """Whether the same few keys come in each object, as an intent's languages do, so that they name no intents."""
    parents = {str(group.address[-2]) for group in groups if len(group.address) > 1}
    are_versions = all(_LANGUAGE.fullmatch(key) or _SPLITS.fullmatch(plain_name(key)) for key in parents)
    are_keys = not any(group.examples_key for group in groups) and not any(plain_name(p) == "intents" for p in parents)
    return are_keys and not are_versions and 2 * len({group.name for group in groups}) <= len(groups)


def value_at(values: Any, address: Address) -> Any:
    for key in address:
        values = values[key]
    return values


def name_key_of(intent: dict[str, Any], options: ReadOptions) -> str:
    """The key that holds an intent's name. "label" is the name of the column that it is read into."""
    keys = {plain_name(key): key for key, value in intent.items() if isinstance(value, str | int)}
    is_named = plain_name(options.label_column) not in ("", "label")
    is_id_a_name = "id" in keys and plain_name(intent[keys["id"]]).isalpha()  # then a category groups several intents
    usual = (
        *_OWN_NAMES,
        "displayname",
        "name",
        *["id"] * is_id_a_name,
        "category",
        "class",
        "topic",
        "title",
        "tags",
        "id",
    )
    return next((keys[name] for name in (options.names("label") if is_named else usual) if name in keys), "")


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
        is_file, group = len(address) == 1, _group(node, address, options)
        is_wrapper = is_file and sum(isinstance(value, list) for value in node.values()) == 1
        if group and (plain_name(group.name_key) in _OWN_NAMES or not is_wrapper):
            yield group
        elif is_file and _is_row(node, options) and not _wraps_lists(node):  # the file is one query, or has intents
            inside = _in_members(node, address, options)
            yield from (one for one in inside if isinstance(one, ListedIntent) and one.examples_key)
        elif _is_mapping(node, address, options):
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
    return RowList((*address, key), file[key]) if is_bare and not _NO_QUERIES.fullmatch(plain_name(key)) else None


def _in_members(node: dict[str, Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    """Where several members have examples but no name, their keys are the intents."""
    keyed = {key: group for key in node if (group := _group(node[key], (*address, key), options, key))}
    are_splits = _mostly(lambda key: bool(_SPLITS.fullmatch(plain_name(key))), list(keyed))
    are_intents = not are_splits and (len(keyed) > 1 or plain_name(address[-1]) == "intents")
    for key, value in node.items():
        if are_intents and key in keyed:
            yield keyed[key]
        elif not _NO_QUERIES.fullmatch(plain_name(key)):
            yield from _walk(value, (*address, key), options)
        elif len(address) == 1 and sum(isinstance(one, dict | list) for one in node.values()) == 1:
            yield from _walk(value, (*address, key), options)  # a file's only list holds its rows, whatever its key


def _in_list(items: list[Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    sample = [item for item in items[:_SAMPLE] if item is not None]
    objects = [item for item in sample if isinstance(item, dict)]
    rows = [item for item in objects if _is_row(item, options)]
    if sum(bool(_group(item, address, options)) for item in objects) > len(rows) // 2:
        yield from _intents_in(items, address, options)
    elif rows:
        keys = {key: None for row in rows for key in row}
        yield RowList(address, items, key_for("text", keys, options) or "data", key_for("label", keys, options))
    elif sample and all(map(_is_pair, sample)):
        yield RowList(address, items, "0", "1")
    elif sample:
        if objects or len(address) < 2:
            yield RowList(address, items)
        for at, item in enumerate(items if objects or isinstance(sample[0], list) else ()):
            yield from _walk(item, (*address, at), options)


def _intents_in(items: list[Any], address: Address, options: ReadOptions) -> Iterator[ListedIntent | RowList]:
    """A list's intents, and those inside its items that are written in the same way, as when one file is pasted in."""
    groups = {at: group for at, item in enumerate(items) if (group := _group(item, (*address, at), options))}
    if _are_tokens(list(groups.values())):
        yield RowList(address, items)
        return
    ways = {group.keys for group in groups.values()}
    for at, item in enumerate(items):
        if at in groups:
            yield groups[at]
        inside = (_in_members if at in groups else _walk)(item, (*address, at), options)
        yield from (one for one in inside if isinstance(one, ListedIntent) and one.keys in ways)


def _is_row(item: dict[str, Any], options: ReadOptions) -> bool:
    """Whether an object is one query, or one of Label Studio's tasks or annotations."""
    is_task = "annotation_id" in item or isinstance(item.get("data"), dict)
    return is_task or any(options.fits("text", key) and not isinstance(item[key], dict | list) for key in item)


def _wraps_lists(file: dict[str, Any]) -> bool:
    """Whether the key `data` holds the file's lists, and does not make the file one of Label Studio's tasks."""
    data = file.get("data")
    is_task = not file.keys().isdisjoint(("annotations", "predictions", "id"))
    return isinstance(data, dict) and not is_task and not any(isinstance(value, str) for value in data.values())


def _is_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and isinstance(item[1], str | int)


def _group(node: Any, address: Address, options: ReadOptions, key: str = "") -> ListedIntent | None:
    """The object as an intent, if it has a list of examples and a name. Its `key` in its parent will do for a name."""
    if not isinstance(node, dict) or "annotation_id" in node:
        return None
    lists = [one for one, value in node.items() if isinstance(value, list)]
    if plain_name(options.text_column) not in ("", "text"):
        keys = [one for one in lists if options.fits("text", one)]
    else:
        keys = [one for one in lists if _EXAMPLES.fullmatch(plain_name(one))]
        if not _is_row(node, _USUAL):
            others = (one for one in lists if _TEXTS.fullmatch(plain_name(one)))
            keys += sorted(others, key=lambda one: plain_name(one) == "text")  # beside questions, it is their reply
            keys = keys or [one for one in lists if plain_name(one) == _KEYWORDS]
    if not (keys := [one for one in keys if _are_examples(node[one])]):
        return None
    examples_key, name_key = max(keys, key=lambda one: bool(node[one])), name_key_of(node, options)
    if key and plain_name(name_key) not in _OWN_NAMES and plain_name(options.label_column) in ("", "label"):
        name_key = ""
    elif not name_key:
        return None
    labelled = {key_for("label", one, options) for one in node[examples_key][:_SAMPLE] if isinstance(one, dict)} - {""}
    if labelled and (name_key in labelled or plain_name(name_key) not in _OWN_NAMES or len(address) == 1):
        return None  # each example has its own label
    return ListedIntent(node[name_key] if name_key else key, address, name_key, examples_key, node[examples_key])


def _are_examples(items: list[Any]) -> bool:
    return not items or _mostly(lambda item: isinstance(read_example(item)[0], str), items[:5])


def _are_tokens(groups: list[ListedIntent]) -> bool:
    """Whether the lists are sentences that were split into words, each with its label."""
    repeats = 2 * len({str(group.name) for group in groups}) <= len(groups)
    return repeats and all(isinstance(one, str) and " " not in one for group in groups for one in group.examples)


def _is_mapping(node: dict[str, Any], address: Address, options: ReadOptions) -> bool:
    """Whether an object gives a list of examples for each label, and not for each column, split or kind of thing."""
    lists = {key: value for key, value in node.items() if isinstance(value, list)}
    firsts = [value[0] for value in lists.values() if value and isinstance(value[0], dict)]
    least = 1 if any(isinstance(first.get("data"), list) for first in firsts) else 2  # Snips has a file for each intent
    if len(lists) < least or 2 * len(lists) <= len(node) or not all(map(_are_examples, lists.values())):
        return False
    is_an_item = isinstance(address[-1], int) and address != (0,)
    if is_an_item or (len(lists) < 5 and any(RESPONSES.search(key) for key in lists) and address[-1] != "intents"):
        return False  # it is one intent, whose keys we do not know
    unnamed = replace(options, label_column="") if plain_name(options.label_column) == "label" else options
    if unnamed.label_column or any(key_for("label", first, unnamed) for first in firsts):
        return False
    are_columns = len(set(map(len, lists.values()))) == 1 and all(key_for(r, lists, _USUAL) for r in ("text", "label"))
    return plain_name(address[-1]) == "intents" or not (are_columns or _mostly(_is_structural, list(lists)))


def _is_structural(key: str) -> bool:
    kinds = _EXAMPLES, _TEXTS, _NO_QUERIES, _SPLITS
    return any(kind.fullmatch(plain_name(key)) for kind in kinds) or _USUAL.fits("label", key)


def _mostly(test: Callable[[Any], bool], items: list[Any]) -> bool:
    return 2 * sum(map(test, items)) > len(items)
