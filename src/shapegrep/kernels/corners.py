"""The samples of a window that line up with a pattern's corners.

DTW between the two PAAs says roughly where each corner falls. The corner is then the sample that
sticks out furthest between its neighbours: the highest for a peak, the lowest for a trough, and for
a knee the furthest from a line that slopes halfway between its two legs. A point on a gentle curve
stays where DTW puts it.
"""

import math
from typing import NamedTuple

import numpy as np

from ..constants import TIE_ROUNDING, TIE_SHARE
from .jit import helper, inlined, kernel
from .line import average_line, part_around, position_of, sample_at_or_before
from .pips import rank_correlation
from .records import Floats, Integers, Stretch


class CornerTemplate(NamedTuple):
    """One channel of a pattern, z-normalised."""

    bins: Floats
    band: int
    penalty: float
    shares: Floats  # Of its length, at each corner.
    heights: Floats
    bends: Floats  # 1 where it bends down, as at a peak; -1 where it bends up; 0 on a curve.
    ranks: Floats  # As in a `PipTemplate`.


class CornerWork(NamedTuple):
    """Scratch space for one window."""

    bins: Floats
    table: Floats  # D[i, j] is at [i + 1, j + 1]. It is infinite outside the band.
    places: Floats  # The share of the window that each of the pattern's bins lines up with.
    positions: Floats  # The position that each corner lines up with.
    values: Floats  # Of the corners.


@inlined
def _normalize(bins: Floats) -> float:
    """Z-normalise in place, and return the gain. It is 0 for a flat window."""
    origin, mean, spread, squares = bins[0], 0.0, 0.0, 0.0
    for value in bins:
        mean += (value - origin) / bins.size
        spread = max(spread, abs(value - origin))
    for value in bins:
        squares += ((value - origin - mean) / spread) ** 2 / bins.size
    gain = 1 / (spread * math.sqrt(squares)) if spread else 0.0
    for i in range(bins.size):
        bins[i] = (bins[i] - origin - mean) * gain
    return float(gain)


@helper
def _align(template: CornerTemplate, work: CornerWork) -> None:
    """Fill `work.places` from the path of the recurrence in `cost/warp.py`. Ties go diagonally."""
    table, count, band, penalty = work.table, template.bins.size, template.band, template.penalty
    for i in range(count):
        for j in range(max(i - band, 0), min(i + band + 1, count)):
            before = min(table[i, j], min(table[i, j + 1], table[i + 1, j]) + penalty)
            table[i + 1, j + 1] = before + (work.bins[i] - template.bins[j]) ** 2
    i = j = latest = count - 1
    while j >= 0:
        work.places[j] = (i + latest + 1) / (2 * count)
        diagonal, above, left = table[i, j], table[i, j + 1], table[i + 1, j]
        if not min(above, left) + penalty < diagonal - TIE_SHARE:
            i -= 1
        elif above < left + TIE_SHARE:
            i -= 1
            continue
        j -= 1
        latest = i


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


@helper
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
    width = length / work.bins.size
    into = (heights[k] - heights[k - 1]) / max(positions[k] - positions[k - 1], width / 2)
    away = (heights[k + 1] - heights[k]) / max(positions[k + 1] - positions[k], width / 2)
    slope = 0.0 if _is_turn(heights, k) else (into + away) / 2
    # The next corner may lie up to a bin later than the alignment has it.
    leeway = min(width, (positions[min(k + 2, heights.size - 1)] - positions[k + 1]) / 2)
    last = min(sample_at_or_before(stretch, positions[k + 1] + leeway + TIE_SHARE * length), last)
    found, bar, margin = first, -np.inf, TIE_SHARE + TIE_ROUNDING * abs(values[first]) * gain
    for sample in range(first, last + 1):
        late = position_of(stretch, sample) - positions[k]
        standing = template.bends[k] * ((values[sample] - values[first]) * gain - slope * late)
        standing = standing if template.bends[k] else -abs(late) / length
        if standing > bar:
            found, bar = sample, standing + margin
    return found


@helper
def _find_corners(
    stretch: Stretch,
    first: int,
    last: int,
    template: CornerTemplate,
    work: CornerWork,
    out: Integers,
) -> None:
    start, corners = position_of(stretch, first), template.heights.size
    length = position_of(stretch, last) - start
    average_line(stretch, 0, start, length / work.bins.size, 0, work.bins.size, work.bins, 1)
    gain = _normalize(work.bins)
    _align(template, work)
    for k in range(corners):
        work.positions[k] = start + length * _place_of(template.shares[k], work.places)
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
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        if last - first + 1 >= template.heights.size:
            _find_corners(part_around(stretch, first), first, last, template, work, corners[index])
            for k in range(template.heights.size):
                work.values[k] = stretch.values[0, corners[index, k]]
            rhos[index] = rank_correlation(work.values, template.ranks)
