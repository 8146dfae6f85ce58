"""Turns the page's fields "Shortest" and "Longest" into the text of a duration."""

import re
from typing import Any

from ..model.durations import Length, format_seconds, parse_length
from ..support.errors import ShapegrepError
from .chart import Chart
from .fields import text_in

# If only the longest duration is given in rows, the shortest is this many.
_FEWEST_ROWS = 4
# If only the longest duration is given in time, the shortest is this share of it.
_LEAST_SHARE = 1 / 100


def duration_in(fields: Any, chart: Chart) -> str | None:
    """The duration that the two fields give, or None if both are empty. An empty end is open."""
    shortest = text_in(fields, "shortest")
    longest = text_in(fields, "longest")
    if not longest:
        return f"{shortest}.." if shortest else None

    high = parse_length("duration", longest)
    if high.kind != "steps":
        # This raises about what was typed, before any end that is made up here can be blamed.
        high.is_time("duration", chart.series)
    if not shortest:
        shortest = _very_short(longest, high, chart)
    low = parse_length("duration", shortest)
    if low.kind == "bare" and chart.series.has_clock:
        low = parse_length("duration", shortest + _unit_of(longest))  # As in "9..14y".

    ends = [shortest, longest]
    if low.kind != high.kind:
        ends = [_on_the_axis(shortest, chart), _on_the_axis(longest, chart)]
        low, high = (parse_length("duration", end) for end in ends)
    if low.kind == high.kind and low.amount > high.amount:
        raise ShapegrepError(f"`duration` is wrong, as {shortest} is longer than {longest}")
    return ends[0] if ends[0] == ends[1] else "..".join(ends)


def _unit_of(length: str) -> str:
    return str(re.findall(r"[^\W\d]*$", length)[0])


def _very_short(longest: str, high: Length, chart: Chart) -> str:
    """A start for a range that has none, in the unit of its end."""
    unit = _unit_of(longest)
    if high.kind in ("rows", "steps") or chart.series.times is None:
        return f"{min(_FEWEST_ROWS, high.amount):g}{unit}"
    return f"{_LEAST_SHARE * float(longest.removesuffix(unit)):g}{unit}"


def _on_the_axis(text: str, chart: Chart) -> str:
    """A length in the unit of the series' own axis, so that it can stand beside any other."""
    series = chart.series
    length = parse_length("duration", text).in_units_of(series.time_unit)
    if length.kind not in ("rows", "steps"):
        length.is_time("duration", series)
        return text if series.has_clock else f"{length.amount:g}"

    # A window has one more row than it has steps.
    steps = length.amount if length.kind == "steps" else max(length.amount - 1, 1)
    if series.times is None:
        return f"{steps + 1:g}"
    return format_seconds(steps * chart.step) if series.has_clock else f"{steps * chart.step:g}"
