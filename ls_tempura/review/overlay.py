"""Laying verdicts over a corpus."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.review.actions import Action
from ls_tempura.review.verdicts import Choice, Effects, Outcome, Restore


class Fix(NamedTuple):
    action: Action
    choice: Choice


def with_outcomes(corpus: Corpus, effects: Effects) -> Corpus:
    """The corpus with a column for each field of `Outcome`."""
    if not effects.outcomes:
        return corpus
    columns = [np.full(len(corpus), blank, object if blank == "" else None) for blank in Outcome()]
    for row, query in rows_with(corpus, {text for _, text, _ in effects.outcomes}).items():
        for column, value in zip(columns, effects.outcome(*query[:3]), strict=True):
            column[row] = value
    return corpus.assign(**dict(zip(Outcome._fields, columns, strict=True)))


def with_fixes(corpus: Corpus, actions: Sequence[Action]) -> Corpus:
    """A file's corpus with its fixes. They follow the text and label, since rows move."""
    by_text = defaultdict(list)
    for fix in _fixes(actions):
        by_text[fix.choice.text].append(fix)
    if not by_text:
        return corpus
    labels, votes, original = (corpus.table[name].tolist() for name in ("label", "votes", "original_votes"))
    replays: dict[tuple[str, str, str], str | None] = {}
    own_ids = {fix.choice.id for fixes in by_text.values() for fix in fixes}
    for row, (id, text, label, _) in rows_with(corpus, by_text).items():
        key = id if id in own_ids else "", text, label
        if key not in replays or votes[row]:
            replays[key] = _replay(by_text[text], id, label, votes[row])
        if (fixed := replays[key]) is not None:
            labels[row], original[row] = fixed, votes[row]
            votes[row] = tuple(Vote(vote.annotator, fixed) for vote in votes[row])
    return corpus.assign(label=labels, votes=votes, original_votes=original)


def with_repeats(choices: Sequence[Choice], corpus: Corpus) -> list[Choice]:
    """The choices, then the same for each other row with the text and label of one."""
    chosen, alike = {c.id: c for c in choices}, {(c.text, c.label): c for c in choices}
    for id, text, label, _ in rows_with(corpus, {text for text, _ in alike}).values():
        if (text, label) in alike:
            chosen.setdefault(id, alike[text, label]._replace(id=id))
    return list(chosen.values())


def lapsed(corpus: Corpus, actions: Sequence[Action], by_id: bool) -> list[Fix]:
    """Each query's last fix, if the corpus does not show it: the query is gone, or its text or label was edited."""
    key, last = Effects(by_id).key, {(fix.choice.id, fix.choice.text): fix for fix in _fixes(actions)}
    present = {key(*query[:3]) for query in rows_with(corpus, {text for _, text in last}).values()}
    for fix in reversed(last.values()):  # a row that moved may have been fixed again under another id
        if key(*fix.choice[:2], fix.choice.new_label) in present:
            present.add(key(*fix.choice[:3]))
    return [fix for fix in last.values() if key(*fix.choice[:2], fix.choice.new_label) not in present]


def rows_with(corpus: Corpus, texts: Collection[str]) -> dict[int, Choice]:
    """Each row that has one of these texts, by its number."""
    rows = corpus.table.loc[corpus.table["text"].isin(list(texts)), ["id", "text", "label"]]
    return {row: Choice(id, text, label) for row, id, text, label in rows.itertuples(name=None)}


def _fixes(actions: Iterable[Action]) -> list[Fix]:
    return [Fix(action, choice) for action in actions if action.verdict.relabels for choice in action.choices]


def _replay(fixes: Sequence[Fix], id: str, label: str, votes: Sequence[Vote]) -> str | None:
    """The label that its text's fixes give a row, if any does. Those that the file holds are not made again."""
    agreed = all(vote.label == label for vote in votes)
    own = [fix for fix in fixes if fix.choice.id == id]
    held = [action.id for action, choice in own if agreed and choice.new_label == label]
    held += [action.id - 1 for action, choice in own if isinstance(action.verdict, Restore) and choice.label == label]
    last, fixed = max(held, default=0), None
    for action, choice in fixes:
        reaches = choice.id == id or not isinstance(action.verdict, Restore)
        if action.id > last and reaches and choice.label == (label if fixed is None else fixed):
            last, fixed = action.id, choice.new_label
    return fixed
