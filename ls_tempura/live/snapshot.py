"""An analysis, with the verdicts that were given after it was begun."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from ls_tempura.analysis.analysis import Analysis
from ls_tempura.corpus.table import Vote
from ls_tempura.sources.opening import Action, SourceState


@dataclass(frozen=True, eq=False)
class Snapshot:
    analysis: Analysis
    labels: list[str]
    """The labels that a fix may give."""
    version: int
    """Counts the analyses of this source, from 1."""
    pending: tuple[Action, ...] = ()
    """Actions and undos that the analysis may not know of, oldest first."""

    def after(self, action: Action) -> Self:
        return replace(self, pending=(*self.pending, action))

    @cached_property
    def answered(self) -> dict[str, Action]:
        """The pending verdict on each query that has one, by id."""
        return {choice.id: action for action in self._standing for choice in action.choices}

    @cached_property
    def counts(self) -> dict[str, int]:
        labels = self.analysis.corpus.table["label"]
        return {
            "queries": len(labels),
            "labelled": int((labels != "").sum()),
            "labels": len(self.labels),
            "flags": len(self.flags()),
            "deferred": len(self.flags(deferred=True)),
        }

    def flags(self, all: bool = False, deferred: bool = False, annotator: str = "") -> pd.DataFrame:
        """The flags that await a verdict, or the deferred ones, or `all` the judged queries. Likeliest first."""
        table = self.amend(self.analysis.flags(all))
        if self.answered:
            notes = {id: action.detail for id, action in self.answered.items() if action.kind == "defer"}
            closed = table["id"].isin(self.answered.keys() - notes.keys())
            table = table.assign(kind=table["kind"].mask(closed, ""), deferred=_replaced(table, "deferred", notes))
        if not all:
            table = table[(table["kind"] != "") & ((table["deferred"] != "") == deferred)]
        if annotator:
            votes = self.analysis.corpus.table["votes"].iloc[table.index]
            table = table.loc[[any(vote.annotator == annotator for vote in cast) for cast in votes]]
        return table

    def votes(self, id: str) -> tuple[Vote, ...]:
        table = self.analysis.corpus.table
        return tuple(table["votes"][table["id"] == id].iloc[0])

    def amend(self, queries: pd.DataFrame) -> pd.DataFrame:
        """A table of queries, with the labels that pending fixes gave them."""
        fixes = {c.id: c.new_label for action in self._standing for c in action.choices if c.new_label}
        return queries.assign(label=_replaced(queries, "label", fixes)) if fixes else queries

    def expects(self, analysed: SourceState, now: SourceState) -> bool:
        """Whether all that is new is labels, on queries with no flag, that are our own held-out predictions."""
        old, new = analysed.corpus.table, now.corpus.table
        labelling = ["label", "votes"]
        same_rules = replace(analysed, corpus=now.corpus) == now
        if not (same_rules and old.drop(columns=labelling).equals(new.drop(columns=labelling))):
            return False
        judgement, changed = self.analysis.judgement, new[(old[labelling] != new[labelling]).any(axis=1)]
        return len(changed) > 0 and all(
            not judgement.kind[row] and {label, *(vote.label for vote in votes)} == {judgement.held_out[row]}
            for row, label, votes in changed[labelling].itertuples()
        )

    @property
    def _standing(self) -> list[Action]:
        undone = {action.id for action in self.pending if action.undone}
        return [action for action in self.pending if action.id not in undone]


def _replaced(queries: pd.DataFrame, column: str, by_id: dict[str, str]) -> pd.Series:
    return queries["id"].map(by_id).astype("str").fillna(queries[column])
