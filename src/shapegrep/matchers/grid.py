"""The grid of lengths at which a search over a range of lengths first tries its windows.

Each length of the grid is a *scale*. Where a series ends changes only how many groups of scales
there are. So series of any sizes can share one grid, and each gets the matches that it would get
alone.
"""

import itertools
import math

import numpy as np

from ..model.series import Array
from ..scoring.plan import LONGEST_PROBE, Plan
from ..scoring.shape import BASE_RESOLUTION

# The lengths of one group span this ratio. They share their chunks, and only their probes compete.
GROUP_RATIO = 16
# Each length of the grid is this many of a window's bins longer than the last. Warping covers that.
BINS_PER_SCALE = 4


def scale_ratio(bins: int) -> float:
    """The ratio between neighbouring lengths, for windows that are compared in so many bins."""
    return 1 + BINS_PER_SCALE / max(bins, BASE_RESOLUTION)


def length_grid(plan: Plan, ratio: float, own_length: float | None) -> Array:
    """Lengths about `ratio` apart, in whole steps, with the pattern's own among them."""
    # The bins of a window that is shorter than this would be lost in rounding.
    finest = max(1e-5, 1e-13 * plan.extent)
    longest = max(plan.limits.longest, finest)
    shortest = min(max(plan.limits.shortest, finest), longest)

    anchors = [shortest, longest]
    if own_length and shortest < own_length < longest:
        anchors.insert(1, own_length)
    ranges = [
        _geometric_range(low, high, ratio, plan.extent) for low, high in itertools.pairwise(anchors)
    ]
    lengths = np.concatenate(ranges)
    rounded = np.where(lengths >= 1, np.round(lengths), lengths)
    return np.unique(rounded.clip(shortest, longest))


def _geometric_range(low: float, high: float, ratio: float, extent: float) -> Array:
    """Lengths from `low` to `high`, both included, that are at most `ratio` apart.

    If `high` is infinite, they go on for a whole group past the longest probe of the series, so
    that the last group which the series can hold is complete.
    """
    if high == math.inf:
        end = GROUP_RATIO * LONGEST_PROBE * max(extent, low)
        count = math.ceil(math.log(end / low, ratio))
        return np.asarray(low * ratio ** np.arange(count))
    count = math.ceil(math.log(high / low, ratio))
    even_ratio = (high / low) ** (1 / max(count, 1))
    return np.append(low * even_ratio ** np.arange(count), high)


def in_groups(lengths: Array, plan: Plan) -> list[Array]:
    """The lengths in groups: the first group, and each other of which the series holds a probe."""
    exponents = np.log(lengths / lengths[0]) / math.log(GROUP_RATIO)
    group_numbers = np.ceil(exponents - 1e-9).clip(1)
    first, *later = np.split(lengths, 1 + np.flatnonzero(np.diff(group_numbers)))
    return [first, *(group for group in later if group[0] <= LONGEST_PROBE * plan.extent)]
