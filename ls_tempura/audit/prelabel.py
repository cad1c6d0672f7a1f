"""Labels for new queries, given only where such guesses are nearly always right."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ls_tempura.arrays import Floats
from ls_tempura.audit.judgement import Judgement
from ls_tempura.corpus.table import Corpus
from ls_tempura.corpus.text import text_key

if TYPE_CHECKING:
    from ls_tempura.audit.scorer.examples import Examples

_ACCURACY = 0.96  # on the trials, to keep 95% on new queries: the flags that clean the trials share our blind spots
_TRIALS = 2000  # held-out queries on which the bar is set
_LEAST_CHANCE = 0.75  # no single guess is less likely than this, however good the average


@dataclass(frozen=True, eq=False)
class Prelabeller:
    """A classifier that abstains unless its best label leads the next by a margin."""

    examples: "Examples | None" = None
    margins: tuple[float, ...] = ()
    """Ascending, from the least that earns a guess."""
    chances: tuple[float, ...] = ()
    """How often held-out guesses were right at each of those margins."""

    def guess(self, texts: list[str], vectors: Floats) -> list[tuple[str, float] | None]:
        """For each text, a label cell and its probability, or None."""
        if self.examples is None or not texts:
            return [None] * len(texts)
        return [
            (label, float(np.interp(margin, self.margins, self.chances))) if margin >= self.margins[0] else None
            for label, margin in self.examples.classify([text_key(text) for text in texts], vectors)
        ]


def fit_prelabeller(corpus: Corpus, vectors: Floats, judgement: Judgement) -> Prelabeller:
    """Learn from the labels that are not flagged, and set the bar on held-out texts, flagged or not."""
    rows = corpus.table[["label"]].assign(
        text=corpus.distinct.of_row, score=judgement.score, flagged=judgement.kind != "", fix=judgement.suggestion
    )
    rows = rows[rows["label"] != ""].sort_values(["text", "flagged", "score", "label"]).drop_duplicates("text")
    sound = rows[~rows["flagged"]]
    if sound["label"].nunique() < 2:
        return Prelabeller()

    from scipy.optimize import isotonic_regression

    from ls_tempura.audit.scorer.examples import Examples

    keys = np.array(corpus.distinct.keys, object)
    examples = Examples(keys[sound["text"]].tolist(), vectors[sound["text"]], sound["label"].tolist())
    trials = rows.sample(min(len(rows), _TRIALS), random_state=0)
    guesses = examples.classify(keys[trials["text"]].tolist(), vectors[trials["text"]], held_out=True)
    labels, margins = map(np.array, zip(*guesses, strict=True))
    # A guess against a flagged label counts as right only as far as the flag is likely.
    right = np.where(
        trials["label"] == labels, 1, np.where(trials["flagged"] & (trials["fix"] == labels), trials["score"], 0)
    )
    order = np.argsort(-margins)
    tried, wrong = np.arange(1, len(order) + 1), np.cumsum(1 - right[order])
    chances = isotonic_regression(right[order], increasing=False).x
    # The root allows for luck in the trials: about one and a half standard errors.
    enough = (wrong + 1.5 * np.sqrt(wrong + 1) <= (1 - _ACCURACY) * tried) & (chances >= _LEAST_CHANCE)
    if not enough.any():
        return Prelabeller()
    last = np.flatnonzero(enough)[-1]
    return Prelabeller(examples, tuple(margins[order][last::-1]), tuple(chances[last::-1]))
