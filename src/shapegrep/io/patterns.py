"""Whatever a user gives as a pattern, as a sketch or an example."""

import os
import re
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any, Unpack

import numpy as np

from ..catalogues import NAME, catalogue
from ..errors import ShapegrepError, quoted, suggestion
from ..pattern import Sketch, sketch
from ..series import Series
from . import as_series, has_columns
from .reading import FileOptions, Reading

MAX_PATTERN_SAMPLES = 10_000_000

_NUMBER = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*"
SKETCH_TEXT = re.compile(rf"{_NUMBER}(?:,{_NUMBER})+")
_ROW_SPAN = re.compile(r"\s*(\d+)\s*(?:rows)?\s*\.\.\s*(\d+)\s*rows\s*")


def as_pattern(pattern: Any, data: Series, **options: Unpack[FileOptions]) -> Sketch | Series:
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
        pattern = _example(pattern, data, options)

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


def _example(pattern: Any, data: Series, options: FileOptions) -> Series:
    if not has_columns(pattern):
        return as_series(pattern, role="the pattern")
    from .cells import TIME
    from .files import opened
    from .frames import as_table

    # A file of the data's kind is read in the same way, but a sheet or a form is the data's own.
    shared = {name: options[name] for name in options.keys() - {"sheet", "time_format", "encoding"}}  # type: ignore[literal-required]
    is_file = isinstance(pattern, str | os.PathLike)
    try:
        with opened(pattern, Reading()) if is_file else nullcontext(as_table(pattern)) as table:
            if isinstance(table, np.ndarray):
                return as_series(table, role="it")
            if not any(column.kind == TIME for column in table.columns):
                shared.pop("timezone", None)
            value = data.names if data.names and all(map(table.find, data.names)) else None
            time = (
                data.time_name
                if len(table.columns) > 1 and table.find(data.time_name or "")
                else None
            )
            try:
                return as_series(table, time, value, **shared)
            except ShapegrepError:
                if not options.get("time_format"):
                    raise
                return as_series(table, time, value, time_format=options["time_format"], **shared)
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
