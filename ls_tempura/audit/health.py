"""Label health: how well each label can be told from the others, by the held-out predictions."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts, row_of, sets
from ls_tempura.audit.grab_bags import grab_bags
from ls_tempura.audit.scorer.labels import LEAST_TEXTS, Strings
from ls_tempura.corpus.table import Corpus
from ls_tempura.intervals import percent, wilson

# These are judgements of what is worth a person's attention.
WEAK = 0.8
"""A label is weak when its recall or its precision is lower."""
THIN = 10
"""A label is thin when it has fewer different texts."""
_LEAST_MISTAKES = 3  # texts, without which no label is weak
_CONFUSIONS = 5  # listed for each label, in each direction
_EXAMPLES = 3


def label_marks(corpus: Corpus, *columns: Strings) -> tuple[Strings, list[sparse.csr_array]]:
    """The labels in these columns of label cells, in order, and for each column a matrix of its rows by them."""
    codes, cells = pd.factorize(np.concatenate(columns))
    each = pd.Series(cells, dtype=object).map(corpus.split).explode().dropna()
    numbers, names = pd.factorize(each.to_numpy(object), sort=True)
    of_cell = pair_counts(each.index, numbers, (len(cells), len(names)))
    return names, [of_cell[one] for one in np.split(codes, len(columns))]


class Mistakes:
    """Matrices of queries by labels: those `given`, those that the prediction `missed`, and those that it `added`."""

    def __init__(self, corpus: Corpus, predictions: Strings) -> None:
        labels = corpus.table["label"].to_numpy(object)
        self.corpus, self.judged = corpus, (labels != "") & (predictions != "")
        self.names, (self.given, predicted) = label_marks(corpus, labels, np.where(self.judged, predictions, labels))
        right = self.given * predicted
        self.missed, self.added = self.given - right, predicted - right
        self.counted: Bools = ~pd.DataFrame({"text": corpus.distinct.of_row, "label": labels}).duplicated().to_numpy()
        """One query for each text and label, since repeats are no independent evidence."""

    def rows(self, label: str = "", read_as: str = "") -> Ints:
        """The queries whose prediction misses `label`, and adds `read_as`. One of the two may be left out."""
        kept = self.judged.copy()
        for name, matrix in (label, self.missed), (read_as, self.added):
            kept &= matrix @ (self.names == name) > 0 if name else True
        return np.flatnonzero(kept)

    def totals(self, forgiven: Bools | None = None) -> tuple[Ints, Ints, Ints]:
        """Each label's true positives, false negatives and false positives. `forgiven` queries count as right."""
        counted = self.counted & self.judged
        faulted = counted if forgiven is None else counted & ~forgiven
        return counted @ self.given - faulted @ self.missed, faulted @ self.missed, faulted @ self.added

    def within(self, pairs: Collection[frozenset[str]]) -> Bools:
        """The queries whose only mistake is to swap the two labels of one of these pairs."""
        wrong, found = self.missed + self.added, np.zeros(len(self.judged), bool)
        for pair in pairs:
            found |= wrong @ np.isin(self.names, list(pair)) == 2
        return found & (wrong.sum(axis=1) == 2)


def health_table(
    mistakes: Mistakes,
    muted: Collection[frozenset[str]],
    vectors: Callable[[], Floats],
    name_of: Callable[[Ints], str],
) -> pd.DataFrame:
    """A row for each label, first those that are most surely weak. `name_of` names a group of texts."""
    corpus, names = mistakes.corpus, mistakes.names
    of_row = sets(corpus.distinct.of_row, np.arange(len(corpus) + 1), len(corpus.distinct.keys))
    texts_of = (mistakes.given.T @ of_row).tocsr().sign()
    table = pd.DataFrame({"label": pd.array(names, "str"), "queries": mistakes.given.sum(axis=0)})
    table["texts"] = np.diff(texts_of.indptr)
    right, *wrong = mistakes.totals()
    for measure, errors in zip(("recall", "precision"), wrong, strict=True):
        table[measure], table[f"{measure}_low"], table[f"{measure}_high"] = wilson(right, right + errors)

    right, *wrong = mistakes.totals(mistakes.within(muted))
    errors = np.maximum(*wrong)
    table["weak"] = (right < WEAK * (right + errors)) & (errors >= _LEAST_MISTAKES) & (table["texts"] >= LEAST_TEXTS)
    table["thin"] = table["texts"] < THIN
    bags = grab_bags(texts_of, vectors()) if mistakes.judged.any() else {}
    table["grab_bag"] = table.index.isin(list(bags))

    confusions = mistakes.missed.T @ mistakes.added
    table["missed"], table["read_as"] = mistakes.missed.sum(axis=0), _commonest(confusions.tocsr(), names)
    table["attracted"], table["attracts"] = mistakes.added.sum(axis=0), _commonest(confusions.T.tocsr(), names)
    partners = [sorted({one for pair in muted if name in pair for one in pair} - {name}) for name in names]
    table["muted_with"] = pd.Series(partners, dtype=object)
    rows_of = mistakes.given.T.tocsr()
    groups = [
        [_group(corpus, row_of(rows_of, label), texts, name_of(texts)) for texts in bags.get(label, ())]
        for label in range(len(names))
    ]
    table["groups"] = pd.Series([sorted(own, key=lambda group: -group["queries"]) for own in groups], dtype=object)
    at_best = table[["recall_high", "precision_high"]].min(axis=1).fillna(1)
    order = np.lexsort((table["texts"], at_best, ~table["weak"]))
    return table.iloc[order].query("queries > 0").reset_index(drop=True)


def standing(label: Any) -> str:
    """Such as "weak, thin", for a row of the table."""
    return ", ".join(name.replace("_", " ") for name in ("weak", "thin", "grab_bag") if getattr(label, name))


def with_interval(label: Any, measure: str) -> str:
    """Such as "36% (24% to 50%)", for a row of the table and `recall` or `precision`. It is empty if unknown."""
    share, low, high = (getattr(label, measure + end) for end in ("", "_low", "_high"))
    return "" if pd.isna(share) else f"{percent(share)} ({percent(low)} to {percent(high)})"


def _commonest(confusions: sparse.csr_array, names: Strings) -> pd.Series:
    """For each row, its largest counts by label."""
    found: list[dict[str, int]] = [{} for _ in names]
    cells = confusions.tocoo()
    for at in np.lexsort((cells.col, -cells.data)):
        if len(own := found[cells.row[at]]) < _CONFUSIONS:
            own[names[cells.col[at]]] = int(cells.data[at])
    return pd.Series(found, dtype=object)


def _group(corpus: Corpus, labelled: Ints, texts: Ints, name: str) -> dict[str, Any]:
    ids = corpus.table["id"].iloc[np.intersect1d(corpus.rows_of(texts), labelled)].tolist()
    examples = [corpus.distinct.texts[text] for text in texts[:_EXAMPLES]]
    return {"name": name, "queries": len(ids), "examples": examples, "ids": ids}
