"""Finds the starts of windows whose last sample is given, as in a screen or a prompt alert.

At each scale, the axis is cut into cells of equal width. All the given *ends* that lie in one cell
share one probe, which is the latest that lies wholly before them.
"""

from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel
from .positions import part_around, position_of, sample_at_or_before
from .records import Array, Floats, Integers, Limits, Stretch
from .window_limits import window_start

# A start pairs an end with a probe that serves it, and holds the index of each.
START = np.dtype([("end", "i8"), ("probe", "i8"), ("is_best", "?")], align=True)


class Cells(NamedTuple):
    """Probes, in order of scale and then of position, with the cell that each serves.

    Attributes:
        scales: The index of each probe's length in the grid of lengths.
        steps: The width of a cell at each probe's scale.
        numbers: Each probe's cell. A position lies in the cell `floor(position / step - lag)`.
        lows: The first of the ends that could lie in each probe's cell.
        highs: One past the last of the ends that could lie in each probe's cell.
        costs: The cost of each probe.
        lag: How far the cells are shifted, in their own width.
    """

    scales: Integers
    steps: Floats
    numbers: Integers
    lows: Integers
    highs: Integers
    costs: Floats
    lag: float


@kernel
def settle_starts(
    stretch: Stretch, limits: Limits, lengths: Floats, firsts: Integers, lasts: Integers
) -> None:
    """Fill `firsts` for windows of about those lengths, or with NO_WINDOW where none counts."""
    for index in range(firsts.size):
        last = lasts[index]
        part = part_around(stretch, last)
        wanted = sample_at_or_before(part, position_of(part, last) - lengths[index] + 0.5)
        firsts[index] = window_start(part, limits, wanted, last)


@inlined
def _cell_at(position: float, step: float, lag: float) -> float:
    return float(np.floor(position / step - lag))


@inlined
def _follows_previous_cell(cells: Cells, probe: int) -> bool:
    """Whether a probe serves the very next cell after that of the probe before it."""
    if probe == 0:
        return False
    has_same_step = cells.steps[probe - 1] == cells.steps[probe]
    has_same_ends = cells.highs[probe - 1] == cells.highs[probe]
    is_in_same_run = has_same_step & has_same_ends
    return bool(is_in_same_run and cells.numbers[probe - 1] + 1 == cells.numbers[probe])


@inlined
def _first_end_from_cell(positions: Floats, cells: Cells, probe: int) -> int:
    """The first end that lies in a probe's cell or after it, found by bisection."""
    low = cells.lows[probe]
    high = cells.highs[probe]
    while low < high:
        middle = (low + high) >> 1
        if _cell_at(positions[middle], cells.steps[probe], cells.lag) < cells.numbers[probe]:
            low = middle + 1
        else:
            high = middle
    return int(low)


@kernel
def list_starts(positions: Floats, cells: Cells, latest: Integers, out: Array) -> int:
    """Write a `START` for each probe with each of its ends, and return how many there are.

    A start is the best unless a neighbouring scale has a cheaper probe for the same end.

    Args:
        positions: The position of each end.
        cells: The probes.
        latest: Scratch space that holds -1 for each end. It tracks each end's latest start.
        out: Room for the starts. Those that do not fit are only counted.
    """
    count = 0
    end = 0
    for probe in range(cells.numbers.size):
        step = cells.steps[probe]
        cell = cells.numbers[probe]
        high = cells.highs[probe]
        if not _follows_previous_cell(cells, probe):
            end = _first_end_from_cell(positions, cells, probe)
        while end < high and _cell_at(positions[end], step, cells.lag) == cell:
            if count < out.size:
                start = out[count]
                start.end = end
                start.probe = probe
                start.is_best = True
                previous = latest[end]
                latest[end] = count
                if previous >= 0 and cells.scales[out[previous].probe] + 1 == cells.scales[probe]:
                    shorter = out[previous]
                    extra_cost = cells.costs[probe] - cells.costs[shorter.probe]
                    start.is_best = extra_cost <= 0
                    shorter.is_best = shorter.is_best and extra_cost >= 0
            count += 1
            end += 1
    return count
