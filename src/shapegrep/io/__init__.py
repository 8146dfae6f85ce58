"""Turns files, tables and arrays into a `Series`. Polars is imported only for files and tables."""

import glob
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..errors import ShapegrepError
from ..series import Groups, Series
from .arrays import as_numbers, as_times, without_markers
from .forks import uses_polars
from .order import in_time_order
from .reading import Columns, FileOptions, Reading

__all__ = [
    "Columns",
    "FileOptions",
    "as_groups",
    "as_series",
    "has_columns",
    "read",
    "read_groups",
    "read_series",
    "several_paths",
]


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


def read_groups(
    source: Any,
    time: str | None = None,
    value: Columns = None,
    *,
    by: Columns = None,
    each: bool = False,
    **options: Unpack[FileOptions],
) -> Groups:
    """Read the series of a long table, or the columns of a wide one, to search them many times."""
    if not (by or each):
        raise ShapegrepError("give `by` for a long table, or `each` for a wide one")
    return as_groups(source, Reading(time, value, **options, by=by, each=each))


def as_series(
    data: Any,
    time: Any = None,
    value: Columns = None,
    role: str = "the data",
    **options: Unpack[FileOptions],
) -> Series:
    """Accept whatever `search` does. `role` is what errors call it."""
    return read_series(
        data, time, Reading(time if isinstance(time, str) else None, value, **options), role
    )


def read_series(data: Any, time: Any, reading: Reading, role: str = "the data") -> Series:
    """`time` is used here if it is the times themselves."""
    times_given = time is not None and not isinstance(time, str)
    series = (
        _from_columns(data, reading, times_given)
        if has_columns(data)
        else _from_array(data, reading, role)
    )
    if times_given:
        times, timezone = as_times(time)
        series = replace(series, times=times, timezone=timezone, time_name=None)
    if not len(series):
        raise ShapegrepError(f"{role} has no samples")
    is_ordered = has_columns(data) and series.times is not None and not times_given
    return series if is_ordered else in_time_order(series)


@uses_polars
def _from_columns(data: Any, reading: Reading, times_given: bool) -> Series:
    from .columns import series_from_table
    from .files import contents

    with contents(data, reading) as content:
        if isinstance(content, np.ndarray):
            return _from_array(content, reading, "it")
        return series_from_table(content, reading, times_given)


def as_groups(data: Any, reading: Reading) -> Groups:
    if isinstance(data, Groups):
        return data
    if has_columns(data):
        return _groups_from_columns(data, reading)
    if reading.by:
        raise ShapegrepError("`by` names a column, but the data is not a table: leave it out")
    return _channels_apart(read_series(data, None, reading))


@uses_polars
def _groups_from_columns(data: Any, reading: Reading) -> Groups:
    from .columns import groups_from_table
    from .files import contents

    with contents(data, reading) as content:
        return (
            as_groups(content, reading)
            if isinstance(content, np.ndarray)
            else groups_from_table(content, reading)
        )


def _channels_apart(series: Series) -> Groups:
    names = series.names or [f"column_{i + 1}" for i in range(series.columns.shape[1])]
    parts = [replace(series, values=values, names=(), notes=()) for values in series.columns.T]
    return Groups(list(zip(names, parts, strict=True)), series.notes)


def _from_array(data: Any, reading: Reading, role: str) -> Series:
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
    return replace(series, values=without_markers(series.values, reading.markers)[0])


def several_paths(data: object) -> list[str] | None:
    """The files of a list of paths, or of a glob. None for anything else."""
    given: Any = data if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        return None
    paths = []
    for path in map(os.fspath, given):
        expanded = os.path.expanduser(path)
        is_glob = glob.escape(expanded) != expanded and not os.path.lexists(expanded)
        paths += (sorted(glob.glob(expanded, recursive=True)) if is_glob else []) or [path]
    return (
        None if given is not data and paths == [os.fspath(given[0])] else list(dict.fromkeys(paths))
    )


def has_columns(data: object) -> bool:
    return (
        isinstance(data, str | os.PathLike | Mapping)
        or type(data).__module__.partition(".")[0] in ("pandas", "polars")
        or type(data).__module__.startswith(__name__)
        or hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
    )
