"""The nearest neighbours of windows, by the squared Euclidean distance between their features.

Queries are copied into *tiles*, one in each lane, as [feature, lane]. Four references then share
each load of a tile, and their independent sums hide the latency of the multiplier. The distance is
|q|^2 + |r|^2 - 2 q.r, so a tile holds -2 q, and then a row with |q|^2.

Windows that overlap are alike for no deeper reason, so they are not neighbours. A window's *place*
is its start, in lengths of a window. Two windows overlap if their places differ by less than 1.
"""

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
    Lanes,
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

# A tile has this many queries.
LANES = SINGLE_LANES


@inlined
def _unless_overlapping(
    distances: Lanes, places: Lanes, reference_place: Lanes, tile: Floats
) -> Lanes:
    """The `distances` to one reference, with infinity for the queries that overlap it."""
    is_apart = at_most(splat(tile, 1.0), absolute(subtract(reference_place, places)))
    return where(is_apart, distances, splat(tile, np.inf))


@helper
def _nearest(
    tile: Floats, places: Lanes, references: Floats, norms: Floats, reference_places: Floats
) -> Lanes:
    """For each query q, the least |r|^2 - 2 q.r over the references r that lie clear of it."""
    features = references.shape[1]
    last = norms.size - 1
    least = splat(tile, np.inf)
    for i in range(0, norms.size, 4):
        # If fewer than four references are left, the last is taken again.
        j = min(i + 1, last)
        k = min(i + 2, last)
        m = min(i + 3, last)
        sum_i = load_one(norms, i)
        sum_j = load_one(norms, j)
        sum_k = load_one(norms, k)
        sum_m = load_one(norms, m)
        for row in range(features):
            query = load(tile, row * LANES)
            sum_i = multiply_add(query, load_one(references, i * features + row), sum_i)
            sum_j = multiply_add(query, load_one(references, j * features + row), sum_j)
            sum_k = multiply_add(query, load_one(references, k * features + row), sum_k)
            sum_m = multiply_add(query, load_one(references, m * features + row), sum_m)
        sum_i = _unless_overlapping(sum_i, places, load_one(reference_places, i), tile)
        sum_j = _unless_overlapping(sum_j, places, load_one(reference_places, j), tile)
        sum_k = _unless_overlapping(sum_k, places, load_one(reference_places, k), tile)
        sum_m = _unless_overlapping(sum_m, places, load_one(reference_places, m), tile)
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
        queries: The features of the queries, as (queries, features).
        query_places: The place of each query, padded to whole tiles.
        references: The features of the references, as (groups, references, features).
        norms: The sum of each reference's squared features, as (groups, references).
        reference_places: The place of each reference, as (groups, references).
        tile: Scratch space with one row more than there are features.
        out: Its rows are padded to whole tiles.
    """
    count, features = queries.shape
    for first in range(0, count, LANES):
        for lane in range(LANES):
            query = queries[min(first + lane, count - 1)]
            norm = np.float32(0)
            for row in range(features):
                tile[row * LANES + lane] = -2 * query[row]
                norm += query[row] * query[row]
            tile[features * LANES + lane] = norm
        places = load(query_places, first)
        for group in range(out.shape[0]):
            group_places = reference_places[group]
            least = _nearest(tile, places, references[group], norms[group], group_places)
            store(out[group], first, add(least, load(tile, features * LANES)))
