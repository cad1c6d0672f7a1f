"""Active learning: which texts are most worth a person's label."""

import heapq
from collections.abc import Callable

import numpy as np
import pandas as pd

from ls_tempura.arrays import Floats, Ints, runs
from ls_tempura.audit.linkage import sample
from ls_tempura.inbox.guesses import Guesses

# These were chosen on BANKING77 and CLINC150, by the labels that a logistic regression then needed.
_FOCUS = 0.2  # doubt falls by a factor of e with each such share of the texts, from the smallest margin up
_SHARPNESS = 4  # of the kernel that says how far a label reaches; 3 to 8 did as well
_PENALTY = 0.01  # of the logistic regression

# These bound time and memory.
_POOL = 2500  # texts that are compared with each other
_EXAMPLES, _CLASSES, _STEPS = 3000, 300, 60  # of the logistic regression


def doubts(vectors: Floats, guesses: Guesses, texts: Ints) -> Floats:
    """How unsure a logistic regression is of each of these texts. Its margins chose better than the ridge's."""
    examples = sample(np.flatnonzero(guesses.labelled), _EXAMPLES)
    names = pd.Series(guesses.label[examples]).value_counts().index[:_CLASSES]
    if len(names) < 2:
        return guesses.novelty[texts] + 1e-3
    classes = names.get_indexer(pd.Index(guesses.label[examples]))
    predict = _logistic_regression(vectors[examples[classes >= 0]], classes[classes >= 0])
    margins = [np.diff(np.sort(predict(vectors[texts[run]]))[:, -2:]) for run in runs(len(texts), len(names))]
    return np.exp(-pd.Series(np.vstack(margins).ravel()).rank(pct=True).to_numpy() / _FOCUS)


def most_informative(points: Floats, doubt: Floats) -> Ints:
    """All the points, first those that lie among the most doubt that no earlier one is near.

    This is greedy facility location. It solves a priority sample, and the points outside that follow by their doubt.
    """
    priority = doubt / (1 - np.random.default_rng(0).random(len(doubt)))
    order = np.argsort(-priority, kind="stable")
    pool, rest = order[:_POOL], order[_POOL:]
    weights = np.maximum(doubt[pool], priority[rest].max(initial=0)).astype(np.float32)
    reach = np.exp(_SHARPNESS * (points[pool] @ points[pool].T - 1))
    covered, chosen = np.zeros(len(pool), np.float32), []
    queue = sorted(zip((reach @ -weights).tolist(), range(len(pool)), strict=True))
    while queue:
        # A point's gain only falls, so it is updated only at the top of the heap.
        _, point = heapq.heappop(queue)
        gain = float((reach[point] - covered).clip(0) @ weights)
        if queue and -gain > queue[0][0]:
            heapq.heappush(queue, (-gain, point))
        else:
            chosen.append(point)
            covered = np.maximum(covered, reach[point])
    return np.concatenate([pool[chosen], rest[np.argsort(-doubt[rest], kind="stable")]])


def _logistic_regression(vectors: Floats, classes: Ints) -> Callable[[Floats], Floats]:
    """A function from vectors to the probability of each class."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    targets = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    shape = vectors.shape[1] + 1, targets.shape[1]  # the last row holds the intercepts

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape).astype(np.float32)
        chances = softmax(vectors @ weights[:-1] + weights[-1], axis=1)
        errors, fit = chances - targets, np.log(chances[targets > 0] + 1e-30).sum()
        gradient = np.vstack([vectors.T @ errors + _PENALTY * weights[:-1], errors.sum(axis=0)])
        return _PENALTY * np.square(weights[:-1]).sum() / 2 - fit, gradient.ravel().astype(float)

    fitted = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    weights = fitted.x.reshape(shape).astype(np.float32)
    return lambda rows: softmax(rows @ weights[:-1] + weights[-1], axis=1)
