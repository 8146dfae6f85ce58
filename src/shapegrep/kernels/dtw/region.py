"""The cells that a path may visit, as a range of columns for each row."""

import math

from ..jit import helper, inlined
from ..records import Array
from .layout import Rules

_ROUNDING = 1e-9


@inlined
def window_of(rules: Rules, rows: int, columns: int) -> int:
    longer = max(rows, columns)
    asked = min(rules.window, rules.window_percent * longer / 100 - _ROUNDING, float(longer))
    return max(math.ceil(asked), abs(rows - columns))


@inlined
def _parallelogram(place: int, longer: int, shorter: int, slope: float) -> tuple[int, int]:
    """The first and last sample of the shorter series that one of the longer may meet."""
    span, last = max(longer - 1, 1), shorter - 1
    straight = place * last / span
    low = max(straight / slope, last - slope * (last - straight))
    high = min(straight * slope, last - (last - straight) / slope)
    nearest = (2 * place * last + span) // (2 * span)  # Keeps a path open at the thin ends.
    return min(math.ceil(low - _ROUNDING), nearest), max(math.floor(high + _ROUNDING), nearest)


@helper
def fill_region(rules: Rules, columns: int, first: Array, stop: Array) -> None:
    """Swapping the two series gives the transposed region."""
    rows = len(first)
    window = window_of(rules, rows, columns)
    for i in range(rows):
        first[i], stop[i] = max(i - window, 0), min(i + window + 1, columns)
    if rules.slope == math.inf:
        return
    entered = passed = 0
    for i in range(rows):
        if rows >= columns:
            entered, last = _parallelogram(i, rows, columns, rules.slope)
            passed = last + 1
        else:
            while _parallelogram(entered, columns, rows, rules.slope)[1] < i:
                entered += 1
            while passed < columns and _parallelogram(passed, columns, rows, rules.slope)[0] <= i:
                passed += 1
        first[i], stop[i] = max(first[i], entered), min(stop[i], passed)
