"""Lengths of time as users write them."""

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

DAY = 86_400.0
YEAR = 365.25 * DAY
MONTH = YEAR / 12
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
_SECONDS = {unit: seconds for seconds, units in _SPELLINGS.items() for unit in units.split()}
# How far whole calendar months and years can be from their average length.
_CALENDAR_SLACK = {MONTH: 2.5 * DAY, YEAR: DAY}
_AMOUNT_AND_UNIT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([a-zA-Zµμ]*)\s*")


@dataclass(frozen=True)
class Length:
    """A length of time, in rows, in usual steps, or bare. A "clock" `amount` is in seconds."""

    amount: float
    kind: Literal["clock", "rows", "steps", "bare"]
    slack: float = 0.0

    def is_time(self, name: str, series: Series) -> bool:
        """Whether it is measured along the series' times rather than in rows.

        Raises if the series has no such times. `name` is the argument that gave the length.
        """
        if self.kind == "bare" and series.has_clock:
            raise ShapegrepError(
                f"`{name}` {self.amount:g} needs a unit on dated data: "
                f"try {self.amount:g}d or {self.amount:g}rows"
            )
        if self.kind == "clock" and not (series.has_clock or series.time_unit):
            lacks = "no time column" if series.times is None else "times in no known unit"
            raise ShapegrepError(
                f"`{name}` is in clock time, but the data has {lacks}: give `rate` or `step`, "
                "dates with `time`, or a length like 60 or 60rows"
            )
        return self.kind != "rows" and series.times is not None

    def __str__(self) -> str:
        if self.kind == "clock":
            return format_seconds(self.amount)
        return f"{self.amount:g}" + f" {self.kind}" * (self.kind != "bare")

    def in_units_of(self, seconds: float | None) -> "Length":
        """Clock time as a bare length, on a numeric axis whose unit is that many seconds."""
        if self.kind != "clock" or seconds is None:
            return self
        return Length(self.amount / seconds, "bare", self.slack / seconds)


def unit_seconds(word: str) -> float | None:
    """The seconds in a unit of time, in any spelling that a length may have."""
    return _SECONDS.get(word.lower())


def parse_length(name: str, value: object) -> Length:
    """Read "90d", "60rows", a timedelta or a bare number, given as the argument `name`."""
    if isinstance(value, Length):
        return value
    if isinstance(value, np.timedelta64):
        calendar = np.datetime_data(value.dtype)[0] in ("Y", "M")
        length = (
            _parse_text(name, str(value))
            if calendar
            else Length(float(value / np.timedelta64(1, "s")), "clock")
        )
    elif isinstance(value, timedelta):
        length = Length(value / timedelta(seconds=1), "clock")
    elif isinstance(value, Real) and not isinstance(value, bool):
        length = Length(float(value), "bare")
    else:
        length = _parse_text(name, value)
    if not length.amount > 0 or (math.isinf(length.amount) and name != "max_gap"):
        raise ShapegrepError(f"`{name}` must be a finite length above 0, not {quoted(value)}")
    return length


def parse_wait(name: str, value: object) -> Length:
    """The same, for a length that may be 0."""
    found = _AMOUNT_AND_UNIT.fullmatch(value) if isinstance(value, str) else None
    amount = float(found[1]) if found else value
    if isinstance(amount, Real | timedelta | np.timedelta64) and value is not False and not amount:
        return Length(0.0, "rows")
    return replace(parse_length(name, value), slack=0.0)


def _parse_text(name: str, text: object) -> Length:
    found = _AMOUNT_AND_UNIT.fullmatch(text) if isinstance(text, str) else None
    if found and found[2] == "M":
        raise ShapegrepError(
            f"`{name}` {quoted(text)} could be minutes or months: "
            f"write {found[1]}min or {found[1]}mo"
        )
    unit = found[2].lower() if found else "?"
    if found and unit in ("step", "steps") and name == "duration":
        return Length(float(found[1]), "steps")
    if not found or unit not in (*_SECONDS, "", "row", "rows"):
        raise ShapegrepError(
            f"`{name}` {quoted(text)} is not a length: write a number and one of the units "
            "ns, us, ms, s, min, h, d, w, mo, y or rows, as in 90d"
        )
    amount = float(found[1])
    if unit not in _SECONDS:
        return Length(amount, "rows" if unit else "bare")
    slack = _CALENDAR_SLACK.get(_SECONDS[unit], 0.0) if amount.is_integer() else 0.0
    return Length(amount * _SECONDS[unit], "clock", slack)


def parse_durations(value: object) -> tuple[Length, Length]:
    """The shortest and longest of one length, a pair, or text like "9..14y" or "30d.."."""
    if isinstance(value, str) and value.endswith(".."):
        shortest = parse_length("duration", value.removesuffix(".."))
        return shortest, Length(math.inf, shortest.kind)
    if isinstance(value, str) and ".." in value:
        start, _, stop = value.partition("..")
        parts = _AMOUNT_AND_UNIT.fullmatch(start), _AMOUNT_AND_UNIT.fullmatch(stop)
        ends = [start + parts[1][2] if parts[0] and parts[1] and not parts[0][2] else start, stop]
    elif isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        ends = list(value)
    else:
        ends = [value, value]  # type: ignore[list-item]
    if len(ends) != 2:
        raise ShapegrepError(
            f"`duration` must be one length or (shortest, longest), not {quoted(value)}"
        )
    shortest, longest = (parse_length("duration", end) for end in ends)
    if shortest.kind != longest.kind:
        raise ShapegrepError(
            f"`duration` {quoted(value)} mixes kinds of length: "
            "give both ends in clock time, or both in rows"
        )
    if shortest.amount > longest.amount:
        raise ShapegrepError(f"`duration` {quoted(value)} runs backwards: put the shortest first")
    return shortest, longest


def format_seconds(seconds: float) -> str:
    """A length for people to read, in a spelling that `parse_length` accepts."""
    units = [
        ("y", YEAR),
        ("d", DAY),
        ("h", 3600),
        ("min", 60),
        ("s", 1),
        ("ms", 1e-3),
        ("us", 1e-6),
    ]
    unit, size = next(((unit, size) for unit, size in units if seconds >= 2 * size), ("ns", 1e-9))
    return f"{round(seconds / size, 1):g}{unit}"
