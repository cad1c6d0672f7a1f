"""Conversions between probabilities and log-odds. SciPy has them too, but takes long to import."""

import numpy as np

from ls_tempura.arrays import Bools, Floats


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def softmax(logits: Floats) -> Floats:
    """Over the first axis. No share is so small that its products leave the range of fast floats."""
    shares = np.exp(np.maximum(logits - logits.max(axis=0), -40))
    shares /= shares.sum(axis=0)
    return shares


def log_odds_against(chances: Floats, own: Floats | Bools) -> Floats:
    """The log-odds that the truth is outside the marked candidates, whose chances are on the first axis."""
    in_favour = (chances * own).sum(axis=0, dtype=float)
    # The first sum is the more exact where it is tiny, and the second counts classes that are no candidates.
    against = np.maximum((chances * (1 - own)).sum(axis=0, dtype=float), 1 - in_favour - 1e-6)
    return np.log(against.clip(1e-30) / in_favour.clip(1e-30))


def tempered(log_odds: Floats, trusted_up_to: float = 2) -> Floats:
    """The same log-odds while they are small. Beyond that they grow only as their logarithm, as models overstate."""
    return trusted_up_to * np.arcsinh(log_odds / trusted_up_to)
