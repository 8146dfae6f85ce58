"""The terms of the learned cost, which is what a window costs under a model of some examples.

    COST_SCALE
    x (LEAST_DISTANCE + its distance from the nearest examples)     in the model's weighted features
    x exp(DISCRIMINANT_WEIGHT x its shortfall on the discriminant)  0 at or beyond the examples
    x (LEAST_WARP + its DTW cost) ^ WARP_POWER
    x (1 + (its DTW cost / the tolerance) ^ 2)                      only where the shape repeats
    x a charge for its length, and one for being near a counter-example

The score is 1 / (1 + cost). DTW costs here are in units of the shape score, so each is about 1 less
a correlation. A model that saw no real background may only raise the cost of a shape.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...kernels.feature_tiles import LANES, Units, compare_features
from ...model.learned_pattern import Model
from ...model.series import Array
from ...support.rounding import SCORE_DECIMALS
from ..shape_cost import FAR_BETTER
from .features import FEATURE_FLOOR, Describer, looks_ahead

# This factor on every cost makes a typical match score about 0.9.
COST_SCALE = 0.15
# Windows that are nearer to an example than this, in the background's variance, are all alike.
LEAST_DISTANCE = 0.05
# The log cost grows by this much over the whole way from the examples to the background.
DISCRIMINANT_WEIGHT = 4.0
# DTW costs that are well under this are all alike.
LEAST_WARP = 0.02
# The DTW cost is raised to this low power, so it counts for much only where shapes nearly repeat.
WARP_POWER = 0.3
# The log cost grows by this times the squared log ratio of a window's length to an example's.
LENGTH_WEIGHT = 1.0
# The log cost grows by this much for a window that lies wholly on a counter-example's side.
UNLIKE_LOG_WEIGHT = 2.0
# Under a model that saw no background, a window costs at least this many times its DTW cost.
BLIND_FACTOR = 1.5
# Clipping a share off a window raises its cost by that share of this many times the cost, so that
# the clipped window stays second best.
CLIP_FACTOR = 1.5
# Clipping a share off a window also adds that share of this cost, which even a perfect match pays.
CLIP_COST = 0.015
# Where a mirror image stands in for what follows a window, its features keep this share of weight.
MIRROR_TRUST = 0.5


def model_describer(model: Model) -> Describer:
    """The describer that gives features in the units in which a model was fitted."""
    units = Units(
        model.levels,
        model.level_spreads,
        model.sizes,
        model.energies,
        FEATURE_FLOOR,
        model.is_sized,
    )
    return Describer(units, model.bins)


def causal_model(model: Model) -> Model:
    """The model for windows after which nothing is known, so that their mirror image stands in.

    The mirror image counts only in part. For the rest, what follows a window is taken to be like
    what follows the examples.
    """
    discounts = looks_ahead(model.bins, len(model.levels)) * np.float32(1 - MIRROR_TRUST)
    examples_part = float(model.like.mean(axis=0) @ (discounts * model.direction))
    return replace(
        model,
        direction=(1 - discounts) * model.direction,
        offset=model.offset + examples_part,
        weights=(1 - discounts) * model.weights,
    )


class FeatureScorer:
    """Computes the terms of the learned cost that a window's features settle. Thread-safe.

    Those are its distance from the examples, its shortfall on the discriminant, and the charge for
    being near a counter-example. Windows come either as features, or as *averages*: the bins of
    each window and of its context, as (channels, bins).

    A *comparison* has a column for each window. Its first row is the discriminant, without the
    model's offset. The others are the distances from the examples, and then from any
    counter-examples.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._describer = model_describer(model)
        self._like_and_unlike = np.concatenate([model.like, model.unlike])
        self._caps = np.full_like(model.weights, np.inf) if model.caps is None else model.caps

    def costs_of(self, features: Array) -> Array:
        """The costs of windows whose features are at hand, one in each row."""
        comparison = self._compare_tiles(_as_tiles(features), self._like_and_unlike)
        return self._costs(comparison[:, : len(features)])

    def window_costs(self, averages: Array) -> Array:
        """The costs of windows that lie end to end in `averages`."""
        return self._costs(self._compare_windows(averages))

    def probe_costs(self, averages: Array, stride: int) -> Array:
        """The costs of the windows that start every `stride` bins, ignoring counter-examples.

        They may therefore be too low, but never too high.
        """
        return self._costs(self._compare(averages, stride, self.model.like))

    def counter_example_factors(self, averages: Array) -> Array | float:
        """The charge for being near a counter-example, for windows that lie end to end."""
        return self._counter_example_factors(self._compare_windows(averages)[1:])

    def _costs(self, comparison: Array) -> Array:
        discriminants = comparison[0]
        distances = comparison[1:]
        example_count = len(self.model.like)

        to_examples = distances[:example_count] + np.float32(LEAST_DISTANCE)
        if example_count == 1:
            mean_distances = to_examples[0]
        else:
            # This is the power mean of order -2, in which the nearest examples count most.
            mean_distances = np.sqrt(example_count / sum(1 / (to_examples * to_examples)))

        # The upper limit keeps the exponential within the range of float32.
        shortfalls = np.clip(np.float32(1 - self.model.offset) - discriminants, 0, 10)
        costs = COST_SCALE * mean_distances * np.exp(DISCRIMINANT_WEIGHT * shortfalls)
        return np.asarray(costs * self._counter_example_factors(distances), float)

    def _counter_example_factors(self, distances: Array) -> Array | float:
        """The charge for each window's side, which is infinite if a counter-example is far nearer.

        A window's *side* is -1 at its nearest example, and 1 at its nearest counter-example. Unlike
        a ratio of the two distances, it is not blurred by noise, which adds to both alike.
        """
        to_like, to_unlike = np.split(distances, [len(self.model.like)])
        if not len(to_unlike):
            return 1.0
        nearest_like = to_like.min(axis=0)
        nearest_unlike = to_unlike.min(axis=0)
        separations = self._separations[to_unlike.argmin(axis=0), to_like.argmin(axis=0)]
        sides = (nearest_like - nearest_unlike) / separations
        factors = np.exp(UNLIKE_LOG_WEIGHT * np.clip(sides, 0, 1))
        is_kept = nearest_like <= FAR_BETTER * (nearest_unlike + LEAST_DISTANCE)
        return np.where(is_kept, factors, math.inf)

    @cached_property
    def _separations(self) -> Array:
        """The distance from each counter-example to each example, which is never quite 0."""
        comparison = self._compare_tiles(_as_tiles(self.model.unlike), self.model.like)
        return np.maximum(comparison[1:].T, 1e-6)

    def _compare_windows(self, averages: Array) -> Array:
        """The comparison of windows that lie end to end with the examples and counter-examples."""
        return self._compare(averages, 2 * self.model.bins, self._like_and_unlike)

    def _compare(self, averages: Array, stride: int, references: Array) -> Array:
        """The comparison of the windows that start every `stride` bins with rows of features."""
        batches = [np.empty((1 + len(references), 0), np.float32)]
        for tiles in self._describer.tiles(averages, stride):
            batches.append(self._compare_tiles(tiles, references))
        return np.hstack(batches)[:, : self._describer.window_count(averages, stride)]

    def _compare_tiles(self, tiles: Array, references: Array) -> Array:
        """The comparison of every lane of some tiles with rows of features."""
        model = self.model
        comparison = np.empty((1 + len(references), LANES * len(tiles)), np.float32)
        compare_features(tiles, model.direction, model.weights, self._caps, references, comparison)
        return comparison


def _as_tiles(features: Array) -> Array:
    """Rows of features in the kernels' layout, which is (tiles, features * lanes)."""
    window_count, feature_count = features.shape
    padded = np.pad(features, ((0, -window_count % LANES), (0, 0)))
    tiles = padded.reshape(-1, LANES, feature_count).swapaxes(1, 2)
    return np.ascontiguousarray(tiles).reshape(len(tiles), LANES * feature_count)


def with_warping(model: Model, costs: Array, warps: Array) -> Array:
    """The costs with their terms for DTW, given each window's DTW cost in `warps`."""
    misfit_factors = 1 + (warps / model.tolerance) ** 2
    costs = costs * (LEAST_WARP + warps) ** WARP_POWER * misfit_factors
    if not model.has_background:
        costs = np.maximum(costs, BLIND_FACTOR * warps)
    return np.asarray(costs)


def length_factors(lengths: Array, own_lengths: Array) -> Array:
    """The charge for each length's ratio to the nearest of the examples' own, if any are given."""
    if not len(own_lengths):
        return np.ones(len(lengths))
    squared_log_ratios = np.log(lengths / own_lengths[:, None]) ** 2
    return np.asarray(np.exp(LENGTH_WEIGHT * squared_log_ratios.min(axis=0)))


def clipped_costs(costs: Array, share: float) -> Array:
    """What windows cost once that share of their length has been clipped off their margins."""
    return np.asarray(costs + share * (CLIP_FACTOR * costs + CLIP_COST))


def scores_of(costs: Array) -> Array:
    return np.asarray(np.round(1 / (1 + costs), SCORE_DECIMALS))


def max_cost_of(score: float) -> float:
    """A cost above which no window reaches `score`."""
    score -= 10.0**-SCORE_DECIMALS
    return 1 / score - 1 if score > 0 else math.inf
