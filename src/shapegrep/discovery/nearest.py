"""Measures the Euclidean distance from windows to their nearest neighbours, by brute force."""

from typing import NamedTuple

import numpy as np

from ..kernels.nearest import LANES, nearest_in_groups
from ..model.series import Array
from ..support.scratch import aligned


class Points(NamedTuple):
    """Windows of one length, as points in the space of their features.

    Attributes:
        features: Each window's coordinates in float32, as (windows, features).
        places: Each window's start, in lengths of a window. Two windows overlap if their places
            differ by less than 1, and such trivial matches are not neighbours.
    """

    features: Array
    places: Array

    def overlapping_nothing(self) -> "Points":
        """The same points, placed before all the data, so that any window may be a neighbour."""
        return Points(self.features, np.full(len(self.places), -2.0))


def nearest_distances(queries: Points, references: Points) -> Array:
    """The distance from each query to the nearest reference that does not overlap it."""
    return np.asarray(np.sqrt(squared_distances(queries, references)[0]))


def squared_distances(queries: Points, references: Points, groups: int = 1) -> Array:
    """From each query to the nearest reference that does not overlap it, as (groups, queries).

    The references are cut into `groups` groups of equal size, and each has its own nearest.
    A query that has no neighbour is infinitely far away.
    """
    query_count, feature_count = queries.features.shape
    # The kernel works on whole vectors of queries.
    padded_count = -(-query_count // LANES) * LANES
    query_places = np.zeros(padded_count, np.float32)
    query_places[:query_count] = queries.places

    group_size = len(references.places) // groups
    used = slice(groups * group_size)
    features = references.features[used].reshape(groups, group_size, feature_count)
    places = references.places[used].reshape(groups, group_size).astype(np.float32)
    norms = np.einsum("ijk,ijk->ij", features, features)

    tile = aligned((feature_count + 1) * LANES, np.float32)
    squares = np.empty((groups, padded_count), np.float32)
    nearest_in_groups(queries.features, query_places, features, norms, places, tile, squares)
    # Rounding can take the square of a tiny distance below 0.
    return np.maximum(squares[:, :query_count], 0)
