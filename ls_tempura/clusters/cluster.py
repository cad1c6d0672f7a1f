"""The queries and statistics of one cluster, counting only the queries that pass some filters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ls_tempura.arrays import Bools, Ints, leading_first, postings
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.search import holding
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells, Tally
from ls_tempura.errors import TempuraError, unknown_label

EXPORTED = ["id", "text", "label", "prediction", "frequency", "date"]
LEADING = 30
"""This many clusters of content words are listed before any of a function word, unless they have only one query."""


@dataclass(frozen=True)
class Filters:
    """Which queries count. Dates are written year first, and both ends are included."""

    label: str = ""
    prediction: str = ""
    since: str = ""
    until: str = ""
    min_words: int = 0
    search: str = ""
    """Text that a query contains, in any case."""

    def keep(self, corpus: Corpus, predictions: Callable[[], Cells] | None = None) -> Bools:
        """`predictions` are those that the error rates count, which may be held-out ones."""
        table = corpus.table
        kept = holding(self.search, table["text"]) if self.search else np.ones(len(table), bool)
        if self.label:
            kept = kept & _having(Cells(corpus, table["label"].to_numpy(object)), self.label, "label")
        if self.prediction and predictions:
            kept = kept & _having(predictions(), self.prediction, "prediction")
        if self.since or self.until:
            if table["date"].isna().all():
                raise TempuraError(
                    "The source has no clear dates. Name a column of dates like 2026-12-31 with --date-column."
                )
            days = pd.to_datetime(table["date"], utc=True).dt.tz_localize(None).dt.normalize()
            kept = kept & days.between(_day(self.since) or days.min(), _day(self.until) or days.max()).to_numpy()
        if self.min_words:
            kept = kept & (corpus.distinct.word_counts[corpus.distinct.of_row] >= self.min_words)
        return kept


def _having(cells: Cells, wanted: str, role: str) -> Bools:
    if (found := cells.having(wanted)).any():
        return found
    remedy = f"No query has a {role}. Name their column with --{role}-column."
    raise unknown_label(wanted, cells.known, role) if cells.known else TempuraError(remedy)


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
        self._branch = hierarchy.find(path)
        self._kept = filters.keep(corpus, lambda: tally().predictions)
        self.path = self._branch.path

    @cached_property
    def rows(self) -> Ints:
        rows = self._corpus.rows_of(self._hierarchy.texts(self._branch.clusters))
        return rows[self._kept[rows]]

    def subclusters(self) -> pd.DataFrame:
        """The clusters one step down: content words first, and then by their unique queries."""
        return self._below(self._branch.by_node)

    def nodes(self) -> pd.DataFrame:
        """The paper's clusters that it is made of, each with its path. With no path, they are the roots."""
        clusters = self._branch.clusters if self.path else self._hierarchy.children(self._branch.clusters)
        return self._sizes(clusters, "path", self._hierarchy.paths(clusters, True))

    def find(self, word: str) -> pd.DataFrame:
        """The clusters at any depth below that end in a word, or in any form of a lemma."""
        if len(word.split()) > 1:
            raise TempuraError("A cluster's node is one word. Search for one, or match a pattern for a phrase.")
        path, own, by_node = self._branch
        found = self._hierarchy.ending_in(word.strip().lower(), own)
        return self._sizes(found, "path", " ".join([*path, ""]) + self._hierarchy.paths(found, by_node, own))

    def queries(self) -> pd.DataFrame:
        """Its unique queries, the most frequent first, each with the sub-clusters that it is in."""
        rows, frequencies = self.unique_rows()
        table = self._corpus.without_unused(self._corpus.table[["id", "text", "label", "prediction"]].iloc[rows])
        return self._corpus.as_indexed(table.assign(frequency=frequencies, subclusters=self.subclusters_of(rows)))

    def unique_rows(self) -> tuple[Ints, Ints]:
        """A row for each unique query, the most frequent first, and their frequencies.

        Repeats of a text are one query, unless their labels or predictions differ.
        """
        table, rows, query = self._corpus.table, self.rows, self._query_numbers
        frequencies = np.bincount(query, table["frequency"].to_numpy()[rows]).astype(np.int64)
        first = np.full(len(frequencies), len(table))
        np.minimum.at(first, query, rows)
        present = np.flatnonzero(first < len(table))
        ranks, counts = pd.factorize(-frequencies[present], sort=True)
        order = present[postings(ranks, len(counts)).indices]
        return first[order], frequencies[order]

    def repeats_of(self, rows: Ints) -> pd.Series:
        """For each of these unique rows, the ids of the other rows that it stands for."""
        numbers = pd.Series(self._query_numbers, self.rows)
        wanted = numbers.reindex(rows)
        others = numbers[numbers.isin(wanted) & ~numbers.index.isin(rows)]
        ids: dict[int, list[str]] = {number: [] for number in wanted}
        for number, id in zip(others, self._corpus.table["id"].iloc[others.index], strict=True):
            ids[number].append(id)
        return pd.Series(list(ids.values()), rows, object)

    @cached_property
    def _query_numbers(self) -> Ints:
        """For each of its rows, a number that only the repeats of its query share."""
        table, distinct = self._corpus.table, self._corpus.distinct
        query = distinct.of_row[self.rows]
        for column in ("label", "prediction") if len(table) > len(distinct.keys) else ():
            codes, cells = pd.factorize(table[column].iloc[self.rows], sort=True)
            query = np.unique(query * len(cells) + codes, return_inverse=True)[1] if len(cells) > 1 else query
        return query

    @cached_property
    def _queries_by_text(self) -> Ints:
        """How many of its unique queries have each distinct text. Every count of them is a sum of these."""
        distinct, text = self._corpus.distinct, np.full(self._query_numbers.max(initial=0) + 1, -1)
        text[self._query_numbers] = distinct.of_row[self.rows]
        return np.bincount(text[text >= 0], minlength=len(distinct.keys))

    def subclusters_of(self, rows: Ints) -> pd.Series:
        """For each of these rows, the names of the sub-clusters that it is in."""
        return pd.Series(self._hierarchy.next_steps(self._branch, self._corpus.distinct.of_row[rows]), rows, object)

    def export(self) -> pd.DataFrame:
        """Every one of its queries, as the source has them."""
        return self._corpus.as_indexed(self._corpus.without_unused(self._corpus.table[EXPORTED].iloc[self.rows]))

    def statistics(self) -> dict[str, Any]:
        """Its size, error rate, and label and prediction histograms."""
        return {"queries": int(self._queries_by_text.sum()), **self._tally().of(self.rows)}

    def compare(self, other: "Cluster") -> pd.DataFrame:
        """Two clusters side by side: sizes, error rates, and the shares of labels, predictions and sub-clusters."""
        by_node = self._branch.by_node and other._branch.by_node
        (own, own_shares), (their, their_shares) = self._profile(by_node), other._profile(by_node)
        sizes = pd.DataFrame({"measure": list(own), "name": "", "first": own.values(), "second": their.values()})
        shares = own_shares.merge(their_shares, "outer", on=["measure", "name"]).fillna(0)
        shares = shares.rename(columns={"share_x": "first", "share_y": "second"})
        shares = shares.iloc[
            np.lexsort((-(shares["second"] - shares["first"]).abs(), shares["measure"].factorize()[0]))
        ]
        table = pd.concat([sizes, shares], ignore_index=True).astype({"first": float, "second": float})
        return table.assign(difference=table["second"] - table["first"])

    def _profile(self, by_node: bool) -> tuple[dict[str, float | None], pd.DataFrame]:
        """Its sizes, and the `share` of each `name` of each `measure`."""
        found, below, tally = self.statistics(), self._below(by_node), self._tally()
        shares = {
            name: pd.Series(found[f"{name}s"], dtype=float) / np.count_nonzero(cells.codes[self.rows])
            for name, cells in (("label", tally.labels), ("prediction", tally.predictions))
        }
        shares["subcluster"] = below.set_index("node")["queries"] / found["queries"]
        parts = [
            pd.DataFrame({"measure": measure, "name": part.index.astype("str"), "share": part.to_numpy()})
            for measure, part in shares.items()
        ]
        return {name: found[name] for name in ("queries", "traffic", "error_rate")}, pd.concat(parts)

    def _below(self, by_node: bool) -> pd.DataFrame:
        children = self._hierarchy.children(self._branch.clusters)
        return self._sizes(children, "node", self._hierarchy.names(children, by_node))

    def _sizes(self, clusters: Ints, column: str, names: pd.Series) -> pd.DataFrame:
        """The unique queries and the total frequency under each name, counting only what the filters keep."""
        of_row, count = self._corpus.distinct.of_row[self.rows], len(self._corpus.distinct.keys)
        first, members = self._hierarchy.joined(clusters, names)
        traffic = members @ np.bincount(of_row, self._corpus.table["frequency"].to_numpy()[self.rows], count)
        sizes = {
            column: names.iloc[first],
            "queries": members @ self._queries_by_text,
            "frequency": traffic.astype(np.int64),
            "is_content": self._hierarchy.ends_in_content(clusters[first]),
        }
        order = [("queries", "descending"), ("frequency", "descending"), (column, "ascending")]
        table: pd.DataFrame = pa.table(sizes).filter(sizes["queries"] > 0).sort_by(order).to_pandas()
        listed = leading_first((table.pop("is_content") & (table["queries"] > 1)).to_numpy(), LEADING)
        return table.iloc[listed].reset_index(drop=True).astype({column: "str"})
