"""What the user was last shown, so that a verdict given by id alone is about the query that they saw."""

import zlib
from collections.abc import Sequence

from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import quoted
from ls_tempura.errors import TempuraError
from ls_tempura.review.verdicts import Choice
from ls_tempura.sources.origin import Origin


def remember(origin: Origin, corpus: Corpus) -> None:
    """Store each labelled query's label, and a checksum of its text."""
    table = corpus.table.loc[corpus.table["label"] != "", ["id", "text", "label"]]
    queries = {
        id: [_checksum(text), label] for id, text, label in zip(*(table[c].tolist() for c in table), strict=True)
    }
    shown = {"since": max((action.id for action in origin.store.actions()), default=0), "queries": queries}
    if queries:
        origin.store.remember(**{_name(origin): shown})


def refuse_changed(origin: Origin, corpus: Corpus, choices: Sequence[Choice], reviewer: str) -> None:
    """Refuse if anyone but the reviewer has changed or answered a query since it was shown.

    The refusal shows the query, so the same verdict is taken when it is given again.
    """
    shown = origin.store.fact(_name(origin), {"since": 0, "queries": {}})
    later = [
        (a, {c.id: c for c in a.verdict.choices}) for a in origin.store.actions() if a.id > shown["since"] or a.undone
    ]
    renamed = origin.renaming(shown["since"])
    for id, text, label, _ in (choice for choice in choices if choice.id in shown["queries"]):
        checksum, seen_label = shown["queries"][id]
        answers = [(action, chosen[id]) for action, chosen in later if id in chosen]
        others = [
            action for action, _ in answers if action.reviewer != reviewer and action.choices and not action.undone
        ]
        own_labels = {cell for _, choice in answers for cell in (choice.label, choice.new_label)}
        if (
            others
            or checksum != _checksum(text)
            or label.casefold() not in map(str.casefold, {renamed(seen_label), *own_labels})
        ):
            remember(origin, corpus)
            answered = f", and {others[-1].reviewer} answered it ({others[-1].summary})" if others else ""
            raise TempuraError(
                f"Query {id} has changed since you saw it: it is now {quoted(text)} and labelled {label!r}{answered}. "
                "If your verdict still holds, give it again."
            )


def _name(origin: Origin) -> str:
    return f"shown of {origin.scope()['label_column']}"


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
