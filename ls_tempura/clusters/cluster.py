"""The queries and statistics of one cluster, counting only the queries that pass some filters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, postings
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Tally
from ls_tempura.errors import TempuraError, unknown_label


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
                    remedy = f"No query has a {column}. Name their column with --{column}-column."
                    raise unknown_label(wanted, known, column) if known else TempuraError(remedy)
                kept &= table[column].isin(cells).to_numpy()
        if self.since or self.until:
            if table["date"].isna().all():
                raise TempuraError(
                    "The source has no clear dates. Name a column of dates like 2026-12-31 with --date-column."
                )
            days = pd.to_datetime(table["date"], utc=True).dt.tz_localize(None).dt.normalize()
            kept &= days.between(_day(self.since) or days.min(), _day(self.until) or days.max()).to_numpy()
        if self.min_words:
            kept &= corpus.distinct.word_counts[corpus.distinct.of_row] >= self.min_words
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
        return self._sizes(*self._hierarchy.below(self._number), "node", self._hierarchy.nodes)

    def find(self, word: str) -> pd.DataFrame:
        """The clusters at any depth below that end in a word, or in any form of a lemma."""
        if len(word.split()) > 1:
            raise TempuraError("A cluster's node is one word. Search for one, or match a pattern for a phrase.")
        found = self._hierarchy.ending_in(word.strip().lower(), self._number)
        return self._sizes(*found, "path", self._hierarchy.paths)

    def queries(self) -> pd.DataFrame:
        """Its unique queries, the most frequent first, each with the sub-clusters that it is in."""
        rows, frequencies = self.unique_rows()
        table = self._corpus.table[["id", "text", "label", "prediction"]].iloc[rows]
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

    def subclusters_of(self, rows: Ints) -> pd.Series:
        """For each of these rows, the nodes of the sub-clusters that it is in."""
        return pd.Series(self._hierarchy.next_nodes(self._number, self._corpus.distinct.of_row[rows]), rows, object)

    def export(self) -> pd.DataFrame:
        """Every one of its queries, as the source has them."""
        columns = ["id", "text", "label", "prediction", "frequency", "date"]
        return self._corpus.as_indexed(self._corpus.table[columns].iloc[self.rows])

    def statistics(self) -> dict[str, Any]:
        """Its size, error rate, and label and prediction histograms."""
        queries = np.count_nonzero(np.bincount(self._corpus.distinct.of_row[self.rows]))
        return {"queries": int(queries), **self._tally().of(self.rows)}

    def compare(self, other: "Cluster") -> pd.DataFrame:
        """Two clusters side by side: sizes, error rates, and the shares of labels, predictions and sub-clusters."""
        (own, own_shares), (their, their_shares) = self._profile(), other._profile()
        sizes = pd.DataFrame({"measure": list(own), "name": "", "first": own.values(), "second": their.values()})
        shares = own_shares.merge(their_shares, "outer", on=["measure", "name"]).fillna(0)
        shares = shares.rename(columns={"share_x": "first", "share_y": "second"})
        shares = shares.iloc[
            np.lexsort((-(shares["second"] - shares["first"]).abs(), shares["measure"].factorize()[0]))
        ]
        table = pd.concat([sizes, shares], ignore_index=True).astype({"first": float, "second": float})
        return table.assign(difference=table["second"] - table["first"])

    def _profile(self) -> tuple[dict[str, float | None], pd.DataFrame]:
        """Its sizes, and the `share` of each `name` of each `measure`."""
        found, below = self.statistics(), self.subclusters()
        shares = {
            name: pd.Series(found[f"{name}s"], dtype=float) / found["coverage"] for name in ("label", "prediction")
        }
        shares["subcluster"] = below.set_index("node")["queries"] / found["queries"]
        parts = [
            pd.DataFrame({"measure": measure, "name": part.index.astype("str"), "share": part.to_numpy()})
            for measure, part in shares.items()
        ]
        return {name: found[name] for name in ("queries", "traffic", "error_rate")}, pd.concat(parts)

    def _sizes(
        self, clusters: Ints, members: sparse.csr_array, column: str, names: Callable[[Ints], pd.Series]
    ) -> pd.DataFrame:
        """The unique queries and the total frequency of each cluster, counting only what the filters keep."""
        of_row, count = self._corpus.distinct.of_row[self.rows], len(self._corpus.distinct.keys)
        queries = members @ np.sign(np.bincount(of_row, minlength=count))
        traffic = members @ np.bincount(of_row, self._corpus.table["frequency"].to_numpy()[self.rows], count)
        kept = queries > 0
        sizes = {column: names(clusters[kept]), "queries": queries[kept], "frequency": traffic[kept].astype(np.int64)}
        order = [("queries", "descending"), ("frequency", "descending"), (column, "ascending")]
        table: pd.DataFrame = pa.table(sizes).sort_by(order).to_pandas()
        return table.astype({column: "str"})
