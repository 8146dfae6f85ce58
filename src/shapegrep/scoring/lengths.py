"""Settles the axis on which a search measures its windows, and how long they and their gaps are.

Lengths are measured either along the times or in rows. On both axes the unit is the *step*, which
is the usual distance between two samples.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..kernels.window_limits import GAP_FLOOR, GAP_SHARE
from ..model.conditions import check_quantities
from ..model.durations import Length, parse_length
from ..model.pattern import NEAR_OWN_LENGTH, Sketch
from ..model.query import Query, QuerySet
from ..model.series import Series
from ..sources.axis import Axis
from ..support.errors import ShapegrepError, quoted
from ..support.rounding import TOLERANCE
from .shape import Shape

# A series may span this many steps. Beyond that, a float cannot tell fractions of a step apart.
MAX_STEPS = 1e13


class AxisChoice(NamedTuple):
    """How a search measures its lengths."""

    by_time: bool  # If not, it counts rows.
    notes: tuple[str, ...] = ()  # Why, if the choice may surprise the user.


def choose_axis(queries: QuerySet, series: Series) -> AxisChoice:
    """The one axis of all the queries. Raises if the series lacks times or columns they need."""
    quantities = frozenset(quantity for query in queries for quantity in query.quantities)
    check_quantities(quantities, series)
    choices = [_axis_of(query, series) for query in queries]
    by_time = all(choice.by_time for choice in choices)
    for query, choice in zip(queries, choices, strict=True):
        has_units = query.lengths is not None and query.lengths[0].kind != "steps"
        if choice.by_time != by_time and has_units:
            raise ShapegrepError(
                f"{quoted(query.name)} is measured in time, and another pattern in rows: "
                "give one `duration` for all"
            )
    notes = dict.fromkeys(note for choice in choices for note in choice.notes)
    return AxisChoice(by_time, tuple(notes))


def _axis_of(query: Query, series: Series) -> AxisChoice:
    if query.lengths:
        return AxisChoice(query.lengths[0].is_time("duration", series))
    patterns = query.like + query.unlike
    has_units = any(isinstance(pattern, Sketch) and pattern.is_in_seconds for pattern in patterns)
    if has_units and series.times is None:
        raise ShapegrepError(
            "the sketch is in clock time, but the data has no time column: "
            "give `rate` or `step`, or a `duration` in rows"
        )
    by_time = all(_shares_clock(pattern, series) for pattern in patterns)
    if by_time and query.max_gap is None and any(map(_has_long_gaps, patterns)):
        return AxisChoice(False, ("the example has long gaps, so lengths are counted in rows",))
    return AxisChoice(by_time)


def _shares_clock(pattern: Sketch | Series, series: Series) -> bool:
    """Whether the pattern's own times can be compared with the series'."""
    if series.times is None:
        return False
    if isinstance(pattern, Sketch):
        return True
    return pattern.times is not None and pattern.has_clock == series.has_clock


def _has_long_gaps(pattern: Sketch | Series) -> bool:
    """Whether the example itself would be skipped, as minute bars over two days would."""
    if isinstance(pattern, Sketch) or pattern.times is None or len(pattern) < 2:
        return False
    positions = Axis.of_times(pattern.times).positions(slice(None))
    return bool(np.diff(positions).max() > GAP_SHARE * positions[-1] + GAP_FLOOR + TOLERANCE)


def check_extent(axis: Axis) -> None:
    if axis.extent > MAX_STEPS:
        raise ShapegrepError(
            f"the times span over {MAX_STEPS:g} usual steps, too many to measure windows in: "
            "check for a stray time, or give `duration` in rows"
        )


def own_length_of(
    pattern: Sketch | Series, shape: Shape, series: Series, axis: Axis
) -> float | None:
    """A pattern's length in steps of the axis. A sketch without intervals has none."""
    if isinstance(pattern, Sketch):
        if pattern.intervals is None:
            return None
        if pattern.is_in_seconds and axis.is_clock and series.time_unit:
            return shape.length / series.time_unit / axis.step
        return shape.length / axis.step
    if not (axis.is_clock and _shares_clock(pattern, series)):
        return Shape.of(pattern, by_time=False).length
    if pattern.time_unit and series.time_unit:
        return shape.length * (pattern.time_unit / series.time_unit) / axis.step
    return shape.length / axis.step


def usual_lengths(
    own_lengths: list[float], axis: Axis, min_samples: int, is_exact: bool
) -> tuple[float, float]:
    """The shortest and longest window, in steps, when no duration is given."""
    if not own_lengths:
        return min_samples - 1, math.inf
    own_length = min(own_lengths)
    if is_exact or own_length > axis.extent + TOLERANCE:
        length = own_length if axis.is_clock else max(round(own_length), 1)
        return length, length
    least_ratio, most_ratio = NEAR_OWN_LENGTH
    shortest = own_length * least_ratio
    longest = max(own_lengths) * most_ratio
    if axis.is_clock:
        return shortest, longest
    return math.ceil(shortest), max(math.floor(longest), math.ceil(shortest))


def in_steps(low: Length, high: Length, *, axis: Axis) -> tuple[float, float]:
    """The shortest and longest window, in steps, of a duration in the units of the axis."""
    if low.kind == "steps":
        return low.amount, high.amount
    if axis.is_clock:
        return (low.amount - low.slack) / axis.step, (high.amount + high.slack) / axis.step
    fewest_rows = math.ceil(low.amount)
    most_rows = float(np.floor(high.amount))  # Unlike `math.floor`, this takes infinity.
    if fewest_rows < 2 or fewest_rows > most_rows:
        raise ShapegrepError(
            f"`duration` counts rows here, so it must be a whole number, 2 or more, "
            f"not {low.amount:g}"
        )
    return fewest_rows - 1, most_rows - 1


def longest_of(query: Query) -> Length:
    """The longest window of a query that has one, as far as that is known without the data."""
    if query.lengths:
        return query.lengths[1]
    ratio = 1 if query.method.is_exact else NEAR_OWN_LENGTH[1]
    lengths = [_stretched_length(pattern, ratio) for pattern in query.like]
    return max(lengths, key=lambda length: length.amount)


def _stretched_length(pattern: Sketch | Series, ratio: float) -> Length:
    if isinstance(pattern, Sketch):
        return Length(ratio * pattern.offsets[-1], "clock" if pattern.is_in_seconds else "bare")
    if pattern.times is None:
        return Length(math.floor(ratio * len(pattern)), "rows")
    return Length(ratio * pattern.elapsed[-1], "clock" if pattern.has_clock else "bare")


def allowed_gap(
    max_gap: object,
    series: Series,
    axis: Axis,
    examples: Iterable[tuple[Shape, float]],
    usual: tuple[float, float],
) -> tuple[float, float]:
    """The longest gap in a window: a share of its length, and a number of steps to add.

    By default they are `usual`, but a match may hold a gap as long as an example's own, so that a
    span finds itself. Each example comes with its length in steps.
    """
    if max_gap is not None:
        return 0.0, _gap_in_steps(max_gap, series, axis)
    share, floor = usual
    for shape, length in examples:
        share = max(share, np.diff(shape.positions).max() / shape.length - floor / length)
    return float(share), floor


def _gap_in_steps(max_gap: object, series: Series, axis: Axis) -> float:
    gap = parse_length("max_gap", max_gap).in_units_of(series.time_unit)
    if math.isinf(gap.amount):
        return math.inf
    if gap.is_time("max_gap", series) != axis.is_clock:
        unit = "time" if axis.is_clock else "rows"
        raise ShapegrepError(f"lengths are measured in {unit} here: give `max_gap` in {unit} too")
    steps = (gap.amount + gap.slack) / axis.step
    if steps < 1 - TOLERANCE:
        raise ShapegrepError(
            f"`max_gap` {quoted(max_gap)} is less than the usual step between samples: raise it"
        )
    return steps
