"""The search's DTW, for one window in each lane.

    D[i, j] = |window[i] - template[j]|^2 + min(D[i-1, j-1], D[i-1, j] + p, D[i, j-1] + p)

One row of the band is kept, with D[i, j] in place j - i + band. The cells diagonally and directly
above are then that place and the next, so the row is updated where it lies and stays in the
first-level cache. Lanes never exchange values.
"""

import numpy as np

from ..jit import helper, inlined
from ..lanes import (
    Lanes,
    add,
    align_spills,
    at_most,
    lane_count,
    load,
    load_one,
    minimum,
    multiply_add,
    negated,
    splat,
    store,
    subtract,
)
from ..records import Floats, Template, Workspace
from ..recurrence import SQUARED, add_excess, ones, plain_cell


@inlined
def _start_row(row: Floats, band: int, origin: Lanes) -> None:
    for place in range(2 * band + 2):
        store(row, place * lane_count(row), splat(row, np.inf))
    store(row, band * lane_count(row), origin)


@inlined
def _cell(points: Floats, windows: Floats, i: int, j: int, best: Lanes) -> Lanes:
    """The cost of cell i, j in any number of channels, plus the `best` way into it."""
    channels = points.shape[1]
    for channel in range(channels):
        value = load(windows, (i * channels + channel) * lane_count(windows))
        step = subtract(value, load_one(points, j * channels + channel))
        best = multiply_add(step, step, best)
    return best


@inlined
def warp_lanes(template: Template, work: Workspace, stride: int) -> Lanes:
    """The cost of each of `work.windows`.

    The row holds D[i, j] - p * (i + j). That moves the penalty to the diagonal step, for which no
    cell has to wait. With a `stride`, each row lies that much after the last, in a table that is
    full of infinity.
    """
    align_spills()
    points, band, row = template.points, template.band, work.row
    (count, channels), width = points.shape, lane_count(row)
    bonus, one = splat(row, -2 * template.penalty), ones(row)
    _start_row(row, band, negated(bonus))
    for i in range(count * (not work.cancelled[0])):
        cell, before, row = splat(row, np.inf), row, row[stride:]
        value = load(work.windows, i * width)
        for j in range(max(i - band, 0), min(i + band + 1, count)):
            at = (j + band - i) * width
            diagonal, above = add(load(before, at), bonus), load(before, at + width)
            if channels == 1:
                cell = plain_cell(value, load_one(points, j), diagonal, above, cell, SQUARED, one)
            else:
                cell = _cell(points, work.windows, i, j, minimum(minimum(diagonal, above), cell))
            store(row, at, cell)
    return add(load(row, band * width), splat(row, template.penalty * (2 * count - 2)))


@helper
def warp_lanes_within(template: Template, work: Workspace, max_cost: float) -> Lanes:
    """The same with no penalty, where a cost over `max_cost` may be any that is.

    A cell is *live* if in some lane its cost, plus LB_Keogh of the later rows, is within that. A
    row starts at the first live cell of the one above, and ends once it is past the last and is not
    live itself. So the band narrows, as in PrunedDTW, and the work ends when no cell is left.
    """
    align_spills()
    windows, remaining, row = work.windows, work.remaining, work.row
    points, band, width = template.points, template.band, lane_count(row)
    (count, channels), infinity, one = points.shape, splat(row, np.inf), ones(row)
    bound, most = splat(row, 0.0), splat(row, max_cost)
    for i in range(count - 1, -1, -1):
        store(remaining, i * width, bound)
        for at in range(i * channels, (i + 1) * channels):
            lower, upper = load_one(template.lower, at), load_one(template.upper, at)
            bound = add_excess(bound, load(windows, at * width), lower, upper)
    if not at_most(bound, most):
        return infinity

    _start_row(row, band, splat(row, 0.0))
    first, reached = 0, 0  # The row above is live from `first` up to `reached`.
    for i in range(count):
        cell, value, shift = infinity, load(windows, i * width), band - i
        limit, stop = subtract(most, load(remaining, i * width)), min(i + band + 1, count)
        first, below = max(first, i - band), min(reached + 1, stop)
        for j in range(first, below):
            at = (j + shift) * width
            diagonal, above = load(row, at), load(row, at + width)
            if channels == 1:
                cell = plain_cell(value, load_one(points, j), diagonal, above, cell, SQUARED, one)
            else:
                cell = _cell(points, windows, i, j, minimum(minimum(diagonal, above), cell))
            store(row, at, cell)
        reached = below
        while reached < stop and at_most(cell, limit):
            cell = _cell(points, windows, i, reached, cell)
            store(row, (reached + shift) * width, cell)
            reached += 1
        while first < reached and not at_most(load(row, (first + shift) * width), limit):
            first += 1
        while first < reached and not at_most(load(row, (reached - 1 + shift) * width), limit):
            reached -= 1
        if first >= reached or work.cancelled[0]:
            return infinity
        store(
            row, (reached + shift) * width, infinity
        )  # The next row reads one cell past each end.
        if first + shift:
            store(row, (first + shift - 1) * width, infinity)
    return load(row, band * width) if reached == count else infinity
