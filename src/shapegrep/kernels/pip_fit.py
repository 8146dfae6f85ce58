"""Finds the perceptually important points (PIPs) of windows, and how well they fit a template.

The first two PIPs are a window's ends. Each further one is the sample that lies farthest from the
*segment* between the PIPs on either side of it. Overlapping windows share most of their segments,
so each segment's farthest sample is kept in a small hash table.

Distances that differ by rounding alone must tie, so that a change of units changes no PIP. Each
distance therefore comes with a *bar*, which another must exceed to count as greater.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..support.rounding import RHO_ROUNDING, TIE_ROUNDING, TIE_SHARE
from .jit import helper, inlined, kernel
from .records import Array, Floats, Integers

# The PIPs' mean squared error in time, which ranks do not see, has this weight in the cost.
TIME_WEIGHT = 4.0
# The samples' distance from the line through the PIPs has this weight in the cost.
MISFIT_WEIGHT = 0.5

# A sample's distance from a segment is measured at a right angle to it, straight up or down, or as
# the sum of the distances to its two ends.
PERPENDICULAR = 0
VERTICAL = 1
EUCLIDEAN = 2

# The hash table of segments has this many slots. It must be a power of two.
MEMO_SIZE = 1 << 10
# A slot holds a segment's two ends packed into a key, and its farthest sample.
SEGMENT = np.dtype([("key", "i8"), ("farthest", "i8"), ("distance", "f8"), ("bar", "f8")])


class Line(NamedTuple):
    """Samples with no missing value. `times * unit` is in seconds, or in the axis' own units."""

    times: Floats
    values: Floats
    unit: float


class PipTemplate(NamedTuple):
    """A pattern's PIPs, and the terms on which windows are compared with them.

    Attributes:
        heights: The PIPs' heights, centred and scaled so that their squares add up to 1.
        ranks: The average ranks of those heights, centred and scaled in the same way.
        shares: Where each PIP lies, as a share of the pattern's length.
        distance: PERPENDICULAR, VERTICAL or EUCLIDEAN.
        threshold: A window's rho must exceed this.
        misfit: The weighted misfit of an example itself, for which its matches are not charged.
    """

    heights: Floats
    ranks: Floats
    shares: Floats
    distance: int
    threshold: float
    misfit: float


class PipWork(NamedTuple):
    """Scratch space for a window's PIPs. Segment s runs from `pips[s]` to `pips[s + 1]`.

    Attributes:
        pips: The samples that are PIPs so far, in ascending order.
        farthest: The farthest sample of each segment.
        distances: The distance of that sample from its segment.
        bars: What another segment's distance must exceed, so as not to tie with this one's.
        heights: The value at each PIP.
        memo: The hash table of `SEGMENT` records, which is valid for one line.
    """

    pips: Integers
    farthest: Integers
    distances: Floats
    bars: Floats
    heights: Floats
    memo: Array


@inlined
def _rounding_of_values(line: Line, left: int, right: int) -> float:
    """The rounding error of a difference between values on a segment."""
    return float(TIE_ROUNDING * max(abs(line.values[left]), abs(line.values[right])))


@inlined
def _farthest_from_ends(line: Line, left: int, right: int) -> tuple[Any, float, float]:
    """Do as `_farthest` for the EUCLIDEAN distance."""
    times = line.times
    values = line.values
    rounding = _rounding_of_values(line, left, right)
    farthest: Any = np.uintp(left + 1)
    greatest = -1.0
    bar = -1.0
    for sample in range(np.uintp(left + 1), np.uintp(right)):
        time = times[sample]
        value = values[sample]
        to_left = math.hypot((time - times[left]) * line.unit, value - values[left])
        to_right = math.hypot((times[right] - time) * line.unit, values[right] - value)
        distance = to_left + to_right
        if distance > bar:
            farthest = sample
            greatest = distance
            bar = distance * (1 + TIE_ROUNDING) + rounding
    return np.intp(farthest), greatest, bar


@inlined
def _farthest(line: Line, left: int, right: int, distance: int) -> tuple[Any, float, float]:
    """The sample between two others that is farthest from their segment, its distance and its bar.

    The earliest sample wins a tie. If no sample lies between them, the distance is negative.
    """
    if distance == EUCLIDEAN:
        return _farthest_from_ends(line, left, right)
    times = line.times
    values = line.values
    start = times[left]
    level = values[left]
    run = times[right] - start
    rise = values[right] - level

    # Within one segment, the other two distances are both proportional to the area of the
    # parallelogram that a sample spans with the segment. The loop has no branch.
    farthest: Any = np.uintp(left + 1)
    greatest = -1.0
    greatest_before = -1.0
    for sample in range(np.uintp(left + 1), np.uintp(right)):
        area = abs(run * (values[sample] - level) - rise * (times[sample] - start))
        is_greater = area > greatest
        farthest = sample if is_greater else farthest
        greatest_before = greatest if is_greater else greatest_before
        greatest = area if is_greater else greatest
    if greatest < 0.0:
        return np.intp(farthest), -1.0, -1.0

    # A tie with an earlier sample is rare, so it gets a second pass and the first has no tolerance.
    rounding = _rounding_of_values(line, left, right) * run + TIE_ROUNDING * greatest
    if greatest_before >= greatest - rounding:
        for sample in range(np.uintp(left + 1), farthest):
            area = abs(run * (values[sample] - level) - rise * (times[sample] - start))
            if area >= greatest - rounding:
                farthest = sample
                break

    bar = greatest + rounding
    if distance == PERPENDICULAR:
        # This distance is left squared, which keeps its order and spares a root.
        gain = 1 / (run * run + (rise / line.unit) ** 2)
        return np.intp(farthest), greatest * greatest * gain, bar * bar * gain
    gain = 1 / run
    return np.intp(farthest), greatest * gain, bar * gain


@inlined
def _measure_segment(line: Line, segment: int, distance: int, work: PipWork) -> None:
    """Fill in a segment's farthest sample, with its distance and bar, through the hash table."""
    left = work.pips[segment]
    right = work.pips[segment + 1]
    key = left << 32 | right
    slot = work.memo[(37 * left + right) & (MEMO_SIZE - 1)]
    if slot.key != key:
        slot.key = key
        slot.farthest, slot.distance, slot.bar = _farthest(line, left, right, distance)
    work.farthest[segment] = slot.farthest
    work.distances[segment] = slot.distance
    work.bars[segment] = slot.bar


@inlined
def _is_longer(line: Line, pips: Integers, segment: int, other: int) -> bool:
    """Whether one segment lasts longer than another, by more than rounding."""
    duration = line.times[pips[segment + 1]] - line.times[pips[segment]]
    other_duration = line.times[pips[other + 1]] - line.times[pips[other]]
    return bool(duration > other_duration * (1 + TIE_SHARE))


@inlined
def _segment_to_split(line: Line, segments: int, distance: int, work: PipWork) -> int:
    """Which of the first so many `segments` has the farthest sample of all.

    The earlier of two segments wins a tie, but by perpendicular distance the longer does. That is
    the choice in TSPatternQuery's vignette, where rounding makes it.
    """
    best = 0
    for segment in range(1, segments):
        if work.distances[segment] > work.bars[best] or (
            distance == PERPENDICULAR
            and work.bars[segment] >= work.distances[best]
            and _is_longer(line, work.pips, segment, best)
        ):
            best = segment
    return best


@inlined
def find_pips(line: Line, first: int, last: int, count: int, distance: int, work: PipWork) -> None:
    """Leave a window's `count` PIPs in `work.pips`. The window must have that many samples.

    Each segment remembers its farthest sample, so a new PIP rescans only the segment it splits.
    """
    work.pips[0] = first
    work.pips[1] = last
    first_unmeasured = 0
    unmeasured = 1
    for segments in range(1, count - 1):
        for segment in range(first_unmeasured, first_unmeasured + unmeasured):
            _measure_segment(line, segment, distance, work)
        split = _segment_to_split(line, segments, distance, work)
        # The later segments move up to make room for the second half of the one that is split.
        for later in range(segments, split, -1):
            work.pips[later + 1] = work.pips[later]
            work.farthest[later] = work.farthest[later - 1]
            work.distances[later] = work.distances[later - 1]
            work.bars[later] = work.bars[later - 1]
        work.pips[split + 1] = work.farthest[split]
        first_unmeasured = split
        unmeasured = 2


@helper
def rank_correlation(values: Floats, ranks: Floats) -> float:
    """Spearman's rho against a template's `ranks`, or NaN if the values are all equal."""
    products = 0.0
    squares = 0.0
    for i in range(values.size):
        # The count of lesser values less that of greater ones is twice the centred average rank.
        rank = 0
        for other in values:
            rank += (other < values[i]) - (other > values[i])
        products += rank * ranks[i]
        squares += rank * rank
    if squares == 0.0:
        return math.nan
    return min(max(products / math.sqrt(squares), -1.0), 1.0)


@inlined
def _squared_residuals(line: Line, work: PipWork, count: int, spread: float) -> float:
    """The sum of the samples' squared distances from the line through the PIPs, over `spread`."""
    pips = work.pips
    heights = work.heights
    total = 0.0
    for i in range(count - 1):
        start = line.times[pips[i]]
        slope = (heights[i + 1] - heights[i]) / (line.times[pips[i + 1]] - start)
        for sample in range(pips[i] + 1, pips[i + 1]):
            residual = line.values[sample] - heights[i] - slope * (line.times[sample] - start)
            total += (residual / spread) ** 2
    return total


@inlined
def _cost_of_pips(line: Line, first: int, last: int, template: PipTemplate, work: PipWork) -> float:
    """The cost of a window whose PIPs and their heights are in `work`. It is the sum of:

    - 1 less the correlation of the PIPs' heights with the template's.
    - The PIPs' mean squared error in time.
    - The *misfit*, which is how far the samples lie from the line through the PIPs, as far as it
      exceeds an example's own.
    """
    count = template.ranks.size
    heights = work.heights
    # Heights are measured from the first and in their spread, so that no unit overflows.
    mean_rise = 0.0
    spread = 0.0
    for i in range(count):
        mean_rise += (heights[i] - heights[0]) / count
        spread = max(spread, abs(heights[i] - heights[0]))

    start = line.times[first]
    length = line.times[last] - start
    products = 0.0
    squares = 0.0
    time_errors = 0.0
    for i in range(count):
        height = (heights[i] - heights[0] - mean_rise) / spread
        products += height * template.heights[i]
        squares += height * height
        share = (line.times[work.pips[i]] - start) / length
        time_errors += (share - template.shares[i]) ** 2

    # The misfit is the mean squared residual over the variance of the heights.
    misfit = _squared_residuals(line, work, count, spread)
    misfit *= count / (squares * (last - first + 1))

    for_heights = max(1 - products / math.sqrt(squares), 0.0)
    for_times = TIME_WEIGHT * time_errors / count
    for_misfit = max(MISFIT_WEIGHT * misfit - template.misfit, 0.0)
    return for_heights + for_times + for_misfit


@helper
def fit_window(
    line: Line, first: int, last: int, template: PipTemplate, work: PipWork
) -> tuple[float, float]:
    """A window's rho and its cost. The cost is infinite unless rho passes the threshold."""
    count = template.ranks.size
    find_pips(line, first, last, count, template.distance, work)
    for i in range(count):
        work.heights[i] = line.values[work.pips[i]]
    rho = rank_correlation(work.heights, template.ranks)
    if rho > template.threshold + RHO_ROUNDING:
        return rho, _cost_of_pips(line, first, last, template, work)
    return rho, math.inf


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

    With `jump`, a window is also skipped if it starts inside an earlier one that passed.
    """
    count = template.ranks.size
    earliest_first = 0
    for index in range(firsts.size):
        first = firsts[index]
        last = lasts[index]
        if first < earliest_first or last - first + 1 < count:
            continue
        rhos[index], costs[index] = fit_window(line, first, last, template, work)
        for i in range(count):
            pips[index, i] = work.pips[i]
        if jump and costs[index] < math.inf:
            earliest_first = last + 1


@kernel
def whole_pips(line: Line, distance: int, work: PipWork) -> None:
    """Fill `work.pips` with the PIPs of the whole line."""
    find_pips(line, 0, line.values.size - 1, work.pips.size, distance, work)
