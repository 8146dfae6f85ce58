"""Finds the samples in a span: a stretch of the data that the user names in text.

A span is like 2008..2009, 100..200rows, 2022-10-03.. or "last 60rows". Both of its ends are
included, and an end that is left out is open. The data may be in memory or on disk.
"""

import math
import operator
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...model.durations import Length, parse_length, parse_wait
from ...model.moments import time_writer
from ...model.series import Latest, Series, Stored, tick_size, ticks_between
from ...support.addresses import without_password
from ...support.errors import ShapegrepError, quoted

Samples = Series | Stored

# This matches a span like "last 60rows".
_LAST_LENGTH = re.compile(r"\s*last\s+(?P<length>.+)")
# This matches an end like "100rows".
_ROW = re.compile(r"(?P<number>\d+)\s*rows?")
# This matches an end like 2008, 2008-03 or 2008-03-07, which names a whole period.
_YEAR_MONTH_OR_DAY = re.compile(r"\d{4}(-\d\d){0,2}")


class UnfitSpanEnd(Exception):
    """An end of a span does not fit the data's kind of time. The message is an end that would."""


def span_of(text: str, data: Samples, until: str = "") -> Series:
    """Return the samples that a span names. A span like "last 60rows" ends at `until`."""
    start_text, _, stop_text = text.partition("..")
    start_text = start_text.strip()
    stop_text = stop_text.strip()
    # In 100..200rows, the unit belongs to both ends.
    if start_text.isdigit() and _ROW.fullmatch(stop_text):
        start_text += "rows"
    is_latest = bool(_LAST_LENGTH.match(text))
    if is_latest:
        stop_text = until

    try:
        first, stop = samples_between(start_text, stop_text, data)
    except UnfitSpanEnd as error:
        example_start = str(error)
        example_stop = "2009-01-01" if "-" in example_start else "200"
        raise ShapegrepError(
            f"the span {quoted(text)} does not fit this data: write it like "
            f"{example_start}..{example_stop} or 100..200rows"
        ) from None
    if stop - first < 2:
        raise ShapegrepError(
            f"the span {quoted(text)} holds {max(stop - first, 0)} samples: "
            f"give FIRST..LAST within the data, {extent_of(data, in_rows='row' in text)}"
        )
    samples = numbered(data, first, stop)
    return Latest(**vars(samples)) if is_latest else samples


def key_and_span(text: str, keys: Iterable[str]) -> tuple[str, str]:
    """Split a text like AAPL:2020..2021 into the key of its series and its span.

    Keys and spans may both hold colons, so the longest key that fits is taken.
    """
    keys = list(keys)
    fitting_keys = [key for key in keys if text.startswith(f"{key}:")]
    if fitting_keys:
        key = max(fitting_keys, key=len)
        return key, text.removeprefix(f"{key}:")
    if len(keys) > 1:
        example = f"{keys[0]}:{text}"
        raise ShapegrepError(
            "there are several series, so the span must start with its own, "
            f"as in {quoted(example)}"
        )
    return keys[0], text


def key_with_file(file: str | None, key: str | None) -> str | None:
    """Put a file's name before a series' key, to tell it from the series of other files."""
    parts = [part for part in (file and without_password(file), key) if part]
    return ": ".join(parts) if parts else key


def as_end(name: str, given: Any) -> str:
    """Write an argument like `since` as one end of a span. None gives "", which is an open end."""
    if given is None:
        return ""
    if isinstance(given, str):
        return given.strip()
    if isinstance(given, date):
        return given.isoformat()
    if isinstance(given, np.datetime64):
        return str(given)
    if isinstance(given, timedelta | np.timedelta64):
        return f"{parse_wait(name, given).amount!r}s"
    if isinstance(given, Real) and not isinstance(given, bool):
        return f"{given:+}"  # The sign keeps the number from being taken for a year.
    raise ShapegrepError(f"`{name}` must be a time, or a row like '100rows', not {quoted(given)}")


def samples_between(start: str, stop: str, data: Samples) -> tuple[int, int]:
    """Return the first sample between two ends, and the one after the last.

    Either end may be "", and the start may be like "last 60rows". Raises `UnfitSpanEnd`.
    """
    first = 0
    after_last = size_of(data)
    if stop:
        first, after_last = _samples_inside(stop, data, is_stop=True)

    latest = _LAST_LENGTH.match(start)
    if latest and after_last:
        return _latest_samples(parse_length("last", latest["length"]), data, after_last)
    if start and not latest:
        first_from_start, after_last_from_start = _samples_inside(start, data, is_stop=False)
        first = max(first, first_from_start)
        after_last = min(after_last, after_last_from_start)
    return first, after_last


def _latest_samples(length: Length, data: Samples, stop: int) -> tuple[int, int]:
    """Return the range of samples of that length which ends at the last value before `stop`."""
    last = last_present(data, stop)
    if not length.is_time("last", data.between(0, 0)):
        # The first of 60 rows lies 59 rows before the last.
        length = Length(length.amount - 1, "rows")
    return first_within("last", length, data, last), last + 1


# The ends of a span


class _End(NamedTuple):
    """One end of a span, as a test of rows or of times.

    Attributes:
        is_row: Whether the test takes row numbers, as opposed to times.
        is_passed_by: Tells whether each lies at or after a start, or strictly after a stop.
    """

    is_row: bool
    is_passed_by: Callable[[Any], Any]


def _samples_inside(text: str, data: Samples, is_stop: bool) -> tuple[int, int]:
    """Return the first sample on the inner side of one end, and the one after the last."""
    head = data.between(0, 0)
    try:
        end = _parse_end(text, head, is_stop)
    except (ValueError, OverflowError, AttributeError):  # The year 0 raises the last of these.
        raise UnfitSpanEnd("2008-01-01" if head.is_dated else "100") from None

    if end.is_row and isinstance(data, Series) and data.rows is not None:
        # The rows may run backwards, so they cannot be bisected.
        has_passed = end.is_passed_by(data.rows)
        inside = np.flatnonzero(~has_passed if is_stop else has_passed)
        if not len(inside):
            return 0, 0
        return int(inside[0]), int(inside[-1]) + 1
    boundary = _first_sample_past(end, data)
    return (0, boundary) if is_stop else (boundary, size_of(data))


def _first_sample_past(end: _End, data: Samples) -> int:
    def position_of(sample: int) -> Any:
        if isinstance(data, Series):
            return sample if end.is_row or data.times is None else data.times[sample]
        if end.is_row:
            return data.between(sample, sample).row_at(0)
        return data.times(sample, sample + 1)[0]

    def has_passed(sample: int) -> bool:
        return bool(end.is_passed_by(position_of(sample)))

    return bisect_left(range(size_of(data)), True, key=has_passed)


def _parse_end(text: str, head: Series, is_stop: bool) -> _End:
    """Read an end in terms of the data's kind of time, which its first sample shows."""
    passes = operator.gt if is_stop else operator.ge
    written_row = _ROW.fullmatch(text)
    if written_row or head.times is None:
        row = _parse_number(written_row["number"] if written_row else text)
        return _End(True, lambda rows: passes(rows, row))

    if head.is_dated:
        period_start, period_stop = parse_period(text, head.timezone)
        boundary = period_stop if is_stop else period_start
        return _End(False, lambda times: times >= boundary)

    seconds_per_unit = 1.0 if head.has_clock else head.time_unit
    has_unit = text[-1].isalpha()
    if has_unit and seconds_per_unit:
        position = _parse_seconds(text) / seconds_per_unit
    else:
        position = _parse_number(text)
    if head.has_clock:
        return _End(False, lambda times: passes(times / np.timedelta64(1, "s"), position))
    return _End(False, lambda times: passes(times, position))


def _parse_number(text: str) -> float:
    """Parse a number other than NaN. An integer stays one, since a float might round it."""
    number = float(text)
    if math.isnan(number):
        raise ValueError(text)
    return int(text) if text.lstrip("+-").isdigit() else number


def _parse_seconds(text: str) -> float:
    length = parse_wait("", text)
    if length.amount and length.kind != "clock":
        raise ValueError(text)
    return length.amount


def parse_period(text: str, data_zone: tzinfo | None) -> tuple[np.datetime64, np.datetime64]:
    """Return when the year, month, day or instant that a text names starts, and when it is over."""
    if _YEAR_MONTH_OR_DAY.fullmatch(text):
        # NumPy takes the unit from the text, so adding 1 gives the next year, month or day.
        period = np.datetime64(text)
        start: Any = period.astype("M8[us]").item()
        stop: Any = (period + 1).astype("M8[us]").item()
    else:
        start = datetime.fromisoformat(text)
        stop = start + timedelta(microseconds=1)
    zone = start.tzinfo or data_zone
    return _as_stored(start, zone), _as_stored(stop, zone)


def _as_stored(local_time: datetime, zone: tzinfo | None) -> np.datetime64:
    """Convert a time to the form in which a series holds it, which is UTC if there is a zone."""
    if zone is None:
        return np.datetime64(local_time)
    return np.datetime64(local_time.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None))


# Samples in memory or on disk


def size_of(data: Samples) -> int:
    return len(data) if isinstance(data, Series) else data.size


def numbered(data: Samples, first: int, stop: int) -> Series:
    """Return the samples from `first` up to `stop`, with their row numbers."""
    if isinstance(data, Series):
        return data.numbered(first, stop - 1)
    return data.between(first, stop - 1)


def last_present(data: Samples, stop: int) -> int:
    """Return the last sample before `stop` that has a value, or 0 if none has."""
    # The very last sample usually has one, so the search goes back in blocks that start small.
    block_size = 1
    while stop:
        first = max(stop - block_size, 0)
        values = data.values[first:stop] if isinstance(data, Series) else data.values(first, stop)
        is_present = Series(values).is_present
        if is_present.any():
            return stop - 1 - int(is_present[::-1].argmax())
        stop = first
        block_size = min(64 * block_size, 1 << 20)
    return 0


def first_within(name: str, length: Length, data: Samples, last: int) -> int:
    """Return the first sample that lies at most a length before the sample `last`.

    `name` is the argument that gave the length, for errors.
    """
    head = data if isinstance(data, Series) else data.between(0, 0)
    if not length.is_time(name, head):
        return max(last - int(length.amount), 0)
    assert head.times is not None
    # The slight excess keeps a sample that rounding would put just outside.
    reach = length.in_units_of(head.time_unit).amount / tick_size(head.times) * (1 + 1e-9)

    if isinstance(data, Series):
        # Searching the array is far quicker than bisecting in Python, for thousands of series.
        ticks = head.times.view(np.int64) if head.has_clock else head.times
        if ticks.dtype.kind != "f":
            reach = int(min(reach, 2**64))
        earliest = max(ticks.item(last) - reach, ticks.item(0))
        return int(ticks.searchsorted(earliest))

    last_time = data.times(last, last + 1)

    def is_within_reach(sample: int) -> bool:
        return bool(ticks_between(data.times(sample, sample + 1), last_time)[0] <= reach)

    return bisect_left(range(last), True, key=is_within_reach)


def extent_of(data: Samples, in_rows: bool = False) -> str:
    """Describe for a message where the data starts and ends, in times or in rows."""
    last = size_of(data) - 1
    head = data.between(0, 0)
    tail = data.between(last, last)
    if in_rows or head.times is None or tail.times is None:
        last_row = last if tail.rows is None else tail.row_at(0)
        lowest, highest = sorted([head.row_at(0), last_row])
        return f"rows {lowest} to {highest}"
    write = time_writer([head, tail])
    return f"{write(head.time_at(0))} to {write(tail.time_at(0))}"
