"""The shape score: what a window costs against a query's patterns when only their shape counts.

A window and a pattern are each reduced to `m` bins by piecewise aggregate approximation (PAA), and
normalised. Against one pattern, the window then costs

    DTW in a Sakoe-Chiba band, plus STEP_PENALTY for each step off the diagonal    kernels/cost/warp
    + for a sketch, the charge for noise                                        kernels/cost/clarity
    x otherwise, the charges for noise and for few samples                        kernels/cost/noise

Against several patterns, it costs the power mean of those, times a charge for fitting
counter-examples. No charge lowers the cost, so a window that plain DTW rules out stays ruled out.

Examples are scored by a model instead (`learned_model/`), unless only their shape is to count.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..kernels.climb.state import Scored
from ..model.series import Array
from ..sources.blocks import Block, Paa
from ..support.rounding import SCORE_DECIMALS
from .dtw import STEP_PENALTY, DtwScorer
from .plan import FittedPattern, Plan
from .scorer import Scorer

# Counter-examples raise a window's cost by this share, times the mean square of its cost over
# their own costs.
UNLIKE_WEIGHT = 0.3
# A window is dropped where a counter-example fits it this many times as well as the pattern does.
FAR_BETTER = 5.0

# Costs that differ by no more than this are equal, but for rounding error.
_ROUNDING = 1e-9
# A batch of windows has about this many bins in all, so that they stay in the processor's cache.
_BINS_PER_BATCH = 1 << 17


def needs_rescoring(plan: Plan) -> bool:
    """Whether the cost has parts that a climb, which knows just one pattern, does not compute."""
    return len(plan.like) + len(plan.unlike) > 1


class PatternScorer(Scorer):
    """Computes the cost of windows against one of a plan's patterns. Thread-safe.

    Attributes:
        dtw: The scorer for the pattern's PAA, which knows nothing of the charges.
    """

    def __init__(self, plan: Plan, pattern: FittedPattern, points: int) -> None:
        """`points` is the number of bins in the PAA."""
        self.pattern = pattern
        self.dtw = DtwScorer.of(pattern.shape.averaged(points), plan.method, STEP_PENALTY)
        self._ample_samples = plan.limits.ample_samples
        # With several patterns the charges pile up, and would take a z-normalised score below 0.
        # Such costs saturate instead, at the cost that scores 0.
        self._saturates = needs_rescoring(plan) and plan.method.normalize == "z"

    def costs(self, block: Block, firsts: Array, lasts: Array, cancelled: Array) -> Array:
        """The cost of each window, with its charges. An empty window costs infinity."""
        costs = np.full(len(firsts), math.inf)
        for batch in self.batches(np.flatnonzero(lasts > firsts), cancelled):
            paa = self.paa(block, firsts[batch], lasts[batch])
            costs[batch] = self.costs_of(paa, np.arange(len(batch)), cancelled)
        return costs

    def batches(self, indices: Array, cancelled: Array) -> Iterator[Array]:
        """The indices of some windows, in batches whose bins fit in the processor's cache."""
        batch_size = 1 + _BINS_PER_BATCH // self.dtw.size
        for start in range(0, len(indices), batch_size):
            if cancelled[0]:
                return
            yield indices[start : start + batch_size]

    def paa(self, block: Block, firsts: Array, lasts: Array) -> Paa:
        """The bins of some windows and their charges, which serve all the plan's patterns."""
        return block.paa(firsts, lasts, self.dtw.points, self._ample_samples)

    def costs_of(self, paa: Paa, indices: Array, cancelled: Array) -> Array:
        """The costs, with their charges, of some of the windows whose PAA is at hand."""
        costs = self.dtw.costs(paa.bins, indices * self.dtw.points, cancelled)
        return np.asarray(costs * paa.factors[indices] + paa.addends[indices])

    def scores_and_distances(self, costs: Array) -> tuple[Array, Array]:
        if self._saturates:
            costs = costs / (1 + costs / self.dtw.score_unit)
        return self.dtw.scores_and_distances(costs)

    def max_cost(self, score: float) -> float:
        if not self._saturates:
            return self.dtw.max_cost(score)
        score -= 10.0**-SCORE_DECIMALS
        return 2 * (1 / score - 1) * self.dtw.size if score > 0 else math.inf


def combined_costs(
    nearest: PatternScorer,
    others: list[PatternScorer],
    block: Block,
    windows: Scored,
    max_cost: float,
    cancelled: Array,
) -> Array:
    """The power mean, of order -2, of each window's costs against all the patterns.

    `windows` holds their costs against `nearest`. A window is reported only by its nearest pattern,
    so that it appears once: it costs infinity here if one of the `others` is nearer. The mean is
    never below the nearest cost, so a window that is already over `max_cost` gets infinity too.
    """
    paa = nearest.paa(block, windows.firsts, windows.lasts)
    remaining = np.flatnonzero(windows.costs <= max_cost)
    # For each window, this adds up (nearest cost / cost) ** 2 over the patterns.
    totals = np.ones(len(windows.costs))
    for other in others:
        other_costs = np.maximum(other.costs_of(paa, remaining, cancelled), _ROUNDING)
        ratios = windows.costs[remaining] / other_costs
        is_still_nearest = ratios <= 1 + _ROUNDING
        remaining = remaining[is_still_nearest]
        totals[remaining] += np.minimum(ratios[is_still_nearest], 1) ** 2

    pattern_count = 1 + len(others)
    combined = np.full(len(windows.costs), math.inf)
    combined[remaining] = windows.costs[remaining] * np.sqrt(pattern_count / totals[remaining])
    return combined


def contrasted_costs(costs: Array, unlike_costs: list[Array], nearby_costs: list[Array]) -> Array:
    """The costs, raised by how well counter-examples fit. They are infinite if one fits far better.

    Args:
        costs: The windows' costs against the patterns.
        unlike_costs: For each counter-example, its costs on the same windows.
        nearby_costs: For each counter-example, its least cost near each window. It may be empty.
    """
    closeness = sum(
        (costs / np.maximum(rival_costs, _ROUNDING)) ** 2 / len(unlike_costs)
        for rival_costs in unlike_costs
    )
    best_rival_costs = np.min([*unlike_costs, *nearby_costs], axis=0)
    is_rejected = FAR_BETTER * best_rival_costs <= costs + _ROUNDING
    return np.where(is_rejected, math.inf, costs * (1 + UNLIKE_WEIGHT * closeness))
