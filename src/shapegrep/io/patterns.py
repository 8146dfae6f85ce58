"""Whatever a user gives as a pattern, as a sketch or an example."""

import os
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from ..catalogues import NAME, catalogue
from ..errors import ShapegrepError, quoted, suggestion
from ..pattern import Sketch, sketch
from ..series import Series
from . import as_series, has_columns

MAX_PATTERN_SAMPLES = 10_000_000

_NUMBER = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*"
SKETCH_TEXT = re.compile(rf"{_NUMBER}(?:,{_NUMBER})+")
_ROW_SPAN = re.compile(r"\s*(\d+)\s*(?:rows)?\s*\.\.\s*(\d+)\s*rows\s*")


def as_pattern(pattern: Any, data: Series) -> Sketch | Series:
    """`data` is what a span points into, and says which columns of a table to take."""
    if isinstance(pattern, str) and SKETCH_TEXT.fullmatch(pattern):
        pattern = sketch([float(point) for point in pattern.split(",")])
    elif isinstance(pattern, str) and NAME.fullmatch(pattern) and pattern in (named := catalogue()):
        pattern = named[pattern]
    elif isinstance(pattern, str) and pattern != "-" and not os.path.exists(pattern):
        if ".." not in pattern or "/" in pattern or "\\" in pattern:
            raise ShapegrepError(
                f"the pattern {quoted(pattern)} is not a name from the catalogue"
                f"{suggestion(pattern, catalogue())}, a sketch (0,4,2,6,2,4,0), "
                "a span of the data (2008-01-01..2009-01-01) or an existing file"
            )
        pattern = _span(pattern, data)
    elif not isinstance(pattern, Sketch):
        pattern = _example(pattern, data)

    assert isinstance(pattern, Sketch | Series)
    channels = 1 if pattern.values.ndim == 1 else pattern.values.shape[1]
    if channels != data.columns.shape[1]:
        raise ShapegrepError(
            f"the pattern has {channels} channel(s) and the data has {data.columns.shape[1]}: "
            "give both the same, as (samples, channels)"
        )
    if len(pattern.values) > MAX_PATTERN_SAMPLES:
        raise ShapegrepError(f"the pattern is limited to {MAX_PATTERN_SAMPLES:,} samples")
    return pattern


def _example(pattern: Any, data: Series) -> Series:
    if not has_columns(pattern):
        return as_series(pattern, role="the pattern")
    from .columns import series_from_table
    from .tables import as_table

    try:
        table, index = as_table(pattern)
        value = data.names if data.names and set(data.names) <= set(table.columns) else None
        time = data.time_name if data.time_name in table.columns and table.width > 1 else None
        return as_series(series_from_table(table, time, value, index, times_given=False))
    except ShapegrepError as error:
        raise ShapegrepError(f"in the pattern, {error}") from None


def _span(text: str, data: Series) -> Series:
    start, _, stop = (part.strip() for part in text.partition(".."))
    if in_rows := _ROW_SPAN.fullmatch(text):
        start, stop = in_rows.groups()
    try:
        if in_rows or data.times is None:
            axis = np.arange(len(data)) if data.rows is None else data.rows
            inside = (axis >= int(start)) & (axis <= int(stop))
        elif data.times.dtype.kind == "M":
            inside = (data.times >= _moments(start, data)[0]) & (
                data.times < _moments(stop, data)[1]
            )
        else:
            axis = data.times / np.timedelta64(1, "s") if data.has_clock else data.times
            inside = (axis >= _number(start)) & (axis <= _number(stop))
    except ValueError:
        dated = data.times is not None and data.times.dtype.kind == "M"
        raise ShapegrepError(
            f"the span {quoted(text)} does not fit this data: write it like "
            f"{'2008-01-01..2009-01-01' if dated else '100..200'} or 100..200rows"
        ) from None
    samples = np.flatnonzero(inside)
    if len(samples) < 2:
        extent = f"rows 0 to {len(data) - 1}"
        if data.times is not None and not in_rows:
            extent = f"{data.times[0]} to {data.times[-1]}"
        raise ShapegrepError(
            f"the span {quoted(text)} holds {len(samples)} samples: "
            f"give FIRST..LAST within the data, {extent}"
        )
    return data.between(samples[0], samples[-1])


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
