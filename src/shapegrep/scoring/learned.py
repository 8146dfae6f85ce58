"""The learned score: what a window costs under a model that was fitted to examples.

    (LEAST_DISTANCE + its distance from the nearest examples)       in the model's weighted features
    x exp(DISCRIMINANT_WEIGHT x its shortfall on the discriminant)  more than an example is no fault
    x (LEAST_WARP + its DTW cost) ^ WARP_POWER
    x (1 + (its DTW cost / the tolerance) ^ 2)                      only where the shape repeats
    x a charge for its length, and one for being near a counter-example

A model that saw no real background may only raise the cost of a shape. A near-copy of an example
costs no more than `copy_costs` says, whatever its units. The score is 1 / (1 + cost). `fitting.py`
makes the model.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..kernels.features import LANES, Units, compare_features
from ..model.learned import Model
from ..model.series import Array
from ..support.rounding import SCORE_DECIMALS
from .default import FAR_BETTER
from .features import FEATURE_FLOOR, Describer, looks_ahead

# It makes a typical match score about 0.9.
COST_SCALE = 0.15
# Nearer than this, in the background's variance, is all alike.
LEAST_DISTANCE = 0.05
# On the log cost, for the whole way from the examples to the background.
DISCRIMINANT_WEIGHT = 4.0
# DTW counts for much only where shapes nearly repeat.
LEAST_WARP = 0.02
WARP_POWER = 0.3
# On the log cost, for the squared log ratio, unless a duration was given.
LENGTH_WEIGHT = 1.0
# On the log cost, for lying wholly on a counter-example's side.
UNLIKE_LOG_WEIGHT = 2.0
# With no background, a window costs at least so many times its DTW cost.
BLIND_FACTOR = 1.5
# On a near-copy's DTW cost, and the most that is near.
COPY_FACTOR = 10.0
FURTHEST_COPY = 0.02
# How much a learned model makes of the mirror image that follows a window.
MIRROR_TRUST = 0.5


def describer_of(model: Model) -> Describer:
    usual = (model.levels, model.level_spreads, model.sizes, model.energies)
    return Describer(Units(*usual, FEATURE_FLOOR, model.is_sized), model.bins)


def without_sequel(model: Model) -> Model:
    """The model for windows after which nothing is known, so that their mirror image stands in.

    That counts only in part. For the rest, what follows is taken to be like the examples' own.
    """
    doubts = looks_ahead(model.bins, len(model.levels)) * np.float32(1 - MIRROR_TRUST)
    offset = model.offset + float(model.like.mean(axis=0) @ (doubts * model.direction))
    direction, weights = ((1 - doubts) * one for one in (model.direction, model.weights))
    return replace(model, direction=direction, offset=offset, weights=weights)


class LearnedScorer:
    """Computes the part of the learned cost that a window's features settle. Thread-safe."""

    def __init__(self, model: Model) -> None:
        self.model, self.describer = model, describer_of(model)
        self._centres = np.concatenate([model.like, model.unlike])
        self._caps = np.full_like(model.weights, np.inf) if model.caps is None else model.caps

    def costs(self, averages: Array, stride: int, contrasts: bool = True) -> Array:
        """The costs of the windows that start every `stride` bins.

        Unless it `contrasts` them with the counter-examples, they may be too low.
        """
        centres = self._centres if contrasts else self.model.like
        return self._costs(self._compared(averages, stride, centres))

    def costs_of(self, features: Array) -> Array:
        """The costs of windows whose features are at hand, one in each row."""
        return self._costs(self._compare(_tiled(features), self._centres)[:, : len(features)])

    def _costs(self, compared: Array) -> Array:
        like = len(self.model.like)
        distances = compared[1 : 1 + like] + np.float32(LEAST_DISTANCE)
        near = distances[0] if like == 1 else np.sqrt(like / sum(1 / (distances * distances)))
        shortfalls = np.clip(np.float32(1 - self.model.offset) - compared[0], 0, 10)
        costs = COST_SCALE * near * np.exp(DISCRIMINANT_WEIGHT * shortfalls)
        return np.asarray(costs * self._contrast(compared[1:]), float)

    def rival_factors(self, averages: Array) -> Array | float:
        """The charges for being near a counter-example, of windows that lie end to end."""
        return self._contrast(self._compared(averages, 2 * self.model.bins, self._centres)[1:])

    def _compared(self, averages: Array, stride: int, centres: Array) -> Array:
        parts = [self._compare(tiles, centres) for tiles in self.describer.tiles(averages, stride)]
        windows = max((averages.shape[1] - 2 * self.model.bins) // stride + 1, 0)
        return np.hstack([np.empty((1 + len(centres), 0), np.float32), *parts])[:, :windows]

    def _compare(self, tiles: Array, centres: Array) -> Array:
        """Each window's discriminant, and then its distance from each of the centres."""
        model, out = self.model, np.empty((1 + len(centres), LANES * len(tiles)), np.float32)
        compare_features(tiles, model.direction, model.weights, self._caps, centres, out)
        return out

    def _contrast(self, distances: Array) -> Array | float:
        """The charge for a window's side: -1 at its nearest example, 1 at its counter-example.

        Unlike a ratio of the distances, that is not blurred by noise, which adds to both alike.
        """
        like, unlike = np.split(distances, [len(self.model.like)])
        if not len(unlike):
            return 1.0
        near, rival = like.min(axis=0), unlike.min(axis=0)
        sides = (near - rival) / self._apart[unlike.argmin(axis=0), like.argmin(axis=0)]
        factors = np.exp(UNLIKE_LOG_WEIGHT * np.clip(sides, 0, 1))
        return np.where(near <= FAR_BETTER * (rival + LEAST_DISTANCE), factors, math.inf)

    @cached_property
    def _apart(self) -> Array:
        """The distance from each counter-example to each example."""
        return np.maximum(self._compare(_tiled(self.model.unlike), self.model.like)[1:].T, 1e-6)


def _tiled(features: Array) -> Array:
    """Rows of features, as (tiles, features * lanes)."""
    padded = np.pad(features, ((0, -len(features) % LANES), (0, 0)))
    lanes = padded.reshape(-1, LANES, features.shape[1]).swapaxes(1, 2)
    return np.ascontiguousarray(lanes).reshape(len(lanes), LANES * features.shape[1])


def with_warping(model: Model, costs: Array, warps: Array) -> Array:
    """The costs, given each window's DTW cost, which is 1 less a correlation."""
    costs = costs * (LEAST_WARP + warps) ** WARP_POWER * misfit_factors(warps, model.tolerance)
    return np.asarray(costs if model.has_background else np.maximum(costs, BLIND_FACTOR * warps))


def misfit_factors(warps: Array, tolerance: float) -> Array:
    return np.asarray(1 + (warps / tolerance) ** 2)


def length_factors(lengths: Array, own_lengths: Array) -> Array:
    """The factors for the squared log ratio to the nearest example's length, if there is any."""
    if not len(own_lengths):
        return np.ones(len(lengths))
    return np.asarray(
        np.exp(LENGTH_WEIGHT * np.min(np.log(lengths / own_lengths[:, None]) ** 2, axis=0))
    )


def copy_costs(costs: Array) -> Array:
    """The costs of near-copies, from their DTW costs. They reach infinity at `FURTHEST_COPY`."""
    return np.asarray(COPY_FACTOR * costs / np.maximum(1 - costs / FURTHEST_COPY, 1e-300))


def furthest_copy(max_cost: float) -> float:
    """The DTW cost of a near-copy that costs `max_cost`."""
    return 1 / (COPY_FACTOR / max(max_cost, 1e-300) + 1 / FURTHEST_COPY)


def scores_of(costs: Array) -> Array:
    return np.asarray(np.round(1 / (1 + costs), SCORE_DECIMALS))


def max_cost_of(score: float) -> float:
    """A cost above which no window reaches `score`."""
    score -= 10.0**-SCORE_DECIMALS
    return 1 / score - 1 if score > 0 else math.inf
