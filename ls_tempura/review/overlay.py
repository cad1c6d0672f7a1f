"""Laying verdicts over a corpus."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.review.actions import Action
from ls_tempura.review.replay import Row, replay, restored, steps_by_text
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
    if not (steps := steps_by_text(actions)):
        return corpus
    labels, votes, original = (corpus.table[name].tolist() for name in ("label", "votes", "original_votes"))
    for text, rows in _rows_by_text(corpus, steps).items():
        fixed, changed = replay(steps[text], list(rows.values()))
        touched = set().union(*changed.values())
        for number, id in ((number, row.id) for number, row in rows.items() if row.id in touched):
            labels[number], original[number] = fixed[id], votes[number]
            votes[number] = tuple(Vote(vote.annotator, fixed[id]) for vote in votes[number])
    return corpus.assign(label=labels, votes=votes, original_votes=original)


def restoring(corpus: Corpus, actions: Sequence[Action], undone: int) -> Restore:
    """The verdict that gives their old labels back to the rows of a file that already hold this action's fix."""
    steps, found, in_file = steps_by_text(actions), [], {}
    own = {text: step for text in steps for step in steps[text] if step.action == undone}
    for text, rows in _rows_by_text(corpus, own).items():
        found += restored(steps[text], list(rows.values()), own[text])
        in_file[text] = [row.label for row in rows.values()]
    return Restore(tuple(found), {"action": undone, "in_file": in_file})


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
    for fix in reversed(_fixes(actions)):  # a row that moved may have been fixed again under another id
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
