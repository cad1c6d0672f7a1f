"""Grouping unit vectors by their mean cosines."""

import numpy as np

from ls_tempura.arrays import Floats, Ints, pair_counts


def means(points: Floats, groups: Ints) -> Floats:
    """The mean of each group's points. Its product with a point is that point's mean cosine with the group."""
    members = pair_counts(groups, np.arange(len(groups)), (groups.max() + 1, len(groups))).astype(np.float32)
    return members @ points / members.sum(axis=1).clip(1)[:, None]


def average_linkage(points: Floats, radius: float) -> Ints:
    """The number of each point's group. The mean cosine distance between two groups exceeds the radius."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(points) < 2:
        return np.zeros(len(points), int)
    distances = squareform(1 - points @ points.T, checks=False).clip(0)
    return fcluster(linkage(distances, "average"), radius, "distance")


def sample(texts: Ints, count: int) -> Ints:
    """At most `count` of the texts, chosen at random but always alike."""
    return np.sort(np.random.default_rng(0).permutation(texts)[:count])
