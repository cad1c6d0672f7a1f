"""The part of an analysis that depends on the texts alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.cache.records import RecordCache
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.table import Corpus
from ls_tempura.language.merging import merge
from ls_tempura.language.models import Language
from ls_tempura.language.slots import labelled_spans, listed_words, slot_name
from ls_tempura.language.units import Form, Units
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent
from ls_tempura.templates import overview
from ls_tempura.templates.families import Family, families
from ls_tempura.templates.grouping import Members, TemplateIndex
from ls_tempura.templates.proposals import Picks

HUGE = 250_000
"""With this many texts, another process takes the parts off the shelf, which costs less than sending them."""


class TextIndex:
    """Parses, vectors, templates and clusters, each made on first use. A large source's are kept between runs."""

    def __init__(
        self, corpus: Corpus, language: Language, slots: Mapping[str, Sequence[str]], progress: Progress = silent
    ) -> None:
        self.progress = progress
        self._language, self._texts = language, corpus.distinct.texts
        self._repeats = np.bincount(corpus.distinct.of_row)
        self._spans, self._slots = labelled_spans(corpus), {name: list(words) for name, words in slots.items()}
        self.overviews: dict[tuple[float, bool], list[Members]] = {}

    def or_else(self, later: Self) -> Self:
        """This index if the later one has the same texts, or else that. It reports to the later's `progress`."""
        if (self._texts, self._spans) != (later._texts, later._spans) or (self._repeats != later._repeats).any():
            return later
        self.progress = later.progress
        return self

    def prepare(self) -> None:
        """Make now what a page would otherwise wait for."""
        units = self.grouping.units
        _ = self.hierarchy, units.start, units.counts, [units.places(form, 0) for form in Form]

    def __getstate__(self) -> dict[str, Any]:
        shelved = ("words", "grouping", "hierarchy") if len(self._texts) >= HUGE else ()
        return {name: part for name, part in vars(self).items() if name not in shelved} | {"progress": silent}

    @cached_property
    def words(self) -> Words:
        return self._kept_words(lambda: self._language.parse(self._texts, self.progress))

    @contextmanager
    def parsing_meanwhile(self) -> Iterator[None]:
        """Have other processes parse the texts while the block does other work."""
        if "words" in vars(self) or self._cache.holds(Words):
            yield
            return
        with self._language.parsing(self._texts, self.progress) as parsed:
            yield
            if "words" not in vars(self):
                self.words = self._kept_words(parsed)

    @cached_property
    def vectors(self) -> Floats:
        return self._language.embed(self._texts, self.progress)

    @cached_property
    def grouping(self) -> TemplateIndex:
        def merged() -> Units:
            mentions = [*self._spans, *listed_words(self._texts, self._slots)]
            return merge(self.words, mentions, map(slot_name, self._slots))

        return TemplateIndex(self._cache.get(Units, merged, words=self.words), self._repeats, self._cache)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return self._cache.get(Hierarchy, lambda: Hierarchy.of(self.words), words=self.words)

    @cached_property
    def families(self) -> list[Family]:
        return families(self.grouping, self._language.embed)

    def overview(self, cover: float, as_paper: bool = False) -> list[Members]:
        def picked() -> Picks:
            self.progress("Finding templates", 0, 0)
            return grouping.recounted((overview.as_paper if as_paper else overview.readable)(grouping, cover))

        if (cover, as_paper) not in self.overviews:
            grouping = self.grouping
            variant = "" if (cover, as_paper) == (overview.DEFAULT_COVER, False) else f"-{cover}-{as_paper}"
            picks = self._cache.get(Picks, picked, variant)
            self.overviews[cover, as_paper] = grouping.listed(picks)
        return self.overviews[cover, as_paper]

    @cached_property
    def _cache(self) -> RecordCache:
        def inputs() -> list[Any]:
            return [self._language.version(self.progress), self._texts, self._repeats, self._spans, self._slots]

        return RecordCache.of(len(self._texts), inputs)

    def _kept_words(self, parse: Callable[[], Words]) -> Words:
        return self._cache.get(Words, parse, texts=self._texts)
