"""Perceptually important points, and how well they fit a template."""

import math
from typing import NamedTuple

import numpy as np

from ..support.rounding import RHO_ROUNDING, TIE_ROUNDING, TIE_SHARE
from .jit import helper, inlined, kernel
from .records import Array, Floats, Integers

# For the PIPs' mean squared error in time, which ranks do not see.
TIME_WEIGHT = 4.0
# For the samples' distance from the line through the PIPs.
MISFIT_WEIGHT = 0.5

PERPENDICULAR, VERTICAL, EUCLIDEAN = range(3)
MEMO_SIZE = 1 << 10
SEGMENT = np.dtype([("key", "i8"), ("farthest", "i8"), ("distance", "f8"), ("bar", "f8")])


class Line(NamedTuple):
    """Samples with no missing value. `times * unit` is in seconds, or the axis' own units."""

    times: Floats
    values: Floats
    unit: float


class PipTemplate(NamedTuple):
    heights: Floats  # Centred, with squares that add up to 1.
    ranks: Floats  # The same, of their average ranks.
    shares: Floats  # Of the template's length.
    distance: int
    threshold: float
    misfit: float  # An example's own, which its matches are not charged.


class PipWork(NamedTuple):
    """Scratch space for a window's PIPs. Segment s runs from `pips[s]` to `pips[s + 1]`."""

    pips: Integers
    farthest: Integers
    distances: Floats
    bars: Floats  # What another segment's distance must exceed, so as not to tie.
    heights: Floats
    memo: Array  # Of SEGMENT. Overlapping windows of one line share most of their segments.


@inlined
def _farthest(line: Line, left: int, right: int, distance: int) -> tuple[int, float, float]:
    """The earliest of the samples between two that are farthest from their line.

    Also returns its distance, and the most that rounding could have made of that.
    """
    times, values = line.times, line.values
    start, level = times[left], values[left]
    run, rise = times[right] - start, values[right] - level
    found, most, bar = np.uintp(left + 1), -1.0, -1.0
    rounding = TIE_ROUNDING * max(abs(level), abs(values[right]))
    if distance == EUCLIDEAN:
        for sample in range(np.uintp(left + 1), np.uintp(right)):
            both = math.hypot((times[sample] - start) * line.unit, values[sample] - level)
            both += math.hypot(
                (times[right] - times[sample]) * line.unit, values[right] - values[sample]
            )
            if both > bar:
                found, most = sample, both  # type: ignore[assignment]
                bar = both * (1 + TIE_ROUNDING) + rounding
        return np.intp(found), most, bar  # type: ignore[return-value]
    # Within a segment both other distances are this area over a constant.
    earlier = -1.0
    for sample in range(np.uintp(left + 1), np.uintp(right)):
        area = abs(run * (values[sample] - level) - rise * (times[sample] - start))
        found = sample if area > most else found  # type: ignore[assignment]
        earlier = most if area > most else earlier
        most = area if area > most else most
    if most < 0.0:
        return np.intp(found), most, bar  # type: ignore[return-value]
    rounding = rounding * run + TIE_ROUNDING * most
    if earlier >= most - rounding:  # Rare, so the loop above need not wait on a tolerance.
        for sample in range(np.uintp(left + 1), found):
            area = abs(run * (values[sample] - level) - rise * (times[sample] - start))
            if area >= most - rounding:
                found = sample  # type: ignore[assignment]
                break
    bar, gain = most + rounding, 1 / run
    if distance == PERPENDICULAR:  # Squared, which spares a root.
        most, bar, gain = most * most, bar * bar, 1 / (run * run + (rise / line.unit) ** 2)
    return np.intp(found), most * gain, bar * gain  # type: ignore[return-value]


@inlined
def _is_longer(line: Line, pips: Integers, segment: int, other: int) -> bool:
    own = line.times[pips[segment + 1]] - line.times[pips[segment]]
    others = line.times[pips[other + 1]] - line.times[pips[other]]
    return bool(own > others * (1 + TIE_SHARE))


@inlined
def find_pips(line: Line, first: int, last: int, count: int, distance: int, work: PipWork) -> None:
    """Leave `count` ascending samples in `work.pips`. The window must have that many.

    Each segment remembers its farthest sample, so a new PIP rescans only the segment it splits.
    The earlier of two segments wins a tie, but by perpendicular distance the longer does: that is
    the choice in TSPatternQuery's vignette, where rounding makes it.
    """
    pips, farthest, distances, bars = work.pips, work.farthest, work.distances, work.bars
    pips[0], pips[1] = first, last
    changed, split = 1, 0
    for segments in range(1, count - 1):
        for segment in range(split, split + changed):
            left, right = pips[segment], pips[segment + 1]
            known, key = work.memo[(37 * left + right) & (MEMO_SIZE - 1)], left << 32 | right
            if known.key != key:
                known.key = key
                known.farthest, known.distance, known.bar = _farthest(line, left, right, distance)
            farthest[segment], distances[segment] = known.farthest, known.distance
            bars[segment] = known.bar
        changed, split = 2, 0
        for segment in range(1, segments):
            if distances[segment] > bars[split] or (
                distance == PERPENDICULAR
                and bars[segment] >= distances[split]
                and _is_longer(line, pips, segment, split)
            ):
                split = segment
        for later in range(segments, split, -1):
            pips[later + 1] = pips[later]
            farthest[later], distances[later] = farthest[later - 1], distances[later - 1]
            bars[later] = bars[later - 1]
        pips[split + 1] = farthest[split]


@helper
def rank_correlation(values: Floats, ranks: Floats) -> float:
    """Spearman's rho against a template's `ranks`; NaN if the values are all equal."""
    product = squares = 0.0
    for i in range(values.size):
        rank = 0  # Twice the distance of its average rank from the middle one.
        for other in values:
            rank += (other < values[i]) - (other > values[i])
        product += rank * ranks[i]
        squares += rank * rank
    return min(max(product / math.sqrt(squares), -1.0), 1.0) if squares else math.nan


@helper
def fit_window(
    line: Line, first: int, last: int, template: PipTemplate, work: PipWork
) -> tuple[float, float]:
    """The window's rho and, if that passes the threshold, its cost. Otherwise the cost is infinite.

    The cost is 1 less the correlation of the PIPs' heights with the template's, plus their mean
    squared error in time, plus how much further the samples lie from the line through the PIPs
    than an example's own do.
    """
    count, pips, heights = template.ranks.size, work.pips, work.heights
    find_pips(line, first, last, count, template.distance, work)
    for i in range(count):
        heights[i] = line.values[pips[i]]
    rho = rank_correlation(heights, template.ranks)
    if not rho > template.threshold + RHO_ROUNDING:
        return rho, math.inf

    mean = spread = 0.0
    for i in range(count):
        mean += (heights[i] - heights[0]) / count
        spread = max(spread, abs(heights[i] - heights[0]))
    product = squares = lateness = misfit = 0.0
    start, length = line.times[first], line.times[last] - line.times[first]
    for i in range(count):
        height = (heights[i] - heights[0] - mean) / spread
        product += height * template.heights[i]
        squares += height * height
        lateness += ((line.times[pips[i]] - start) / length - template.shares[i]) ** 2
    for i in range(count - 1):
        left = line.times[pips[i]]
        slope = (heights[i + 1] - heights[i]) / (line.times[pips[i + 1]] - left)
        for sample in range(pips[i] + 1, pips[i + 1]):
            error = line.values[sample] - heights[i] - slope * (line.times[sample] - left)
            misfit += (error / spread) ** 2
    misfit *= count / (squares * (last - first + 1))
    unlike = max(1 - product / math.sqrt(squares), 0.0)
    return rho, unlike + TIME_WEIGHT * lateness / count + max(
        MISFIT_WEIGHT * misfit - template.misfit, 0.0
    )


@kernel
def fit_windows(
    line: Line,
    firsts: Integers,
    lasts: Integers,
    template: PipTemplate,
    jump: bool,
    work: PipWork,
    pips: Integers,
    rhos: Floats,
    costs: Floats,
) -> None:
    """Fill a row of `pips`, `rhos` and `costs` for each window that has enough samples.

    With `jump`, the windows that start inside one that passed are left out too.
    """
    count, free_from = template.ranks.size, 0
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        if first >= free_from and last - first + 1 >= count:
            rhos[index], costs[index] = fit_window(line, first, last, template, work)
            for i in range(count):
                pips[index, i] = work.pips[i]
            if jump and costs[index] < math.inf:
                free_from = last + 1


@kernel
def whole_pips(line: Line, distance: int, work: PipWork) -> None:
    """Fill `work.pips` with the PIPs of all the samples."""
    find_pips(line, 0, line.values.size - 1, work.pips.size, distance, work)
