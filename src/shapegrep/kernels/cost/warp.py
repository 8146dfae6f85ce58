"""The search's DTW, for one window in each lane."""

import numpy as np

from ..jit import helper
from ..lanes import (
    VECTOR_BYTES,
    Lanes,
    add,
    align_spills,
    at_most,
    load,
    load_one,
    minimum,
    multiply_add,
    splat,
    store,
    subtract,
)
from ..records import Template, Workspace
from ..recurrence import SQUARED, add_excess, ones, plain_cell, sideways

_ROWS_PER_CHECK = 4


@helper
def warp_lanes(template: Template, work: Workspace, max_cost: float, start: Lanes) -> Lanes:
    """`start` plus the cost of each of `work.windows`, or some value above `max_cost` if it is.

        D[i, j] = |window[i] - template[j]|^2 + min(D[i-1, j-1], D[i-1, j] + p, D[i, j-1] + p)

    One row of the band is kept, with D[i, j] in place j - i + band. The cells diagonally and
    directly above are then that place and the next, so the row is updated where it lies and
    stays in the first-level cache. Lanes never exchange values. The work is abandoned once, in
    every lane, the row's cheapest cell plus LB_Keogh of the later rows is over `max_cost`.
    """
    align_spills()
    windows, remaining, row = work.windows, work.remaining, work.row
    points, band = template.points, template.band
    count, channels = points.shape
    width = VECTOR_BYTES // row.itemsize
    infinity, limit = splat(row, np.inf), splat(row, max_cost)
    penalty, one = splat(row, template.penalty), ones(row)

    bound = splat(row, 0.0)
    for i in range(count - 1, -1, -1):
        store(remaining, i * width, bound)
        for at in range(i * channels, (i + 1) * channels):
            lower, upper = load_one(template.lower, at), load_one(template.upper, at)
            bound = add_excess(bound, load(windows, at * width), lower, upper)
    if not at_most(add(bound, start), limit):
        return infinity

    for place in range(2 * band + 2):
        store(row, place * width, infinity)
    store(row, band * width, start)
    for i in range(count):
        first = i - band if i > band else 0
        stop = i + band + 1 if i + band < count else count
        shift = band - i
        cell = infinity
        value = load(windows, i * channels * width)
        if channels == 1 and template.penalty == 0.0:  # The same, in two thirds of the time.
            for j in range(first, stop):
                at = (j + shift) * width
                diagonal, above = load(row, at), load(row, at + width)
                cell = plain_cell(value, load_one(points, j), diagonal, above, cell, SQUARED, one)
                store(row, at, cell)
        else:
            for j in range(first, stop):
                at = (j + shift) * width
                step = subtract(value, load_one(points, j * channels))
                turning = sideways(load(row, at + width), cell, penalty)
                cell = multiply_add(step, step, minimum(load(row, at), turning))
                for channel in range(1, channels):
                    other = load(windows, (i * channels + channel) * width)
                    step = subtract(other, load_one(points, j * channels + channel))
                    cell = multiply_add(step, step, cell)
                store(row, at, cell)
        if i % _ROWS_PER_CHECK == _ROWS_PER_CHECK - 1:
            for j in range(first, stop):
                cell = minimum(cell, load(row, (j + shift) * width))
            if work.cancelled[0] or not at_most(add(cell, load(remaining, i * width)), limit):
                return infinity
    return load(row, band * width)
