"""Greedy selection of disjoint windows, when some windows are still unknown."""

import numpy as np

from .jit import kernel
from .line import count_below
from .records import Floats, Integers

REJECTED, KEPT, UNDECIDED = range(3)


@kernel
def settle(
    firsts: Integers,
    lasts: Integers,
    frontier: int,
    kept_firsts: Integers,
    kept_lasts: Integers,
    verdicts: Integers,
) -> None:
    """Give a verdict on each window, taken best first. Unseen ones start at `frontier` or later.

    A window that reaches the frontier may yet be displaced, and so may or may not displace the
    worse windows under it: the frontier moves back to its start. `kept_*` are scratch space.
    """
    kept = 0
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        place = count_below(kept_lasts[:kept], first)
        if place < kept and kept_firsts[place] <= last:
            verdicts[index] = REJECTED
        elif last >= frontier:
            verdicts[index] = UNDECIDED
            frontier = min(frontier, first)
        else:
            verdicts[index] = KEPT
            for later in range(kept, place, -1):
                kept_firsts[later], kept_lasts[later] = (
                    kept_firsts[later - 1],
                    kept_lasts[later - 1],
                )
            kept_firsts[place], kept_lasts[place] = first, last
            kept += 1


@kernel
def settling_points(starts: Floats, ends: Floats, kept: Integers, points: Floats) -> None:
    """Fill `points` with the position past which each ranked window's verdict is final.

    `kept` lists those that selection keeps. Such a window is settled once its end is passed and
    each better one over it is out. Any other is out once a kept, better one over it is settled.
    """
    count = 0
    for index in range(starts.size):
        start, end = starts[index], ends[index]
        if count < kept.size and kept[count] == index:
            point = end
            for other in range(index):
                if starts[other] <= end and ends[other] >= start:
                    point = max(point, points[other])
            count += 1
        else:
            point = np.inf
            for other in kept[:count]:
                if starts[other] <= end and ends[other] >= start:
                    point = min(point, points[other])
        points[index] = point
