"""Finds the samples of a window that line up with a pattern's corners.

DTW between the bins of the two says roughly where each corner falls. The corner is then the sample
that sticks out furthest between its neighbours: the highest for a peak, the lowest for a trough,
and for a *knee* the furthest from a line that slopes halfway between its two legs. A point on a
gentle curve stays where DTW puts it.

Sixteen windows are aligned at once, one in each lane. Every row of their DTW table is kept, as
[row, place in the band, lane], so that the paths can be walked back.
"""

from typing import NamedTuple

import numpy as np

from ..support.rounding import TIE_ROUNDING, TIE_SHARE
from .cost.score import normalize_lanes
from .cost.warp import warp_lanes
from .jit import inlined, kernel
from .lanes import DOUBLE_LANES, at_most, load, multiply, splat, subtract
from .line import average_line
from .masks import first_lanes
from .pip_fit import rank_correlation
from .positions import part_around, position_of, sample_at_or_before
from .records import Floats, Integers, Scaling, Stretch, Template, Workspace


class CornerTemplate(NamedTuple):
    """One channel of a pattern, z-normalised, and its corners.

    Attributes:
        dtw: The pattern's bins.
        scaling: How a window's bins are normalised.
        shares: Where each corner lies, as a share of the pattern's length.
        heights: The height of each corner.
        bends: 1 where a corner bends down, as at a peak, -1 where it bends up, and 0 on a curve.
        ranks: The ranks of the heights, as in a `PipTemplate`.
    """

    dtw: Template
    scaling: Scaling
    shares: Floats
    heights: Floats
    bends: Floats
    ranks: Floats


class CornerWork(NamedTuple):
    """Scratch space for the corners of one vector of windows.

    Attributes:
        lanes: The workspace of DTW. Its `row` has room for the whole table, and is full of
            infinity at first.
        cells: For each lane's walk along its path, the row, the column, and the last row that the
            path has in that column.
        places: The share of the window that each of the pattern's bins lines up with, as
            (lanes, bins).
        positions: The position that each corner lines up with, in one window.
        values: The value at each corner of one window.
    """

    lanes: Workspace
    cells: tuple[Integers, Integers, Integers]
    places: Floats
    positions: Floats
    values: Floats


@inlined
def _row_stride(template: Template) -> int:
    """The distance from one row of the DTW table to the next."""
    return (2 * template.band + 3) * DOUBLE_LANES


@inlined
def _walk_back(template: Template, used: int, work: CornerWork) -> None:
    """Fill `work.places` from the paths through the table that `warp_lanes` has left.

    A row is a bin of the window, and a column is a bin of the pattern. A tie goes to the diagonal.
    Each step of a walk waits for the last, so the lanes take turns.
    """
    table = work.lanes.row
    bins = work.places.shape[1]
    stride = _row_stride(template)
    diagonal_bonus = -2 * template.penalty - TIE_SHARE
    rows, columns, last_rows = work.cells
    for lane in range(used):
        rows[lane] = bins - 1
        columns[lane] = bins - 1
        last_rows[lane] = bins - 1

    walking = used
    while walking:
        for lane in range(used):
            i = rows[lane]
            j = columns[lane]
            if j < 0:
                continue
            # A column lines up with the middle of the rows that the path has in it.
            work.places[lane, np.uintp(j)] = (i + last_rows[lane] + 1) * (0.5 / bins)

            # The table starts with a row before the first, so this index is in row i - 1.
            at = (j - i + template.band) * DOUBLE_LANES + lane + i * stride
            diagonal = table[np.uintp(at)]
            above = table[np.uintp(at + DOUBLE_LANES)]
            left = table[np.uintp(at + stride - DOUBLE_LANES)]
            leaves_diagonal = min(above, left) < diagonal + diagonal_bonus
            keeps_column = leaves_diagonal & (above < left + TIE_SHARE)
            changes_row = keeps_column | (not leaves_diagonal)
            changes_column = not keeps_column

            rows[lane] = i - changes_row
            columns[lane] = j - changes_column
            last_rows[lane] = last_rows[lane] if keeps_column else rows[lane]
            walking -= columns[lane] < 0


@inlined
def _place_of(share: float, places: Floats) -> float:
    """The share of the window that a share of the pattern lines up with. Both ends stay put."""
    # `places` are for the middles of the bins, and are interpolated.
    index = share * places.size - 0.5
    if index < 0:
        return float(places[0] * (1 + 2 * index))
    before = int(index)
    next_place = places[before + 1] if before + 1 < places.size else 2 - places[before]
    return float(places[before] + (next_place - places[before]) * (index - before))


@inlined
def _is_turn(heights: Floats, corner: int) -> bool:
    """Whether a corner is a peak or a trough."""
    if corner + 1 == heights.size:
        return False
    rise_before = heights[corner] - heights[corner - 1]
    rise_after = heights[corner + 1] - heights[corner]
    return bool(rise_before * rise_after < 0)


@inlined
def _baseline_slope(heights: Floats, positions: Floats, corner: int, bin_width: float) -> float:
    """The slope of the line from which a corner sticks out. It is level for a peak or a trough."""
    if _is_turn(heights, corner):
        return 0.0
    # The search runs up to two bins past a cliff. A steeper slope would carry the knee over it.
    briefest = 2 * bin_width
    run_before = max(positions[corner] - positions[corner - 1], briefest)
    run_after = max(positions[corner + 1] - positions[corner], briefest)
    slope_before = (heights[corner] - heights[corner - 1]) / run_before
    slope_after = (heights[corner + 1] - heights[corner]) / run_after
    return float((slope_before + slope_after) / 2)


@inlined
def _nearest_sample(stretch: Stretch, position: float, allowed: range, length: float) -> int:
    """The `allowed` sample nearest a position in a window of that length, or the earlier of two."""
    before = max(min(sample_at_or_before(stretch, position), allowed.stop - 1), allowed.start)
    if before + 1 >= allowed.stop:
        return before
    distance_before = abs(position - position_of(stretch, before))
    distance_after = abs(position_of(stretch, before + 1) - position)
    return before + 1 if distance_after < distance_before - TIE_SHARE * length else before


@inlined
def _best_sample(
    stretch: Stretch,
    template: CornerTemplate,
    work: CornerWork,
    gain: float,
    corner: int,
    allowed: range,
) -> int:
    """The sample that best serves as a corner, among those `allowed` and before the next corner.

    The earliest wins a tie. `gain` is the factor that z-normalises the window.
    """
    values = stretch.values[0]
    positions = work.positions
    length = positions[-1] - positions[0]
    bin_width = length / work.places.shape[1]
    slope = _baseline_slope(template.heights, positions, corner, bin_width)

    # The next corner may lie up to a bin later than the alignment has it.
    corner_after_next = min(corner + 2, template.heights.size - 1)
    leeway = min(bin_width, (positions[corner_after_next] - positions[corner + 1]) / 2)
    latest = positions[corner + 1] + leeway + TIE_SHARE * length
    stop = min(sample_at_or_before(stretch, latest) + 1, allowed.stop)

    bend = template.bends[corner]
    aligned_position = positions[corner]
    if bend == 0.0:
        return _nearest_sample(stretch, aligned_position, range(allowed.start, stop), length)

    level = values[allowed.start]
    tie_margin = TIE_SHARE + TIE_ROUNDING * abs(level) * gain
    best = allowed.start
    bar = -np.inf
    delay = 0.0
    for first in range(allowed.start, stop, DOUBLE_LANES):
        last = min(first + DOUBLE_LANES, stop) - 1
        # Few samples beat the best so far, so whole vectors of them are passed over at once.
        if last - first + 1 == DOUBLE_LANES:
            first_baseline = bend * slope * (position_of(stretch, first) - aligned_position)
            last_baseline = bend * slope * (position_of(stretch, last) - aligned_position)
            highest_loser = bar + min(first_baseline, last_baseline)
            heights = subtract(load(values, first), splat(values, level))
            heights = multiply(heights, splat(values, bend * gain))
            if at_most(heights, splat(values, highest_loser)) == first_lanes(DOUBLE_LANES):
                continue
        for sample in range(first, last + 1):
            # Time plays no part at a peak or a trough, so the position is not read there.
            if slope != 0.0:
                delay = position_of(stretch, sample) - aligned_position
            sticks_out = bend * ((values[np.uintp(sample)] - level) * gain - slope * delay)
            is_better = sticks_out > bar
            best = sample if is_better else best
            bar = sticks_out + tie_margin if is_better else bar
    return best


@inlined
def _place_corners(
    stretch: Stretch, lane: int, template: CornerTemplate, work: CornerWork, corners: Integers
) -> None:
    """Fill in the inner `corners` of the window in one lane. The outer two must be its ends."""
    count = template.heights.size
    last = corners[count - 1]
    start = position_of(stretch, corners[0])
    length = position_of(stretch, last) - start
    for k in range(count):
        work.positions[k] = start + length * _place_of(template.shares[k], work.places[lane])

    gain = work.lanes.gains[lane]
    for k in range(1, count - 1):
        low = corners[k - 1] + 1
        # Each later corner needs a sample of its own.
        stop = last + 1 - (count - 1 - k)
        if _is_turn(template.heights, k + 1) and not _is_turn(template.heights, k):
            # A knee must come before the next turn, beyond which samples could stick out more.
            turn_low = sample_at_or_before(stretch, work.positions[k])
            turn_low = min(max(turn_low, low + 1), stop)
            stop = _best_sample(stretch, template, work, gain, k + 1, range(turn_low, stop + 1))
        corners[k] = _best_sample(stretch, template, work, gain, k, range(low, stop))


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
    """Fill a row of `corners` for each window that has a sample for each corner.

    `rhos` gets the rank correlation of the corners' values with the template's heights.
    """
    bins = work.places.shape[1]
    count = template.heights.size
    for done in range(0, firsts.size, DOUBLE_LANES):
        used = min(DOUBLE_LANES, firsts.size - done)
        for lane in range(used):
            first = firsts[done + lane]
            part = part_around(stretch, first)
            start = position_of(part, first)
            width = (position_of(part, lasts[done + lane]) - start) / bins
            average_line(part, 0, start, width, 0, bins, work.lanes.windows[lane:], DOUBLE_LANES)
        normalize_lanes(work.lanes, bins, template.scaling)
        warp_lanes(template.dtw, work.lanes, _row_stride(template.dtw))
        _walk_back(template.dtw, used, work)

        for lane in range(used):
            index = done + lane
            first = firsts[index]
            last = lasts[index]
            if last - first + 1 < count:
                continue
            window_corners = corners[index]
            window_corners[0] = first
            window_corners[count - 1] = last
            _place_corners(part_around(stretch, first), lane, template, work, window_corners)
            for k in range(count):
                work.values[k] = stretch.values[0, window_corners[k]]
            rhos[index] = rank_correlation(work.values, template.ranks)
