"""The samples of a window that line up with a pattern's corners.

DTW between the two PAAs says roughly where each corner falls. The corner is then the sample that
sticks out furthest between its neighbours: the highest for a peak, the lowest for a trough, and for
a knee the furthest from a line that slopes halfway between its two legs. A point on a gentle curve
stays where DTW puts it.
"""

from typing import NamedTuple

import numpy as np

from ..support.rounding import TIE_ROUNDING, TIE_SHARE
from .cost.score import normalize_lanes
from .cost.warp import warp_lanes
from .jit import inlined, kernel
from .lanes import DOUBLE_LANES
from .line import average_line, part_around, position_of, sample_at_or_before
from .pips import rank_correlation
from .records import Floats, Integers, Scaling, Stretch, Template, Workspace


class CornerTemplate(NamedTuple):
    """One channel of a pattern, z-normalised."""

    dtw: Template
    scaling: Scaling
    shares: Floats  # Of its length, at each corner.
    heights: Floats
    bends: Floats  # 1 where it bends down, as at a peak; -1 where it bends up; 0 on a curve.
    ranks: Floats  # As in a `PipTemplate`.


class CornerWork(NamedTuple):
    """Scratch space."""

    lanes: Workspace  # Its `row` has room for every row of the band.
    cells: tuple[
        Integers, Integers, Integers
    ]  # Each lane's row and column, and the column's last row.
    places: Floats  # (lanes, bins): the share of a window that each of the pattern's lines up with.
    positions: Floats  # The position that each corner lines up with.
    values: Floats  # Of the corners.


@inlined
def _walk_back(template: Template, table: Floats, used: int, work: CornerWork) -> None:
    """Fill `work.places` from the paths through `warp_lanes`' rows. Ties go diagonally.

    Each step waits for the last, so the lanes take turns.
    """
    count, band, bonus = work.places.shape[1], template.band, -2 * template.penalty - TIE_SHARE
    stride, (rows, columns, latest) = (2 * band + 3) * DOUBLE_LANES, work.cells
    for lane in range(used):
        rows[lane] = columns[lane] = latest[lane] = count - 1
    walking = used
    while walking:
        for lane in range(used):
            i, j = rows[lane], columns[lane]
            if j >= 0:
                at = (j - i + band) * DOUBLE_LANES + lane
                work.places[lane, np.uintp(j)] = (i + latest[lane] + 1) * (0.5 / count)
                diagonal = table[np.uintp(at + i * stride)]
                above = table[np.uintp(at + i * stride + DOUBLE_LANES)]
                left = table[np.uintp(at + (i + 1) * stride - DOUBLE_LANES)]
                turns = min(above, left) < diagonal + bonus
                goes_up = turns & (above < left + TIE_SHARE)
                rows[lane], columns[lane] = i - (goes_up | (not turns)), j - (not goes_up)
                latest[lane] = latest[lane] if goes_up else rows[lane]
                walking -= columns[lane] < 0


@inlined
def _place_of(share: float, places: Floats) -> float:
    """The share of the window that a share of the pattern lines up with. Both ends stay put."""
    index = share * places.size - 0.5
    if index < 0:
        return float(places[0] * (1 + 2 * index))
    low = int(index)
    high = places[low + 1] if low + 1 < places.size else 2 - places[low]
    return float(places[low] + (high - places[low]) * (index - low))


@inlined
def _is_turn(heights: Floats, k: int) -> bool:
    """Whether a corner is a peak or a trough."""
    if k + 1 == heights.size:
        return False
    return bool((heights[k] - heights[k - 1]) * (heights[k + 1] - heights[k]) < 0)


@inlined
def _sticking_out(
    stretch: Stretch,
    template: CornerTemplate,
    work: CornerWork,
    gain: float,
    k: int,
    first: int,
    last: int,
) -> int:
    """The earliest of the best samples for corner k, from `first` to the next corner or `last`."""
    values, positions, heights = stretch.values[0], work.positions, template.heights
    length = positions[-1] - positions[0]
    width = length / work.places.shape[1]
    # The search runs up to two bins past a cliff. A steeper slope would carry the knee over it.
    briefest = 2 * width
    into = (heights[k] - heights[k - 1]) / max(positions[k] - positions[k - 1], briefest)
    away = (heights[k + 1] - heights[k]) / max(positions[k + 1] - positions[k], briefest)
    slope = 0.0 if _is_turn(heights, k) else (into + away) / 2
    # The next corner may lie up to a bin later than the alignment has it.
    leeway = min(width, (positions[min(k + 2, heights.size - 1)] - positions[k + 1]) / 2)
    last = min(sample_at_or_before(stretch, positions[k + 1] + leeway + TIE_SHARE * length), last)
    found, bar, margin = first, -np.inf, TIE_SHARE + TIE_ROUNDING * abs(values[first]) * gain
    bend, level, place, late = template.bends[k], values[first], positions[k], 0.0
    for sample in range(first, last + 1):
        if slope or not bend:
            late = position_of(stretch, sample) - place
        standing = bend * ((values[np.uintp(sample)] - level) * gain - slope * late)
        standing = standing if bend else -abs(late) / length
        found = sample if standing > bar else found
        bar = standing + margin if standing > bar else bar
    return found


@inlined
def _find_corners(
    stretch: Stretch,
    first: int,
    last: int,
    lane: int,
    template: CornerTemplate,
    work: CornerWork,
    out: Integers,
) -> None:
    start, corners = position_of(stretch, first), template.heights.size
    length = position_of(stretch, last) - start
    gain, places = work.lanes.gains[lane], work.places[lane]
    for k in range(corners):
        work.positions[k] = start + length * _place_of(template.shares[k], places)
    out[0], out[corners - 1] = first, last
    for k in range(1, corners - 1):
        low, high = out[k - 1] + 1, last - (corners - 1 - k)  # Each later corner needs a sample.
        if _is_turn(template.heights, k + 1) and not _is_turn(template.heights, k):
            # A knee must come before the turn, beyond which the samples could stick out more.
            near = sample_at_or_before(stretch, work.positions[k])
            near = min(max(near, low + 1), high + 1)
            high = _sticking_out(stretch, template, work, gain, k + 1, near, high + 1) - 1
        out[k] = _sticking_out(stretch, template, work, gain, k, low, high)


@kernel
def find_corners(
    stretch: Stretch,
    firsts: Integers,
    lasts: Integers,
    template: CornerTemplate,
    work: CornerWork,
    corners: Integers,
    rhos: Floats,
) -> None:
    """Fill a row of `corners`, and their `rhos`, for each window that has enough samples."""
    lanes, count, stride = (
        work.lanes,
        work.places.shape[1],
        (2 * template.dtw.band + 3) * DOUBLE_LANES,
    )
    for done in range(0, firsts.size, DOUBLE_LANES):
        some = range(done, min(done + DOUBLE_LANES, firsts.size))
        for index in some:
            part, out = part_around(stretch, firsts[index]), lanes.windows[index - done :]
            start = position_of(part, firsts[index])
            width = (position_of(part, lasts[index]) - start) / count
            average_line(part, 0, start, width, 0, count, out, DOUBLE_LANES)
        normalize_lanes(lanes, count, template.scaling)
        warp_lanes(template.dtw, lanes, stride)
        _walk_back(template.dtw, lanes.row, min(DOUBLE_LANES, firsts.size - done), work)
        for index in some:
            first, last = firsts[index], lasts[index]
            if last - first + 1 >= template.heights.size:
                part = part_around(stretch, first)
                _find_corners(part, first, last, index - done, template, work, corners[index])
                for k in range(template.heights.size):
                    work.values[k] = stretch.values[0, corners[index, k]]
                rhos[index] = rank_correlation(work.values, template.ranks)
