"""Tells a series that wanders, as prices do, from one that keeps to a level."""

from itertools import pairwise

import numpy as np

from ..model.series import Array

# The series is cut into so many blocks, and then into fewer and longer ones.
BLOCK_COUNTS = (256, 64, 16)
# With fewer samples, nothing is taken for a walk.
FEWEST_SAMPLES = 128


def is_walk(values: Array) -> bool:
    """Whether the moves between blocks grow with the blocks' size.

    With four times the block, a walk moves twice as far, and noise half as far.
    """
    if len(values) < FEWEST_SAMPLES:
        return False
    totals = np.append(0, values.cumsum())
    moves = []
    for blocks in BLOCK_COUNTS:
        size = max(len(values) // blocks, 1)
        starts = np.linspace(0, len(values) - 2 * size, BLOCK_COUNTS[0]).astype(np.int64)
        rises = totals[starts + 2 * size] - 2 * totals[starts + size] + totals[starts]
        moves.append(np.median(np.abs(rises)) / size)
    return all(longer > shorter for shorter, longer in pairwise(moves))
