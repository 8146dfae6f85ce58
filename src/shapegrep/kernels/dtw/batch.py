"""DTW of one series against 8 to 32 others of one length, a pair to a lane.

Those are the rows and the one is the columns, which suits only rules that treat both alike.
Lanes never exchange values, and none is idle in a narrow window or a short series. Three rows
advance together in registers, so a column takes one load and one store of the row that is kept.
Cells are pruned as in `strips.py`, where all lanes agree.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper, inlined
from ..lanes import (
    Lanes,
    add,
    align_spills,
    at_most,
    load,
    load_one,
    minimum,
    narrow,
    splat,
    store,
    subtract,
)
from ..records import Array
from ..recurrence import ABS, SQUARED, cell_cost, channel_cost, charged, ones, plain_cell, sideways
from .layout import BATCH_BYTES, Batch, Collection, Rules, cost_in, lanes_in, plain_cost
from .region import window_of

_HEIGHT = 3  # Four rows do not fit in the registers of AVX2.
_WIDEST_ROW = 1024  # Wider ones fall out of the cache, and strips are then as fast.
_STRIP_ENDS = 60  # What the ends of a strip cost, in steps.

_Column = tuple[Lanes, Lanes, Lanes, Lanes]  # The row above, and then the three.


class _Pairs(NamedTuple):
    """The recurrence for a vector of pairs.

    Each `cost` that is `plain` compiles to its own loop.
    """

    batch: Batch
    rows: int
    y: Array
    channels: int
    rules: Rules
    cost: int
    plain: bool
    one: Lanes


@inlined
def pays(rules: Rules, members: int, rows: int, columns: int) -> bool:
    """Whether a batch of so many is quicker than taking its pairs one by one."""
    width = min(columns, 2 * window_of(rules, rows, columns) + 1)
    alike = not (rules.open_begin or rules.open_end)
    return (
        alike
        and width <= _WIDEST_ROW
        and BATCH_BYTES // 8 * width < members * (width + _STRIP_ENDS)
    )


@helper
def gather(collection: Collection, members: Array, rows: int, batch: Batch) -> None:
    """Spare lanes repeat the last member, so they keep no cell alive."""
    values, channels, lanes = collection.values, collection.channels, lanes_in(batch.row)
    for lane in range(lanes):
        start = collection.starts[members[min(lane, len(members) - 1)]] * channels
        for at in range(rows * channels):
            batch.woven[np.uintp(at * lanes + lane)] = values[np.uintp(start + at)]


@inlined
def _lanes(array: Array, place: int) -> Lanes:
    return narrow(load(array, place * lanes_in(array)))


@inlined
def _cell(
    pairs: _Pairs, i: int, j: int, diagonal: Lanes, above: Lanes, left: Lanes, checked: bool
) -> Lanes:
    batch, y, channels, cost = pairs.batch, pairs.y, pairs.channels, pairs.cost
    if checked and i >= pairs.rows:
        return above
    if checked and not batch.first[np.uintp(i)] <= j < batch.stop[np.uintp(i)]:
        return narrow(splat(y, np.inf))
    x, sample = _lanes(batch.woven, i * channels), narrow(load_one(y, j * channels))
    if pairs.plain:
        return plain_cell(x, sample, diagonal, left, above, cost, pairs.one)
    difference = subtract(x, sample)
    costs = channel_cost(difference, cost)
    for channel in range(1, channels):
        x = _lanes(batch.woven, i * channels + channel)
        costs = add(
            costs, channel_cost(subtract(x, narrow(load_one(y, j * channels + channel))), cost)
        )
    costs = cell_cost(costs, cost)
    straight = add(diagonal, costs) if pairs.rules.double_diagonal and i else diagonal
    best = minimum(straight, sideways(above, left, narrow(splat(y, pairs.rules.penalty))))
    return charged(best, costs, difference, cost == SQUARED and channels == 1)


@inlined
def _column(pairs: _Pairs, i: int, j: int, above: Lanes, left: _Column, checked: bool) -> _Column:
    first = _cell(pairs, i, j, left[0], above, left[1], checked)
    second = _cell(pairs, i + 1, j, left[1], first, left[2], checked)
    third = _cell(pairs, i + 2, j, left[2], second, left[3], checked)
    store(pairs.batch.row, (j + 1) * lanes_in(pairs.y), third)
    return above, first, second, third


@inlined
def _run_rows(pairs: _Pairs, bound: float) -> Lanes:
    row, first, stop = pairs.batch.row, pairs.batch.first, pairs.batch.stop  # Column j is at j + 1.
    infinity, limit = narrow(splat(row, np.inf)), narrow(splat(row, bound))
    store(row, 0, narrow(splat(row, 0.0)))
    live_start, live_stop = -1, 0
    for i in range(0, pairs.rows, _HEIGHT):
        start, bottom = max(live_start, first[i]), min(i + _HEIGHT, pairs.rows) - 1
        clear_from = max(start, first[bottom]) if i + _HEIGHT <= pairs.rows else -1
        clear_to = min(stop[i], live_stop)
        diagonal = _lanes(row, start) if live_start < start <= live_stop else infinity
        column, j = (diagonal, infinity, infinity, infinity), start
        while j < stop[bottom]:
            if j == clear_from and j < clear_to:
                for clear in range(clear_from, clear_to):
                    column = _column(pairs, i, clear, _lanes(row, clear + 1), column, False)
                j = clear_to
                continue
            above = _lanes(row, j + 1) if j < live_stop else infinity
            column, j = _column(pairs, i, j, above, column, True), j + 1
            least = minimum(minimum(column[1], column[2]), column[3])
            if j > live_stop and not at_most(least, limit):
                break
        while start < j and not at_most(_lanes(row, start + 1), limit):
            start += 1
        while start < j and not at_most(_lanes(row, j), limit):
            j -= 1
        if start == j:
            return infinity
        live_start, live_stop = start, j
    return _lanes(row, live_stop) if live_stop == stop[pairs.rows - 1] else infinity


@helper
def batch_distances(
    batch: Batch, rows: int, y: Array, channels: int, rules: Rules, bound: float
) -> None:
    """Leaves them at the start of `batch.row`. One that is over the bound may be any that is."""
    align_spills()
    plain, one = plain_cost(rules, channels), narrow(ones(y))
    if plain == ABS:
        distances = _run_rows(_Pairs(batch, rows, y, 1, rules, ABS, True, one), bound)
    elif plain == SQUARED:
        distances = _run_rows(_Pairs(batch, rows, y, 1, rules, SQUARED, True, one), bound)
    else:
        cost = cost_in(rules, channels)
        distances = _run_rows(_Pairs(batch, rows, y, channels, rules, cost, False, one), bound)
    store(batch.row, 0, distances)
