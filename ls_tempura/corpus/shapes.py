"""Tells what one JSON value is, by its keys and form: an intent with its examples, a query, or a map of labels."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ls_tempura.corpus.columns import ReadOptions, plain_name
from ls_tempura.corpus.examples import key_for, read_example
from ls_tempura.corpus.guessing import RESPONSES

Address = tuple[str | int, ...]
"""The keys and indexes that lead to a value, from the list of a file's outermost values."""

SAMPLE = 50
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
OWN_NAMES = ("intent", "intentname", "tag", "label")
NO_QUERIES = re.compile(
    r".*(responses?|answers|replies|entities|slots|synonyms|prompts|stopwords|lookuptables|features|closedlists)"
    r"|(slot|entity|input)?types|phraselists|dialog(nodes)?|counterexamples|metadata|contexts"
)
SPLITS = re.compile(r"(oos)?(train(ing)?|test(ing)?|dev|val(id(ation)?)?)(set|data)?")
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


def are_fields(groups: list[ListedIntent]) -> bool:
    """Whether the same few keys come in each object, as an intent's languages do, so that they name no intents."""
    parents = {str(group.address[-2]) for group in groups if len(group.address) > 1}
    are_versions = all(_LANGUAGE.fullmatch(key) or SPLITS.fullmatch(plain_name(key)) for key in parents)
    are_keys = not any(group.examples_key for group in groups) and not any(plain_name(p) == "intents" for p in parents)
    return are_keys and not are_versions and 2 * len({group.name for group in groups}) <= len(groups)


def name_key_of(intent: dict[str, Any], options: ReadOptions) -> str:
    """The key that holds an intent's name. "label" is the name of the column that it is read into."""
    keys = {plain_name(key): key for key, value in intent.items() if isinstance(value, str | int)}
    is_named = plain_name(options.label_column) not in ("", "label")
    is_id_a_name = "id" in keys and plain_name(intent[keys["id"]]).isalpha()  # then a category groups several intents
    usual = (
        *OWN_NAMES,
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


def is_row(item: dict[str, Any], options: ReadOptions) -> bool:
    """Whether an object is one query, or one of Label Studio's tasks or annotations."""
    is_task = "annotation_id" in item or isinstance(item.get("data"), dict)
    return is_task or any(options.fits("text", key) and not isinstance(item[key], dict | list) for key in item)


def wraps_lists(file: dict[str, Any]) -> bool:
    """Whether the key `data` holds the file's lists, and does not make the file one of Label Studio's tasks."""
    data = file.get("data")
    is_task = not file.keys().isdisjoint(("annotations", "predictions", "id"))
    return isinstance(data, dict) and not is_task and not any(isinstance(value, str) for value in data.values())


def is_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and isinstance(item[1], str | int)


def as_intent(node: Any, address: Address, options: ReadOptions, key: str = "") -> ListedIntent | None:
    """The object as an intent, if it has a list of examples and a name. Its `key` in its parent will do for a name."""
    if not isinstance(node, dict) or "annotation_id" in node:
        return None
    lists = [one for one, value in node.items() if isinstance(value, list)]
    if plain_name(options.text_column) not in ("", "text"):
        keys = [one for one in lists if options.fits("text", one)]
    else:
        keys = [one for one in lists if _EXAMPLES.fullmatch(plain_name(one))]
        if not is_row(node, _USUAL):
            others = (one for one in lists if _TEXTS.fullmatch(plain_name(one)))
            keys += sorted(others, key=lambda one: plain_name(one) == "text")  # beside questions, it is their reply
            keys = keys or [one for one in lists if plain_name(one) == _KEYWORDS]
    if not (keys := [one for one in keys if _are_examples(node[one])]):
        return None
    examples_key, name_key = max(keys, key=lambda one: bool(node[one])), name_key_of(node, options)
    if key and plain_name(name_key) not in OWN_NAMES and plain_name(options.label_column) in ("", "label"):
        name_key = ""
    elif not name_key:
        return None
    labelled = {key_for("label", one, options) for one in node[examples_key][:SAMPLE] if isinstance(one, dict)} - {""}
    if labelled and (name_key in labelled or plain_name(name_key) not in OWN_NAMES or len(address) == 1):
        return None  # each example has its own label
    return ListedIntent(node[name_key] if name_key else key, address, name_key, examples_key, node[examples_key])


def _are_examples(items: list[Any]) -> bool:
    return not items or mostly(lambda item: isinstance(read_example(item)[0], str), items[:5])


def are_tokens(groups: list[ListedIntent]) -> bool:
    """Whether the lists are sentences that were split into words, each with its label."""
    repeats = 2 * len({str(group.name) for group in groups}) <= len(groups)
    return repeats and all(isinstance(one, str) and " " not in one for group in groups for one in group.examples)


def is_mapping(node: dict[str, Any], address: Address, options: ReadOptions) -> bool:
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
    return plain_name(address[-1]) == "intents" or not (are_columns or mostly(_is_structural, list(lists)))


def _is_structural(key: str) -> bool:
    kinds = _EXAMPLES, _TEXTS, NO_QUERIES, SPLITS
    return any(kind.fullmatch(plain_name(key)) for kind in kinds) or _USUAL.fits("label", key)


def mostly(test: Callable[[Any], bool], items: list[Any]) -> bool:
    return 2 * sum(map(test, items)) > len(items)
