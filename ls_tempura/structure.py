"""The part of an analysis that depends on the texts alone."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.clusters.hierarchy import Hierarchy
from ls_tempura.corpus.table import Corpus
from ls_tempura.language.models import Language
from ls_tempura.language.slots import mentions, slot_name
from ls_tempura.language.units import Units
from ls_tempura.language.words import Words
from ls_tempura.progress import Progress, silent
from ls_tempura.templates import overview
from ls_tempura.templates.families import Family, families
from ls_tempura.templates.grouping import Grouping, Members


class Structure:
    """Parses, vectors, templates and clusters, each made on first use."""

    def __init__(
        self, corpus: Corpus, language: Language, slots: Mapping[str, Sequence[str]], progress: Progress = silent
    ) -> None:
        self.progress = progress
        self._language, self._texts = language, corpus.distinct.texts
        self._repeats = np.bincount(corpus.distinct.of_row)
        self._mentions, self._own_types = mentions(corpus, slots), [slot_name(name) for name in slots]
        self.overviews: dict[tuple[float, bool], list[Members]] = {}

    def take_over(self, earlier: "Structure") -> None:
        """Keep what an earlier structure has made, if it was made from the same texts."""
        same = (self._texts, self._mentions) == (earlier._texts, earlier._mentions)
        if same and np.array_equal(self._repeats, earlier._repeats):
            vars(self).update(vars(earlier), progress=self.progress)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"progress": silent}  # a progress bar stays in its own process

    @cached_property
    def words(self) -> Words:
        return self._language.parse(self._texts, self.progress)

    @cached_property
    def vectors(self) -> Floats:
        return self._language.embed(self._texts, self.progress)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping(Units(self.words, self._mentions, self._own_types), self._repeats)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.words)

    @cached_property
    def families(self) -> list[Family]:
        return families(self.grouping, self._language.embed)

    def overview(self, cover: float, as_paper: bool = False) -> list[Members]:
        if (cover, as_paper) not in self.overviews:
            grouping = self.grouping
            self.progress("Finding templates", 0, 0)
            self.overviews[cover, as_paper] = (overview.as_paper if as_paper else overview.readable)(grouping, cover)
        return self.overviews[cover, as_paper]
