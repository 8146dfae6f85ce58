"""Running areas under the line, from which a climb reads its windows' bins in constant time.

They run outwards from a pivot that all those windows hold, and are measured from its value. So no
window's bins depend on a sample outside it, and a flat window stays exactly flat.

Each sample has three numbers, a, b and c. Twice the area up to a share s of the way to the next
sample is a + s * (b + s * c).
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

TERMS = 3


@inlined
def add_up_areas(
    stretch: Stretch, channel: int, low: int, pivot: int, high: int, areas: Floats
) -> None:
    """Fill `areas` for the samples from `low` to `high`."""
    values, level = stretch.values[channel, low:], stretch.values[channel, pivot]
    positions = stretch.positions[low:]
    for i in range(high - low):
        gap = positions[i + 1] - positions[i] if positions.size else 1.0
        areas[TERMS * i + 1] = 2 * gap * (values[i] - level)
        areas[TERMS * i + 2] = gap * (values[i + 1] - values[i])
    areas[TERMS * (high - low) + 1] = areas[TERMS * (high - low) + 2] = 0.0
    area = areas[TERMS * (pivot - low)] = 0.0
    for at in range(TERMS * (pivot - low), TERMS * (high - low), TERMS):
        area += areas[np.uintp(at + 1)] + areas[np.uintp(at + 2)]
        areas[np.uintp(at + TERMS)] = area
    area = 0.0
    for at in range(TERMS * (pivot - low - 1), -1, -TERMS):
        area -= areas[np.uintp(at + 1)] + areas[np.uintp(at + 2)]
        areas[np.uintp(at)] = area


@inlined
def locate_edges(positions: Floats, width: float, trim: int, count: int, places: Floats) -> None:
    """Fill one lane of `places` with the edges of a window's bins, in samples from its first.

    `positions` are the window's own.
    """
    sample, one, final = np.uintp(0), np.uintp(1), np.uintp(positions.size - 2)
    for edge in range(count + 1):
        place = (edge + trim) * width
        while sample < final and positions[sample + one] - positions[0] <= place:
            sample += one
        run = place - (positions[sample] - positions[0])
        share = run / (positions[sample + one] - positions[sample]) if run else 0.0
        places[edge * DOUBLE_LANES] = np.intp(sample) + min(share, 1.0)


@inlined
def average_lanes(
    areas: Floats,
    windows: tuple[Lanes, Lanes, Lanes],
    places: Floats,
    count: int,
    out: Floats,
    stride: int,
) -> None:
    """Write the bins of a vector of windows, whose edges are at `places`.

    `windows` says where each starts in `areas`, how wide its bins are, and its pivot's value.
    """
    starts, widths, levels = windows
    shares, before = divide(splat(areas, 0.5), widths), starts
    for edge in range(count + 1):
        place = load(places, edge * DOUBLE_LANES)
        whole = floor(place)
        at, share = multiply(add(starts, whole), splat(areas, TERMS)), subtract(place, whole)
        area = multiply_add(gather(areas, at, 2), share, gather(areas, at, 1))
        area = multiply_add(area, share, gather(areas, at, 0))
        if edge:
            store(out, (edge - 1) * stride, multiply_add(subtract(area, before), shares, levels))
        before = area
