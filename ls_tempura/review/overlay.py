"""Laying verdicts over a corpus."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.review.actions import Action
from ls_tempura.review.replay import Row, matched, replay, steps_by_text
from ls_tempura.review.verdicts import Choice, Effects, Outcome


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
    if not (steps := steps_by_text(actions)):
        return corpus
    labels, votes, original = (corpus.table[name].tolist() for name in ("label", "votes", "original_votes"))
    for text, rows in _rows_by_text(corpus, steps).items():
        changes = replay(steps[text], list(rows.values()))
        for number, row in rows.items():
            if given := list(changes[row.id].values()):
                labels[number], original[number] = given[-1], votes[number]
                votes[number] = tuple(Vote(vote.annotator, given[-1]) for vote in votes[number])
    return corpus.assign(label=labels, votes=votes, original_votes=original)


def restoring(corpus: Corpus, actions: Sequence[Action], undone: int) -> list[Choice]:
    """For each row of a file that already holds this action's fix, the choice that gives its old label back."""
    steps, found = steps_by_text(actions), []
    own = {text: step for text in steps for step in steps[text] if step.action == undone}
    for text, rows in _rows_by_text(corpus, own).items():
        changes = replay(steps[text], list(rows.values()))
        others = {r.id: [r.label, *changes[r.id].values()][-1] for r in rows.values() if undone not in changes[r.id]}
        held = matched([choice.reversed() for choice in own[text].choices], others)
        missing = len(own[text].choices) - (len(rows) - len(others))
        found += [c._replace(id=id) for place, (id, c) in enumerate(held.items()) if id == c.id or place < missing]
    return found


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


def _rows_by_text(corpus: Corpus, texts: Collection[str]) -> dict[str, dict[int, Row]]:
    votes, by_text = corpus.table["votes"].tolist(), defaultdict[str, dict[int, Row]](dict)
    for number, (id, text, label, _) in rows_with(corpus, texts).items():
        by_text[text][number] = Row(id, label, all(vote.label == label for vote in votes[number]))
    return by_text
