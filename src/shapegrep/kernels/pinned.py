"""Windows whose last sample is given."""

from typing import NamedTuple

import numpy as np

from .jit import kernel
from .line import part_around, position_of, sample_at_or_before
from .records import Array, Floats, Integers, Limits, Stretch
from .windows import window_start

START = np.dtype([("end", "i8"), ("probe", "i8"), ("is_best", "?")], align=True)


@kernel
def settle_starts(
    stretch: Stretch, limits: Limits, lengths: Floats, firsts: Integers, lasts: Integers
) -> None:
    """Fill `firsts` for windows of about those lengths, or with NO_WINDOW where none counts."""
    for index in range(firsts.size):
        part, last = part_around(stretch, lasts[index]), lasts[index]
        wanted = sample_at_or_before(part, position_of(part, last) - lengths[index] + 0.5)
        firsts[index] = window_start(part, limits, wanted, last)


class Cells(NamedTuple):
    """Probes by scale, and then in order. Each serves the ends in its cell of a lattice."""

    scales: Integers
    steps: Floats  # A position lies in the cell `floor(position / step - lag)`.
    numbers: Integers
    lows: Integers  # Its ends are among those from here
    highs: Integers  # up to here.
    costs: Floats
    lag: float


@kernel
def list_starts(positions: Floats, cells: Cells, latest: Integers, out: Array) -> int:
    """Write each probe with each of its ends, and return how many they are.

    One is the best unless the next scale has a cheaper probe for that end. `latest` has -1 for
    each end. If `out` is too short, they are only counted.
    """
    count = low = 0
    for probe in range(cells.numbers.size):
        step, number, high = cells.steps[probe], cells.numbers[probe], cells.highs[probe]
        is_in_run = probe > 0 and (cells.steps[probe - 1] == step) & (
            cells.highs[probe - 1] == high
        )
        if not (is_in_run and cells.numbers[probe - 1] + 1 == number):
            low, beyond = cells.lows[probe], high
            while low < beyond:
                middle = (low + beyond) >> 1
                if np.floor(positions[middle] / step - cells.lag) < number:
                    low = middle + 1
                else:
                    beyond = middle
        while low < high and np.floor(positions[low] / step - cells.lag) == number:
            if count < out.size:
                own, earlier = out[count], latest[low]
                own.end, own.probe, own.is_best, latest[low] = low, probe, True, count
                if earlier >= 0 and cells.scales[out[earlier].probe] + 1 == cells.scales[probe]:
                    rise = cells.costs[probe] - cells.costs[out[earlier].probe]
                    own.is_best, out[earlier].is_best = (
                        rise <= 0,
                        out[earlier].is_best and rise >= 0,
                    )
            count, low = count + 1, low + 1
    return count
