"""The nearest neighbours of windows, by the squared Euclidean distance between their features.

Queries are copied into *tiles*, one in each lane, as [feature, lane]. Four references then share
each load of a tile, and their independent sums hide the latency of the multiplier. The distance is
|q|^2 + |r|^2 - 2 q.r, so a tile holds -2 q, and then a row with |q|^2.

Windows that overlap are alike for no deeper reason, so they are not neighbours. A window's *place*
is its start, in lengths of a window. Two windows overlap if their places differ by less than 1.
"""

from typing import Any

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
    absolute,
    add,
    at_most,
    load,
    load_one,
    minimum,
    multiply_add,
    splat,
    store,
    subtract,
    where,
)
from .records import Floats

LANES = SINGLE_LANES


@inlined
def _unless_overlapping(distances: Any, places: Any, reference_place: Any, tile: Floats) -> Any:
    is_apart = at_most(splat(tile, 1.0), absolute(subtract(reference_place, places)))
    return where(is_apart, distances, splat(tile, np.inf))


@helper
def _least(tile: Floats, places: Any, references: Floats, norms: Floats, starts: Floats) -> Any:
    """The least of |r|^2 - 2 q.r over some references r, which lie at the places `starts`."""
    size = references.shape[1]
    last = norms.size - 1
    least = splat(tile, np.inf)
    for i in range(0, norms.size, 4):
        j = min(i + 1, last)
        k = min(i + 2, last)
        m = min(i + 3, last)
        sum_i = load_one(norms, i)
        sum_j = load_one(norms, j)
        sum_k = load_one(norms, k)
        sum_m = load_one(norms, m)
        for row in range(size):
            query = load(tile, row * LANES)
            sum_i = multiply_add(query, load_one(references, i * size + row), sum_i)
            sum_j = multiply_add(query, load_one(references, j * size + row), sum_j)
            sum_k = multiply_add(query, load_one(references, k * size + row), sum_k)
            sum_m = multiply_add(query, load_one(references, m * size + row), sum_m)
        sum_i = _unless_overlapping(sum_i, places, load_one(starts, i), tile)
        sum_j = _unless_overlapping(sum_j, places, load_one(starts, j), tile)
        sum_k = _unless_overlapping(sum_k, places, load_one(starts, k), tile)
        sum_m = _unless_overlapping(sum_m, places, load_one(starts, m), tile)
        least = minimum(least, minimum(minimum(sum_i, sum_j), minimum(sum_k, sum_m)))
    return least


@kernel
def nearest_in_groups(
    queries: Floats,
    query_places: Floats,
    references: Floats,
    norms: Floats,
    reference_places: Floats,
    tile: Floats,
    out: Floats,
) -> None:
    """Fill `out` (groups, queries) with the squared distance to the nearest of each group.

    All arrays are of float32.

    Args:
        queries: (queries, features)
        query_places: Like the rows of `out`, it has room for whole tiles.
        references: (groups, references, features)
        norms, reference_places: (groups, references). A norm is the sum of squared features.
        tile: It has room for one row more than there are features.
    """
    count, size = queries.shape
    for first in range(0, count, LANES):
        for lane in range(LANES):
            query = queries[min(first + lane, count - 1)]
            norm = np.float32(0)
            for row in range(size):
                tile[row * LANES + lane] = -2 * query[row]
                norm += query[row] * query[row]
            tile[size * LANES + lane] = norm
        places = load(query_places, first)
        for group in range(out.shape[0]):
            least = _least(tile, places, references[group], norms[group], reference_places[group])
            store(out[group], first, add(least, load(tile, size * LANES)))
