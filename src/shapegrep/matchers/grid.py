"""The length grid: the scales that a search over a range of lengths tries first.

Where a series ends changes only how many length groups there are. So series of any sizes can share
one grid, and each gets the matches that it would get alone.
"""

import itertools
import math

import numpy as np

from ..model.series import Array
from ..scoring.plan import LONGEST_PROBE, Plan

# Of the lengths that share chunks. Only probes of one group compete.
GROUP_RATIO = 16


def in_groups(lengths: Array, plan: Plan) -> list[Array]:
    """The length groups of which the series can hold some probe."""
    numbers = np.ceil(np.log(lengths / lengths[0]) / math.log(GROUP_RATIO) - 1e-9).clip(1)
    groups = np.split(lengths, 1 + np.flatnonzero(np.diff(numbers)))
    return groups[:1] + [one for one in groups[1:] if one[0] <= LONGEST_PROBE * plan.extent]


def length_grid(plan: Plan, ratio: float, own_length: float | None) -> Array:
    """Lengths about `ratio` apart, in whole steps, with the pattern's own among them."""
    finest = max(1e-5, 1e-13 * plan.extent)  # Bins of less would be lost in rounding.
    longest = max(plan.limits.longest, finest)
    shortest = min(max(plan.limits.shortest, finest), longest)
    stops = [shortest, own_length] if own_length and shortest < own_length < longest else [shortest]
    parts = []
    for low, high in itertools.pairwise([*stops, longest]):
        end = high if high < math.inf else GROUP_RATIO * LONGEST_PROBE * max(plan.extent, low)
        count = math.ceil(math.log(end / low, ratio))
        step = (high / low) ** (1 / max(count, 1)) if high < math.inf else ratio
        parts += [low * step ** np.arange(count), [high] if high < math.inf else []]
    lengths = np.concatenate(parts)
    return np.unique(np.where(lengths >= 1, np.round(lengths), lengths).clip(shortest, longest))
