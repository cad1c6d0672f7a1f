"""What an `Analysis` computes from the labels. Only ls-tempura's own modules use it directly."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ls_tempura.analysis.memo import Memo, memoised
from ls_tempura.analysis.text_index import TextIndex
from ls_tempura.arrays import Ints
from ls_tempura.audit.dismissals import Subject
from ls_tempura.audit.evidence import EvidenceFinder
from ls_tempura.audit.explanations import Evidence, Explainer, Explanation, with_reasons
from ls_tempura.audit.health import Mistakes, health_table
from ls_tempura.audit.items import Minority, consistent_minorities, ranked
from ls_tempura.audit.judgement import Judgement, judge
from ls_tempura.audit.scorer.doubts import Doubts, find_doubts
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
    dismissed: Collection[Subject] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (self.corpus, self.text_index, self.patterns, self.muted, self.portable(), self.dismissed)

    def portable(self) -> Memo:
        """The parts computed so far that are plain values, which another process can start from."""
        return self.memo.only("judgement", "groups", "explanations", "flags", "overview", "findings")

    def prepare(self) -> None:
        """Compute now all that a push and the first pages need."""
        _ = self.flags(False), self.overview(overview.DEFAULT_COVER, "readable", True), self.tally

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
        if not self._unscored.labels.codes.any():
            raise TempuraError(f"The objective {objective} needs labels. Name their column with --label-column.")
        if objective == "labels":
            return overview.by_mixed_labels(self.text_index.grouping, self._unscored, cover)
        return overview.by_errors(self.text_index.grouping, self.tally, cover)

    @memoised
    def overview(self, cover: float, objective: str, scores: bool) -> pd.DataFrame:
        if not 0 < cover <= 1:
            raise TempuraError(f"The cover is a share of the queries, not {cover}. Give one above 0, up to 1.")
        if objective not in OBJECTIVES:
            raise TempuraError(f"There is no objective {objective[:40]!r}. Choose from {', '.join(OBJECTIVES)}.")
        if scores or objective == "errors":
            self._judge_while_parsing()
        tally = self.tally if scores else self._unscored
        table = tables.overview_table(self.picks(cover, objective), self.text_index.grouping, self.corpus, tally)
        of_scorer = ["flags", *["error_rate", "predicted", "agreement", "predictions"] * (not self.corpus.model)]
        return table if scores else table.drop(columns=of_scorer, errors="ignore")

    @property
    @memoised
    def judgement(self) -> Judgement:
        def similarities() -> Similarities:
            found = self.text_index.similarities  # embedding reports a stage of its own
            self.text_index.progress("Judging labels", 0, 0)
            return found

        def doubts(*inputs: Any) -> Doubts:
            return self.memo.get(("doubts",), lambda: find_doubts(*inputs))

        return judge(self.corpus, similarities, self.muted, doubts)

    def draft(self, earlier: "Results") -> "Results | None":
        """These results without the slow refit: the `earlier` doubts, steered by the verdicts given since.

        There is none unless each label that has changed is now trusted, and so needs no judging of its own.
        """
        if self.text_index is not earlier.text_index or not earlier.memo.has("doubts"):
            return None
        old, new = earlier.corpus.table, self.corpus.table
        changed = (old["label"] != new["label"]) | (old["trusted"] != new["trusted"])
        is_settled = new["trusted"] & (old["label"] != "") & (new["label"] != "")
        return replace(self, memo=earlier.memo.only("doubts")) if is_settled[changed].all() else None

    @property
    @memoised
    def tally(self) -> Tally:
        predictions = self.corpus.table["prediction"].to_numpy(object) if self.corpus.model else self.judgement.held_out
        return Tally(self.corpus, predictions, self.judgement.kind != "")

    @property
    @memoised
    def finder(self) -> EvidenceFinder:
        return EvidenceFinder(self.corpus, self.text_index.grouping, self.judgement)

    @property
    @memoised
    def groups(self) -> list[Minority]:
        return consistent_minorities(self.finder) if (self.judgement.kind != "").any() else []

    @property
    @memoised
    def explanations(self) -> dict[int, Explanation]:
        """Those of the flags."""
        flagged = np.flatnonzero(self.judgement.kind != "")
        return self._explainer.explain(flagged) if len(flagged) else {}

    def explain(self, rows: Ints) -> dict[int, Explanation]:
        """Those of any rows. They are costly, so only the flags' are made ahead."""
        known = self.memo.get(("explained",), lambda: dict(self.explanations))
        if missing := [row for row in rows.tolist() if row not in known]:
            known |= self._explainer.explain(np.array(missing))
        return {row: known[row] for row in rows.tolist()}

    def explained(self, rows: pd.DataFrame) -> pd.DataFrame:
        """These rows of the queue, each with its template and reason."""
        return with_reasons(rows, self.explain(rows.index.to_numpy()))

    @memoised
    def flags(self, all: bool) -> pd.DataFrame:
        """A row for each flagged query, or for `all` the judged ones, in the order of the queue."""
        if all:
            return with_reasons(ranked(self.corpus, self._judge_while_parsing(), self.groups), self.explanations)
        queue = self.flags(True)
        return queue[queue["kind"] != ""]

    def evidence(self, row: int) -> Evidence:
        finder, table, vectors = self.finder, self.corpus.table, self.text_index.vectors
        why, none = self.explain(own := np.array([row]))[row], np.zeros(0, int)
        agreeing, others = finder.of_template(row, why.members)[1:] if why.members else (none, none)
        marks = tables.marks(why.members.template, own, finder.grouping, self.corpus)[0] if why.members else []
        cells = table["label"].iloc[row], self.judgement.suggestion[row]
        alike = (finder.nearest_with(row, cell, vectors) for cell in cells)
        lists = agreeing, others, np.concatenate([finder.twins(row), finder.nearest(row)]), *alike
        shown = (self.corpus.as_indexed(table[["id", "text", "label"]].iloc[rows]) for rows in lists)
        return Evidence(why.reason, marks, *shown)

    @property
    @memoised
    def mistakes(self) -> Mistakes:
        return Mistakes(self.corpus, self._judge_while_parsing().held_out)

    @property
    @memoised
    def health(self) -> pd.DataFrame:
        index = self.text_index
        return health_table(self.mistakes, self.muted, lambda: index.vectors, lambda texts: index.namer.topic(texts))

    @property
    @memoised
    def findings(self) -> pd.DataFrame:
        from ls_tempura.audit.findings import COLUMNS, GroupStats, find  # SciPy's special functions are slow to import

        judgement, index = self._judge_while_parsing(), self.text_index
        if np.isnan(judgement.score).all():  # no label and no vote
            return pd.DataFrame([], columns=COLUMNS)
        stats = GroupStats(self.mistakes, self.health, index.grouping, judgement, lambda: index.families)
        return find(stats, self.muted, self.dismissed)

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
        return batches.by_worth(self.inbox, self.corpus, self.text_index.vectors, self.text_index.space, self.guesses)

    @property
    @memoised
    def _unscored(self) -> Tally:
        """The tally of what the source itself holds, for which no label is judged."""
        return Tally(self.corpus, self.corpus.table["prediction"].to_numpy(object), np.zeros(len(self.corpus), bool))

    @property
    @memoised
    def _explainer(self) -> Explainer:
        return Explainer(self.finder, self.groups)

    def _judge_while_parsing(self) -> Judgement:
        """The judgement, for a caller that will need the templates too."""
        if self.memo.has("judgement") or not (self.corpus.table["label"] != "").any():
            return self.judgement
        with self.text_index.parsing_meanwhile():
            return self.judgement
