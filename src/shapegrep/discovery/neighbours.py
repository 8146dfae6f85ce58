"""How far windows lie from their nearest neighbours, as exactly as the furthest need.

A distance from some of the references can only fall when more are tried. So each round tries more
references, but only on the third of the cells that are still furthest. The last few cells meet
every reference, and the work grows in proportion to the data.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..kernels.neighbours import LANES, Cells, approach
from ..model.series import Array
from ..support.scratch import aligned
from .frames import Frames

Describe = Callable[[Array], Array]  # The features of some windows, one in each row.

_QUERIES_AT_ONCE, _REFERENCES_AT_ONCE = 1 << 13, 1 << 12  # Both then stay in the cache.


class Profile(NamedTuple):
    """A number for each window of some cells, as (cells, windows)."""

    values: Array
    settled: Array  # The cells whose values are exact. The others' may be too high.


def nearest_two(queries: Array, places: Array, cells: Cells, best: Array) -> Array:
    """`best` (3, queries) after the cells have been tried. See `approach`."""
    count = len(queries)
    state = np.zeros((4, -(-count // LANES) * LANES), np.float32)
    state[:3, :count], state[3, :count] = best, places
    tile = aligned((queries.shape[1] + 1) * LANES, np.float32)
    approach(queries, state[3], cells, tile, state[:3])
    return state[:3, :count]


def as_cells(features: Array, places: Array) -> Cells:
    features = features.reshape(len(places), -1, features.shape[1])
    return Cells(features, np.einsum("ijk,ijk->ij", features, features), places)


def remoteness(
    frames: Frames,
    describe: Describe,
    cells: Array,
    references: list[Array],
    most: int,
    cancelled: Array,
) -> Profile:
    """The distances of some cells' windows from other cells. The `most` remote cells are exact.

    An oddity that occurs twice is odd still, so the second neighbour counts too. Given two sets of
    `references`, the first is known to be normal, and the second can only vouch in part.
    """
    shuffled = [np.random.default_rng(0).permutation(one) for one in references]
    best = np.full((len(references), 3, len(cells), frames.cell_size), np.inf, np.float32)
    values, alive = np.empty(best.shape[2:], np.float32), np.arange(len(cells))
    done, more, total = 0, K.FIRST_REFERENCES // frames.cell_size, max(map(len, references))
    while True:
        more = total if len(alive) <= most else more
        for own, order in zip(best, shuffled, strict=True):
            _try(frames, describe, cells, alive, order[done : done + more], own, cancelled)
        values[alive] = _distances(best[:, :2, alive] if done else best[:, :2])
        done, more = done + more, 2 * more
        if done >= total:
            return Profile(values, alive)
        highs = np.pad(values.max(axis=1), 1)
        highs = np.maximum.reduce([highs[alive], highs[alive + 1], highs[alive + 2]])
        kept = max(len(alive) // K.SURVIVORS, most)
        alive = alive[np.sort(np.argpartition(-highs, kept - 1)[:kept])]


def _try(
    frames: Frames,
    describe: Describe,
    cells: Array,
    alive: Array,
    references: Array,
    best: Array,
    cancelled: Array,
) -> None:
    size, places = frames.cell_size, frames.cells.places
    own_batch, their_batch = 1 + _QUERIES_AT_ONCE // size, 1 + _REFERENCES_AT_ONCE // size
    for first in range(0, len(alive) * bool(len(references)), own_batch):
        some = alive[first : first + own_batch]
        queries = describe(frames.windows(cells[some]).ravel())
        state, own_places = best[:, some].reshape(3, -1), places[cells[some]].repeat(size)
        for at in range(0, len(references), their_batch):
            if cancelled[0]:
                raise CancelledError
            others = references[at : at + their_batch]
            tried = as_cells(describe(frames.windows(others).ravel()), places[others])
            state = nearest_two(queries, own_places, tried, state)
        best[:, some] = state.reshape(3, -1, size)


def _distances(squares: Array) -> Array:
    """From the squares for each set of references and each of two neighbours."""
    nearest, second = np.sqrt(np.maximum(squares, 0)).swapaxes(0, 1)
    found = np.maximum(nearest[-1], K.TWIN_SHARE * np.where(second[-1] < np.inf, second[-1], 0))
    if len(squares) > 1:
        found = np.minimum(nearest[0], np.maximum(found, K.NOVELTY_SHARE * nearest[0]))
    return np.where(found < np.inf, found, 0)
