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
from .codes import without_far_codes
from .forks import uses_polars
from .reading import Columns, FileOptions, Reading
from .timing import timed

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
        missing: A number or word that stands for no value, or a list of them. By default, codes
            like -9999 that lie far outside the other values; an empty list keeps those.
        decimal: "." or ",", where the numbers do not show it.
        encoding: Of a text file that is not UTF-8, UTF-16 or Western European.
        sheet: A workbook's sheet, by name or counted from 1.
        rate, step: The samples in a second, or the time between them, for data without times.
        hold: The rows are a log of changes, and each value lasts until the next row.
        merge: The rows are one series, whatever they look like: sort them by their times, and
            average those that share one.
        across: Each row is a series. `value` names the one to read.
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
    """Read the series of a table once, to search them many times. See `read` and `search`."""
    reading = Reading.of(time, value, options, by, each)
    if not reading.is_grouped:
        raise ShapegrepError(
            "give `by` for a long table, `each` for a wide one, or `across` if each row is a series"
        )
    return as_groups(source, reading)


def as_series(
    data: Any,
    time: Any = None,
    value: Columns = None,
    role: str = "the data",
    **options: Unpack[FileOptions],
) -> Series:
    """Accept whatever `search` does. `role` is what errors call it."""
    return read_series(data, time, Reading.of(time, value, options), role)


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
        series = replace(series, times=times, timezone=timezone, time_name=None, time_unit=None)
    if not len(series):
        raise ShapegrepError(f"{role} has no samples")
    return series if has_columns(data) and not times_given else timed(series, reading)


@uses_polars
def _from_columns(data: Any, reading: Reading, times_given: bool) -> Series:
    from .columns import series_from_table
    from .files import contents

    with contents(data, reading) as content:
        if isinstance(content, np.ndarray):
            series = _from_array(content, reading, "it")
            if reading.missing is None:
                series = without_far_codes(series)
            return series if times_given else timed(series, reading)
        return series_from_table(content, reading, times_given)


def as_groups(data: Any, reading: Reading) -> Groups:
    if isinstance(data, Groups):
        return data
    if has_columns(data):
        return _groups_from_columns(data, reading)
    return _groups_from_array(data, reading)


def _groups_from_array(data: Any, reading: Reading, is_file: bool = False) -> Groups:
    """A series for each column, or with `across` for each row."""
    if reading.by:
        raise ShapegrepError("`by` names a column, but the data is not a table: leave it out")
    if reading.across:
        rows = data if np.ndim(next(iter(data), 0)) else [data]
        parts = [(str(i), _from_array(row, reading, f"row {i}")) for i, row in enumerate(rows)]
    else:
        whole = _from_array(data, reading, "the data")
        names = whole.names or [f"column_{i + 1}" for i in range(whole.columns.shape[1])]
        columns = (replace(whole, values=values, names=(), notes=()) for values in whole.columns.T)
        parts = list(zip(names, columns, strict=True))
    if not all(len(part) for _, part in parts):
        raise ShapegrepError("the data has no samples")
    if is_file and reading.missing is None:
        parts = [(key, without_far_codes(part)) for key, part in parts]
    return Groups([(key, timed(part, reading)) for key, part in parts], getattr(data, "notes", ()))


@uses_polars
def _groups_from_columns(data: Any, reading: Reading) -> Groups:
    from .columns import groups_from_table
    from .files import contents

    with contents(data, reading) as content:
        return (
            _groups_from_array(content, reading, is_file=True)
            if isinstance(content, np.ndarray)
            else groups_from_table(content, reading)
        )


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
