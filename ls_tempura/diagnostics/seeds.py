"""The real queries that new ones may be made from."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress, islice
from random import Random
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ls_tempura.analysis.analysis import Analysis, reanalysed, results_of
from ls_tempura.arrays import Bools, Floats, Ints, runs
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key, tidy
from ls_tempura.diagnostics.cases import Case
from ls_tempura.diagnostics.fluency import Fluency
from ls_tempura.language.catalogue import BLANK

_COSINES_AT_ONCE = 2**24  # 64 MB of float32
# These were chosen by reading sets from BANKING77.
_CLOSE = 0.7  # the least cosine between a changed query and its origin
_ATTESTED = 0.85  # and between a minimal pair's new query and a real one of its label
_NEIGHBOURS = 3  # the real queries that vote on a new one's label

T = TypeVar("T")


class Draft(NamedTuple):
    """A new query, and the real text that it was made from."""

    text: str
    label: str
    template: str
    origin: int

    def case(self, kind: str, **more: Any) -> Case:
        return {
            "text": self.text,
            "expected": self.label,
            "template": self.template,
            "kind": kind,
            "generated": True,
        } | more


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

    @cached_property
    def is_clear(self) -> Bools:
        """Whether each text's label is undisputed, and is that of the labelled texts nearest to it."""
        labels, near = self.undisputed_labels.to_numpy(), self.results.judgement.nearest[:, :_NEIGHBOURS]
        return (labels != "") & (self.labels.to_numpy()[near] == labels[:, None]).all(axis=1)

    @property
    def is_english(self) -> bool:
        """Whether the queries are all taken to be in English."""
        return self.index.language.is_english(self.index.progress)

    @property
    def has_tags(self) -> bool:
        """Whether the pipeline knows parts of speech."""
        return not self.index.language.pipeline.startswith(BLANK)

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

    def keep_meaning(self, drafts: list[Draft]) -> Bools:
        """Whether each draft is close to its origin, and most other real queries nearest to it have its label."""
        vectors, _, votes = self._neighbours(drafts)
        return (np.vecdot(vectors, self.index.vectors[[draft.origin for draft in drafts]]) >= _CLOSE) & (
            votes.mean(axis=1) > 0.5
        )

    def have_label(self, drafts: list[Draft]) -> Bools:
        """Whether, but for its origin, the real queries nearest to each draft all have its label, and one is close."""
        vectors, closest, votes = self._neighbours(drafts)
        return (np.vecdot(vectors[:, None], self.index.vectors[closest]).max(axis=1) >= _ATTESTED) & votes.all(axis=1)

    def _neighbours(self, drafts: list[Draft]) -> tuple[Floats, Ints, Bools]:
        """The drafts' vectors, the nearest labelled texts that are not their origins, and which have their labels."""
        vectors = self.index.language.embed([draft.text for draft in drafts], self.index.progress)
        labelled, origins = np.flatnonzero(self.labels != ""), np.array([[draft.origin] for draft in drafts])
        real, count = self.index.vectors[labelled], min(_NEIGHBOURS, len(labelled))
        closest = np.zeros((len(drafts), count), int)
        for run in runs(len(drafts), len(labelled), _COSINES_AT_ONCE):
            distances = np.where(labelled == origins[run], 1, -vectors[run] @ real.T)
            closest[run] = labelled[np.argpartition(distances, count - 1)[:, :count]]
        return (
            vectors,
            closest,
            self.labels.to_numpy()[closest] == np.array([[draft.label] for draft in drafts], object),
        )

    @cached_property
    def _fluency(self) -> Fluency:
        return Fluency(self.grouping.units.words)


def round_robin(sources: Iterable[Iterator[T]], each: int = 1) -> Iterator[T]:
    """Take up to `each` items from each source in turn, lazily, until all are exhausted."""
    waiting = deque(sources)
    while waiting:
        source, taken = waiting.popleft(), 0
        for item in islice(source, each):
            taken += 1
            yield item
        if taken == each:
            waiting.append(source)


def nearest(vectors: Floats, among: Floats) -> tuple[Ints, Floats]:
    """For each unit vector, the nearest of the others and its cosine."""
    closest = np.zeros(len(vectors), int)
    for run in runs(len(vectors), len(among), _COSINES_AT_ONCE):
        closest[run] = (vectors[run] @ among.T).argmax(axis=1)
    return closest, np.vecdot(vectors, among[closest])
