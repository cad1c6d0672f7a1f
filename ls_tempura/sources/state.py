"""A source at one moment, with its verdicts applied."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ls_tempura.audit.dismissals import Subject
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
    dismissed: tuple[Subject, ...] = ()
    """The findings that are not to be listed."""

    def analyse(self, progress: Progress = silent, previous: "Analysis | None" = None) -> "Analysis":
        """With a `previous` analysis of the same texts, only the scoring is done again."""
        from ls_tempura.analysis.analysis import analysis_of, reanalysed

        rules: dict[str, Any] = {"patterns": self.patterns, "muted": self.muted, "dismissed": self.dismissed}
        if previous:
            analysis = reanalysed(previous, self.corpus, self.settings.language, **rules)
        else:
            language, slots = self.settings.language, self.settings.slots
            analysis = analysis_of(self.corpus, language, slots=slots, progress=progress, **rules)
        if not self.protected:
            return analysis
        gold = np.concatenate([analysis.rows(pattern) for pattern in self.protected])
        return reanalysed(analysis, trusting(self.corpus, self.corpus.table.index.isin(gold)))


def trusting(corpus: Corpus, gold: Any) -> Corpus:
    return corpus.assign(trusted=corpus.table["trusted"] | (gold & (corpus.table["label"] != "")))
