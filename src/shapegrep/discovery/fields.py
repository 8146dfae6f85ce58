"""The shapes of all windows of one length, and each one's nearest neighbours among them."""

import math
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from ..model.series import Array
from ..support.rounding import ROUNDING
from .frames import Averages, Frames

# In lengths. Nearer neighbours are one.
OCCURRENCES_APART = 0.9
# whose nearest so many windows are counted.
CHANCE_NEIGHBOURS = 12
# Less than this is all alike,
LEAST_UNLIKENESS = 3e-4
# and more is no likeness at all.
MOST_UNLIKENESS = 0.7

VALUES_AT_ONCE = 1 << 20
FAR = 2.0  # The unlikeness of opposite shapes.


class Field(NamedTuple):
    """The windows of one length in the data, or in noise."""

    frames: Frames
    averages: Averages

    @property
    def size(self) -> float:
        """About how many lengths it holds."""
        return float(self.frames.runs.sizes.sum() / self.frames.span)

    def shapes(self, windows: Array) -> Array:
        """Unit vectors, whose products are correlations. A flat window's is 0."""
        sizes, averages = self.averages.sizes(windows), self.averages
        gains = (sizes > ROUNDING) / (sizes + ROUNDING**2)
        return averages.features(windows, gains / math.sqrt(len(averages.values) * averages.bins))


def bends(shapes: Array, bins: int) -> Array:
    """Each shape's unlikeness to the plainest that fits it: a straight line, or one jump."""
    places = np.arange(bins)
    edges = np.arange(-1.25, bins - 0.75, 0.25)[:, None]
    plain = np.vstack([places, np.clip((places - edges) / 2 + 0.25, 0, 1)])
    plain -= plain.mean(axis=1, keepdims=True)
    fits = shapes.reshape(len(shapes), -1, bins) @ (plain.T / np.linalg.norm(plain, axis=1))
    return np.asarray(np.maximum(1 - np.linalg.norm(fits, axis=1).max(axis=1), 0))


def nearest(
    field: Field, shapes: Array, own: Array | None, cancelled: Array
) -> tuple[Array, Array]:
    """The unlikeness of each shape's disjoint neighbours in order, and their windows.

    A shape's `own` window is none of them. The distances end with one that is `FAR`.
    """
    frames, found = field.frames, []
    for cells in frames.batches(VALUES_AT_ONCE // max(shapes.shape)):
        if cancelled[0]:
            raise CancelledError
        windows = frames.windows(cells)
        likeness = (shapes @ field.shapes(windows.ravel()).T).reshape(len(shapes), *windows.shape)
        found.append(_peaks(likeness, windows))
    distances, windows = (np.hstack(column) for column in zip(*found, strict=True))
    reach = OCCURRENCES_APART * frames.span
    if own is not None:
        distances[np.abs(windows - own[:, None]) < reach] = -1
    is_beaten = np.zeros(distances.shape, bool)
    for lag in (1, 2):
        overlap = windows[:, lag:] - windows[:, :-lag] < reach
        is_worse = distances[:, lag:] >= distances[:, :-lag]
        is_beaten[:, lag:] |= overlap & is_worse
        is_beaten[:, :-lag] |= overlap & ~is_worse
    distances[is_beaten | (distances < 0)] = FAR
    most = CHANCE_NEIGHBOURS if own is None else (distances < MOST_UNLIKENESS).sum(axis=1).max()
    order = np.argsort(distances, axis=1)[:, : max(most, 1)]
    distances = np.pad(
        np.take_along_axis(distances, order, 1), ((0, 0), (0, 1)), constant_values=FAR
    )
    return distances, np.take_along_axis(windows, order, 1)


def _peaks(likeness: Array, windows: Array) -> tuple[Array, Array]:
    """The unlikeness of the best window in each half of a cell, and that window."""
    size, count = windows.shape[1], len(likeness)
    early, late = likeness[..., : -(-size // 2)], likeness[..., size // 2 :]
    halves = np.stack([early.argmax(axis=2), size // 2 + late.argmax(axis=2)], axis=2)
    places = (halves + size * np.arange(len(windows))[:, None]).reshape(count, -1)
    best = np.take_along_axis(likeness.reshape(count, -1), places, 1)
    return np.maximum(1 - best, 0), windows.take(places)
