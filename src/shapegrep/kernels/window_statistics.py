"""Statistics of many overlapping windows, in constant time each.

Running totals over a whole series lose everything after a spike or a large offset. Here totals run
outwards from a *pivot* inside the window, so they hold only its own samples, measured from one of
them. Windows in order of start share a pivot until they have slid past it.

Each sample has a row of totals, which covers the samples from the pivot to it. The pivot has the
middle row. A window's statistics then come from the two rows at its ends.
"""

from ..support.rounding import TOLERANCE
from .jit import inlined, kernel
from .pip_fit import Line
from .positions import part_index
from .records import Floats, Integers

# This kind of summary is the mean and the sample variance.
MOMENTS = 0
# This kind of summary is the least value and the greatest.
EXTREMES = 1
# This kind of summary is the least-squares slope. Its second number means nothing.
TREND = 2
# This kind of summary is how many steps fall, and how many rise.
TURNS = 3


@inlined
def _row_of(totals: Floats, pivot: int, sample: int) -> int:
    return int(totals.shape[0] // 2 - pivot + sample)


@inlined
def _extend(line: Line, kind: int, totals: Floats, pivot: int, inner: int, sample: int) -> None:
    """Fill a sample's row from that of `inner`, which is its neighbour on the pivot's side."""
    source = totals[_row_of(totals, pivot, inner)]
    target = totals[_row_of(totals, pivot, sample)]
    value = line.values[sample]
    rise = value - line.values[pivot]
    if kind == MOMENTS:
        target[0] = source[0] + rise
        target[1] = source[1] + rise * rise
    elif kind == EXTREMES:
        target[0] = min(source[0], value)
        target[1] = max(source[1], value)
    elif kind == TREND:
        run = line.times[sample] - line.times[pivot]
        target[0] = source[0] + rise
        target[1] = source[1] + rise * run
        target[2] = source[2] + run
        target[3] = source[3] + run * run
    else:
        change_in_time_order = (value - line.values[inner]) * (sample - inner)
        target[0] = source[0] + (change_in_time_order < 0)
        target[1] = source[1] + (change_in_time_order > 0)


@inlined
def _summary(
    line: Line, kind: int, totals: Floats, pivot: int, first: int, last: int
) -> tuple[float, float]:
    """The two statistics of a window, from the rows that `_extend` has filled for its ends."""
    head = totals[_row_of(totals, pivot, first)]
    tail = totals[_row_of(totals, pivot, last)]
    count = last - first + 1.0
    if kind == MOMENTS:
        level = line.values[pivot]
        rises = head[0] + tail[0]
        squares = head[1] + tail[1]
        mean = (level * count + rises) / count if rises != 0.0 else level
        variance = max(count * squares - rises * rises, 0.0) / (count * (count - 1))
        return mean, variance
    if kind == EXTREMES:
        return min(head[0], tail[0]), max(head[1], tail[1])
    if kind == TREND:
        rises = head[0] + tail[0]
        products = head[1] + tail[1]
        runs = head[2] + tail[2]
        squared_runs = head[3] + tail[3]
        slope = (count * products - runs * rises) / (count * squared_runs - runs * runs)
        return slope / line.unit, products
    return head[0] + tail[0], head[1] + tail[1]


@kernel
def summarize(
    line: Line, firsts: Integers, lasts: Integers, kind: int, totals: Floats, out: Floats
) -> None:
    """Fill `out` (2, windows) with the two statistics of that `kind`.

    `totals` is scratch space, as (2 * longest window + 1, 4). Only TREND needs the line's times.
    """
    pivot = -1
    # The rows of the samples from `low` to `high` are filled.
    low = -1
    high = -1
    for index in range(firsts.size):
        first = firsts[index]
        last = lasts[index]
        if not first <= pivot <= last:
            pivot = last
            low = pivot
            high = pivot
            pivot_row = totals[_row_of(totals, pivot, pivot)]
            for column in range(4):
                pivot_row[column] = line.values[pivot] if kind == EXTREMES else 0.0
        while low > first:
            _extend(line, kind, totals, pivot, low, low - 1)
            low -= 1
        while high < last:
            _extend(line, kind, totals, pivot, high, high + 1)
            high += 1
        out[0, index], out[1, index] = _summary(line, kind, totals, pivot, first, last)


@kernel
def starts_before(
    times: Floats,
    bounds: Integers,
    firsts: Integers,
    lasts: Integers,
    share: float,
    starts: Integers,
) -> None:
    """Fill `starts` with the first sample of the stretch that leads up to each window.

    That stretch is as long as the whole pattern, of which the window shows a `share`. It stays
    within the window's part, and `bounds` has the first sample of each part.
    """
    for index in range(firsts.size):
        first = firsts[index]
        start = times[first]
        reach = (times[lasts[index]] - start) / share * (1 + TOLERANCE)
        low = bounds[part_index(bounds, first)]
        high = first
        while low < high:
            middle = (low + high) >> 1
            if start - times[middle] <= reach:
                high = middle
            else:
                low = middle + 1
        starts[index] = low
