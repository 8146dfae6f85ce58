"""Finds the nearest neighbours of some shapes among all windows of their length.

A shape's *distance profile* is its distance from every window, which is 1 less their correlation.
Only the minimum in each half of a cell is kept, so the whole profile is never in memory. Of minima
that overlap, all but the lowest are *trivial matches*, and are dropped.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ..tasks import Cancellation
from .subsequences import MAX_DISTANCE, VALUES_PER_BATCH, Subsequences

# Two windows are one occurrence if they start within this share of a length of each other.
EXCLUSION_ZONE = 0.9
# Windows that are at least this far apart have no likeness at all.
UNLIKE_DISTANCE = 0.7


class Neighbours(NamedTuple):
    """Some windows for each shape, and its distances from them. Both are (shapes, neighbours)."""

    distances: Array
    windows: Array


def nearest_neighbours(
    subsequences: Subsequences, candidates: Array, shapes: Array, cancellation: Cancellation
) -> Neighbours:
    """The disjoint neighbours of some candidates, nearest first, as far as any has a likeness.

    The candidates are windows of the `subsequences`, and have the `shapes`. No candidate is its own
    neighbour. The distances have one column more than the windows, which holds `MAX_DISTANCE`.
    """
    minima = _profile_minima(subsequences, shapes, cancellation)
    zone = EXCLUSION_ZONE * subsequences.grid.span
    # A candidate is nearest to itself, so it first suppresses the minima around it.
    is_itself = np.abs(minima.windows - candidates[:, None]) < zone
    minima.distances[is_itself] = -1
    minima.distances[is_itself | _are_trivial_matches(minima, zone)] = MAX_DISTANCE
    most_neighbours = (minima.distances < UNLIKE_DISTANCE).sum(axis=1).max()
    return _nearest_first(minima, max(most_neighbours, 1))


def distances_to_noise(
    noise: Subsequences, shapes: Array, count: int, cancellation: Cancellation
) -> Array:
    """The distances from each shape to its `count` nearest disjoint windows of noise, ascending."""
    minima = _profile_minima(noise, shapes, cancellation)
    minima.distances[_are_trivial_matches(minima, EXCLUSION_ZONE * noise.grid.span)] = MAX_DISTANCE
    return _nearest_first(minima, count).distances[:, :count]


def _profile_minima(
    subsequences: Subsequences, shapes: Array, cancellation: Cancellation
) -> Neighbours:
    """The nearest window to each shape in each half of each cell, in the order of the data."""
    batches = []
    for windows in subsequences.grid.batches(VALUES_PER_BATCH // max(shapes.shape)):
        cancellation.check()
        correlations = shapes @ subsequences.shapes(windows.ravel()).T
        batches.append(_nearest_in_half_cells(correlations, windows))
    return Neighbours(
        distances=np.hstack([batch.distances for batch in batches]),
        windows=np.hstack([batch.windows for batch in batches]),
    )


def _nearest_in_half_cells(correlations: Array, windows: Array) -> Neighbours:
    """The minima of one batch.

    Args:
        correlations: The correlation of each shape with each window, as (shapes, windows).
        windows: The windows, as (cells, cell size). If the size is odd, both halves of a cell hold
            its middle window.
    """
    cell_count, cell_size = windows.shape
    by_cell = correlations.reshape(len(correlations), cell_count, cell_size)
    middle = cell_size // 2
    best_early = by_cell[..., : cell_size - middle].argmax(axis=2)
    best_late = middle + by_cell[..., middle:].argmax(axis=2)
    best_in_cell = np.stack([best_early, best_late], axis=2)

    cell_starts = cell_size * np.arange(cell_count)[:, None]
    columns = (cell_starts + best_in_cell).reshape(len(correlations), -1)
    best_correlations = np.take_along_axis(correlations, columns, 1)
    return Neighbours(np.maximum(1 - best_correlations, 0), windows.take(columns))


def _are_trivial_matches(minima: Neighbours, zone: float) -> Array:
    """Which minima have a lower one within the exclusion zone. The earlier wins a tie."""
    distances, windows = minima
    is_trivial = np.zeros(distances.shape, bool)
    # The zone is under one cell, so it reaches over at most two more half cells.
    for lag in (1, 2):
        overlap = windows[:, lag:] - windows[:, :-lag] < zone
        is_later_worse = distances[:, lag:] >= distances[:, :-lag]
        is_trivial[:, lag:] |= overlap & is_later_worse
        is_trivial[:, :-lag] |= overlap & ~is_later_worse
    return is_trivial


def _nearest_first(minima: Neighbours, count: int) -> Neighbours:
    """The `count` nearest windows of each shape. The distances are padded with `MAX_DISTANCE`."""
    order = np.argsort(minima.distances, axis=1)[:, :count]
    distances = np.take_along_axis(minima.distances, order, 1)
    distances = np.pad(distances, ((0, 0), (0, 1)), constant_values=MAX_DISTANCE)
    return Neighbours(distances, np.take_along_axis(minima.windows, order, 1))
