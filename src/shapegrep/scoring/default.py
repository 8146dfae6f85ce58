"""The default score: what a window costs against a query's patterns.

A window and a pattern are each reduced to `m` bins by piecewise aggregate approximation (PAA), and
normalised. Against one pattern, the window then costs

    DTW in a Sakoe-Chiba band, plus STEP_PENALTY for each step off the diagonal    kernels/cost/warp
    + for a sketch, the charge for prominence                                kernels/cost/prominence
    x otherwise, the charges for noise and for few samples                        kernels/cost/noise
    x, for an example, the charges for height and level,                           kernels/cost/size
      for slopes, and for length                                            slopes.py, and this file

Against several, it costs the power mean of those, times a charge for fitting counter-examples.
No charge lowers the cost, so a window that plain DTW rules out stays ruled out. The
weights are in `constants.py`, and `DtwScorer.scores` turns a cost into a score.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..constants import (
    CLIP_COST,
    CLIP_FACTOR,
    FAR_BETTER,
    LENGTH_WEIGHT,
    STEP_PENALTY,
    UNLIKE_WEIGHT,
)
from ..kernels.climb.probes import Scored
from ..model.methods import DTW
from ..model.series import Array
from ..sources.blocks import Block, Paa
from .dtw import DtwScorer
from .plan import FittedPattern, Plan
from .slopes import Slopes

_ROUNDING = 1e-9
_VALUES_AT_ONCE = 1 << 17


def is_example(plan: Plan, pattern: FittedPattern) -> bool:
    """Whether more of a pattern counts than its shape."""
    method = plan.method
    wanted = isinstance(method, DTW) and method.normalize == "z" and not method.shape_only
    return wanted and not pattern.shape.is_sketch


def needs_rescoring(plan: Plan) -> bool:
    """Whether the cost has parts that the climbing kernel does not compute."""
    return len(plan.like + plan.unlike) > 1 or is_example(plan, plan.like[0])


class PatternScorer:
    """Computes the default cost of windows against one pattern. Thread-safe."""

    def __init__(self, plan: Plan, pattern: FittedPattern, points: int) -> None:
        self.pattern, self.is_example = pattern, is_example(plan, pattern)
        self.dtw = DtwScorer.of(
            pattern.shape.averaged(points), plan.method, STEP_PENALTY, self.is_example
        )
        self.dtw.saturates = needs_rescoring(plan) and plan.method.normalize == "z"
        self._slopes = Slopes(self.dtw) if self.is_example else None
        self._own_length = (
            pattern.own_length if self.is_example and not plan.query.lengths else None
        )
        self._ample_samples = plan.limits.ample_samples

    def costs(self, block: Block, firsts: Array, lasts: Array, cancelled: Array) -> Array:
        """The full cost of each window. An empty one costs infinity."""
        costs = np.full(len(firsts), math.inf)
        for some in self.batches(np.flatnonzero(lasts > firsts), cancelled):
            paa = self.paa(block, firsts[some], lasts[some])
            costs[some] = self.costs_of(paa, np.arange(len(some)), cancelled)
        return costs

    def batches(self, windows: Array, cancelled: Array) -> Iterator[Array]:
        """The windows, in batches whose bins fit in the processor's cache."""
        size = 1 + _VALUES_AT_ONCE // self.dtw.size
        return (windows[at : at + size] for at in range(0, len(windows), size) if not cancelled[0])

    def paa(self, block: Block, firsts: Array, lasts: Array) -> Paa:
        return block.paa(firsts, lasts, self.dtw.points, self._ample_samples)

    def costs_of(self, paa: Paa, which: Array, cancelled: Array) -> Array:
        """The full cost of some of the windows whose PAA is at hand."""
        costs = self.dtw.costs(paa.bins, which * self.dtw.points, math.inf, cancelled)
        costs = costs * paa.factors[which] + paa.addends[which]
        return np.asarray(costs * self.late_charges(paa, which, cancelled))

    def late_charges(self, paa: Paa, which: Array, cancelled: Array) -> Array:
        """The factors for slopes and for length, which are too slow to compute while climbing."""
        factors = np.ones(len(which))
        if self._slopes:
            factors = self._slopes.factors(paa.bins, which * self.dtw.points, cancelled)
        if self._own_length:
            ratios = paa.lengths[which] / self._own_length
            factors *= 1 + LENGTH_WEIGHT * (ratios - 1) ** 2 / ratios
        return factors


def combined_costs(
    like: list[PatternScorer],
    nearest: PatternScorer,
    block: Block,
    windows: Scored,
    max_cost: float,
    cancelled: Array,
) -> Array:
    """The power mean, of order -2, of each window's costs against all the examples.

    `windows` holds what the climb computed against `nearest`. A window is reported only by its
    nearest example, so that it appears once: it costs infinity here if another is nearer.
    """
    paa = nearest.paa(block, windows.firsts, windows.lasts)
    own = windows.costs * nearest.late_charges(paa, np.arange(len(windows.costs)), cancelled)
    alive, totals = np.flatnonzero(own <= max_cost), np.ones(len(own))
    for other in like:
        if other is not nearest:
            shares = own[alive] / np.maximum(other.costs_of(paa, alive, cancelled), _ROUNDING)
            is_nearest = shares <= 1 + _ROUNDING
            alive = alive[is_nearest]
            totals[alive] += np.minimum(shares[is_nearest], 1) ** 2
    combined = np.full(len(own), math.inf)
    combined[alive] = own[alive] * np.sqrt(len(like) / totals[alive])
    return combined


def contrasted_costs(costs: Array, unlike: list[Array], nearby: list[Array]) -> Array:
    """The costs, raised by how well counter-examples fit. Infinite where one fits far better.

    `unlike` holds each one's costs for the same windows, and `nearby` for the best near them.
    """
    closeness = sum((costs / np.maximum(own, _ROUNDING)) ** 2 / len(unlike) for own in unlike)
    is_rejected = FAR_BETTER * np.min([*unlike, *nearby], axis=0) <= costs + _ROUNDING
    return np.where(is_rejected, math.inf, costs * (1 + UNLIKE_WEIGHT * closeness))


def clipped_costs(costs: Array, share: float, size: int) -> Array:
    """What windows cost with a share of their length clipped off. `size` counts their bins."""
    return costs + share * (CLIP_FACTOR * costs + CLIP_COST * size)
