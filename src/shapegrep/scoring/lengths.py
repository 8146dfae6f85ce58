"""Settles the axis on which a search measures its windows, and which windows count."""

import math
from collections.abc import Iterable

import numpy as np

from ..kernels.windows import GAP_FLOOR, GAP_SHARE
from ..model.conditions import check_quantities
from ..model.durations import Length, parse_length
from ..model.methods import is_exact
from ..model.pattern import NEAR_OWN_LENGTH, Sketch
from ..model.query import Query
from ..model.series import Series
from ..sources.axis import Axis
from ..support.errors import ShapegrepError, quoted
from ..support.rounding import TOLERANCE
from .shape import Shape

MAX_STEPS = 1e13


def goes_by_time(query: Query, series: Series) -> tuple[bool, tuple[str, ...]]:
    """Whether lengths are measured in time or in rows, with a note if that may surprise.

    Raises if the series lacks the times or the columns that the query needs.
    """
    check_quantities(frozenset().union(*(one.quantities for one in query.every)), series)
    ways = [_way_of(one, series) for one in query.every]
    by_time = all(way for way, _ in ways)
    for one, (way, _) in zip(query.every, ways, strict=True):
        if way != by_time and one.lengths and one.lengths[0].kind != "steps":
            raise ShapegrepError(
                f"{quoted(one.name)} is measured in time, and another pattern in rows: "
                "give one `duration` for all"
            )
    return by_time, tuple(dict.fromkeys(note for _, notes in ways for note in notes))


def _way_of(query: Query, series: Series) -> tuple[bool, tuple[str, ...]]:
    if query.lengths:
        return query.lengths[0].is_time("duration", series), ()
    patterns = query.like + query.unlike
    has_units = any(isinstance(one, Sketch) and one.is_in_seconds for one in patterns)
    if has_units and series.times is None:
        raise ShapegrepError(
            "the sketch is in clock time, but the data has no time column: "
            "give `rate` or `step`, or a `duration` in rows"
        )
    by_time = all(_shares_clock(pattern, series) for pattern in patterns)
    if by_time and query.max_gap is None and any(map(_is_gappy, patterns)):
        return False, ("the example has long gaps, so lengths are counted in rows",)
    return by_time, ()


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
        unit = series.time_unit if pattern.is_in_seconds and axis.is_clock else None
        return None if pattern.intervals is None else shape.length / (unit or 1) / axis.step
    if axis.is_clock and _shares_clock(pattern, series):
        own_unit, unit = pattern.time_unit, series.time_unit
        scale = own_unit / unit if own_unit and unit else 1
        return shape.length * scale / axis.step
    return Shape.of(pattern, by_time=False).length


def usual_lengths(
    own_lengths: list[float], axis: Axis, fewest_samples: int, exact: bool
) -> tuple[float, float]:
    """The shortest and longest window, in steps, when no duration is given."""
    if not own_lengths:
        return fewest_samples - 1, math.inf
    own_length = min(own_lengths)
    if exact or own_length > axis.extent + TOLERANCE:
        length = own_length if axis.is_clock else max(round(own_length), 1)
        return length, length
    shortest, longest = own_length * NEAR_OWN_LENGTH[0], max(own_lengths) * NEAR_OWN_LENGTH[1]
    if axis.is_clock:
        return shortest, longest
    return math.ceil(shortest), max(math.floor(longest), math.ceil(shortest))


def longest_of(query: Query) -> Length:
    """The longest window of a query that has one, as far as that is known without the data."""
    if query.lengths:
        return query.lengths[1]
    ratio, lengths = 1 if is_exact(query.method) else NEAR_OWN_LENGTH[1], []
    for one in query.like:
        if isinstance(one, Sketch):
            lengths.append(
                Length(ratio * one.offsets[-1], "clock" if one.is_in_seconds else "bare")
            )
        elif one.times is None:
            lengths.append(Length(math.floor(ratio * len(one)), "rows"))
        else:
            lengths.append(Length(ratio * one.elapsed[-1], "clock" if one.has_clock else "bare"))
    return max(lengths, key=lambda length: length.amount)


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
    own = (np.diff(s.positions).max() / s.length - floor / length for s, length in examples)
    return float(max([share, *own])), floor


def _shares_clock(pattern: Sketch | Series, series: Series) -> bool:
    """Whether the pattern's own times can be compared with the series'."""
    if series.times is None or isinstance(pattern, Sketch):
        return series.times is not None
    return pattern.times is not None and pattern.has_clock == series.has_clock


def _is_gappy(pattern: Sketch | Series) -> bool:
    """Whether the example itself would be skipped, as minute bars over two days would."""
    if isinstance(pattern, Sketch) or pattern.times is None or len(pattern) < 2:
        return False
    positions = Axis.of_times(pattern.times).positions(slice(None))
    return bool(np.diff(positions).max() > GAP_SHARE * positions[-1] + GAP_FLOOR + TOLERANCE)


def in_steps(low: Length, high: Length, *, axis: Axis) -> tuple[float, float]:
    if low.kind == "steps":
        return low.amount, high.amount
    if axis.is_clock:
        return (low.amount - low.slack) / axis.step, (high.amount + high.slack) / axis.step
    fewest, most = math.ceil(low.amount), float(np.floor(high.amount))
    if fewest < 2 or fewest > most:
        raise ShapegrepError(
            f"`duration` counts rows here, so it must be a whole number, 2 or more, "
            f"not {low.amount:g}"
        )
    return fewest - 1, most - 1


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
