"""DTW of one series against 16 others of one length, a pair to a lane.

The 16 are the rows and the one is the columns, which suits only rules that treat both alike.
Lanes never exchange values, and none is idle in a narrow window or a short series. One row of
cells is kept and updated where it lies; it is pruned as in `strips.py`, where all lanes agree.
"""

import numpy as np

from ..jit import helper, inlined
from ..lanes import Lanes, add, at_most, load, load_one, minimum, splat, store, subtract
from ..records import Array
from ..recurrence import (
    ABS,
    SQUARED,
    cell_cost,
    channel_cost,
    charged,
    ones,
    plain_cell,
    sideways,
)
from .layout import ANY_COST, LANES, Batch, Collection, Rules, cost_in, plain_cost
from .region import window_of

_WIDEST_ROW = 1024  # Wider ones fall out of the cache, and strips are then as fast.
_STRIP_ENDS = 60  # What the ends of a strip cost, in steps.


@inlined
def pays(rules: Rules, members: int, rows: int, columns: int) -> bool:
    """Whether a batch of so many is quicker than taking its pairs one by one."""
    width = min(columns, 2 * window_of(rules, rows, columns) + 1)
    alike = not (rules.open_begin or rules.open_end)
    return alike and width <= _WIDEST_ROW and LANES * width < members * (width + _STRIP_ENDS)


@helper
def gather(collection: Collection, members: Array, rows: int, woven: Array) -> None:
    """Spare lanes repeat the last member, so they keep no cell alive."""
    values, channels = collection.values, collection.channels
    for lane in range(LANES):
        start = collection.starts[members[min(lane, len(members) - 1)]] * channels
        for at in range(rows * channels):
            woven[np.uintp(at * LANES + lane)] = values[np.uintp(start + at)]


@inlined
def _costs(woven: Array, y: Array, i: int, j: int, channels: int, cost: int) -> tuple[Lanes, Lanes]:
    difference = subtract(load(woven, i * channels * LANES), load_one(y, j * channels))
    total = channel_cost(difference, cost)
    for channel in range(1, channels):
        x = load(woven, (i * channels + channel) * LANES)
        total = add(total, channel_cost(subtract(x, load_one(y, j * channels + channel)), cost))
    return cell_cost(total, cost), difference


@inlined
def _run_rows(
    batch: Batch, rows: int, y: Array, channels: int, rules: Rules, bound: float, plain: int
) -> Lanes:
    woven, row = batch.woven, batch.row  # Column j is at j + 1.
    infinity, zero, one = splat(row, np.inf), splat(row, 0.0), ones(row)
    limit, penalty = splat(row, bound), splat(row, rules.penalty)
    cost = cost_in(rules, channels)
    only_square = cost == SQUARED and channels == 1
    store(row, 0, zero)
    live_start, live_stop = -1, 0
    for i in range(rows):
        start, stop = max(live_start, batch.first[i]), batch.stop[i]
        if start > live_stop:
            return infinity
        most_extra = infinity if rules.double_diagonal and i else zero
        x, cell = load(woven, i * channels * LANES), infinity
        diagonal = load(row, start * LANES) if start > live_start else infinity
        # Past the live cells above, go on for as long as the cell to the left is live.
        begin, end = start, min(live_stop + 1, stop)
        while True:
            store(row, (max(begin, live_stop) + 1) * LANES, infinity)
            for j in range(begin, end):
                above = load(row, (j + 1) * LANES)
                if plain != ANY_COST:
                    cell = plain_cell(x, load_one(y, j), diagonal, above, cell, plain, one)
                else:
                    costs, difference = _costs(woven, y, i, j, channels, cost)
                    straight = add(diagonal, minimum(costs, most_extra))
                    best = minimum(straight, sideways(above, cell, penalty))
                    cell = charged(best, costs, difference, only_square)
                store(row, (j + 1) * LANES, cell)
                diagonal = above
            if end == stop or not at_most(cell, limit):
                break
            begin, end = end, end + 1
        while start < end and not at_most(load(row, (start + 1) * LANES), limit):
            start += 1
        while start < end and not at_most(load(row, end * LANES), limit):
            end -= 1
        if start == end:
            return infinity
        live_start, live_stop = start, end
    return load(row, live_stop * LANES) if live_stop * channels == len(y) else infinity


@helper
def batch_distances(
    batch: Batch, rows: int, y: Array, channels: int, rules: Rules, bound: float
) -> None:
    """Leaves them at the start of `batch.row`. One that is over the bound may be any that is."""
    plain = plain_cost(rules, channels)
    if plain == ABS:
        distances = _run_rows(batch, rows, y, 1, rules, bound, ABS)
    elif plain == SQUARED:
        distances = _run_rows(batch, rows, y, 1, rules, bound, SQUARED)
    else:
        distances = _run_rows(batch, rows, y, channels, rules, bound, ANY_COST)
    store(batch.row, 0, distances)
