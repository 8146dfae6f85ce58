"""Puts the terms of the learned cost together, for the windows of a block."""

import math

import numpy as np

from ...kernels.window_limits import NO_WINDOW
from ...model.series import Array
from ...sources.blocks import Block
from ..plan import Plan
from ..scorer import Scorer
from ..shape_cost import PatternScorer
from .features import window_averages
from .terms import (
    FeatureScorer,
    causal_model,
    length_factors,
    max_cost_of,
    scores_of,
    with_warping,
)

# No cutoff is higher than this, so that a window of infinite cost never passes one.
_HIGHEST_CUTOFF = 1e300


class ModelScorer(Scorer):
    """Computes the whole learned cost of windows under a plan's model. Thread-safe."""

    def __init__(self, plan: Plan, examples: list[PatternScorer], sees_ahead: bool) -> None:
        """Prepare to score windows.

        Args:
            plan: Its query must have a model.
            examples: The scorer of each example's shape, all at one resolution.
            sees_ahead: Whether the samples after a window may count.
        """
        model = plan.query.model
        assert model is not None
        self.model = model if sees_ahead else causal_model(model)
        self._examples = examples
        self._sees_ahead = sees_ahead
        self._features = FeatureScorer(self.model)
        # If a duration was given, then every length in it is as good as the examples' own.
        self._preferred_lengths = np.empty(0) if plan.query.lengths else plan.own_lengths

    def window_costs(
        self, block: Block, firsts: Array, lasts: Array, cancelled: Array
    ) -> tuple[Array, Array]:
        """Each window's cost, and the index of the example that DTW finds nearest to it.

        A window whose last sample is `NO_WINDOW` costs infinity.
        """
        costs = np.full(len(firsts), math.inf)
        nearest = np.zeros(len(firsts), np.int64)
        for batch in self._examples[0].batches(np.flatnonzero(lasts != NO_WINDOW), cancelled):
            warps = self._warps(block, firsts[batch], lasts[batch], cancelled)
            feature_costs = self._feature_costs(block, firsts[batch], lasts[batch])
            costs[batch] = with_warping(self.model, feature_costs, warps.min(axis=0))
            nearest[batch] = warps.argmin(axis=0)
        return costs, nearest

    def probe_costs(self, averages: Array, stride: int) -> Array:
        """The costs of the probes that start every `stride` bins, by their features alone."""
        return self._features.probe_costs(averages, stride)

    def length_factors(self, lengths: Array) -> Array:
        """The charge for each of some lengths, for differing from the examples' own."""
        return length_factors(lengths, self._preferred_lengths)

    def averages(self, block: Block, firsts: Array, lasts: Array) -> Array:
        """The bins of some windows, and of as much of their context as may count."""
        return window_averages(block, firsts, lasts, self.model.bins, self._sees_ahead)

    def scores_and_distances(self, costs: Array) -> tuple[Array, Array]:
        """The scores, each with the distance at which a shape would get the same score."""
        scores = scores_of(costs)
        score_unit = self._examples[0].dtw.score_unit
        return scores, np.sqrt(score_unit * np.maximum(1 - scores, 0))

    def max_cost(self, score: float) -> float:
        return min(max_cost_of(score), _HIGHEST_CUTOFF)

    def _feature_costs(self, block: Block, firsts: Array, lasts: Array) -> Array:
        """The windows' costs without the terms for DTW."""
        costs = self._features.window_costs(self.averages(block, firsts, lasts))
        costs *= self.length_factors(block.positions(lasts) - block.positions(firsts))
        return costs

    def _warps(self, block: Block, firsts: Array, lasts: Array, cancelled: Array) -> Array:
        """The windows' DTW costs in units of the shape score, as (examples, windows)."""
        first_example = self._examples[0]
        paa = first_example.paa(block, firsts, lasts)
        indices = np.arange(len(firsts))
        costs = [example.costs_of(paa, indices, cancelled) for example in self._examples]
        return np.asarray(np.array(costs) / first_example.dtw.score_unit)
