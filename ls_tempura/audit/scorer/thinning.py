"""Takes a few unlabelled texts out of a ridge regression that was solved as if every text had a label.

Leaving a text out is the same as giving it the label that the others predict for it, so its weight passes to its own
sources. That is exact for one text and whole rows of weights, and close for a few texts and the weights that are kept.
"""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Bools, Ints, pair_counts
from ls_tempura.audit.scorer.neighbours import STEP, RidgeWeights

_FAINT = 0.01  # a smaller weight is dropped rather than passed on


def thinned(full: RidgeWeights, gone: Bools) -> RidgeWeights:
    """The weights and neighbours of each text among those that are not `gone`. A short list repeats its last."""
    weights = np.stack([_passed_on(*kernel, gone) for kernel in zip(full.sources, full.weights, strict=True)])
    lost = gone[full.nearest]
    places = np.minimum(np.arange(lost.shape[1]), (~lost).sum(axis=1, keepdims=True) - 1)
    order = np.take_along_axis(np.argsort(lost, axis=1, kind="stable"), places, 1)
    nearest, similarity = np.take_along_axis(full.nearest, order, 1), np.take_along_axis(full.similarity, order, 1)
    return RidgeWeights(full.sources, weights, nearest, similarity)


def starved(full: RidgeWeights, gone: Bools) -> Bools:
    """The texts that would lose over a third of their neighbours, which only a new solve can replace."""
    return gone[full.nearest].mean(axis=1) > 1 / 3


def _passed_on(sources: Ints, weights: Ints, gone: Bools) -> Ints:
    weights, lost, size = weights.copy(), gone[sources], len(sources)
    weights[:, gone] = weights[0, gone]  # no siblings are held out with an unlabelled text
    pairs = np.flatnonzero(gone).repeat(sources.shape[1]), sources[gone].ravel()
    of_gone = sparse.csr_array((weights[0, gone].ravel() * np.float32(STEP), pairs), (size, size))
    texts, slots = np.nonzero(lost)
    matters = np.abs(weights[:, texts, slots]).max(axis=0) * STEP > _FAINT
    if len(texts := texts[matters]):
        slots, (changed, number) = slots[matters], np.unique(texts, return_inverse=True)
        wanted = np.column_stack([texts, sources[texts]])  # the text itself, and then its sources
        theirs = of_gone[sources[texts, slots].repeat(wanted.shape[1]), wanted.ravel()].reshape(wanted.shape)
        totals = pair_counts(number, np.arange(len(texts)), (len(changed), len(texts)))
        for own in weights:
            gained, had = totals @ (own[texts, slots, None] * theirs), own[changed]
            # What returns to the text itself is passed on again. A sibling that is held out stays at zero.
            own[changed] = np.rint((had + gained[:, 1:]) * (had != 0) / (1 - STEP * gained[:, :1]).clip(0.25))
    return weights * ~lost
