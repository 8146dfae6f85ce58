"""Four strips at once, each a little behind the one above, where nothing needs a mask.

Every step of a strip waits for the last. Strips meet only through the row in memory, so a
processor with the registers to hold four of them overlaps their waits. See `strips.py`.
"""

import numpy as np

from ..jit import helper, inlined
from ..lanes import Lanes, last_lane, load, load_one, pass_on, splat
from ..recurrence import ABS, SQUARED, ones, plain_cell
from .layout import LANE_OF, LANES, MARGIN, Grid

STRIPS = 4
CONVOY_ROWS = STRIPS * LANES
_LAG = LANES + 2  # In steps: the strip above has written the column, and the store has landed.
_HEAD_START = (STRIPS - 1) * _LAG

_State = tuple[Lanes, Lanes]  # A strip's cells, and their diagonal neighbours.


@inlined
def fits_convoy(grid: Grid, cost: int, top: int, stop_row: int, start: int, stop: int) -> bool:
    return bool(
        (cost == ABS) | (cost == SQUARED)
        and top + CONVOY_ROWS <= stop_row
        and grid.first[top + CONVOY_ROWS - 1] <= start
        and grid.stop[top + CONVOY_ROWS - 1] == grid.stop[top]
        and start + 2 * _HEAD_START < stop <= grid.live[1]
    )


@inlined
def _step(grid: Grid, strip: int, state: _State, step: int, cost: int, one: Lanes) -> _State:
    row = grid.row
    above = pass_on(state[0], load_one(row, MARGIN + step))
    x, y = load(grid.strip, strip * LANES), load(grid.woven, 4 * (len(row) - MARGIN - step))
    cell = plain_cell(x, y, state[1], state[0], above, cost, one)
    row[np.uintp(MARGIN + step - LANES + 1)] = last_lane(cell)
    return cell, above


@inlined
def _run(grid: Grid, start: int, end: int, cost: int) -> None:
    infinity, one = splat(grid.row, np.inf), ones(grid.row)
    a = infinity, pass_on(infinity, load_one(grid.row, MARGIN + start - 1))
    b = c = d = infinity, infinity
    for step in range(start, start + _HEAD_START):
        a = _step(grid, 0, a, step, cost, one)
        if step >= start + _LAG:
            b = _step(grid, 1, b, step - _LAG, cost, one)
        if step >= start + 2 * _LAG:
            c = _step(grid, 2, c, step - 2 * _LAG, cost, one)
    for step in range(start + _HEAD_START, end + _HEAD_START):
        if step < end:
            a = _step(grid, 0, a, step, cost, one)
        if step < end + _LAG:
            b = _step(grid, 1, b, step - _LAG, cost, one)
        if step < end + 2 * _LAG:
            c = _step(grid, 2, c, step - 2 * _LAG, cost, one)
        d = _step(grid, 3, d, step - _HEAD_START, cost, one)


@helper
def run_convoy(grid: Grid, top: int, start: int, stop: int, cost: int) -> None:
    """Sweep four strips at once, each behind the last.

    For one channel and a plain cost. `grid.strip` holds the four strips' x.
    """
    for k in range(CONVOY_ROWS):
        grid.strip[k - k % LANES + LANE_OF[k % LANES]] = grid.x[top + k]
    if cost == ABS:
        _run(grid, start, stop + LANES - 1, ABS)
    else:
        _run(grid, start, stop + LANES - 1, SQUARED)
