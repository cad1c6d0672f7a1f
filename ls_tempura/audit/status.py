"""How a review is going: its recent yield, the errors that are left, and what a random audit says."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from ls_tempura.arrays import Bools, Floats, Ints, scramble
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.intervals import wilson

RECENT = 20
"""The verdicts over which the yield is counted. With fewer, there is no range, advice or audit result."""
LOW_YIELD = 0.1
"""Stopping is advised below this share of errors. It is a judgement of what a reviewer's time is worth."""
AUDIT = 50
"""The default size of a random audit, which pins an error rate of 10% to within about 8 points."""
_Z = 1.645  # for ranges of 90%
_MISFIT = 0.3  # the model's own error, as a standard deviation of the logarithm; `benchmarks/real_errors.py` checks it


@dataclass(frozen=True)
class ReviewStatus:
    """Repeats of a query count once. Ranges are meant to hold the truth nine times in ten."""

    reviewed: int
    fixed: int
    recent: int
    recent_wrong: int
    """Of the `recent` queries, the last that were reviewed."""
    left: int
    """The estimated number of wrong labels that nobody has reviewed."""
    left_range: tuple[int, int] | None
    """None until there are enough verdicts. Until then, `left` is a lower bound."""
    expected: float
    """The share of errors that is expected among the next queries."""
    audited: int
    audited_wrong: int
    error_rate_range: tuple[float, float] | None
    """For the labels as they were first given, by the random audit alone."""
    can_stop: bool
    is_estimated: bool
    """False if there are too few labels to learn from, and so no estimate or advice."""

    @classmethod
    def of(cls, corpus: Corpus, judgement: Judgement) -> Self:
        queries = _queries(corpus, judgement.score)
        answered, ahead = queries[queries["answered"]], queries["score"][~queries["answered"]]
        # Of a verdict on many queries only one counts toward the yield, or a single bulk fix would fill it.
        recent = answered.sort_values(["action", "wrong"]).drop_duplicates("action", keep="last")["wrong"].tail(RECENT)
        left, expected = float(ahead.sum()), float(ahead.nlargest(RECENT).mean()) if len(ahead) else 0.0
        width = np.exp(_Z * np.sqrt(min(judgement.spread, 1) ** 2 + _MISFIT**2 + 1 / (left + 1)))
        is_estimated = judgement.nearest.shape[1] > 0
        enough = is_estimated and (len(recent) == RECENT or not len(ahead))
        span = round(left / width), min(round((left + 1) * width), len(ahead))
        sample = _shuffled(queries)
        audit = sample["wrong"][sample["answered"].cummin()]
        audit = audit if len(audit) >= min(RECENT, len(sample)) else audit[:0]
        return cls(
            len(answered),
            int(answered["wrong"].sum()),
            len(recent),
            int(recent.sum()),
            round(left),
            span if enough else None,
            expected,
            len(audit),
            int(audit.sum()),
            _range(int(audit.sum()), len(audit)) if len(audit) else None,
            bool(enough and expected <= LOW_YIELD and (recent.mean() <= LOW_YIELD or not len(ahead))),
            is_estimated,
        )

    @property
    def lines(self) -> list[str]:
        """The same in sentences."""
        were = "was" if self.recent_wrong == 1 else "were"
        lines = [f"{self.recent_wrong} of the last {self.recent} reviewed {were} wrong."] * bool(self.recent)
        if self.left_range:
            low, high = self.left_range
            lines.append(f"Wrong labels left: about {self.left:,} (probably {low:,} to {high:,}).")
        elif self.is_estimated:
            least_left = f"about {self.left:,} or more" if self.left else "none that stands out"
            lines.append(
                f"Wrong labels left: {least_left}. This is a lower bound until {RECENT} verdicts show "
                "how many of the doubts are real, and the true number is often several times as large."
            )
        if self.error_rate_range:
            least, most = self.error_rate_range
            lines.append(
                f"The random audit found {self.audited_wrong} of {self.audited} wrong, so {least:.0%} to {most:.0%} "
                "of the labels were wrong before the review."
            )
        if self.can_stop:
            lines.append(f"Stopping is reasonable: under one in {1 / LOW_YIELD:.0f} of the next is likely to be wrong.")
        elif self.left_range and self.expected <= LOW_YIELD:
            lines.append("Few of the next should be wrong. Go on until the recent yield bears that out.")
        elif self.left_range:
            lines.append(f"Going on still pays: about {self.expected:.0%} of the next {RECENT} should be wrong.")
        return lines


def audit_rows(corpus: Corpus, score: Floats) -> Ints:
    """The unanswered rows in the order of the random audit."""
    sample = _shuffled(_queries(corpus, score))
    return sample.index[~sample["answered"]].to_numpy()


def _queries(corpus: Corpus, score: Floats) -> pd.DataFrame:
    """A row for each text and first label that a reviewer could be asked about, or was."""
    table = corpus.table
    first = table["former_label"].where(table["former_label"] != "", table["label"])
    regrouped = _regrouped(corpus, first)
    answered, wrong = corpus.reviewed & (table["trusted"] | ~regrouped), (first != table["label"]) & ~regrouped
    queries = table[["action"]].assign(
        text=corpus.distinct.of_row, first=first, answered=answered, wrong=wrong, score=score
    )
    askable = (table["label"] != "") & (answered | (~table["trusted"] & (table["deferred"] == "")))
    return queries[askable].sort_values(["answered", "wrong"]).drop_duplicates(["text", "first"], keep="last")


def _regrouped(corpus: Corpus, first: pd.Series) -> Bools:
    """The rows that a merge or a split changed, which says nothing on whether their label was wrong.

    A split gives a label that no row had. A merge empties a label, and does so in bulk, unlike the fix of a stray one.
    """
    labels, found = corpus.table["label"], np.zeros(len(corpus), bool)
    if (changed := (first != labels).to_numpy(bool)).any():
        then, now = ({name for cell in cells.unique() for name in corpus.split(cell)} for cells in (first, labels))
        moves = list(zip(first[changed], labels[changed], strict=True))
        in_bulk = set(compress(moves, ~corpus.table["trusted"][changed]))
        merges = {move for move in in_bulk if not now.issuperset(corpus.split(move[0]))}
        splits = {move for move in set(moves) if not then.issuperset(corpus.split(move[1]))}
        found[changed] = [move in merges or move in splits for move in moves]
    return found


def _shuffled(queries: pd.DataFrame) -> pd.DataFrame:
    """In an order that depends on the texts alone, so that any run of it from the start is a fair sample."""
    labels = pd.factorize(queries["first"], sort=True)[0]
    return queries.iloc[np.argsort(scramble(queries["text"].to_numpy(np.int64) << 32 | labels))]


def _range(hits: int, trials: int) -> tuple[float, float]:
    _, low, high = wilson(hits, trials, 0.9)
    return float(low), float(high)
