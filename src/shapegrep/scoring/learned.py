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

from .. import constants as K
from ..kernels.features import LANES, Units, compare_features
from ..model.learned import Model
from ..model.series import Array
from .features import Describer, looks_ahead


def describer_of(model: Model) -> Describer:
    usual = (model.levels, model.level_spreads, model.sizes, model.energies)
    return Describer(Units(*usual, K.FEATURE_FLOOR, model.is_sized), model.bins)


def without_sequel(model: Model) -> Model:
    """The model for windows after which nothing is known, so that their mirror image stands in.

    That counts only in part. For the rest, what follows is taken to be like the examples' own.
    """
    doubts = looks_ahead(model.bins, len(model.levels)) * np.float32(1 - K.MIRROR_TRUST)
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
        distances = compared[1 : 1 + like] + np.float32(K.LEAST_DISTANCE)
        near = distances[0] if like == 1 else np.sqrt(like / sum(1 / (distances * distances)))
        shortfalls = np.clip(np.float32(1 - self.model.offset) - compared[0], 0, 10)
        costs = K.COST_SCALE * near * np.exp(K.DISCRIMINANT_WEIGHT * shortfalls)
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
        factors = np.exp(K.UNLIKE_LOG_WEIGHT * np.clip(sides, 0, 1))
        return np.where(near <= K.FAR_BETTER * (rival + K.LEAST_DISTANCE), factors, math.inf)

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
    costs = costs * (K.LEAST_WARP + warps) ** K.WARP_POWER * misfit_factors(warps, model.tolerance)
    return np.asarray(costs if model.has_background else np.maximum(costs, K.BLIND_FACTOR * warps))


def misfit_factors(warps: Array, tolerance: float) -> Array:
    return np.asarray(1 + (warps / tolerance) ** 2)


def length_factors(lengths: Array, own_lengths: Array) -> Array:
    """The factors for the squared log ratio to the nearest example's length, if there is any."""
    if not len(own_lengths):
        return np.ones(len(lengths))
    return np.asarray(
        np.exp(K.LENGTH_WEIGHT * np.min(np.log(lengths / own_lengths[:, None]) ** 2, axis=0))
    )


def copy_costs(costs: Array) -> Array:
    """The costs of near-copies, from their DTW costs. They reach infinity at `FURTHEST_COPY`."""
    return np.asarray(K.COPY_FACTOR * costs / np.maximum(1 - costs / K.FURTHEST_COPY, 1e-300))


def furthest_copy(max_cost: float) -> float:
    """The DTW cost of a near-copy that costs `max_cost`."""
    return 1 / (K.COPY_FACTOR / max(max_cost, 1e-300) + 1 / K.FURTHEST_COPY)


def scores_of(costs: Array) -> Array:
    return np.asarray(np.round(1 / (1 + costs), K.SCORE_DECIMALS))


def max_cost_of(score: float) -> float:
    """A cost above which no window reaches `score`."""
    score -= 10.0**-K.SCORE_DECIMALS
    return 1 / score - 1 if score > 0 else math.inf
