"""Active learning: which texts are most worth a person's label."""

import heapq

import numpy as np

from ls_tempura.arrays import Floats, Ints

_POOL = 2500  # texts that are compared with each other, which bounds time and memory
_SHARPNESS = 4  # of the kernel that says how far a label reaches; 3 to 8 did as well on BANKING77 and CLINC150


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
