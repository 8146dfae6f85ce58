"""Fits a model to the features of examples and of their recording's background.

A feature counts by how far the background lies from the examples, over how far they lie from each
other, and so does its view. Those weights give a distance. They also say how far to trust each
feature in Fisher's linear discriminant, which sees what the background's features have in common.
"""

from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..kernels.features import Units
from ..model.learned import Model
from ..model.series import Array
from .features import VIEWS, views_of


class Lesson(NamedTuple):
    """Features to learn from, each as (windows, features)."""

    like: Array  # The examples.
    copies: Array  # The examples, a little shifted and stretched.
    unlike: Array  # The counter-examples, in several framings.
    rivals: Array  # The same, of the examples of other patterns that are sought at once.

    def without(self, index: int) -> "Lesson":
        """The same, less one example."""
        copies = np.delete(self.copies.reshape(len(self.like), -1), index, axis=0)
        like = np.delete(self.like, index, axis=0)
        return self._replace(like=like, copies=copies.reshape(-1, like.shape[1]))


class Fitter:
    """Fits models against one background. It can use only the features that `count`."""

    def __init__(self, background: Array, units: Units, bins: int, count: Array) -> None:
        self._units, self._bins, self._size = units, bins, len(count)
        views, self._centre = views_of(bins, len(units.sizes)), background.mean(axis=0, dtype=float)
        variances = background.var(axis=0, dtype=float) * count
        totals = np.bincount(views, variances)
        self._used = np.flatnonzero(count & (totals[views] > 1e-8))
        shares = np.array([K.VIEW_WEIGHTS[view] for view in VIEWS]) * (totals > 1e-8)
        self._views = views[self._used]
        self._scales = np.sqrt(shares / np.maximum(totals, 1e-8) / (shares.sum() or 1))[self._views]
        self._variances = variances[self._used] * self._scales**2
        self._background = self._standard(background) / np.sqrt(len(background))
        is_tall = len(background) >= len(self._used)
        self._covariance = self._background.T @ self._background if is_tall else None

    def model(self, lesson: Lesson, found: Array, trust: Array) -> Model:
        """The model of the examples, and of some matches `found`. Each has the `trust` of one."""
        wanted = self._standard(np.concatenate([lesson.copies, found]))
        shares = np.append(
            np.full(len(lesson.copies), len(lesson.like) / len(lesson.copies)), trust
        )
        shares /= shares.sum()
        mean = shares @ wanted
        spread = (wanted - mean) * np.sqrt(shares)[:, None]
        between, within = self._variances + mean**2, (spread**2).sum(axis=0)
        usual = self._by_view(self._variances)
        own = (between + 0.1 * usual) / (within + K.LEAST_SPREAD * usual)
        weights = own * self._by_view(between) / (self._by_view(within) + K.LEAST_SPREAD * usual)

        rivals = self._standard(lesson.rivals) * np.sqrt(K.RIVAL_SHARE / max(len(lesson.rivals), 1))
        ridge = K.SHRINKAGE * usual * (own @ self._variances) / own
        direction = self._solved(np.concatenate([spread, rivals]), ridge, mean)
        direction = self._in_full(direction / (direction @ mean or 1.0) * self._scales)
        return Model(
            self._bins,
            *self._units[:4],
            self._units.is_sized,
            direction,
            -float(direction @ self._centre),
            self._in_full(weights / (weights @ self._variances or 1.0) * self._scales**2),
            self._in_full(K.FEATURE_CAP * usual / self._scales**2),
            lesson.like,
            np.concatenate([lesson.unlike, lesson.rivals]),
        )

    def foreign_views(self, like: Array, seen: Array) -> set[str]:
        """The views in which no window `seen` is as near an example as two are to each other."""
        ours, theirs, foreign = self._standard(like), self._standard(seen), set()
        for view in np.unique(self._views).tolist():
            a, b = (side[:, self._views == view] for side in (ours, theirs))
            distances = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
            if distances.min() > K.FOREIGN * self._variances[self._views == view].sum():
                foreign.add(VIEWS[view])
        return foreign

    def _standard(self, features: Array) -> Array:
        return np.asarray((features - self._centre)[:, self._used] * self._scales)

    def _in_full(self, values: Array) -> Array:
        full = np.zeros(self._size, np.float32)
        full[self._used] = values
        return full

    def _by_view(self, values: Array) -> Array:
        """For each feature, the mean over its view."""
        totals, sizes = np.bincount(self._views, values), np.bincount(self._views)
        return np.asarray(totals[self._views] / sizes[self._views])

    def _solved(self, rows: Array, ridge: Array, mean: Array) -> Array:
        """`mean` over the background's covariance, plus that of the `rows`, plus the `ridge`."""
        if self._covariance is not None:
            return np.linalg.solve(self._covariance + rows.T @ rows + np.diag(ridge), mean)
        # With many channels there are fewer windows than features: Woodbury's identity.
        rows = np.concatenate([self._background, rows])
        scaled = rows / ridge
        inner = np.linalg.solve(scaled @ rows.T + np.eye(len(rows)), scaled @ mean)
        return np.asarray(mean / ridge - inner @ scaled)
