"""What the user was last shown, so that a verdict given by id alone is about the query that they saw."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import quoted
from ls_tempura.errors import TempuraError
from ls_tempura.review.actions import Action, renaming
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.origin import Origin

MOST_UNLABELLED = 200_000
"""A larger source's unlabelled queries are not remembered. It is twice the largest log that the inbox is made for."""
LISTED = 5


def remember(origin: Origin, corpus: Corpus) -> None:
    """Store each query's label, and a checksum of its text."""
    table = corpus.table if len(corpus) <= MOST_UNLABELLED else corpus.table[corpus.table["label"] != ""]
    rows = zip(*(table[column].tolist() for column in ("id", "text", "label")), strict=True)
    queries = {id: [_checksum(text), label] for id, text, label in rows}
    since = max((action.id for action in origin.store.actions()), default=0)
    origin.store.remember(**{_name(origin): {"since": since, "queries": queries}})


def remember_suggestions(origin: Origin, flags: pd.DataFrame | None) -> None:
    """Store the suggestions of these flags, or forget the earlier ones."""
    rows = () if flags is None else flags[["id", "text", "label", "suggestion"]].to_numpy()
    listed = {id: [_checksum(text), label, suggestion] for id, text, label, suggestion in rows}
    origin.store.remember(**{f"suggestions {_name(origin)}": listed})


def suggestions(origin: Origin, queries: Sequence[Choice]) -> dict[Choice, str]:
    """The stored suggestions of those of these queries that are still as they were shown."""
    listed = origin.store.fact(f"suggestions {_name(origin)}", {})
    same = (query for query in queries if listed.get(query.id, [])[:2] == [_checksum(query.text), query.label])
    return {query: label for query in same if (label := origin.suggestion_shown(query, listed[query.id][2]))}


def existing(corpus: Corpus, ids: Sequence[str]) -> dict[str, Choice]:
    """The queries with these ids. An id that none has is refused."""
    rows = corpus.table.loc[corpus.table["id"].isin(ids), ["id", "text", "label"]].itertuples(index=False)
    found = {id: Choice(id, text, label) for id, text, label in rows}
    if missing := [id for id in ids if id not in found]:
        raise TempuraError(f"There is no query with the id {missing[0]!r}. `ls-tempura flags` lists the ids.")
    return found


def choices_for(origin: Origin, corpus: Corpus, ids: Sequence[str], reviewer: str) -> list[Choice]:
    """The queries with these ids, unless anyone but the reviewer has changed or answered one since it was shown.

    A refusal shows the queries that it names, so the same verdict on those is taken when it is given again.
    """
    found = existing(corpus, ids)
    shown, actions = origin.store.fact(_name(origin), {"since": 0, "queries": {}}), origin.store.actions()
    if changes := dict(islice(_changes(shown, actions, found, reviewer), LISTED)):
        now = max((action.id for action in actions), default=0)
        shown["queries"] |= {id: [_checksum(text), label, now] for id, text, label, _ in changes}
        origin.store.remember(**{_name(origin): shown})
        raise TempuraError(f"{' '.join(changes.values())} If your verdict still holds, give it again.")
    return [found[id] for id in ids]


def _changes(
    shown: dict[str, Any], actions: Sequence[Action], queries: dict[str, Choice], reviewer: str
) -> Iterator[tuple[Choice, str]]:
    """The queries that are not as they were shown, each with a sentence that says how it is now."""
    answers, renamed = defaultdict(list), renaming(actions)
    for action in actions:
        for choice in (choice for choice in action.verdict.choices if choice.id in queries):
            answers[choice.id].append((action, choice))
    for id, text, label, _ in (query for query in queries.values() if query.id in shown["queries"]):
        checksum, seen_label, since = (*shown["queries"][id], shown["since"])[:3]
        later = [(action, choice) for action, choice in answers[id] if action.id > since or action.undone]
        others = [a for a, _ in later if a.reviewer != reviewer and a.choices and not a.undone]
        known = {renamed(since, seen_label), *(cell for _, choice in later for cell in choice[2:])}
        if others or checksum != _checksum(text) or label.casefold() not in map(str.casefold, known):
            answered = f", and {others[-1].reviewer} answered it ({others[-1].summary})" if others else ""
            now = f"it is now {quoted(text)} and labelled {label!r}{answered}"
            yield queries[id], f"Query {id} has changed since you saw it: {now}."


def _name(origin: Origin) -> str:
    return f"shown of {origin.scope()['label_column']}"


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
