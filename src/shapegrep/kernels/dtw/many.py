"""Distances between collections: all of them, or only the nearest."""

import numpy as np

from ..jit import helper, inlined, kernel
from ..records import Array
from .batch import batch_distances, gather, pays
from .bounds import fill_envelope, lower_bound
from .layout import Batch, Collection, lanes_in
from .region import fill_region
from .strips import pair_distance


@inlined
def _length(collection: Collection, index: int) -> int:
    return collection.starts[index + 1] - collection.starts[index]  # type: ignore[no-any-return]


@helper
def _to_members(
    xs: Collection,
    index: int,
    ys: Collection,
    members: Array,
    rules: Array,
    bound: float,
    batch: Batch,
    gathered: bool,
) -> bool:
    """Leave in `batch.row` the distances from one x to a batch of ys of one length.

    Returns whether the members now lie in `batch.woven`.
    """
    channels, rows, columns = xs.channels, _length(ys, members[0]), _length(xs, index)
    x = xs.values[xs.starts[index] * channels : xs.starts[index + 1] * channels]
    if pays(rules[0], len(members), rows, columns):
        if not gathered:
            gather(ys, members, rows, batch)
        fill_region(rules[0], columns, batch.first[:rows], batch.stop[:rows])
        for at in range(len(x)):
            batch.single[at] = x[at]
        batch_distances(batch, rows, batch.single, channels, rules[0], bound)
        return True
    for lane, member in enumerate(members):
        y = ys.values[ys.starts[member] * channels : ys.starts[member + 1] * channels]
        batch.row[lane] = pair_distance(x, y, channels, rules, bound, batch.pair_memory)
    return gathered


@kernel
def fill_distances(
    xs: Collection,
    indices: Array,
    ys: Collection,
    members: Array,
    rules: Array,
    bound: float,
    batch: Batch,
    distances: Array,
) -> None:
    """Fill the distances of those xs to a batch of ys of one length, as (indices, members)."""
    gathered = False
    for place, index in enumerate(indices):
        gathered = _to_members(xs, index, ys, members, rules, bound, batch, gathered)
        for lane in range(len(members)):
            distances[place, lane] = batch.row[lane] if batch.row[lane] <= bound else np.inf


@kernel
def fill_bounds(
    xs: Collection,
    indices: Array,
    ys: Collection,
    by_length: Array,
    rules: Array,
    batch: Batch,
    bounds: Array,
) -> None:
    """A lower bound from each of those xs to every y."""
    channels = xs.channels
    for place, index in enumerate(indices):
        x = xs.values[xs.starts[index] * channels : xs.starts[index + 1] * channels]
        enveloped = 0
        for member in by_length:
            length = _length(ys, member)
            if length != enveloped:
                fill_envelope(x, length, channels, rules[0], batch)
                enveloped = length
            y = ys.values[ys.starts[member] * channels :]
            bounds[place, member] = lower_bound(y, length, channels, rules[0], batch)


@inlined
def _insert(found: Array, distances: Array, member: int, distance: float) -> None:
    """Keeps both sorted by distance, and then by index."""
    place = len(found)
    while place and (distance, member) < (distances[place - 1], found[place - 1]):
        place -= 1
        if place + 1 < len(found):
            found[place + 1], distances[place + 1] = found[place], distances[place]
    if place < len(found):
        found[place], distances[place] = member, distance


@kernel
def find_nearest(
    xs: Collection,
    indices: Array,
    ys: Collection,
    bounds: Array,
    orders: Array,
    rules: Array,
    cutoff: float,
    batch: Batch,
    found: Array,
    distances: Array,
) -> int:
    """Improve each x's nearest with the ys in its order, which is that of the lower bounds.

    Returns how many distances it started on.
    """
    started = 0
    for place, index in enumerate(indices):
        order, start = orders[place], 0
        while True:
            bound, stop = min(cutoff, distances[place, -1]), start
            while (
                stop < min(start + lanes_in(batch.row), len(order))
                and bounds[place, order[stop]] <= bound
                and _length(ys, order[stop]) == _length(ys, order[start])
            ):
                stop += 1
            if stop == start:
                break
            _to_members(xs, index, ys, order[start:stop], rules, bound, batch, False)
            for lane in range(stop - start):
                if batch.row[lane] <= bound:
                    _insert(found[place], distances[place], order[start + lane], batch.row[lane])
            started, start = started + stop - start, stop
    return started
