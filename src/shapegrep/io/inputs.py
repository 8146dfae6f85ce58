"""Reads any data that a user may give into memory, as one `Series` or as `Groups` of them.

Data that has columns, such as a file or a data frame, goes through `formats` and `tables`. Those
are imported only then, because they load Polars. Lists and arrays are taken as they are.
"""

import glob
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..model.arrays import as_numbers
from ..model.series import Array, Groups, Series
from ..support.errors import ShapegrepError
from .array_input import as_times, without_markers
from .folders.listing import Folder
from .forks import uses_polars
from .options import Columns, FileOptions, Reading
from .tables.codes import with_codes_judged_by_whole
from .times.timing import timed

if TYPE_CHECKING:
    from .tables.table import Table


def has_columns(data: object) -> bool:
    """Whether the data is a file or a table, rather than a list, an array or a `Series`."""
    module = type(data).__module__
    return (
        isinstance(data, str | os.PathLike | Mapping)
        or module.partition(".")[0] in ("pandas", "polars")
        or module.startswith(__package__)  # It is a table that has been opened already.
        or hasattr(data, "__arrow_c_stream__")
        or hasattr(data, "__arrow_c_array__")
    )


def as_series(
    data: Any,
    time: Any = None,
    value: Columns = None,
    role: str = "the data",
    **options: Unpack[FileOptions],
) -> Series:
    """One series, from the arguments that `search` accepts. `role` is what errors call it."""
    return read_series(data, time, Reading.of(time, value, options), role)


def read_series(data: Any, time: Any, reading: Reading, role: str = "the data") -> Series:
    """One series in time order, from any kind of data. `time` may be the times themselves."""
    times_given = time is not None and not isinstance(time, str)
    is_table = has_columns(data)
    if is_table:
        series = _series_from_columns(data, reading, times_given)
    else:
        reading.refuse_sql()
        series = _series_from_array(data, reading, role)
    if times_given:
        times, timezone = as_times(time)
        series = replace(series, times=times, timezone=timezone, time_name=None, time_unit=None)
    if not len(series):
        raise ShapegrepError(f"{role} has no samples")
    if is_table and not times_given:
        return series  # It was put in time order as it was read.
    return timed(series, reading)


def _contents(data: Any, reading: Reading) -> "AbstractContextManager[Table | Array]":
    """Open a folder, a file or another library's table."""
    from .formats.files import contents

    folder = Folder.of(data)
    if folder is None:
        return contents(data, reading)
    from .folders.opening import folder_contents

    return folder_contents(folder, reading)


@uses_polars
def _series_from_columns(data: Any, reading: Reading, times_given: bool) -> Series:
    from .tables.in_memory import series_from_table

    with _contents(data, reading) as content:
        if not isinstance(content, np.ndarray):
            return series_from_table(content, reading, times_given)
        series = _series_from_array(content, reading, "it")
        if reading.seeks_codes:  # An array in a file may hold codes, unlike one in memory.
            series = with_codes_judged_by_whole(series)
        return series if times_given else timed(series, reading)


def _series_from_array(data: Any, reading: Reading, role: str) -> Series:
    """A list, an array or a `Series` as a series, in its own order."""
    for option, column in (("value", reading.value), ("time", reading.time)):
        if column is not None:
            raise ShapegrepError(
                f"`{option}` names a column, but {role} is not a table: leave it out"
            )
    if isinstance(data, Series):
        times = None if data.times is None else as_times(data.times)[0]
        series = replace(data, values=as_numbers(role, data.values), times=times)
        series = series.with_channels(reading.pattern_columns)
    else:
        series = Series(as_numbers(role, data))
    values, _ = without_markers(series.values, reading.markers)
    return replace(series, values=values)


def as_groups(data: Any, reading: Reading) -> Groups:
    """Several series, each in time order: one for each key, column or row of the data."""
    if has_columns(data):
        return _groups_from_columns(data, reading)
    reading.refuse_sql()
    if isinstance(data, Groups):
        names = reading.pattern_columns
        members = [(key, series.with_channels(names)) for key, series in data.members]
        return Groups(members, data.notes)
    return _groups_from_array(data, reading, seeks_codes=False)


@uses_polars
def _groups_from_columns(data: Any, reading: Reading) -> Groups:
    from .tables.in_memory import groups_from_table

    with _contents(data, reading) as content:
        if isinstance(content, np.ndarray):
            return _groups_from_array(content, reading, reading.seeks_codes)
        return groups_from_table(content, reading)


def _groups_from_array(data: Any, reading: Reading, seeks_codes: bool) -> Groups:
    """A series for each column, or with `across` for each row."""
    if reading.by:
        raise ShapegrepError("`by` names a column, but the data is not a table: leave it out")
    members = _each_row(data, reading) if reading.across else _each_column(data, reading)
    if not all(len(series) for _, series in members):
        raise ShapegrepError("the data has no samples")
    if seeks_codes:
        members = [(key, with_codes_judged_by_whole(series)) for key, series in members]
    members = [(key, timed(series, reading)) for key, series in members]
    return Groups(members, getattr(data, "notes", ()))


def _each_row(data: Any, reading: Reading) -> list[tuple[str, Series]]:
    """Each row, under its number. The rows may differ in length, and a flat list is one row."""
    is_nested = np.iterable(data) and np.ndim(next(iter(data), 0)) > 0
    rows = data if is_nested else [data]
    return [
        (str(number), _series_from_array(row, reading, f"row {number}"))
        for number, row in enumerate(rows)
    ]


def _each_column(data: Any, reading: Reading) -> list[tuple[str, Series]]:
    """Each channel as a series of its own, under its name."""
    series = _series_from_array(data, reading, "the data")
    channels = [replace(series, values=values, names=(), notes=()) for values in series.columns.T]
    names = series.names
    if not names:
        names = tuple(f"column_{number}" for number in range(1, len(channels) + 1))
    return list(zip(names, channels, strict=True))


def several_paths(data: object) -> list[str] | None:
    """The files of a list of paths, or of a glob. None for a single path, or anything else."""
    is_list = isinstance(data, list | tuple)
    items: Any = data if is_list else [data]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return None
    given = [os.fspath(item) for item in items]
    paths = [path for pattern in given for path in _expanded(pattern)]
    if not is_list and paths == given:
        return None
    return list(dict.fromkeys(paths))


def _expanded(path: str) -> list[str]:
    """The files that a glob matches. A path that is no glob, or matches nothing, stays as it is."""
    pattern = os.path.expanduser(path)
    is_glob = glob.escape(pattern) != pattern and not os.path.lexists(pattern)
    matches = sorted(glob.glob(pattern, recursive=True)) if is_glob else []
    # A pattern like "**" matches folders and also their files, which are not to be read twice.
    parents = {os.path.dirname(match.rstrip(os.sep)) for match in matches}
    matches = [match for match in matches if match.rstrip(os.sep) not in parents]
    return matches if matches else [path]
