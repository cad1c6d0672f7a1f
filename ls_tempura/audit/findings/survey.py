"""What every kind of finding counts with, and the guard against chance."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts, row_of
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Cells
from ls_tempura.corpus.text import quoted
from ls_tempura.templates.grouping import Members, TemplateIndex

LEAST_TEXTS = 6
FALSE_ALARMS = 0.05
"""The chance that a kind reports anything where there is nothing, however many groups it tries (Bonferroni)."""


class Finding(NamedTuple):
    kind: str
    template: str
    summary: str
    labels: tuple[str, ...]
    rows: Ints
    """The queries at stake."""


class Survey:
    """The templates worth testing, and one label, held-out label and prediction for each distinct text.

    Tests count texts, so that repeats never vouch for each other; sentences count queries, as `match` does.
    Labels are numbered as in `names`, where 0 is none.
    """

    def __init__(self, corpus: Corpus, grouping: TemplateIndex, judgement: Judgement) -> None:
        self.corpus, self.grouping = corpus, grouping
        table = corpus.table
        columns = table["label"].to_numpy(object), judgement.held_out, table["prediction"].to_numpy(object)
        voted = np.array(
            [vote.label for votes in (*table["votes"], *table["original_votes"]) for vote in votes], object
        )
        cells = Cells(corpus, np.concatenate([*columns, voted]))
        self.names = cells.names
        self.row_label, row_held_out, self.row_prediction = cells.codes[: 3 * len(corpus)].reshape(3, -1)
        self.label, self.held_out, self.prediction = map(
            self._commonest, (self.row_label, row_held_out, self.row_prediction)
        )
        self.flagged: Bools = np.bincount(corpus.distinct.of_row, judgement.kind != "") > 0

        self.proposals: Ints = np.flatnonzero(
            (grouping.proposals.sizes >= LEAST_TEXTS) & (grouping.readability.legibility > 0)
        )
        self.members: sparse.csr_array = grouping.proposals.members[self.proposals].astype(np.int32)
        """Groups by texts."""

    @cached_property
    def label_counts(self) -> sparse.csr_array:
        return self.count(self.label)

    def size(self, texts: Bools) -> Ints:
        """How many of these texts each group has."""
        return self.members @ texts.astype(np.int32)

    def count(self, values: Ints) -> sparse.csr_array:
        """Groups by values: how many of a group's texts have each value but 0."""
        texts = np.flatnonzero(values)
        return self.members @ pair_counts(texts, values[texts], (len(values), len(self.names)))

    def beyond_chance(self, log_chances: Floats, tests: int | None = None) -> Bools:
        return log_chances < np.log(FALSE_ALARMS / max(len(self.proposals) if tests is None else tests, 1))

    def apart(self, groups: Ints, strength: Floats, at_stake: Bools) -> Iterator[tuple[int, Members]]:
        """Of groups that share most of their texts at stake, only the strongest. Yields their places in `groups`."""
        seen = np.zeros(len(at_stake), bool)
        legibility = self.grouping.readability.legibility[self.proposals[groups]]
        for place in np.lexsort((-legibility, -np.round(strength, 6))):
            texts = row_of(self.members, group := groups[place])
            texts = texts[at_stake[texts]]
            if 2 * np.count_nonzero(seen[texts]) < len(texts):
                seen[texts] = True
                yield int(place), self.grouping.recount(int(self.proposals[group]))

    def labelled_rows(self, template: Members) -> Ints:
        rows = self.corpus.rows_of(template.texts)
        return rows[self.row_label[rows] > 0]

    def example(self, rows: Ints) -> str:
        """The shortest of these queries, in quotes."""
        return quoted(min(self.corpus.table["text"].iloc[rows], key=lambda text: (len(text), text)))

    def _commonest(self, of_rows: Ints) -> Ints:
        rows, count = np.flatnonzero(of_rows), len(self.corpus.distinct.keys)
        pairs = self.corpus.distinct.of_row[rows], of_rows[rows]
        return leaders(pair_counts(*pairs, (count, len(self.names))))[0]


def leaders(counts: sparse.csr_array, rank: int = 0) -> tuple[Ints, Ints]:
    """For each row, the column with the highest count (or the next, for `rank` 1), and that count; 0 where none."""
    sizes, width = np.diff(counts.indptr), counts.shape[1]
    # One number holds the count and the column, and is greater for the first of equal columns.
    merits, best = counts.data.astype(np.int64) * width + (width - 1 - counts.indices), np.zeros(len(sizes), np.int64)
    for _ in range(rank + 1):
        merits[merits == best.repeat(sizes)] = 0
        best[sizes > 0] = np.maximum.reduceat(merits, counts.indptr[:-1][sizes > 0])
    return np.where(best, width - 1 - best % width, 0), best // width
