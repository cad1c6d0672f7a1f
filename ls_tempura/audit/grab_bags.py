"""Labels that hold several topics, and the groups that they would split into."""

import numpy as np
from scipy import sparse

from ls_tempura.arrays import Floats, Ints, normalised, row_of
from ls_tempura.audit.linkage import average_linkage, means, sample

# A label's cohesion is the mean cosine between two of its texts. The first two constants are shares of the median
# label's. They were chosen on BANKING77 and CLINC150 with pairs of labels merged, by `benchmarks/reshaping.py`.
_LOOSE = 0.8  # a grab bag has less cohesion than this
_APART = 0.3  # and its groups have less than this with each other
_TOPICAL = 0.1  # below this median cohesion, labels are no topics, as with sentiment
# The rest are judgements.
_LEAST_GROUP = 5  # texts
_LARGEST_SHARE = 0.75  # a label with more than this in one group only has a few strays
_MOST_GROUPS = 8
_LINKED = 1500  # texts in one linkage, whose time and memory grow with the square


def grab_bags(texts_of: sparse.csr_array, vectors: Floats) -> dict[int, list[Ints]]:
    """For each grab bag among these labels by their texts, the texts of its largest groups."""
    sizes = np.diff(texts_of.indptr)
    if len(labels := np.flatnonzero(sizes >= _LEAST_GROUP)) < 2:
        return {}
    points = normalised(vectors - vectors[np.unique(texts_of.indices)].mean(axis=0))
    sums, sizes = texts_of[labels].astype(np.float32) @ points, sizes[labels]
    cohesion = (np.vecdot(sums, sums) - sizes) / (sizes * (sizes - 1))
    if (usual := float(np.median(cohesion))) < _TOPICAL:
        return {}
    loose = labels[cohesion < _LOOSE * usual].tolist()
    found = {label: _groups(np.sort(row_of(texts_of, label)), points, _APART * usual) for label in loose}
    return {label: groups for label, groups in found.items() if len(groups) > 1}


def _groups(texts: Ints, points: Floats, cosine: float) -> list[Ints]:
    """The largest groups with less than this mean cosine between them. Each has its most typical texts first."""
    linked = sample(texts, _LINKED)
    found = average_linkage(points[linked], 1 - cosine)
    cosines = points[texts] @ means(points[linked], found).T
    group = np.where(cosines.max(axis=1) >= cosine, cosines.argmax(axis=1), -1)
    sizes = np.bincount(group[group >= 0], minlength=1)
    if sizes.max() > _LARGEST_SHARE * len(texts):
        return []
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    typical_first = np.argsort(-cosines.max(axis=1), kind="stable")
    return [texts[typical_first][group[typical_first] == one] for one in largest if sizes[one] >= _LEAST_GROUP]
