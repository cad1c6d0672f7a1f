"""What people answered, and what their answers mean for a corpus."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.errors import TempuraError
from ls_tempura.studio.config import cell
from ls_tempura.studio.fix import Edit
from ls_tempura.studio.tasks import Task

NAMED_IDS = 5


class Choice(NamedTuple):
    """A query as its reviewer saw it and, for a fix, the label that it should have."""

    id: str
    text: str
    label: str
    new_label: str = ""


class GoldSet(NamedTuple):
    """Queries whose labels are never flagged: by `pattern`, by a `column`'s value, or by `ground_truth`."""

    kind: str
    value: str = ""
    column: str = ""

    def holds(self, task: Task) -> bool:
        """For a set that is not given by a pattern."""
        return task.ground_truth if self.kind == "ground_truth" else cell(task.data, self.column) == self.value

    def __str__(self) -> str:
        filters = {"pattern": f"that match {self.value!r}", "column": f"whose {self.column} is {self.value!r}"}
        return "the queries " + filters.get(self.kind, "marked as ground truth")


class Rename(NamedTuple):
    """Labels that got new names at the same time."""

    names: dict[str, str]
    separator: str
    """What joins the labels of one cell, if it can hold several."""

    def __call__(self, cell: str) -> str:
        labels = cell.split(self.separator) if self.separator else [cell]
        return self.separator.join(sorted({self.names.get(label, label) for label in labels}))

    def __str__(self) -> str:
        return ", ".join(f"{old!r} to {new!r}" for old, new in self.names.items())


@dataclass(frozen=True)
class Action:
    """One thing that a person did, which one undo takes back."""

    id: int
    kind: str
    """accept, dismiss, defer, mute, protect or rename"""
    reviewer: str
    at: str
    detail: Any
    """A deferral's note, the muted labels, or the fields of a gold set or a rename."""
    choices: tuple[Choice, ...]
    edits: tuple[Edit, ...]
    """The journal of a fix in Label Studio."""
    undone: bool

    @property
    def annotators(self) -> list[str]:
        """Whose annotations a fix changed."""
        return sorted({edit.annotator for edit in self.edits} - {""})

    @property
    def summary(self) -> str:
        if self.kind == "mute":
            return "Muted flags between {!r} and {!r}".format(*self.detail)
        if self.kind == "protect":
            return f"Protected {GoldSet(*self.detail)}"
        if self.kind == "rename":
            return f"Followed the renaming of {Rename(*self.detail)}"
        first, ids = self.choices[0], [choice.id for choice in self.choices]
        alike = len({choice[1:] for choice in self.choices}) == 1
        queries = f"query {first.id}" if len(ids) == 1 else f"{len(ids):,} queries"
        if alike and len(ids) > 1:
            queries += f" with the same text ({', '.join(ids[:NAMED_IDS])}{', ...' * (len(ids) > NAMED_IDS)})"
        if self.kind != "accept":
            return f"Kept the label of {queries}" if self.kind == "dismiss" else f"Deferred {queries}: {self.detail}"
        change = f" from {first.label!r}" * bool(first.label) + f" to {first.new_label!r}" if alike else ""
        whose = f", in the annotations of {', '.join(self.annotators)}" if self.annotators else ""
        return f"Fixed {queries}{change}{whose}"


def renaming(actions: Sequence[Action]) -> Callable[[int, str], str]:
    """Gives the name that a label cell has now, from the one that it had at the action with some id."""
    renames = [(action.id, Rename(*action.detail)) for action in actions if action.kind == "rename"]

    def renamed(since: int, cell: str) -> str:
        for id, rename in renames:
            cell = rename(cell) if id > since else cell
        return cell

    return renamed


def with_new_names(actions: Sequence[Action]) -> list[Action]:
    """The actions as if their labels had always had the names that they have now."""
    renamed = renaming(actions)

    def follow(action: Action) -> Action:
        now = partial(renamed, action.id)
        choices = tuple(Choice(id, text, now(label), now(new)) for id, text, label, new in action.choices)
        detail = sorted(map(now, action.detail)) if action.kind == "mute" else action.detail
        return replace(action, choices=choices, detail=detail)

    return list(map(follow, actions))


def with_repeats(choices: Sequence[Choice], corpus: Corpus) -> list[Choice]:
    """The choices, then the same for each other row with the text and label of one."""
    chosen, alike = {c.id: c for c in choices}, {(c.text, c.label): c for c in choices}
    for id, text, label in _with_texts(corpus, {text for text, _ in alike}).values():
        if (text, label) in alike:
            chosen.setdefault(id, alike[text, label]._replace(id=id))
    return list(chosen.values())


def refuse_stale(choices: Sequence[Choice], seen: dict[str, tuple[str, str]]) -> None:
    for choice in choices:
        if choice.id not in seen:
            raise TempuraError(f"There is no query {choice.id!r} any more. Look at the flags again.")
        if seen[choice.id] != (choice.text, choice.label):
            raise TempuraError(f"Query {choice.id} has changed since you saw it. Look at it again.")


def with_fixes(corpus: Corpus, actions: Sequence[Action]) -> Corpus:
    """A file's corpus with its fixes laid over it. They follow the text and label, since rows move."""
    fixes = [{(c.text, c.label): c.new_label for c in action.choices} for action in actions if action.kind == "accept"]
    if not fixes:
        return corpus
    table = corpus.table
    labels, votes, original = (table[name].tolist() for name in ("label", "votes", "original_votes"))
    rows: dict[str, list[int]] = {text: [] for fix in fixes for text, _ in fix}
    for row, (_, text, _) in _with_texts(corpus, list(rows)).items():
        rows[text].append(row)
    for fix in fixes:
        for row, label in [(r, new) for (text, old), new in fix.items() for r in rows[text] if labels[r] == old]:
            labels[row], original[row] = label, original[row] or votes[row]
            votes[row] = tuple(Vote(vote.annotator, label) for vote in votes[row])
    return corpus.assign(label=labels, votes=votes, original_votes=original)


def with_verdicts(corpus: Corpus, actions: Sequence[Action], by_id: bool) -> Corpus:
    """The corpus with `trusted` and `deferred` set, for as long as a query's text and label stay as they were."""
    latest: dict[tuple[str, str, str], tuple[bool, str]] = {}
    for action in actions:
        queries = {(choice.id * by_id, choice.text, choice.new_label or choice.label) for choice in action.choices}
        trusted = action.kind == "dismiss" or (action.kind == "accept" and len(queries) == 1)
        note = action.detail if action.kind == "defer" else ""
        latest |= dict.fromkeys(queries, (trusted, note))
    if not latest:
        return corpus
    confirmed, notes = np.zeros(len(corpus), bool), np.full(len(corpus), "", object)
    for row, (id, text, label) in _with_texts(corpus, {text for _, text, _ in latest}).items():
        confirmed[row], notes[row] = latest.get((id * by_id, text, label), (False, ""))
    return corpus.assign(trusted=confirmed, deferred=notes)


def _with_texts(corpus: Corpus, texts: Collection[str]) -> dict[int, tuple[str, str, str]]:
    """The id, text and label of each row that has one of these texts."""
    rows = corpus.table.loc[corpus.table["text"].isin(texts), ["id", "text", "label"]]
    return {row: (id, text, label) for row, id, text, label in rows.itertuples(name=None)}
