"""One cluster of a corpus, seen through filters."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Ints
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Tally
from ls_tempura.errors import TempuraError


@dataclass(frozen=True)
class Filters:
    """Which queries count. Dates are written year first, and both ends are included."""

    label: str = ""
    prediction: str = ""
    since: str = ""
    until: str = ""
    min_words: int = 0

    def keep(self, corpus: Corpus) -> Bools:
        table = corpus.table
        kept = np.ones(len(table), bool)
        for column, wanted in (("label", self.label), ("prediction", self.prediction)):
            if wanted:
                cells = [cell for cell in table[column].unique() if wanted.lower() in corpus.split(cell.lower())]
                if not cells:
                    known = {label for cell in table[column].unique() for label in corpus.split(cell)}
                    near = get_close_matches(wanted[:100], known, n=1, cutoff=0)
                    remedy = f"Did you mean {near[0]!r}?" if near else f"Name their column with --{column}-column."
                    raise TempuraError(f"No query has the {column} {wanted[:100]!r}. {remedy}")
                kept &= table[column].isin(cells).to_numpy()
        if self.since or self.until:
            if table["date"].isna().all():
                raise TempuraError(
                    "The source has no clear dates. Name a column of dates like 2026-12-31 with --date-column."
                )
            days = pd.to_datetime(table["date"], utc=True).dt.tz_localize(None).dt.normalize()
            kept &= days.between(_day(self.since) or days.min(), _day(self.until) or days.max()).to_numpy()
        if self.min_words:
            lengths = np.array([key.count(" ") + 1 for key in corpus.distinct.keys])
            kept &= lengths[corpus.distinct.of_row] >= self.min_words
        return kept


def _day(text: str) -> pd.Timestamp | None:
    try:
        return pd.to_datetime(text, format="%Y-%m-%d") if text else None
    except ValueError as error:
        raise TempuraError(f"{text[:40]!r} is not a date. Write it as 2026-12-31.") from error


class Cluster:
    def __init__(
        self, hierarchy: Hierarchy, corpus: Corpus, tally: Callable[[], Tally], path: Sequence[str], filters: Filters
    ) -> None:
        self._hierarchy, self._corpus, self._tally = hierarchy, corpus, tally
        self._number = hierarchy.find(path)
        self._kept = filters.keep(corpus)
        self.path = hierarchy.path(self._number)

    @cached_property
    def rows(self) -> Ints:
        rows = self._corpus.rows_of(self._hierarchy.texts(self._number))
        return rows[self._kept[rows]]

    def subclusters(self) -> pd.DataFrame:
        """The clusters one step down, with the most unique queries first."""
        sizes = self._sizes(*self._hierarchy.below(self._number))
        sizes.insert(0, "node", self._hierarchy.nodes(sizes.index.to_numpy()))
        return sizes.sort_values(["queries", "frequency", "node"], ascending=[False, False, True], ignore_index=True)

    def find(self, word: str) -> pd.DataFrame:
        """The clusters at any depth below that end in a word, or in any form of a lemma."""
        if len(word.split()) > 1:
            raise TempuraError("A cluster's node is one word. Search for one, or match a pattern for a phrase.")
        sizes = self._sizes(*self._hierarchy.ending_in(word.strip().lower(), self._number))
        sizes.insert(0, "path", self._hierarchy.paths(sizes.index.to_numpy()))
        return sizes.sort_values(["queries", "frequency", "path"], ascending=[False, False, True], ignore_index=True)

    def queries(self) -> pd.DataFrame:
        """Its unique queries, the most frequent first, each with the sub-clusters that it is in."""
        rows, frequencies = self.unique_rows()
        table = self._corpus.table[["id", "text", "label", "prediction"]].iloc[rows]
        return self._corpus.as_indexed(table.assign(frequency=frequencies, subclusters=self.subclusters_of(rows)))

    def unique_rows(self) -> tuple[Ints, Ints]:
        """A row for each unique query, the most frequent first, and their frequencies.

        Repeats of a text are one query, unless their labels or predictions differ.
        """
        table, same = self._corpus.table, self._corpus.distinct.of_row[self.rows]
        for column in "label", "prediction":
            codes, cells = pd.factorize(table[column].iloc[self.rows], sort=True)
            same = same * len(cells) + codes
        _, first, query = np.unique(same, return_index=True, return_inverse=True)
        frequencies = np.bincount(query, table["frequency"].to_numpy()[self.rows]).astype(np.int64)
        order = np.argsort(-frequencies, kind="stable")
        return self.rows[first[order]], frequencies[order]

    def subclusters_of(self, rows: Ints) -> pd.Series:
        """For each of these rows, the nodes of the sub-clusters that it is in."""
        wanted = self._corpus.distinct.of_row[rows]
        clusters, texts = self._hierarchy.below(self._number)
        kept = np.isin(texts, wanted)
        below: dict[int, list[str]] = defaultdict(list)
        for text, node in zip(texts[kept].tolist(), self._hierarchy.nodes(clusters[kept]), strict=True):
            below[text].append(node)
        return pd.Series([below[text] for text in wanted.tolist()], rows, object)

    def export(self) -> pd.DataFrame:
        """Every one of its queries, as the source has them."""
        columns = ["id", "text", "label", "prediction", "frequency", "date"]
        return self._corpus.as_indexed(self._corpus.table[columns].iloc[self.rows])

    def statistics(self) -> dict[str, Any]:
        """Its size, error rate, and label and prediction histograms."""
        return {"queries": len(np.unique(self._corpus.distinct.of_row[self.rows])), **self._tally().of(self.rows)}

    def compare(self, other: "Cluster") -> pd.DataFrame:
        """Two clusters side by side: sizes, error rates, and the shares of labels, predictions and sub-clusters."""
        table = pd.DataFrame({"first": self._profile(), "second": other._profile()}, dtype=float)
        table = table.rename_axis(["measure", "name"]).reset_index()
        shares = table["name"] != ""
        table.loc[shares, ["first", "second"]] = table.loc[shares, ["first", "second"]].fillna(0)
        table = table.assign(difference=table["second"] - table["first"])
        order = (
            table[shares]
            .assign(size=table["difference"].abs())
            .sort_values(["measure", "size"], ascending=[True, False])
        )
        return pd.concat([table[~shares], table.loc[order.index]], ignore_index=True)

    def _profile(self) -> dict[tuple[str, str], float]:
        found = self.statistics()
        profile = {(measure, ""): found[measure] for measure in ("queries", "traffic", "error_rate")}
        for measure in ("label", "prediction"):
            profile |= {(measure, name): count / found["coverage"] for name, count in found[f"{measure}s"].items()}
        below = self.subclusters()
        return profile | {("subcluster", node): size / found["queries"] for node, size, _ in below.to_numpy()}

    def _sizes(self, clusters: Ints, texts: Ints) -> pd.DataFrame:
        """The unique queries and the total frequency of each cluster, counting only what the filters keep."""
        of_row, count = self._corpus.distinct.of_row[self._kept], len(self._corpus.distinct.keys)
        present = np.bincount(of_row, minlength=count) > 0
        traffic = np.bincount(of_row, self._corpus.table["frequency"].to_numpy()[self._kept], count).astype(np.int64)
        pairs = pd.DataFrame({"queries": 1, "frequency": traffic[texts]}, clusters)
        return pairs[present[texts]].groupby(level=0).sum()
