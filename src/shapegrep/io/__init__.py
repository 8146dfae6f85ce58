"""Turns files, tables and arrays into a `Series`. Polars is imported only for files and tables."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from ..errors import ShapegrepError
from ..series import Series
from .arrays import as_numbers, as_times
from .order import in_time_order
from .reading import Columns, FileOptions, Reading

__all__ = ["Columns", "FileOptions", "as_series", "has_columns", "read"]


def read(
    source: Any, time: str | None = None, value: Columns = None, **options: Unpack[FileOptions]
) -> Series:
    """Read a file or a table, as `search` does.

    Args:
        source: A path to CSV or other text, Parquet, Arrow, Excel, JSON Lines or .npy, which may be
            packed; "-" for standard input; or a pandas, Polars or Arrow table.
        time: The time column. By default, the column of dates or the one named like a time.
        value: The column to search, or a list for several channels. By default, the only column
            of numbers, or the conventional one such as "close".
        time_format: Like "%d.%m.%Y %H:%M"; or "s", "ms", "us" or "ns" since 1970; "excel" for a
            spreadsheet's day numbers; or "number" to leave numbers as they are.
        day_first: Whether 07/03/2024 is in March, where the column does not show it.
        timezone: The zone of times that have no offset, and in which all are reported.
        missing: A number or word that stands for no value, or a list of them.
        decimal: "." or ",", where the numbers do not show it.
        encoding: Of a text file that is not UTF-8, UTF-16 or Western European.
        sheet: A workbook's sheet, by name or counted from 1.
    """
    if not has_columns(source):
        raise ShapegrepError(f"`source` must be a path or a table, not a {type(source).__name__}")
    return as_series(source, time, value, **options)


def as_series(
    data: Any,
    time: Any = None,
    value: Columns = None,
    role: str = "the data",
    **options: Unpack[FileOptions],
) -> Series:
    """Accept whatever `search` does. `role` is what errors call it."""
    times_given = time is not None and not isinstance(time, str)
    reading = Reading(None if times_given else time, value, **options)
    if isinstance(data, str | os.PathLike):
        from .files import opened

        with opened(data, reading) as content:
            series = _unordered(content, reading, times_given, "it")
    else:
        series = _unordered(data, reading, times_given, role)
    if times_given:
        times, timezone = as_times(time)
        series = replace(series, times=times, timezone=timezone, time_name=None)
    if not len(series):
        raise ShapegrepError(f"{role} has no samples")
    return (
        series
        if has_columns(data) and series.times is not None and not times_given
        else in_time_order(series)
    )


def _unordered(data: Any, reading: Reading, times_given: bool, role: str) -> Series:
    if has_columns(data):
        from .columns import series_from_table
        from .frames import as_table

        return series_from_table(as_table(data), reading, times_given)
    for name in ("value", "time"):
        if getattr(reading, name) is not None:
            raise ShapegrepError(
                f"`{name}` names a column, but {role} is not a table: leave it out"
            )
    if isinstance(data, Series):
        times = None if data.times is None else as_times(data.times)[0]
        series = replace(data, values=as_numbers(role, data.values), times=times)
    else:
        series = Series(as_numbers(role, data))
    if reading.markers:
        from .numbers import without_markers

        series = replace(series, values=without_markers(series.values, reading.markers)[0])
    return series


def has_columns(data: object) -> bool:
    return (
        isinstance(data, str | os.PathLike | Mapping)
        or type(data).__module__.partition(".")[0] in ("pandas", "polars")
        or type(data).__module__.startswith(__name__)
        or hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
    )
