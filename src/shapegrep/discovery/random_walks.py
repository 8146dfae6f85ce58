"""Tells a series that wanders, as prices do, from one that keeps to a level."""

from itertools import pairwise

import numpy as np

from ..model.series import Array

# The test compares blocks of three sizes, which fit into the series this many times.
BLOCK_COUNTS = (256, 64, 16)
# A series with fewer samples than this is never taken for a random walk.
MIN_SAMPLES = 128


def is_random_walk(values: Array) -> bool:
    """Whether the move from one block's mean to the next grows with the size of the blocks.

    With blocks four times as long, a walk moves twice as far, and noise half as far.
    """
    if len(values) < MIN_SAMPLES:
        return False
    totals = np.append(0, values.cumsum())
    median_moves = []
    for block_count in BLOCK_COUNTS:
        size = max(len(values) // block_count, 1)
        starts = np.linspace(0, len(values) - 2 * size, BLOCK_COUNTS[0]).astype(np.int64)
        # Each rise is the sum of a block, less the sum of the block before it.
        rises = totals[starts + 2 * size] - 2 * totals[starts + size] + totals[starts]
        median_moves.append(np.median(np.abs(rises)) / size)
    return all(longer > shorter for shorter, longer in pairwise(median_moves))
