"""Turns files, tables and arrays into a `Series`. Polars is imported only for files and tables."""

import glob
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..model.arrays import as_numbers
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError
from .arrays import as_times, without_markers
from .forks import uses_polars
from .options import Columns, FileOptions, Reading
from .tables.codes import without_far_codes
from .times.timing import timed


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
    """One series in time order, from any kind of data. `time` may be the times themselves."""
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
    from .formats.files import contents
    from .tables.columns import series_from_table

    with contents(data, reading) as content:
        if isinstance(content, np.ndarray):
            series = _from_array(content, reading, "it")
            if reading.seeks_codes:
                series = without_far_codes(series)
            return series if times_given else timed(series, reading)
        return series_from_table(content, reading, times_given)


def as_groups(data: Any, reading: Reading) -> Groups:
    if isinstance(data, Groups):
        names = reading.pattern_columns
        return Groups([(key, part.with_channels(names)) for key, part in data.members], data.notes)
    if has_columns(data):
        return _groups_from_columns(data, reading)
    return _groups_from_array(data, reading)


def _groups_from_array(data: Any, reading: Reading, is_file: bool = False) -> Groups:
    """A series for each column, or with `across` for each row."""
    if reading.by:
        raise ShapegrepError("`by` names a column, but the data is not a table: leave it out")
    if reading.across:
        rows = data if np.iterable(data) and np.ndim(next(iter(data), 0)) else [data]
        parts = [(str(i), _from_array(row, reading, f"row {i}")) for i, row in enumerate(rows)]
    else:
        whole = _from_array(data, reading, "the data")
        names = whole.names or [f"column_{i + 1}" for i in range(whole.columns.shape[1])]
        columns = (replace(whole, values=values, names=(), notes=()) for values in whole.columns.T)
        parts = list(zip(names, columns, strict=True))
    if not all(len(part) for _, part in parts):
        raise ShapegrepError("the data has no samples")
    if is_file and reading.seeks_codes:
        parts = [(key, without_far_codes(part)) for key, part in parts]
    return Groups([(key, timed(part, reading)) for key, part in parts], getattr(data, "notes", ()))


@uses_polars
def _groups_from_columns(data: Any, reading: Reading) -> Groups:
    from .formats.files import contents
    from .tables.columns import groups_from_table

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
        series = series.with_channels(reading.pattern_columns)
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
        or type(data).__module__.startswith(__package__)
        or hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
    )
