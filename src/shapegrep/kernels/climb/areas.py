"""Running areas under the line, from which a climb reads each bin of its windows in constant time.

The areas run outwards from a *pivot*, a sample that all those windows hold, and are measured from
its value. So no window's bins depend on a sample outside it, and a flat window stays exactly flat.

Each sample has three numbers a, b and c, side by side. Twice the area from the pivot up to a share
s of the way to the next sample is

    a + s * (b + s * c)

A bin is the difference of that area at its two edges. One window lies in each lane, so an edge of
all 16 costs three gathers and two multiply-adds, however long the windows are.
"""

import numpy as np

from ..jit import inlined
from ..lanes import (
    DOUBLE_LANES,
    Lanes,
    add,
    divide,
    floor,
    gather,
    load,
    multiply,
    multiply_add,
    splat,
    store,
    subtract,
)
from ..records import Floats, Stretch

# Each sample has this many numbers, which are a, b and c in that order.
TERMS = 3


@inlined
def add_up_areas(
    stretch: Stretch, channel: int, low: int, pivot: int, high: int, areas: Floats
) -> None:
    """Fill `areas` for the samples from `low` to `high`, inclusive."""
    values = stretch.values[channel, low:]
    positions = stretch.positions[low:]
    level = stretch.values[channel, pivot]
    for i in range(high - low):
        step = positions[i + 1] - positions[i] if positions.size else 1.0
        areas[TERMS * i + 1] = 2 * step * (values[i] - level)
        areas[TERMS * i + 2] = step * (values[i + 1] - values[i])
    at_high = TERMS * (high - low)
    areas[at_high + 1] = 0.0
    areas[at_high + 2] = 0.0

    # A whole step adds b + c. Those are summed forwards from the pivot, and then backwards.
    at_pivot = TERMS * (pivot - low)
    areas[at_pivot] = 0.0
    area = 0.0
    for at in range(at_pivot, at_high, TERMS):
        area += areas[np.uintp(at + 1)] + areas[np.uintp(at + 2)]
        areas[np.uintp(at + TERMS)] = area
    area = 0.0
    for at in range(at_pivot - TERMS, -1, -TERMS):
        area -= areas[np.uintp(at + 1)] + areas[np.uintp(at + 2)]
        areas[np.uintp(at)] = area


@inlined
def locate_edges(positions: Floats, width: float, trim: int, count: int, edges: Floats) -> None:
    """Fill one lane of `edges` for a window whose samples lie at the uneven `positions`.

    An edge is given in samples from the window's first, with a fraction. The first `trim` bins
    are skipped, and the next `count` are located.
    """
    sample = np.uintp(0)
    step = np.uintp(1)
    last_segment = np.uintp(positions.size - 2)
    for edge in range(count + 1):
        offset = (edge + trim) * width
        while sample < last_segment and positions[sample + step] - positions[0] <= offset:
            sample += step
        run = offset - (positions[sample] - positions[0])
        share = run / (positions[sample + step] - positions[sample]) if run else 0.0
        edges[edge * DOUBLE_LANES] = np.intp(sample) + min(share, 1.0)


@inlined
def average_lanes(
    areas: Floats,
    windows: tuple[Lanes, Lanes, Lanes],
    edges: Floats,
    count: int,
    out: Floats,
    stride: int,
) -> None:
    """Write `count` bins of a vector of windows to `out`, `stride` elements apart.

    Args:
        areas: The running areas of one channel.
        windows: For each window, the sample of `areas` at which it starts, the width of its bins,
            and the value at its pivot.
        edges: The edges of the bins, in samples from each window's first, as [edge, lane].
    """
    starts, widths, levels = windows
    area_to_mean = divide(splat(areas, 0.5), widths)
    previous_area = splat(areas, 0.0)
    for edge in range(count + 1):
        place = load(edges, edge * DOUBLE_LANES)
        sample = floor(place)
        share = subtract(place, sample)
        at = multiply(add(starts, sample), splat(areas, TERMS))
        area = multiply_add(gather(areas, at, 2), share, gather(areas, at, 1))
        area = multiply_add(area, share, gather(areas, at, 0))
        if edge > 0:
            means = multiply_add(subtract(area, previous_area), area_to_mean, levels)
            store(out, (edge - 1) * stride, means)
        previous_area = area
