"""The length grid: the scales that a search over a range of lengths tries first."""

import itertools
import math

import numpy as np

from ..model.series import Array
from ..scoring.plan import Plan

GROUP_RATIO = 16


def in_groups(lengths: Array) -> list[Array]:
    """The lengths in length groups, each of which spans about `GROUP_RATIO`."""
    count = math.ceil(math.log(lengths[-1] / lengths[0] + 1e-9, GROUP_RATIO))
    return np.array_split(lengths, min(count, len(lengths)))


def length_grid(plan: Plan, ratio: float, own_length: float | None) -> Array:
    """Lengths about `ratio` apart, in whole steps, with the pattern's own among them."""
    finest = max(1e-5, 1e-13 * plan.extent)  # Bins of less would be lost in rounding.
    longest = max(plan.longest, finest)
    shortest = min(max(plan.limits.shortest, finest), longest)
    stops = [shortest, longest]
    if own_length and shortest < own_length < longest:
        stops.insert(1, own_length)
    lengths = np.concatenate(
        [
            np.geomspace(low, high, 1 + math.ceil(math.log(high / low, ratio)))
            for low, high in itertools.pairwise(stops)
        ]
    )
    lengths = np.where(lengths >= 1, np.round(lengths), lengths)
    return np.unique(np.clip(lengths, shortest, longest))
