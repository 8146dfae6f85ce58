"""Turns files, tables and arrays into a `Series`. Polars is imported only for files and tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ..errors import ShapegrepError
from ..series import Series
from .arrays import as_numbers, as_times
from .order import in_time_order

Columns: TypeAlias = str | Sequence[str] | None


def read(path: str | os.PathLike[str], time: str | None = None, value: Columns = None) -> Series:
    """Read a CSV or Parquet file; "-" is standard input.

    Args:
        path: The file.
        time: The time column. By default, the column of dates or the one named like a time.
        value: The column to search, or a list for several channels. By default, the only column
            of numbers, or the conventional one such as "close".
    """
    if not isinstance(path, str | os.PathLike):
        raise ShapegrepError(f"`path` must name a file, but it is a {type(path).__name__}")
    return as_series(path, time, value)


def as_series(data: Any, time: Any = None, value: Columns = None, role: str = "the data") -> Series:
    """Accept whatever `search` does. `role` is what errors call it."""
    times_given = time is not None and not isinstance(time, str)
    if has_columns(data):
        from .columns import series_from_table
        from .tables import as_table

        table, index = as_table(data)
        series = series_from_table(table, None if times_given else time, value, index, times_given)
    elif value is not None or isinstance(time, str):
        name = "time" if value is None else "value"
        raise ShapegrepError(f"`{name}` names a column, but {role} is not a table: leave it out")
    elif isinstance(data, Series):
        times = None if data.times is None else as_times(data.times)[0]
        series = replace(data, values=as_numbers(role, data.values), times=times)
    else:
        series = Series(as_numbers(role, data))
    if times_given:
        times, timezone = as_times(time)
        series = replace(series, times=times, timezone=timezone, time_name=None)
    if not len(series):
        raise ShapegrepError(f"{role} has no samples")
    return in_time_order(series)


def has_columns(data: object) -> bool:
    return (
        isinstance(data, str | os.PathLike | Mapping)
        or type(data).__module__.partition(".")[0] in ("pandas", "polars")
        or hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
    )
