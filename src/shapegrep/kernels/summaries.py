"""Statistics of many overlapping windows, in constant time each.

Running totals over a whole series lose everything after a spike or a large offset. Here totals run
outwards from a pivot inside the window, so they hold only its own samples, measured from one of
them. Windows in order of start share a pivot until they have slid past it.
"""

from ..support.rounding import TOLERANCE
from .jit import kernel
from .line import count_below
from .pips import Line
from .records import Floats, Integers

MOMENTS, EXTREMES, TREND, TURNS = range(4)


@kernel
def summarize(
    line: Line, firsts: Integers, lasts: Integers, kind: int, totals: Floats, out: Floats
) -> None:
    """Fill the two rows of `out`. `totals` is scratch space, (2 * longest window + 1, 4).

    MOMENTS: mean and sample variance. EXTREMES: least and greatest. TREND: the least-squares
    slope. TURNS: how many steps fall, and how many rise.
    """
    times, values = line.times, line.values
    pivot = low = high = shift = -1
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        if not first <= pivot <= last:
            pivot = low = high = last
            shift = totals.shape[0] // 2 - pivot
            for part in range(4):
                totals[pivot + shift, part] = values[pivot] if kind == EXTREMES else 0.0
        while low > first or high < last:
            if low > first:
                inner, sample, low = low, low - 1, low - 1
            else:
                inner, sample, high = high, high + 1, high + 1
            rise, run = values[sample] - values[pivot], times[sample] - times[pivot]
            a, b = totals[inner + shift, 0], totals[inner + shift, 1]
            if kind == MOMENTS:
                a, b = a + rise, b + rise * rise
            elif kind == EXTREMES:
                a, b = min(a, values[sample]), max(b, values[sample])
            elif kind == TREND:
                a, b = a + rise, b + rise * run
                totals[sample + shift, 2] = totals[inner + shift, 2] + run
                totals[sample + shift, 3] = totals[inner + shift, 3] + run * run
            else:
                change = (values[sample] - values[inner]) * (sample - inner)
                a, b = a + (change < 0), b + (change > 0)
            totals[sample + shift, 0], totals[sample + shift, 1] = a, b

        count = last - first + 1.0
        a, b = (
            totals[first + shift, 0] + totals[last + shift, 0],
            totals[first + shift, 1] + totals[last + shift, 1],
        )
        if kind == MOMENTS:
            mean = (values[pivot] * count + a) / count if a else values[pivot]
            a, b = mean, max(count * b - a * a, 0.0) / (count * (count - 1))
        elif kind == EXTREMES:
            a, b = (
                min(totals[first + shift, 0], totals[last + shift, 0]),
                max(totals[first + shift, 1], totals[last + shift, 1]),
            )
        elif kind == TREND:
            runs, squares = (
                totals[first + shift, 2] + totals[last + shift, 2],
                totals[first + shift, 3] + totals[last + shift, 3],
            )
            a = (count * b - runs * a) / (count * squares - runs * runs) / line.unit
        out[0, index], out[1, index] = a, b


@kernel
def starts_before(
    times: Floats,
    bounds: Integers,
    firsts: Integers,
    lasts: Integers,
    share: float,
    starts: Integers,
) -> None:
    """Fill `starts` with the first sample of the stretch before each window.

    It is as long as the whole pattern, of which the window shows a `share`.
    """
    for index in range(firsts.size):
        high = firsts[index]
        low = bounds[count_below(bounds, high + 1) - 1]
        start = times[high]
        reach = (times[lasts[index]] - start) / share * (1 + TOLERANCE)
        while low < high:
            middle = (low + high) >> 1
            if start - times[middle] <= reach:
                high = middle
            else:
                low = middle + 1
        starts[index] = low
