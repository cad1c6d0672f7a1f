"""What an `Analysis` computes from the labels. Only ls-tempura's own modules use it directly."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.memo import Memo, memoised
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.audit.evidence import EvidenceFinder
from ls_tempura.audit.explanations import Explainer, Explanation, ranked
from ls_tempura.audit.judgement import Judgement, judge
from ls_tempura.audit.scorer.similarities import Similarities
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.tally import Tally
from ls_tempura.errors import TempuraError
from ls_tempura.inbox import batches
from ls_tempura.inbox.guesses import Guesses, guess
from ls_tempura.templates import overview, tables
from ls_tempura.templates.grouping import Members
from ls_tempura.templates.notation import Pattern
from ls_tempura.templates.saved import spelled_out
from ls_tempura.templates.syntax import parse

OBJECTIVES = ("readable", "paper", "labels", "errors")


@dataclass(frozen=True, eq=False)
class Results:
    """Each part is computed on first use, so a caller pays only for what it uses."""

    corpus: Corpus
    text_index: TextIndex
    patterns: Mapping[str, str]
    muted: Collection[frozenset[str]]
    memo: Memo = field(default_factory=Memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (self.corpus, self.text_index, self.patterns, self.muted, self.portable())

    def portable(self) -> Memo:
        """The parts computed so far that are plain values, which another process can start from."""
        return self.memo.only("judgement", "explanations", "flags", "overview", "findings")

    def prepare(self) -> None:
        """Compute now all that a push and the first pages need."""
        _ = self.flags(False), self.overview(overview.DEFAULT_COVER, "readable"), self.tally

    def fits(self, corpus: Corpus) -> bool:
        """Whether a corpus can share the text index: it has the same texts and spans, in the same order."""
        return all(corpus.table[column].equals(self.corpus.table[column]) for column in ("text", "spans"))

    def parse(self, pattern: str) -> Pattern:
        """Read a pattern, or raise a `TempuraError` that points at its fault."""
        return parse(spelled_out(pattern, self.patterns), self.text_index.grouping.units.entity_types)

    @memoised
    def picks(self, cover: float, objective: str) -> list[Members]:
        """The overview's templates, with their texts."""
        if objective in ("readable", "paper"):
            return self.text_index.overview(cover, objective == "paper")
        if not self.tally.labels.codes.any():
            raise TempuraError(f"The objective {objective} needs labels. Name their column with --label-column.")
        choose = overview.by_mixed_labels if objective == "labels" else overview.by_errors
        return choose(self.text_index.grouping, self.tally, cover)

    @memoised
    def overview(self, cover: float, objective: str) -> pd.DataFrame:
        if not 0 < cover <= 1:
            raise TempuraError(f"The cover is a share of the queries, not {cover}. Give one above 0, up to 1.")
        if objective not in OBJECTIVES:
            raise TempuraError(f"There is no objective {objective[:40]!r}. Choose from {', '.join(OBJECTIVES)}.")
        self._judge_while_parsing()
        return tables.overview_table(self.picks(cover, objective), self.text_index.grouping, self.corpus, self.tally)

    @property
    @memoised
    def judgement(self) -> Judgement:
        def similarities() -> Similarities:
            found = self.text_index.similarities  # embedding reports a stage of its own
            self.text_index.progress("Judging labels", 0, 0)
            return found

        return judge(self.corpus, similarities, self.muted)

    @property
    @memoised
    def tally(self) -> Tally:
        predictions = self.corpus.table["prediction"].to_numpy(object) if self.corpus.model else self.judgement.held_out
        return Tally(self.corpus, predictions, self.judgement.kind != "")

    @property
    @memoised
    def finder(self) -> EvidenceFinder:
        return EvidenceFinder(self.corpus, self.text_index.grouping, self.text_index.vectors, self.judgement)

    @property
    @memoised
    def explanations(self) -> dict[int, Explanation]:
        flagged = np.flatnonzero(self.judgement.kind != "")
        return Explainer(self.corpus, self.judgement, self.finder).explain(flagged) if len(flagged) else {}

    @memoised
    def flags(self, all: bool) -> pd.DataFrame:
        judgement = self._judge_while_parsing()
        listed = ~np.isnan(judgement.score) if all else judgement.kind != ""
        return ranked(self.corpus, listed, judgement, self.explanations)

    @property
    @memoised
    def findings(self) -> pd.DataFrame:
        from ls_tempura.audit.findings import find  # SciPy's special functions are slow to import

        judgement, text_index = self._judge_while_parsing(), self.text_index
        return find(self.corpus, judgement, lambda: text_index.grouping, lambda: text_index.families, self.muted)

    @property
    @memoised
    def guesses(self) -> Guesses:
        with self.text_index.parsing_meanwhile():
            return guess(self.corpus, self.text_index.space)

    @property
    @memoised
    def inbox(self) -> pd.DataFrame:
        if not len(batches.waiting(self.corpus)):
            return batches.empty_inbox()
        guesses, index = self.guesses, self.text_index
        return batches.inbox_table(self.corpus, batches.sort_texts(self.corpus, index.space, guesses), index.namer)

    @property
    @memoised
    def label_next(self) -> pd.DataFrame:
        """The inbox, with the queries most worth a person's label first."""
        if self.inbox.empty:
            return self.inbox
        return batches.by_worth(self.inbox, self.corpus, self.text_index.space, self.guesses)

    def _judge_while_parsing(self) -> Judgement:
        """The judgement, for a caller that will need the templates too."""
        if self.memo.has("judgement") or not (self.corpus.table["label"] != "").any():
            return self.judgement
        with self.text_index.parsing_meanwhile():
            return self.judgement
