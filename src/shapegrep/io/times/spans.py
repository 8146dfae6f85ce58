"""Stretches of the data, named like 2008..2009, 100..200rows, 2022-10-03.. or last 60rows."""

import math
import operator
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from ...model.durations import Length, parse_length, parse_wait
from ...model.moments import time_writer
from ...model.series import Latest, Series, Stored, tick_size, ticks_between
from ...support.errors import ShapegrepError, quoted

Samples = Series | Stored

_LAST = re.compile(r"\s*last\s+(.+)")
_ROWS = re.compile(r"(\d+)\s*rows?")


def span_of(text: str, data: Samples, until: str = "") -> Series:
    """The samples that a span names. The latest stretch is the one up to `until`."""
    start, _, stop = (part.strip() for part in text.partition(".."))
    start += "rows" * bool(start.isdigit() and _ROWS.fullmatch(stop))
    is_latest = bool(_LAST.match(text))
    try:
        first, after = samples_between(start, until if is_latest else stop, data)
    except Unfit as example:
        raise ShapegrepError(
            f"the span {quoted(text)} does not fit this data: write it like "
            f"{example}..{'2009-01-01' if '-' in str(example) else 200} or 100..200rows"
        ) from None
    if after - first < 2:
        raise ShapegrepError(
            f"the span {quoted(text)} holds {max(after - first, 0)} samples: "
            f"give FIRST..LAST within the data, {extent_of(data, 'row' in text)}"
        )
    part = numbered(data, first, after)
    return Latest(**vars(part)) if is_latest else part


def numbered(data: Samples, first: int, after: int) -> Series:
    """The samples from `first` up to `after`, which know their rows."""
    if isinstance(data, Series):
        return data.numbered(first, after - 1)
    return data.between(first, after - 1)


def key_and_span(text: str, keys: Iterable[str]) -> tuple[str, str]:
    """Split a text like AAPL:2020..2021 into the key of its series and its span."""
    keys = list(keys)
    key = max((key for key in keys if text.startswith(f"{key}:")), key=len, default=None)
    if key is None and len(keys) > 1:
        raise ShapegrepError(
            f"there are several series, so the span must start with its own, "
            f"as in {quoted(f'{keys[0]}:{text}')}"
        )
    return (keys[0], text) if key is None else (key, text[len(key) + 1 :])


def key_within(file: str | None, key: str | None) -> str | None:
    """A series' key, with what tells it from those of other files."""
    return ": ".join(filter(None, [file, key])) or key


class Unfit(Exception):
    """An end of a span does not fit the data's kind of time. It holds one that would."""


def as_end(name: str, given: Any) -> str:
    """An argument like `since`, as one end of a span. None leaves that end open."""
    if given is None or isinstance(given, str):
        return (given or "").strip()
    if isinstance(given, date | np.datetime64):
        return given.isoformat() if isinstance(given, date) else str(given)
    if isinstance(given, timedelta | np.timedelta64):
        return f"{parse_wait(name, given).amount!r}s"
    if isinstance(given, Real) and not isinstance(given, bool):
        return f"{given:+}"  # The sign keeps it from being taken for a year.
    raise ShapegrepError(f"`{name}` must be a time, or a row like '100rows', not {quoted(given)}")


def samples_between(start: str, stop: str, data: Samples) -> tuple[int, int]:
    """The first sample from one end on, and the one after the last up to the other."""
    first, after, latest = 0, size_of(data), _LAST.match(start)
    for text, is_stop in ((stop, True), ("" if latest else start, False)):
        if not text:
            continue
        is_in_rows, has_passed = _crossing(text, data.between(0, 0), is_stop)
        if is_in_rows and isinstance(data, Series) and data.rows is not None:
            # The rows may run backwards, so they cannot be bisected.
            inside = np.flatnonzero(has_passed(data.rows) != is_stop)
            low, high = (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, 0)
            first, after = max(first, low), min(after, high)
        elif is_stop:
            after = _first_past(data, is_in_rows, has_passed)
        else:
            first = max(first, _first_past(data, is_in_rows, has_passed))
    if latest and after:
        length, last = parse_length("last", latest[1]), last_present(data, after)
        if not length.is_time("last", data.between(0, 0)):
            length = Length(length.amount - 1, "rows")
        return first_within("last", length, data, last), last + 1
    return first, after


def size_of(data: Samples) -> int:
    return len(data) if isinstance(data, Series) else data.size


def last_present(data: Samples, stop: int) -> int:
    """The last sample before `stop` that has a value, or 0 if none has."""
    size = 1
    while stop:
        first = max(stop - size, 0)
        values = data.values[first:stop] if isinstance(data, Series) else data.values(first, stop)
        present = Series(values).is_present
        if present.any():
            return stop - 1 - int(present[::-1].argmax())
        stop, size = first, min(64 * size, 1 << 20)
    return 0


def first_within(name: str, length: Length, data: Samples, last: int) -> int:
    """The first sample that lies at most a length before the `last`. `name` gave the length."""
    head = data if isinstance(data, Series) else data.between(0, 0)
    if not length.is_time(name, head):
        return max(last - int(length.amount), 0)
    assert head.times is not None
    reach = length.in_units_of(head.time_unit).amount / tick_size(head.times) * (1 + 1e-9)
    if isinstance(data, Series):  # Far quicker, for thousands of series.
        ticks = head.times.view(np.int64) if head.has_clock else head.times
        reach = reach if ticks.dtype.kind == "f" else int(min(reach, 2**64))
        return int(ticks.searchsorted(max(ticks.item(last) - reach, ticks.item(0))))
    end = data.times(last, last + 1)
    return bisect_left(
        range(last), True, key=lambda i: bool(ticks_between(data.times(i, i + 1), end)[0] <= reach)
    )


def extent_of(data: Samples, in_rows: bool = False) -> str:
    last = size_of(data) - 1
    head, tail = data.between(0, 0), data.between(last, last)
    if head.times is None or tail.times is None or in_rows:
        rows = sorted([head.row_at(0), last if tail.rows is None else tail.row_at(0)])
        return f"rows {rows[0]} to {rows[1]}"
    write = time_writer([head, tail])
    return f"{write(head.time_at(0))} to {write(tail.time_at(0))}"


def _first_past(data: Samples, is_in_rows: bool, has_passed: Callable[[Any], Any]) -> int:
    """The first sample whose row or time has passed some end."""

    def place_of(sample: int) -> Any:
        if isinstance(data, Series):
            return sample if is_in_rows or data.times is None else data.times[sample]
        if is_in_rows:
            return data.between(sample, sample).row_at(0)
        return data.times(sample, sample + 1)[0]

    samples = range(size_of(data))
    return bisect_left(samples, True, key=lambda sample: bool(has_passed(place_of(sample))))


def _crossing(text: str, head: Series, is_stop: bool) -> tuple[bool, Callable[[Any], Any]]:
    """Whether a text names a row rather than a time, and a test of rows or of times.

    The test says whether each lies at or after the start that the text names, or after such a stop.
    """
    has_passed = operator.gt if is_stop else operator.ge
    try:
        if (in_rows := _ROWS.fullmatch(text)) or head.times is None:
            row = _number(in_rows[1] if in_rows else text)
            return True, lambda rows: has_passed(rows, row)
        if head.is_dated:
            moment = _moments(text, head)[is_stop]
            return False, lambda times: times >= moment
        unit = 1.0 if head.has_clock else head.time_unit
        end = _seconds(text) / unit if unit and text[-1].isalpha() else _number(text)
    except (ValueError, OverflowError, AttributeError):  # The last is for the year 0.
        raise Unfit("2008-01-01" if head.is_dated else "100") from None
    if head.has_clock:
        return False, lambda times: has_passed(times / np.timedelta64(1, "s"), end)
    return False, lambda times: has_passed(times, end)


def _number(text: str) -> float:
    if math.isnan(number := float(text)):
        raise ValueError(text)
    return int(text) if text.lstrip("+-").isdigit() else number


def _seconds(text: str) -> float:
    if (length := parse_wait("", text)).amount and length.kind != "clock":
        raise ValueError(text)
    return length.amount


def _moments(text: str, data: Series) -> tuple[np.datetime64, np.datetime64]:
    """Where the year, month, day or instant named by `text` starts, and where it is over."""
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
        period = np.datetime64(text)
        ends = [end.astype("M8[us]").item() for end in (period, period + 1)]
    else:
        instant = datetime.fromisoformat(text)
        ends = [instant, instant + timedelta(microseconds=1)]
    if zone := ends[0].tzinfo or data.timezone:
        ends = [end.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None) for end in ends]
    return np.datetime64(ends[0]), np.datetime64(ends[1])
