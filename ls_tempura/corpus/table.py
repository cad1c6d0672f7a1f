"""The table of queries that every source is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import multimode
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Ints
from ls_tempura.corpus.distinct import Distinct
from ls_tempura.corpus.limits import ONLY_A_LINK
from ls_tempura.errors import TempuraError

PATH_SEPARATOR = " > "
"""Joins the levels of a taxonomy path into one label."""


class Vote(NamedTuple):
    """One annotator's latest label for a query."""

    annotator: str
    label: str


def majority(votes: Sequence[Vote]) -> str:
    """The label with the most votes, or nothing when there is a tie."""
    winners = multimode(vote.label for vote in votes)
    return winners[0] if len(winners) == 1 else ""


class Span(NamedTuple):
    """Characters of a query that a person labelled, such as a drug's name."""

    start: int
    end: int
    label: str


DEFAULTS: dict[str, Any] = {
    "label": "",  # empty when unlabelled, skipped or tied
    "prediction": "",  # the user's own model, never ours
    "frequency": 1,
    "date": pd.NaT,
    "votes": (),  # tuple[Vote, ...]
    "original_votes": (),  # the votes as they were before our fixes; empty when there was no fix
    "spans": (),  # tuple[Span, ...]
    "trusted": False,  # a person confirmed this label, so it is never flagged
    "deferred": "",  # the note of a person who put this query's flag off
    "action": 0,  # the number of the latest standing verdict on this query; 0 when there is none
    "filled": False,  # that verdict gave the query its first label, and so says nothing about wrong ones
    "former_label": "",  # the label before the first standing fix; empty when there was no fix
}
"""The columns beside `id` and `text`, which are both strings."""
_OF_LABELS = ("label", "labels", "majority", "purity", "error_rate", "flags")
_OF_PREDICTIONS = ("prediction", "predictions", "predicted", "agreement")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A source's queries, one to a row, indexed from 0."""

    table: pd.DataFrame
    model: str = ""
    """Where `prediction` came from: a column's name or a model version. Empty when there is none."""
    label_sep: str = ""
    """What joins a query's labels, in sorted order. Empty when each query has one label."""
    skipped: tuple[tuple[str, str], ...] = ()
    """The id of each query that could not be read, with the reason."""
    notes: tuple[str, ...] = ()
    """What was assumed or left out in reading it."""
    label_advice: str = ""
    """Where the labels may be, if none were found."""
    places: pd.Index | None = None
    """Where each query stood in the columns that it was read from."""
    index: pd.Index | None = None
    """If those were a user's DataFrame, its index."""
    known_distinct: Distinct | None = None

    @classmethod
    def of(cls, columns: dict[str, Sequence[Any] | pd.Series], **details: Any) -> Self:
        """A corpus from `text` and any other columns. Ids default to row numbers from 1."""
        table = pd.DataFrame(columns)
        if table.empty and (links := [id for id, reason in details.get("skipped", ()) if reason == ONLY_A_LINK]):
            raise TempuraError(
                f"The texts are only links or paths, as in query {links[0]}, and what they lead to is not read. "
                "Put the words themselves in the data, or name where they are with --text-column."
            )
        places, table = table.index, table.reset_index(drop=True)
        if "id" not in table:
            table["id"] = np.arange(1, len(table) + 1)
        for name, default in DEFAULTS.items():
            if name not in table:
                table[name] = [default] * len(table) if default == () else default
        strings = dict.fromkeys(["id", "text", "label", "prediction", "deferred", "former_label"], "str")
        return cls(table[["id", "text", *DEFAULTS]].astype(strings), places=places, **details)

    def __len__(self) -> int:
        return len(self.table)

    def assign(self, **columns: Any) -> Self:
        """A copy with these columns replaced."""
        known = None if "text" in columns else self.known_distinct
        return replace(self, table=self.table.assign(**columns), known_distinct=known)

    def subset(self, kept: Bools) -> Self:
        return replace(self, table=self.table[kept].reset_index(drop=True), known_distinct=None)

    def sharing(self, distinct: Distinct) -> Self:
        """A copy that takes its distinct texts from a corpus with the same texts in the same order."""
        return replace(self, known_distinct=distinct)

    @property
    def reviewed(self) -> Bools:
        """The rows whose label a reviewer has fixed or kept. Protecting a row or giving it a first label is neither."""
        table = self.table
        answered = (table["action"] > 0) & ((table["trusted"] & ~table["filled"]) | (table["former_label"] != ""))
        return answered.to_numpy(bool)

    def missing_labels(self) -> str:
        """What to say if nobody has labelled a query, so that no flags are not taken for no errors."""
        if (self.table["label"] != "").any() or any(self.table["votes"]):
            return ""
        advice = self.label_advice or "Label some first, or name where the labels are with --label-column."
        return f"No query has a label, so none can be judged. {advice}"

    def require_labels(self) -> None:
        if missing := self.missing_labels():
            raise TempuraError(missing)

    def split(self, label: str) -> list[str]:
        """The labels in one `label` cell."""
        if not label:
            return []
        return label.split(self.label_sep) if self.label_sep else [label]

    def row(self, id: str | int) -> int:
        found = np.flatnonzero(self.table["id"] == str(id))
        if not len(found):
            raise TempuraError(f"No query has the id {str(id)[:80]!r}. List the queries to see their ids.")
        return int(found[0])

    def as_indexed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A table of rows under the index of the user's DataFrame, if there is one, so that `.loc` finds them there."""
        return rows if self.index is None or self.places is None else rows.set_axis(self.index[self.places[rows.index]])

    def without_unused(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of its queries or groups, less the columns that a source with no labels leaves empty."""
        if any("label" in rows and (rows["label"] != "").any() for rows in (self.table, table)):
            return table
        return table.drop(columns=[*_OF_LABELS, *(() if self.model else _OF_PREDICTIONS)], errors="ignore")

    def written(self, texts: Ints) -> list[str]:
        """Each of these distinct texts as one of its rows has it. Which one does not depend on the rows' order."""
        rows = self.rows_of(np.unique(texts))
        spellings = pd.DataFrame({"text": self.table["text"].array[rows], "number": self.distinct.of_row[rows]})
        chosen = spellings.drop_duplicates("text").sort_values("text").drop_duplicates("number", keep="last")
        return chosen.set_index("number")["text"].reindex(texts).tolist()

    def rows_of(self, texts: Ints) -> Ints:
        """The rows that have these distinct texts, in order."""
        return self.distinct.rows_of(texts)

    @cached_property
    def distinct(self) -> Distinct:
        return self.known_distinct or Distinct.among(self.table["text"])
