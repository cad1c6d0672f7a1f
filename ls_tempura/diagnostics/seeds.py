"""The real queries that new ones may be made from."""

from functools import cached_property
from itertools import compress
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, reanalysed, results_of
from ls_tempura.arrays import Floats, Ints, runs
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key, tidy
from ls_tempura.diagnostics.fluency import Fluency

_COSINES_AT_ONCE = 2**24  # 64 MB of float32


class Draft(NamedTuple):
    """A new query, and the real text that it was made from."""

    text: str
    label: str
    template: str
    origin: int


class SeedQueries:
    """A source's trusted queries, and the checks on new queries that are made from them."""

    def __init__(self, analysis: Analysis, seed: int) -> None:
        self.analysis, self.corpus, self.seed = analysis, analysis.corpus, seed
        self.results = results_of(analysis)
        self.index, self.grouping = self.results.text_index, self.results.text_index.grouping
        self._taken = set(self.corpus.distinct.keys)

    @cached_property
    def labels(self) -> pd.Series:
        """Each distinct text's label, or nothing if it is flagged or labelled in two ways."""
        rows = pd.DataFrame({"label": self.corpus.table["label"], "flagged": self.results.judgement.kind != ""})
        texts = rows.assign(label=rows["label"].replace("", None)).groupby(self.corpus.distinct.of_row)
        return texts["label"].first().where((texts["label"].nunique() == 1) & ~texts["flagged"].any(), "")

    @cached_property
    def undisputed_labels(self) -> pd.Series:
        """Those of `labels` that our held-out predictions do not dispute."""
        held_out = pd.Series(self.results.judgement.held_out).groupby(self.corpus.distinct.of_row).first()
        return self.labels.where((held_out == self.labels) | (held_out == ""), "")

    def members(self, pattern: str) -> Ints:
        return self.grouping.matcher.members(self.results.parse(pattern))

    def undisputed(self, texts: Ints, label: str = "") -> Ints:
        """The texts that have an undisputed label, and if `label` is given, that one."""
        labels = self.undisputed_labels.iloc[texts].to_numpy()
        return texts[labels == label if label else labels != ""]

    def random(self, purpose: str) -> Random:
        """A separate random generator for each purpose, so that adding a test does not change the others."""
        return Random(f"{self.seed} {purpose}")

    def claim(self, text: str) -> bool:
        """Record the text as used, and return whether it was new."""
        was_new = (key := text_key(text)) not in self._taken
        self._taken.add(key)
        return was_new

    def analyse(self, drafts: list[Draft]) -> Analysis:
        """An analysis of the drafts, with the source's models and slots."""
        texts = Corpus.of({"text": [draft.text for draft in drafts]})
        return reanalysed(self.analysis, texts)

    def valid(self, drafts: list[Draft]) -> list[Draft]:
        """The drafts that match their template, and whose nearest real query has their label."""
        if not drafts:
            return []
        parsed, labelled = self.analyse(drafts), np.flatnonzero(self.labels != "")
        rows = {template: set(parsed.rows(template)) for template in {draft.template for draft in drafts}}
        closest = labelled[nearest(results_of(parsed).text_index.vectors, self.index.vectors[labelled])[0]]
        labels = self.labels.to_numpy()[closest[parsed.corpus.distinct.of_row]]
        return [draft for row, draft in enumerate(drafts) if row in rows[draft.template] and draft.label == labels[row]]

    def fluent(self, drafts: list[Draft]) -> list[Draft]:
        """The valid drafts that also read like the real queries."""
        if not (valid := self.valid(drafts)):
            return []
        accepted = self._fluency.accepts(self.index.language.parse([tidy(draft.text) for draft in valid]))
        return list(compress(valid, accepted))

    @cached_property
    def _fluency(self) -> Fluency:
        return Fluency(self.grouping.units.words)


def nearest(vectors: Floats, among: Floats) -> tuple[Ints, Floats]:
    """For each unit vector, the nearest of the others and its cosine."""
    closest = np.zeros(len(vectors), int)
    for run in runs(len(vectors), len(among), _COSINES_AT_ONCE):
        closest[run] = (vectors[run] @ among.T).argmax(axis=1)
    return closest, np.vecdot(vectors, among[closest])
