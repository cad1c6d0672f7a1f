"""Stacking for sets of labels: each label's own logistic regression corrects the log-odds of the shared model.

Its features are those log-odds, the text's other labels and the label's most telling keywords.
"""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Floats, Ints
from ls_tempura.audit.scorer.mixture import fitted_texts
from ls_tempura.audit.scorer.odds import sigmoid

# These were chosen on NLU++ with planted errors, where the figures are flat around them.
_KEYWORDS, _OTHER_LABELS = 40, 40
_KEYWORD_PENALTY, _LABEL_PENALTY = 1.5, 3.0
_SLOPE_PENALTY = 50.0  # holds the weight of the shared model's log-odds near 1
_INTERCEPT_PENALTY = 0.01
_NEWTON_STEPS = 7
_DAMPING = 0.01  # added to each text's curvature in the first steps, which would overshoot without it


def stack_by_label(log_odds: Floats, given: Floats, keywords: sparse.csr_array, labelled: Bools) -> Floats:
    """Better log-odds of each (label, text), none of which sees whether the text has that label."""
    texts, stacked = fitted_texts(labelled), np.empty_like(log_odds)
    sampled = keywords[:, texts], sparse.csr_array(given[:, texts])
    for label, has in enumerate(given[:, texts]):
        words = np.argsort(-_associations(sampled[0], has), kind="stable")[:_KEYWORDS]
        others = np.argsort(-np.abs(_associations(sampled[1], has)), kind="stable")
        others = others[others != label][:_OTHER_LABELS]
        features = np.vstack([log_odds[label], np.ones_like(log_odds[label]), keywords[words].toarray(), given[others]])
        penalties = [_SLOPE_PENALTY, _INTERCEPT_PENALTY, _KEYWORD_PENALTY, _LABEL_PENALTY]
        stacked[label] = _held_out(features, texts, has, np.repeat(penalties, [1, 1, len(words), len(others)]))
    return np.where(labelled, stacked, log_odds)  # an unlabelled text's other labels are unknown, not absent


def _associations(features: sparse.csr_array, has: Floats) -> Floats:
    """In proportion to each row's correlation with `has`, shrunk for rare ones."""
    uses = features.sum(axis=1)
    return features @ (has - has.mean()) / np.sqrt(uses * (1 - uses / len(has)) + 2)


def _held_out(features: Floats, texts: Ints, has: Floats, penalties: Floats) -> Floats:
    """A logistic regression's log-odds. For the `texts` that it is fitted on, one Newton step leaves each one out."""
    seen, prior = features[:, texts], np.zeros(len(features), np.float32)
    prior[0] = 1
    weights, penalties = prior.copy(), penalties.astype(np.float32)
    for step in range(_NEWTON_STEPS):
        chances = sigmoid(weights @ seen)
        curvature = chances * (1 - chances) + _DAMPING * (step < 3)
        inverse = np.linalg.inv((seen * curvature) @ seen.T + np.diag(penalties))
        weights += inverse @ (seen @ (has - chances) - penalties * (weights - prior))
    log_odds = weights @ features
    chances, leverage = sigmoid(log_odds[texts]), (inverse @ seen * seen).sum(axis=0)
    log_odds[texts] -= leverage * (has - chances) / (1 - leverage * chances * (1 - chances)).clip(0.05)
    return log_odds
