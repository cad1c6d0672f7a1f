"""The part of an analysis that depends on the texts alone. Analyses of the same texts share one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ls_tempura.analysis.memo import Memo, memoised
from ls_tempura.arrays import Floats
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.cache.records import RecordCache
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.distinct import Distinct
from ls_tempura.corpus.table import Corpus
from ls_tempura.inbox.names import Namer
from ls_tempura.inbox.space import Space
from ls_tempura.language.merging import merge
from ls_tempura.language.models import Language
from ls_tempura.language.slots import Mention, labelled_spans, listed_words, slot_name
from ls_tempura.language.units import Form, Units
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent
from ls_tempura.templates import overview
from ls_tempura.templates.families import Family, families
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.proposals import Picks


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Parses, vectors, templates and clusters, each computed on first use or read from the cache."""

    distinct: Distinct
    spans: list[Mention]
    language: Language
    slots: dict[str, list[str]]
    progress: Progress = silent
    memo: Memo = field(default_factory=Memo)

    @classmethod
    def of(
        cls, corpus: Corpus, language: Language, slots: Mapping[str, Sequence[str]], progress: Progress = silent
    ) -> Self:
        lists = {name: list(words) for name, words in slots.items()}
        return cls(corpus.distinct, labelled_spans(corpus), language.fitted(corpus.distinct.keys), lists, progress)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the inputs and the plain values, and reads the rest from the cache.

        The rest is large, and other threads may be filling it in while it is pickled.
        """
        portable = self.memo.only("families")
        return TextIndex, (self.distinct, self.spans, self.language, self.slots, silent, portable)

    def reopened(self) -> Self:
        """The same index, which has yet to read its large parts from the cache."""
        return replace(self, memo=self.memo.only("families", "_cache"))

    def prepare(self) -> None:
        """Compute now what a page would otherwise wait for."""
        units = self.grouping.units
        _ = self.hierarchy, units.start, units.counts, [units.places(form, 0) for form in Form]
        _ = self.overview(overview.DEFAULT_COVER, False), self.distinct.rows_of(np.zeros(0, int))

    @property
    @memoised
    def words(self) -> Words:
        return self._cached_words(lambda: self.language.parse(self.distinct.texts, self.progress))

    @contextmanager
    def parsing_meanwhile(self) -> Iterator[None]:
        """Have other processes parse the texts while the block does other work."""
        if self.memo.has("words") or self._cache.holds(Words):
            yield
            return
        with self.language.parsing(self.distinct.texts, self.progress) as parsed:
            yield
            self.memo.get(("words",), lambda: self._cached_words(parsed))

    @property
    @memoised
    def vectors(self) -> Floats:
        return self.language.embed(self.distinct.texts, self.progress)

    @property
    @memoised
    def similarities(self) -> Similarities:
        return Similarities(self.distinct.keys, self.vectors, self.language.embed)

    @property
    @memoised
    def space(self) -> Space:
        inputs = self.distinct.keys, self.vectors, self.language.is_english()
        return RecordCache.of(len(self.vectors), lambda: [*inputs]).get(Space, lambda: Space.of(*inputs))

    @property
    @memoised
    def own_templates(self) -> np.ndarray:
        """For each text, the overview's template that it is shown under: a whole one if any, and the narrowest."""
        own = np.full(len(self.distinct.keys), "", object)
        for pick in sorted(
            self.overview(overview.DEFAULT_COVER, False), key=lambda p: (not p.is_partial, -len(p.texts))
        ):
            own[pick.texts] = str(pick)
        return own

    @property
    @memoised
    def namer(self) -> Namer:
        return Namer(self.words, self.own_templates)

    @property
    @memoised
    def grouping(self) -> TemplateIndex:
        def merged() -> Units:
            mentions = [*self.spans, *listed_words(self.distinct.texts, self.slots)]
            return merge(self.words, mentions, map(slot_name, self.slots))

        repeats = np.bincount(self.distinct.of_row)
        return TemplateIndex(self._cache.get(Units, merged, words=self.words), repeats, self._cache)

    @property
    @memoised
    def hierarchy(self) -> Hierarchy:
        return self._cache.get(Hierarchy, lambda: Hierarchy.of(self.words), words=self.words)

    @property
    @memoised
    def families(self) -> list[Family]:
        return families(self.grouping, self.language.embed)

    @memoised
    def overview(self, cover: float, as_paper: bool) -> list[Members]:
        def picked() -> Picks:
            self.progress("Finding templates", 0, 0)
            return grouping.recounted((overview.as_paper if as_paper else overview.readable)(grouping, cover))

        grouping = self.grouping
        variant = "" if (cover, as_paper) == (overview.DEFAULT_COVER, False) else f"-{cover}-{as_paper}"
        return grouping.listed(self._cache.get(Picks, picked, variant))

    @property
    @memoised
    def _cache(self) -> RecordCache:
        def inputs() -> list[Any]:
            repeats = np.bincount(self.distinct.of_row)
            return [self.language.version(self.progress), self.distinct.texts, repeats, self.spans, self.slots]

        return RecordCache.of(len(self.distinct.texts), inputs)

    def _cached_words(self, parse: Callable[[], Words]) -> Words:
        return self._cache.get(Words, parse, texts=self.distinct.texts)
