"""DTW of one pair, 16 rows at a time.

Row k of a strip is at column t - k in step t, so the 16 cells of a step do not depend on each
other. The cell above one is its neighbour's from the last step, and the diagonal is what was
above in the last step. All three stay in registers: a step reads one cell of the row above the
strip, and writes one of its bottom row in the same array.

Cells over the bound cannot lead to one within it, so a strip starts at the first live cell above
it, and ends once it is past the last and has no live cell itself. That is PrunedDTW.
"""

import numpy as np

from ..jit import helper, inlined, kernel
from ..lanes import (
    HAS_AVX512,
    Lanes,
    add,
    align_spills,
    at_most,
    last_lane,
    load,
    load_one,
    minimum,
    pass_on,
    splat,
    store,
    subtract,
    where,
)
from ..records import Array
from ..recurrence import (
    ABS,
    GIVEN,
    SQUARED,
    cell_cost,
    channel_cost,
    charged,
    ones,
    plain_cell,
    sideways,
)
from .convoy import CONVOY_ROWS, fits_convoy, run_convoy
from .layout import (
    ANY_COST,
    LANE_OF,
    LANES,
    MARGIN,
    Extras,
    Grid,
    Rules,
    cost_in,
    lay_out_in_kernel,
    plain_cost,
)
from .region import fill_region

_ENTERS, _LEAVES, _X = LANES, 2 * LANES, 3 * LANES  # Places in `Grid.strip`.


@helper
def weave(y: Array, channels: int, woven: Array) -> None:
    """Four samples for each step, latest step first, so that 16 in a row are a step's lanes."""
    columns = len(y) // channels
    steps = columns + 2 * MARGIN
    for channel in range(channels):
        start, stop = 4 * channel * steps, 4 * (channel + 1) * steps
        for at in range(8 * MARGIN):  # Steps in which some lanes are past an end.
            woven[np.uintp(start + at)] = woven[np.uintp(stop - 1 - at)] = 0.0
        first = stop - 4 * MARGIN  # Sample 0, at place 0.
        for j in range(columns):
            for place in range(4):
                woven[np.uintp(first - 4 * j - 15 * place)] = y[np.uintp(j * channels + channel)]


@kernel
def prepare(grid: Grid, y: Array, rules: Array) -> None:
    """Set the grid's row to the one before the first, where paths start."""
    channels = grid.channels
    columns = len(y) // channels
    fill_region(rules[0], columns, grid.first, grid.stop)
    weave(y, channels, grid.woven)
    grid.live[0], grid.live[1] = -1, columns - 1 if rules[0].open_begin else 0
    for at in range(len(grid.row)):
        grid.row[at] = 0.0 if -1 <= at - MARGIN < grid.live[1] else np.inf


@inlined
def _load_rows(grid: Grid, top: int, height: int) -> None:
    strip, channels = grid.strip, grid.channels
    for k in range(LANES):
        i, lane = np.uintp(top + min(k, height - 1)), LANE_OF[k]
        strip[np.uintp(_ENTERS + lane)] = grid.first[i] + k if k < height else np.inf
        strip[np.uintp(_LEAVES + lane)] = grid.stop[i] + k - 1
        for channel in range(channels):
            value = grid.x[np.uintp(np.intp(i) * channels + channel)]
            strip[np.uintp(_X + channel * LANES + lane)] = value


@inlined
def _costs(grid: Grid, at: int, cost: int) -> tuple[Lanes, Lanes]:
    """The local costs of a step's cells, and the first channel's difference."""
    difference = subtract(load(grid.strip, _X), load(grid.woven, at))
    total = channel_cost(difference, cost)
    for channel in range(1, grid.channels):
        y = load(grid.woven, at + channel * 4 * len(grid.row))
        total = add(total, channel_cost(subtract(load(grid.strip, _X + channel * LANES), y), cost))
    return cell_cost(total, cost), difference


@inlined
def _write_cells(grid: Grid, cell: Lanes, table: Array, top: int, height: int, step: int) -> None:
    store(grid.strip, 0, cell)
    for k in range(height):
        if grid.first[top + k] <= step - k < grid.stop[top + k]:
            table[top + k + 1, step - k + 1] = grid.strip[LANE_OF[k]]


@inlined
def _write_bottom(grid: Grid, cell: Lanes, step: int, height: int) -> None:
    if height == LANES:
        grid.row[np.uintp(MARGIN + step - height + 1)] = last_lane(cell)
    else:
        store(grid.strip, 0, cell)
        grid.row[np.uintp(MARGIN + step - height + 1)] = grid.strip[np.uintp(LANE_OF[height - 1])]


@inlined
def _run_plain(
    grid: Grid, cell: Lanes, diagonal: Lanes, start: int, stop: int, cost: int
) -> tuple[Lanes, Lanes]:
    """A full strip's plain steps that need no mask: nearly all the work, in a loop of its own."""
    row, origin, one = grid.row, 4 * (len(grid.row) - MARGIN), ones(grid.row)
    for step in range(start, stop):
        above = pass_on(cell, load_one(row, MARGIN + step))
        x, y = load(grid.strip, _X), load(grid.woven, origin - 4 * step)
        cell, diagonal = plain_cell(x, y, diagonal, cell, above, cost, one), above
        _write_bottom(grid, cell, step, LANES)
    return cell, diagonal


@inlined
def _run_strip(
    grid: Grid,
    rules: Rules,
    extras: Extras | None,
    top: int,
    height: int,
    start: int,
    stop: int,
    bound: float,
    plain: int,
) -> int:
    """Returns the column after the last that it wrote. Each `plain` compiles to its own loop."""
    row, strip, live_stop, bottom = grid.row, grid.strip, grid.live[1], top + height - 1
    # Between these steps no lane is outside its range, so most steps need no mask.
    clear_from = grid.first[bottom] + height if grid.first[bottom] > start else start
    clear_to = min(grid.stop[top], live_stop)
    if clear_to >= stop:
        clear_to = stop + height - 1
    if extras is not None:
        clear_to = start
    clear_steps = np.uintp(max(clear_to - clear_from, 0))

    cost, origin = cost_in(rules, grid.channels), 4 * (len(row) - MARGIN)
    only_square = cost == SQUARED and grid.channels == 1
    infinity, penalty, one = splat(row, np.inf), splat(row, rules.penalty), ones(row)
    doubled = (-2 if top == 0 else -1) if rules.double_diagonal else 0  # A first cell counts once.
    most_extra = where(doubled, infinity, splat(row, 0.0))
    cell = infinity
    diagonal = pass_on(infinity, load_one(row, MARGIN + start - 1))
    step = start - 1
    while step + 2 < stop + height:
        step += 1
        if plain != ANY_COST and step == clear_from and clear_steps and height == LANES:
            step = clear_to - 1
            cell, diagonal = _run_plain(grid, cell, diagonal, clear_from, step, plain)
        above = pass_on(cell, load_one(row, MARGIN + step))
        if plain != ANY_COST:
            x, y = load(strip, _X), load(grid.woven, origin - 4 * step)
            cell = plain_cell(x, y, diagonal, cell, above, plain, one)
        else:
            costs, difference = _costs(grid, origin - 4 * step, cost)
            if extras is not None and cost == GIVEN:
                costs = load(extras.costs, (step - grid.first[top]) * LANES)
            straight = add(diagonal, minimum(costs, most_extra))
            turning = sideways(above, cell, penalty)
            if extras is not None and len(extras.moves):
                move = at_most(straight, turning) | at_most(above, cell) << LANES
                extras.moves[np.uintp(extras.moves_at[top // LANES] + step)] = move
            cell = charged(minimum(straight, turning), costs, difference, only_square)
        diagonal = above
        if np.uintp(step - clear_from) < clear_steps:
            _write_bottom(grid, cell, step, height)
            continue

        now = splat(row, step)
        inside = at_most(load(strip, _ENTERS), now) & at_most(now, load(strip, _LEAVES))
        cell = where(inside, cell, infinity)
        if extras is not None and len(extras.open_cells):
            cell = where(extras.open_cells[extras.open_at[top // LANES] + step], cell, infinity)
        _write_bottom(grid, cell, step, height)
        if extras is not None and len(extras.table):
            _write_cells(grid, cell, extras.table, top, height, step)
        if step >= live_stop and not at_most(minimum(cell, above), splat(row, bound)):
            return step - height + 2
    return stop


@inlined
def _trim(grid: Grid, start: int, stop: int, bound: float) -> None:
    """Leave only the live cells of the new row, which was written from `start` to `stop`."""
    row, live = grid.row, grid.live
    touched_from, touched_to = live[0], max(live[1], stop)
    while start < stop and row[np.uintp(MARGIN + start)] > bound:
        start += 1
    while start < stop and row[np.uintp(MARGIN + stop - 1)] > bound:
        stop -= 1
    for j in range(touched_from, start):
        row[np.uintp(MARGIN + j)] = np.inf
    for j in range(stop, touched_to):
        row[np.uintp(MARGIN + j)] = np.inf
    live[0], live[1] = start, max(start, stop)


@kernel
def sweep(
    grid: Grid,
    rules: Array,
    extras: Extras | None,
    first_row: int,
    stop_row: int,
    stop_column: int,
    bound: float,
) -> None:
    """Advance the grid's row through those rows. No cell is live once the bound is passed."""
    align_spills()
    rule = rules[0]
    plain = plain_cost(rule, grid.channels)
    top = first_row
    while top < stop_row and grid.live[0] < grid.live[1]:
        height = min(LANES, stop_row - top)
        start = max(grid.live[0], grid.first[top])
        stop = min(grid.stop[top + height - 1], stop_column)
        if HAS_AVX512 and extras is None and fits_convoy(grid, plain, top, stop_row, start, stop):
            run_convoy(grid, top, start, stop, plain)
            _trim(grid, start, stop, bound)
            top += CONVOY_ROWS
            continue
        _load_rows(grid, top, height)
        if extras is None and plain == ABS:
            stop = _run_strip(grid, rule, extras, top, height, start, stop, bound, ABS)
        elif extras is None and plain == SQUARED:
            stop = _run_strip(grid, rule, extras, top, height, start, stop, bound, SQUARED)
        else:
            stop = _run_strip(grid, rule, extras, top, height, start, stop, bound, ANY_COST)
        _trim(grid, start, stop, bound)
        top += LANES


@kernel
def pair_distance(
    x: Array, y: Array, channels: int, rules: Array, bound: float, memory: Array
) -> float:
    """Infinite if it is over the bound, and NaN if a value is not finite."""
    finite = True
    for series in (x, y):
        for value in series:
            finite &= abs(value) < np.inf
    if not finite:
        return np.nan
    columns = len(y) // channels
    grid = lay_out_in_kernel(x, columns, channels, memory)
    prepare(grid, y, rules)
    sweep(grid, rules, None, 0, len(grid.first), columns, bound)
    best = np.inf
    for j in range(0 if rules[0].open_end else columns - 1, columns):
        best = min(best, grid.row[MARGIN + j])
    return best
