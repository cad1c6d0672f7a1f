"""Fixing a bot's JSON. An example that is listed under an intent moves to another, written exactly as it was."""

from collections import Counter, defaultdict
from operator import eq
from typing import Any

import pandas as pd

from ls_tempura.corpus.cells import as_labels, as_text
from ls_tempura.corpus.columns import ReadOptions
from ls_tempura.corpus.documents import outermost, read_json
from ls_tempura.corpus.frames import label_key
from ls_tempura.corpus.nesting import find_queries, value_at
from ls_tempura.corpus.shapes import Address, ListedIntent, name_key_of
from ls_tempura.errors import TempuraError
from ls_tempura.exports.editors import Changes, json_text, spliced


def edit(text: str, table: pd.DataFrame, changes: Changes) -> str:
    if "is_grouped" not in table.attrs:
        return _with_declared(json_text.edit(text, table, changes), table, changes)
    options = ReadOptions(text_column=table.columns[0], label_column=table.columns[1])
    labels = {row: label for (row, _), label in changes.items()}
    edited = _moved(_with_homes(text, options, labels), options, labels)
    if _queries(read_json(edited, options), {}) != _queries(table, labels):
        raise TempuraError("With these fixes, its intents could no longer be found. Export it as CSV.")
    return edited


def _with_declared(text: str, table: pd.DataFrame, changes: Changes) -> str:
    """If a list of `intents` stands beside the examples, as in LUIS and CLU, it gains any label that is new."""
    if len(address := table.attrs["lists"][0]) < 2 or "intents" not in table.attrs["other_keys"]:
        return text
    holder = value_at(outermost(text), address[:-1])
    declared = holder.get("intents") if isinstance(holder, dict) else None
    if not (isinstance(declared, list) and declared and all(isinstance(one, dict) for one in declared)):
        return text
    key = name_key_of(declared[0], ReadOptions())
    used = {label for (_, at), new in changes.items() if "intent" in table.columns[at] for label in as_labels(new)}
    new = [{key: label} for label in sorted(used - {"", *(one.get(key) for one in declared)}) if key]
    return json_text.with_values(text, {(*address[:-1], "intents"): declared + new})


def _with_homes(text: str, options: ReadOptions, labels: dict[int, Any]) -> str:
    """The text with a list of examples for each of the labels, if only an empty one."""
    values = outermost(text)
    groups = find_queries(values, options)[0]
    owners, known = [group for group in groups for _ in group.examples], {_key(group.name) for group in groups}
    homeless = {label: owners[row] for row, label in sorted(labels.items()) if _key(label) not in known}
    count = len(values)
    if homeless and count == 1 and groups[0].address == (0,):
        raise TempuraError("It holds one intent, and has no place for another. Export it as CSV.")
    for label, model in homeless.items():
        _add_intent(value_at(values, model.address[:-1]), label, model)
    if not homeless:
        return text
    text = json_text.with_values(text, {(at,): value for at, value in enumerate(values[:count])})
    body, newline = text.rstrip(), "\r\n" if "\r\n" in text else "\n"
    return newline.join([body, *map(json_text.writer_like(text), values[count:])]) + text[len(body) :]


def _add_intent(siblings: Any, name: Any, model: ListedIntent) -> None:
    """Give examples to an intent that is declared with none, or add one with the same lists as the model's."""
    if not model.examples_key:
        siblings[name] = []
        return
    for key, intent in siblings.items() if isinstance(siblings, dict) else enumerate(siblings):
        if isinstance(intent, dict) and (intent.get(model.name_key) if model.name_key else key) == name:
            intent[model.examples_key] = []
            return
    lists: dict[str, Any] = {key: [] for key, value in siblings[model.address[-1]].items() if isinstance(value, list)}
    intent = ({model.name_key: name} if model.name_key else {}) | lists
    if isinstance(siblings, dict):
        siblings[name] = intent
    else:
        siblings.append(intent)


def _moved(text: str, options: ReadOptions, labels: dict[int, Any]) -> str:
    """Each example goes to the end of its new intent."""
    groups, members = find_queries(outermost(text), options)[0], json_text.members_by_address(text)
    places, homes = [(group, at) for group in groups for at in range(len(group.examples))], defaultdict(list)
    for group in groups:
        homes[_key(group.name)].append(group)
    leaving: dict[Address, set[int]] = defaultdict(set)
    arriving: dict[Address, list[tuple[Address, int]]] = defaultdict(list)
    for row, label in sorted(labels.items()):
        group, at = places[row]
        leaving[_list_of(group)].add(at)
        arriving[_list_of(_nearest(homes[_key(label)], group))].append((_list_of(group), at))

    def written(address: Address, at: int) -> str:
        return text[members(address)[at].start : members(address)[at].end]

    def lead(address: Address, at: int) -> str:
        return text[members(address)[at].lead : members(address)[at].start]

    def refilled(address: Address) -> tuple[int, int, str]:
        place, own = members(address[:-1])[address[-1]], members(address)
        model = address if own else arriving[address][0][0]
        first, count = lead(model, 0), len(members(model))
        comma = lead(model, count - 1) if count > 1 else f",{first}" if first else usual_comma
        items = [(lead(address, at) if at else comma, written(address, at)) for at in own if at not in leaving[address]]
        items += [(comma, written(*example)) for example in arriving[address]]
        body = "".join((before if at else first) + item for at, (before, item) in enumerate(items))
        closing = text[members(model)[count - 1].end : members(model[:-1])[model[-1]].end]
        return place.start, place.end, f"[{body}{closing}" if items else "[]"

    usual_comma = json_text.writer_like(text)([0, 0]).strip("[0]")
    return spliced(text, map(refilled, {*leaving, *arriving}))


def _nearest(homes: list[ListedIntent], group: ListedIntent) -> ListedIntent:
    """The one whose address starts most like the group's, such as the same intent in the same language."""
    return max(homes, key=lambda home: list(map(eq, home.address[:-1], group.address)))


def _list_of(group: ListedIntent) -> Address:
    return (*group.address, group.examples_key) if group.examples_key else group.address


def _key(label: Any) -> str:
    return label_key(as_text(label))


def _queries(table: pd.DataFrame, labels: dict[int, Any]) -> Counter[tuple[str, str]]:
    """Each text with its intent, in no order. `labels` replace those of their rows."""
    given = dict(enumerate(table.iloc[:, 1])) | labels
    return Counter(zip(map(str, table.iloc[:, 0]), map(_key, given.values()), strict=True))
