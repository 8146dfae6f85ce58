"""Reads and writes lengths of time as users give them, such as "90d", "60rows" or "9..14y"."""

import math
import re
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .series import Series

Duration: TypeAlias = str | float | timedelta | np.timedelta64
Durations: TypeAlias = Duration | tuple[Duration, Duration] | list[Duration]
LengthKind: TypeAlias = Literal["clock", "rows", "steps", "bare"]

# These are the seconds in a day, and in an average year and month.
DAY = 86_400.0
YEAR = 365.25 * DAY
MONTH = YEAR / 12

# This table lists the spellings of each unit of time, by the seconds in that unit.
_SPELLINGS = {
    1e-9: "ns nanos nanoseconds",
    1e-6: "us µs μs usec micros microseconds",
    1e-3: "ms msec millis milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "m min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    DAY: "d day days",
    7 * DAY: "w wk week weeks",
    MONTH: "mo month months",
    YEAR: "y yr yrs year years",
}
_UNIT_SECONDS = {unit: seconds for seconds, units in _SPELLINGS.items() for unit in units.split()}
# A length in rows may be written with either of these units.
ROW_UNITS = ("row", "rows")
# Whole calendar months and years can be this far from their average length.
_CALENDAR_SLACK = {MONTH: 2.5 * DAY, YEAR: DAY}
_LENGTH_TEXT = re.compile(
    r"\s*(?P<amount>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<unit>[a-zA-Zµμ]*)\s*"
)


@dataclass(frozen=True)
class Length:
    """A length along a series.

    Attributes:
        amount: How long it is, in the unit that `kind` gives.
        kind: "clock" for seconds, "rows", "steps" for the series' usual steps, or "bare" for a
            number with no unit, which is in the units of numeric times or else in rows.
        slack: How far the true length may be from `amount`, since months and years vary.
    """

    amount: float
    kind: LengthKind
    slack: float = 0.0

    def __str__(self) -> str:
        if self.kind == "clock":
            return format_seconds(self.amount)
        if self.kind == "bare":
            return f"{self.amount:g}"
        return f"{self.amount:g} {self.kind}"

    def is_time(self, name: str, series: Series) -> bool:
        """Whether the length is measured along the series' times rather than in rows.

        Raises if the series has no such times. `name` is the argument that gave the length.
        """
        if self.kind == "bare" and series.has_clock:
            raise ShapegrepError(
                f"`{name}` {self.amount:g} needs a unit on dated data: "
                f"try {self.amount:g}d or {self.amount:g}rows"
            )
        if self.kind == "clock" and not (series.has_clock or series.time_unit):
            lack = "no time column" if series.times is None else "times in no known unit"
            raise ShapegrepError(
                f"`{name}` is in clock time, but the data has {lack}: give `rate` or `step`, "
                "dates with `time`, or a length like 60 or 60rows"
            )
        return self.kind != "rows" and series.times is not None

    def in_units_of(self, seconds: float | None) -> "Length":
        """Turn clock time into a bare length, for numeric times whose unit is `seconds` long."""
        if self.kind != "clock" or seconds is None:
            return self
        return Length(self.amount / seconds, "bare", self.slack / seconds)


def unit_seconds(word: str) -> float | None:
    """The seconds in a unit of time, in any spelling that a length may have."""
    return _UNIT_SECONDS.get(word.lower())


def parse_length(name: str, value: object) -> Length:
    """Read "90d", "60rows", a timedelta or a bare number, given as the argument `name`."""
    if isinstance(value, Length):
        return value
    length = _as_length(name, value)
    is_too_long = math.isinf(length.amount) and name != "max_gap"
    if not length.amount > 0 or is_too_long:
        raise ShapegrepError(f"`{name}` must be a finite length above 0, not {quoted(value)}")
    return length


def parse_wait(name: str, value: object) -> Length:
    """Read a length that may be 0, such as a delay. It is exact, and so has no slack."""
    if _is_zero(value):
        return Length(0.0, "rows")
    return replace(parse_length(name, value), slack=0.0)


def _is_zero(value: object) -> bool:
    if isinstance(value, str):
        parts = _LENGTH_TEXT.fullmatch(value)
        return parts is not None and float(parts["amount"]) == 0
    if isinstance(value, bool):
        return False
    return isinstance(value, Real | timedelta | np.timedelta64) and not value


def _as_length(name: str, value: object) -> Length:
    if isinstance(value, np.timedelta64):
        unit, _ = np.datetime_data(value.dtype)
        if unit in ("Y", "M"):  # NumPy cannot turn years and months into seconds.
            return _parse_text(name, str(value))
        return Length(float(value / np.timedelta64(1, "s")), "clock")
    if isinstance(value, timedelta):
        return Length(value / timedelta(seconds=1), "clock")
    if isinstance(value, Real) and not isinstance(value, bool):
        return Length(float(value), "bare")
    return _parse_text(name, value)


def _parse_text(name: str, text: object) -> Length:
    parts = _LENGTH_TEXT.fullmatch(text) if isinstance(text, str) else None
    if parts is None:
        raise _not_a_length(name, text)
    if parts["unit"] == "M":
        raise ShapegrepError(
            f"`{name}` {quoted(text)} could be minutes or months: "
            f"write {parts['amount']}min or {parts['amount']}mo"
        )

    amount = float(parts["amount"])
    unit = parts["unit"].lower()
    if not unit:
        return Length(amount, "bare")
    if unit in ROW_UNITS:
        return Length(amount, "rows")
    if unit in ("step", "steps") and name == "duration":
        return Length(amount, "steps")
    seconds = unit_seconds(unit)
    if seconds is None:
        raise _not_a_length(name, text)
    slack = _CALENDAR_SLACK.get(seconds, 0.0) if amount.is_integer() else 0.0
    return Length(amount * seconds, "clock", slack)


def _not_a_length(name: str, text: object) -> ShapegrepError:
    return ShapegrepError(
        f"`{name}` {quoted(text)} is not a length: write a number and one of the units "
        "ns, us, ms, s, min, h, d, w, mo, y or rows, as in 90d"
    )


def parse_durations(value: object) -> tuple[Length, Length]:
    """Read a shortest and a longest length from one length, a pair, "9..14y" or "30d.."."""
    if isinstance(value, str) and value.endswith(".."):
        shortest = parse_length("duration", value.removesuffix(".."))
        return shortest, Length(math.inf, shortest.kind)

    ends = _ends_of_range(value)
    if len(ends) != 2:
        raise ShapegrepError(
            f"`duration` must be one length or (shortest, longest), not {quoted(value)}"
        )
    shortest = parse_length("duration", ends[0])
    longest = parse_length("duration", ends[1])
    if shortest.kind != longest.kind:
        raise ShapegrepError(
            f"`duration` {quoted(value)} mixes kinds of length: "
            "give both ends in clock time, or both in rows"
        )
    if shortest.amount > longest.amount:
        raise ShapegrepError(f"`duration` {quoted(value)} runs backwards: put the shortest first")
    return shortest, longest


def _ends_of_range(value: object) -> list[object]:
    """The ends of a range of lengths, as they were written. A single length is both ends."""
    if isinstance(value, str) and ".." in value:
        start, _, stop = value.partition("..")
        start_parts = _LENGTH_TEXT.fullmatch(start)
        stop_parts = _LENGTH_TEXT.fullmatch(stop)
        if start_parts and stop_parts and not start_parts["unit"]:
            start += stop_parts["unit"]  # In "9..14y", the unit serves both ends.
        return [start, stop]
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    return [value, value]


def format_seconds(seconds: float) -> str:
    """Write a length in the largest unit that it fills twice, in a way that can be read back."""
    units = ("y", "d", "h", "min", "s", "ms", "us")
    unit = next((unit for unit in units if seconds >= 2 * _UNIT_SECONDS[unit]), "ns")
    return f"{round(seconds / _UNIT_SECONDS[unit], 1):g}{unit}"
