"""How far windows lie from their nearest neighbours."""

from typing import NamedTuple

import numpy as np

from ..kernels.neighbours import LANES, nearest_in_groups
from ..model.series import Array
from ..support.scratch import aligned


class Points(NamedTuple):
    """Windows of one length, as points in the space of their features."""

    features: Array  # (windows, features), in float32.
    places: Array  # Each one's start, in lengths of a window.


def squared_distances(queries: Points, references: Points, groups: int = 1) -> Array:
    """From each query to the nearest reference that does not overlap it, as (groups, queries).

    The references are cut into so many `groups` of equal size, and each group has its own nearest.
    A query that has no neighbour is infinitely far away.
    """
    count, size = queries.features.shape
    padded_count = -(-count // LANES) * LANES
    query_places = np.zeros(padded_count, np.float32)
    query_places[:count] = queries.places

    group_size = len(references.places) // groups
    features = references.features[: groups * group_size].reshape(groups, group_size, size)
    places = references.places[: groups * group_size].reshape(groups, group_size)
    norms = np.einsum("ijk,ijk->ij", features, features)

    tile = aligned((size + 1) * LANES, np.float32)
    squares = np.empty((groups, padded_count), np.float32)
    nearest_in_groups(
        queries.features, query_places, features, norms, places.astype(np.float32), tile, squares
    )
    return np.maximum(squares[:, :count], 0)
