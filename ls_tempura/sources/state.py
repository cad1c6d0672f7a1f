"""A source at one moment, with its verdicts applied."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ls_tempura.corpus.table import Corpus
from ls_tempura.progress import Progress, silent
from ls_tempura.settings import Settings

if TYPE_CHECKING:
    from ls_tempura.analysis.analysis import Analysis


@dataclass(frozen=True)
class SourceState:
    """All that an analysis needs. It pickles, so that the work can be done in another process."""

    corpus: Corpus
    settings: Settings
    patterns: dict[str, str]
    muted: tuple[frozenset[str], ...]
    protected: tuple[str, ...]
    """Patterns whose queries are trusted, which only an analysis can match."""
    revision: object = field(compare=False)

    def analyse(self, progress: Progress = silent, previous: "Analysis | None" = None) -> "Analysis":
        from ls_tempura.analysis.analysis import Analysis

        if previous:
            analysis = previous.relabel(self.corpus, self.muted, self.patterns, progress)
        else:
            language, slots = self.settings.language, self.settings.slots
            analysis = Analysis(
                self.corpus, language, slots=slots, patterns=self.patterns, muted=self.muted, progress=progress
            )
        if not self.protected:
            return analysis
        gold = np.concatenate([analysis.rows(pattern) for pattern in self.protected])
        return analysis.relabel(trusting(self.corpus, self.corpus.table.index.isin(gold)), progress=progress)


def trusting(corpus: Corpus, gold: Any) -> Corpus:
    return corpus.assign(trusted=corpus.table["trusted"] | (gold & (corpus.table["label"] != "")))
