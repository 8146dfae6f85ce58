"""The nearest neighbours of windows, by the squared Euclidean distance between their features.

References come in *cells* of neighbouring windows, as [cell, window, feature]. Windows that overlap
are alike for no deeper reason, so a cell counts as one neighbour, and so do two adjacent cells.
Queries are copied into *tiles*, one in each lane, as [feature, lane]. Four references then share
each load of a tile, and their eight sums hide the latency of the multiplier.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import helper, kernel
from .lanes import (
    SINGLE_LANES,
    absolute,
    add,
    at_most,
    load,
    load_one,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    subtract,
    where,
)
from .records import Floats

LANES = SINGLE_LANES
NEAR = 1.5  # Places this near may hold windows that overlap.


class Cells(NamedTuple):
    """Windows in cells, all in float32."""

    features: Floats  # (cells, windows, features)
    norms: Floats  # (cells, windows): the sums of their squares.
    places: Floats  # (cells,)


@helper
def _least_in(cells: Cells, cell: int, tile: Floats) -> Any:
    """The least of |r|^2 - 2 q.r over a cell's references r, given a tile of -2 q."""
    own, norms, size = cells.features[cell], cells.norms[cell], cells.features.shape[2]
    least, last = splat(tile, np.inf), norms.size - 1
    for i in range(0, norms.size, 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = load_one(norms, i), load_one(norms, j), load_one(norms, k), load_one(norms, m)
        for row in range(size):
            query = load(tile, row * LANES)
            a = multiply_add(query, load_one(own, i * size + row), a)
            b = multiply_add(query, load_one(own, j * size + row), b)
            c = multiply_add(query, load_one(own, k * size + row), c)
            d = multiply_add(query, load_one(own, m * size + row), d)
        least = minimum(least, minimum(minimum(a, b), minimum(c, d)))
    return least


@kernel
def approach(queries: Floats, places: Floats, cells: Cells, tile: Floats, best: Floats) -> None:
    """Lower `best` (3, queries): the two least distances, and the place of the nearest.

    `places` and `best` have room for whole tiles, and `tile` for a row more than the features.
    """
    count, size = queries.shape
    for first in range(0, count, LANES):
        for lane in range(LANES):
            query, norm = queries[min(first + lane, count - 1)], np.float32(0)
            for row in range(size):
                tile[row * LANES + lane] = -2 * query[row]
                norm += query[row] * query[row]
            tile[size * LANES + lane] = norm
        own, norms, near = load(places, first), load(tile, size * LANES), splat(tile, NEAR)
        nearest, second, home = load(best[0], first), load(best[1], first), load(best[2], first)
        for cell in range(cells.places.size):
            place = load_one(cells.places, cell)
            overlaps = at_most(absolute(subtract(place, own)), near)
            found = where(overlaps, splat(tile, np.inf), add(_least_in(cells, cell, tile), norms))
            is_same = at_most(absolute(subtract(place, home)), near)
            second = where(is_same, second, minimum(second, maximum(found, nearest)))
            home = where(at_most(nearest, found), home, place)
            nearest = minimum(nearest, found)
        store(best[0], first, nearest)
        store(best[1], first, second)
        store(best[2], first, home)
