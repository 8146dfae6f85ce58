"""The score of shapes: what a window costs against a query's patterns.

A window and a pattern are each reduced to `m` bins by piecewise aggregate approximation (PAA), and
normalised. Against one pattern, the window then costs

    DTW in a Sakoe-Chiba band, plus STEP_PENALTY for each step off the diagonal    kernels/cost/warp
    + for a sketch, the charge for noise                                     kernels/cost/clarity
    x otherwise, the charges for noise and for few samples                        kernels/cost/noise

Against several, it costs the power mean of those, times a charge for fitting counter-examples.
No charge lowers the cost, so a window that plain DTW rules out stays ruled out. The
weights are in `constants.py`, and `DtwScorer.scores` turns a cost into a score. Examples are scored
by a model instead (`learned.py`), unless only their shape is to count.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..kernels.climb.records import Scored
from ..model.series import Array
from ..sources.blocks import Block, Paa
from .dtw import STEP_PENALTY, DtwScorer
from .plan import FittedPattern, Plan

# For the mean square of a window's cost over their costs.
UNLIKE_WEIGHT = 0.3
# A window is dropped where one of them fits so many times as well.
FAR_BETTER = 5.0

_ROUNDING = 1e-9
_VALUES_AT_ONCE = 1 << 17


def needs_rescoring(plan: Plan) -> bool:
    """Whether the cost has parts that the climbing kernel does not compute."""
    return len(plan.like + plan.unlike) > 1


class PatternScorer:
    """Computes the default cost of windows against one pattern. Thread-safe."""

    def __init__(self, plan: Plan, pattern: FittedPattern, points: int) -> None:
        self.pattern = pattern
        self.dtw = DtwScorer.of(pattern.shape.averaged(points), plan.method, STEP_PENALTY)
        self.dtw.saturates = needs_rescoring(plan) and plan.method.normalize == "z"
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
        costs = self.dtw.costs(paa.bins, which * self.dtw.points, cancelled)
        return np.asarray(costs * paa.factors[which] + paa.addends[which])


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
    paa, own = nearest.paa(block, windows.firsts, windows.lasts), windows.costs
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
