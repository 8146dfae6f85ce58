"""The lengths that a search over a range tries first."""

import itertools
import math

import numpy as np

from ..kernels.refine import Scored
from ..series import Array
from .plan import Plan

BAND_RATIO = 16


def in_bands(lengths: Array) -> list[Array]:
    count = math.ceil(math.log(lengths[-1] / lengths[0] + 1e-9, BAND_RATIO))
    return np.array_split(lengths, min(count, len(lengths)))


def ladder(plan: Plan, ratio: float, own_length: float | None) -> Array:
    """Lengths about `ratio` apart, in whole steps, with the pattern's own among them."""
    finest = max(1e-5, 1e-13 * plan.axis.extent)  # Bins of less would be lost in rounding.
    longest = max(min(plan.limits.longest, plan.axis.extent), finest)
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


def scored(size: int) -> Scored:
    return Scored(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
