"""An analysis, with the verdicts that were given after it was begun."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.corpus.table import Vote
from ls_tempura.review.actions import Action, effects_of, standing
from ls_tempura.review.verdicts import Outcome
from ls_tempura.sources.state import SourceState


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
    def answered(self) -> dict[str, Outcome]:
        """What the pending verdicts say of each query that has one, by id."""
        return {id: outcome for (id, _, _), outcome in self._outcomes}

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
            notes = {id: outcome.deferred for id, outcome in self.answered.items() if outcome.deferred}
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
        """A table of queries, with the labels of pending fixes, and the `action` that last answered each."""
        analysed = self.analysis.corpus.table["action"].to_numpy()[queries.index]
        if not self.pending:
            return queries.assign(action=analysed)
        taken_back = [action.id for action in self.pending if not action.choices or action.undone]
        actions = queries["id"].map({id: outcome.action for id, outcome in self.answered.items()})
        return queries.assign(
            label=_replaced(queries, "label", {id: label for (id, _, label), _ in self._outcomes}),
            action=np.where(actions.isna(), analysed * ~np.isin(analysed, taken_back), actions).astype(int),
        )

    def expects(self, analysed: SourceState, now: SourceState) -> bool:
        """Whether the only change is that unflagged queries got the labels that we predicted for them."""
        old, new = analysed.corpus.table, now.corpus.table
        labelling = ["label", "votes"]
        same_rules = replace(analysed, corpus=now.corpus) == now
        if not (same_rules and old.drop(columns=labelling).equals(new.drop(columns=labelling))):
            return False
        judgement, changed = results_of(self.analysis).judgement, new[(old[labelling] != new[labelling]).any(axis=1)]
        return len(changed) > 0 and all(
            not judgement.kind[row] and {label, *(vote.label for vote in votes)} == {judgement.held_out[row]}
            for row, label, votes in changed[labelling].itertuples()
        )

    @cached_property
    def _outcomes(self) -> list[tuple[tuple[str, str, str], Outcome]]:
        """Those of the pending verdicts that stand, oldest first, each with its query's id, text and label."""
        latest = {action.id: action for action in self.pending}
        outcomes = effects_of(standing(latest.values()), by_id=True).outcomes
        return sorted(outcomes.items(), key=lambda item: item[1].action)


def _replaced(queries: pd.DataFrame, column: str, by_id: dict[str, str]) -> pd.Series:
    return queries["id"].map(by_id).astype("str").fillna(queries[column])
