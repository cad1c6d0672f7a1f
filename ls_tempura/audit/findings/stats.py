"""The counts that findings are tested on, and the correction for testing many groups."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints, pair_counts, row_of
from ls_tempura.audit.health import Mistakes
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.tally import Cells
from ls_tempura.corpus.text import quoted
from ls_tempura.templates.families import Family
from ls_tempura.templates.grouping import Members, TemplateIndex

MIN_TEXTS = 6
"""Smaller templates are not tested. It is a judgement: they are seldom significant, and would add many tests."""
ALPHA = 0.05
"""The conventional significance level. It holds for each kind over all its tests, by the Bonferroni correction."""


class GroupStats:
    """The templates worth testing, and one label, held-out label and prediction for each distinct text.

    Tests count distinct texts, since repeats are no independent evidence. Summaries count queries, as `match` does.
    Labels are numbered as in `names`, where 0 is none.
    """

    def __init__(
        self,
        mistakes: Mistakes,
        health: pd.DataFrame,
        grouping: TemplateIndex,
        judgement: Judgement,
        families: Callable[[], list[Family]],
    ) -> None:
        self.mistakes, self.health, self.grouping, self.families = mistakes, health, grouping, families
        self.corpus = corpus = mistakes.corpus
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
        self.nearest = judgement.nearest
        self.flagged: Bools = np.bincount(corpus.distinct.of_row, judgement.kind != "") > 0

        self.proposals: Ints = np.flatnonzero(
            (grouping.proposals.sizes >= MIN_TEXTS) & (grouping.readability.legibility > 0)
        )
        self.members: sparse.csr_array = grouping.proposals.members[self.proposals].astype(np.int32)
        """A matrix of the tested groups by their texts."""

    @cached_property
    def label_counts(self) -> sparse.csr_array:
        return self.count(self.label)

    def size(self, texts: Bools) -> Ints:
        """How many of these texts each group has."""
        return self.members @ texts.astype(np.int32)

    def count(self, values: Ints) -> sparse.csr_array:
        """A matrix of groups by labels, which counts the texts that have each of these labels other than 0."""
        texts = np.flatnonzero(values)
        return self.members @ pair_counts(texts, values[texts], (len(values), len(self.names)))

    def is_significant(self, log_p: Floats, tests: int | None = None) -> Bools:
        """Whether each log p-value is significant among this many tests, by default one for each group."""
        return log_p < np.log(ALPHA / max(len(self.proposals) if tests is None else tests, 1))

    def without_overlap(self, groups: Ints, strength: Floats, affected: Bools) -> Iterator[tuple[int, Members]]:
        """Yield groups with their indices, strongest first. Skip one if half of its affected texts came earlier."""
        seen = np.zeros(len(affected), bool)
        legibility = self.grouping.readability.legibility[self.proposals[groups]]
        for place in np.lexsort((-legibility, -np.round(strength, 6))):
            texts = row_of(self.members, group := groups[place])
            texts = texts[affected[texts]]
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
        return top_columns(pair_counts(*pairs, (count, len(self.names))))[0]


def top_columns(counts: sparse.csr_array, rank: int = 0) -> tuple[Ints, Ints]:
    """For each row, the column with the highest count (or the next, for `rank` 1), and that count; 0 where none."""
    sizes, width = np.diff(counts.indptr), counts.shape[1]
    # One number holds the count and the column, and is greater for the first of equal columns.
    keys, best = counts.data.astype(np.int64) * width + (width - 1 - counts.indices), np.zeros(len(sizes), np.int64)
    for _ in range(rank + 1):
        keys[keys == best.repeat(sizes)] = 0
        best[sizes > 0] = np.maximum.reduceat(keys, counts.indptr[:-1][sizes > 0])
    return np.where(best, width - 1 - best % width, 0), best // width
