"""An analysis, with the verdicts that were given after it was begun."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, results_of
from ls_tempura.audit.status import ReviewStatus, audit_rows
from ls_tempura.corpus.table import Corpus, Vote
from ls_tempura.inbox.batches import waiting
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
            "unlabelled": len(waiting(self.analysis.corpus)),
            "labels": len(self.labels),
            "flags": self.flags()["item"].nunique(),
            "deferred": self.flags(deferred=True)["item"].nunique(),
        }

    @cached_property
    def status(self) -> ReviewStatus:
        return ReviewStatus.of(self._corpus, results_of(self.analysis).judgement)

    def flags(self, all: bool = False, deferred: bool = False) -> pd.DataFrame:
        """The flags that await a verdict, or the deferred ones, or `all` the judged queries. Likeliest first."""
        table = self.amend(results_of(self.analysis).flags(all))
        if self.answered:
            notes = {id: outcome.deferred for id, outcome in self.answered.items() if outcome.deferred}
            closed = table["id"].isin(self.answered.keys() - notes.keys())
            closed |= table["item"].isin(self._settled_duplicates)
            table = table.assign(kind=table["kind"].mask(closed, ""), deferred=_replaced(table, "deferred", notes))
        return table if all else table[(table["kind"] != "") & ((table["deferred"] != "") == deferred)]

    @cached_property
    def unanswered(self) -> pd.DataFrame:
        """The flags, and all the other labelled queries that nobody has answered or protected."""
        table, queries = self.flags(all=True), self._corpus.table
        is_settled = (queries["trusted"] | (queries["action"] > 0)).to_numpy()[table.index]
        return table[((table["kind"] != "") | ~is_settled) & (table["deferred"] == "")]

    def audit(self) -> pd.DataFrame:
        """The unanswered queries in the order of the random audit."""
        return self.flags(all=True).loc[audit_rows(self._corpus, results_of(self.analysis).judgement.score)]

    def by_annotator(self, queries: pd.DataFrame, annotator: str) -> pd.DataFrame:
        votes = self.analysis.corpus.table["votes"].iloc[queries.index]
        return queries.loc[[any(vote.annotator == annotator for vote in cast) for cast in votes]]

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
    def _settled_duplicates(self) -> list[str]:
        """The items whose queries had several labels, and have one after the pending fixes."""
        queue = results_of(self.analysis).flags(True)
        before = queue[queue["item"].isin(queue["item"][queue["id"].isin(self.answered)])]
        was, now = (rows.groupby("item")["label"].nunique() for rows in (before, self.amend(before)))
        return was.index[(was > 1) & (now == 1)].tolist()

    @cached_property
    def _corpus(self) -> Corpus:
        """The analysed corpus, with the pending verdicts and undos."""
        corpus = self.analysis.corpus
        if not self.pending:
            return corpus
        table, amended = corpus.table, self.amend(corpus.table[["id", "label"]])
        undone = ((amended["action"] == 0) & (table["action"] > 0)).to_numpy()
        answered = np.flatnonzero(table["id"].isin(self.answered))
        outcomes = [self.answered[id] for id in table["id"].iloc[answered]]
        columns = {}
        for name, blank in Outcome()._asdict().items():
            columns[name] = np.where(undone, blank, table[name])
            columns[name][answered] = [getattr(outcome, name) for outcome in outcomes]
        label = table["former_label"].where(undone & (table["former_label"] != ""), amended["label"])
        return corpus.assign(label=label, **columns)

    @cached_property
    def _outcomes(self) -> list[tuple[tuple[str, str, str], Outcome]]:
        """Those of the pending verdicts that stand, oldest first, each with its query's id, text and label."""
        latest = {action.id: action for action in self.pending}
        outcomes = effects_of(standing(latest.values()), by_id=True).outcomes
        return sorted(outcomes.items(), key=lambda item: item[1].action)


def _replaced(queries: pd.DataFrame, column: str, by_id: dict[str, str]) -> pd.Series:
    return queries["id"].map(by_id).astype("str").fillna(queries[column])
