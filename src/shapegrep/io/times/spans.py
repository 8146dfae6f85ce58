"""A stretch of the data, named like 2008-01-01..2009-01-01 or 100..200rows."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import numpy as np

from ...model.series import Array, Series, Stored
from ...support.errors import ShapegrepError, quoted

_ROW_SPAN = re.compile(r"\s*(\d+)\s*(?:rows)?\s*\.\.\s*(\d+)\s*rows\s*")


def span_of(text: str, data: Series) -> Series:
    reached, passed = _sides(text, data)
    samples = np.flatnonzero(reached & ~passed)
    _check_filled(text, len(samples), data, data, len(data))
    return data.between(samples[0], samples[-1])


def span_of_stored(text: str, stored: Stored) -> Series:
    def first_where(side: int) -> int:
        return bisect_left(
            range(stored.size), True, key=lambda i: _sides(text, stored.between(i, i))[side][0]
        )

    first, stop, last = first_where(0), first_where(1), stored.size - 1
    _check_filled(
        text, max(stop - first, 0), stored.between(0, 0), stored.between(last, last), stored.size
    )
    return stored.between(first, stop - 1)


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


def _sides(text: str, data: Series) -> tuple[Array, Array]:
    """Whether the span has begun at each sample, and whether it is over."""
    start, _, stop = (part.strip() for part in text.partition(".."))
    if in_rows := _ROW_SPAN.fullmatch(text):
        start, stop = in_rows.groups()
    try:
        if in_rows or data.times is None:
            axis = np.arange(len(data)) if data.rows is None else data.rows
            return axis >= int(start), axis > int(stop)
        if data.times.dtype.kind == "M":
            return data.times >= _moments(start, data)[0], data.times >= _moments(stop, data)[1]
        axis = data.times / np.timedelta64(1, "s") if data.has_clock else data.times
        return axis >= _number(start), axis > _number(stop)
    except ValueError:
        dated = data.times is not None and data.times.dtype.kind == "M"
        raise ShapegrepError(
            f"the span {quoted(text)} does not fit this data: write it like "
            f"{'2008-01-01..2009-01-01' if dated else '100..200'} or 100..200rows"
        ) from None


def _check_filled(text: str, samples: int, head: Series, tail: Series, size: int) -> None:
    if samples < 2:
        rows = sorted([head.row_at(0), size - 1 if tail.rows is None else tail.row_at(-1)])
        extent = f"rows {rows[0]} to {rows[1]}"
        if head.times is not None and tail.times is not None and not _ROW_SPAN.fullmatch(text):
            extent = f"{head.times[0]} to {tail.times[-1]}"
        raise ShapegrepError(
            f"the span {quoted(text)} holds {samples} samples: "
            f"give FIRST..LAST within the data, {extent}"
        )


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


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
