"""Matches as Polars and pandas data frames.

Importing this module loads Polars, so it is imported only when a data frame is asked for.
"""

from collections.abc import Callable
from datetime import timezone
from typing import Any

import numpy as np
import polars as pl

from ..io.forks import uses_polars
from ..io.formats.frames import as_column
from ..io.times.zones import zone_name
from ..model.match import Match, MatchList
from ..model.moments import in_utc
from ..model.schema import ColumnGroup, ResultColumn, ValueKind, columns_in
from ..model.series import Array, Key, Series
from .numbered import TIME_ENDINGS, corner_columns, part_columns

# The type of each kind of column whose type does not depend on the data.
_FIXED_TYPES: dict[ValueKind, Any] = {
    ValueKind.ROW: pl.Int64,
    ValueKind.ROWS: pl.List(pl.Int64),
    ValueKind.NUMBER: pl.Float64,
    ValueKind.FLAG: pl.Boolean,
    ValueKind.TEXT: pl.String,
}

# The sample of a match's window whose time each of these columns holds. Taking the times from the
# window's own array keeps their type and their unit.
_SAMPLE_OF_TIME: dict[str, Callable[[Match], int]] = {
    "start": lambda match: 0,
    "end": lambda match: -1,
    "at": lambda match: match.at_sample,
}


def polars_frame(matches: MatchList, corners: bool, any_key: str | None = None) -> pl.DataFrame:
    """Return a row for each match, with the columns of the corners last if they are wanted.

    `any_key` is the key of any series that was searched. With no matches, it alone shows the type
    of the column of keys.
    """
    groups = matches.column_groups
    if matches and matches[0].known_at is not None:
        groups |= ColumnGroup.ALERT

    frame = pl.DataFrame([_column(matches, column, any_key) for column in columns_in(groups)])
    return frame.with_columns(_numbered_columns(matches, frame["at"].dtype, corners))


def _column(matches: MatchList, column: ResultColumn, any_key: str | None) -> pl.Series:
    if column.kind is ValueKind.TIME:
        return _time_column(matches, column)

    values = [column.value_of(match) for match in matches]
    if column.kind is ValueKind.KEY:
        return _key_column(column.name, values, any_key)
    if column.kind is ValueKind.CHANNEL:
        is_numbered = bool(values) and isinstance(values[0], int)
        return pl.Series(column.name, values, pl.Int64 if is_numbered else pl.String)
    if column.kind is ValueKind.MEASURE:
        series = matches[0].window if matches else matches.series
        has_one_channel = series.columns.shape[1] == 1
        dtype = pl.Float64 if has_one_channel else pl.List(pl.Float64)
        return pl.Series(column.name, values, dtype)
    return pl.Series(column.name, values, _FIXED_TYPES[column.kind])


def _key_column(name: str, keys: list[str | None], any_key: str | None) -> pl.Series:
    """Return the keys in the type of the column that they came from, or else as text."""
    if not keys and isinstance(any_key, Key):
        return pl.Series(name, [], any_key.kind)
    typed_keys = [key for key in keys if isinstance(key, Key)]
    if typed_keys:
        return pl.Series(name, [key.value for key in typed_keys], typed_keys[0].kind)
    return pl.Series(name, keys, pl.String)


def _time_column(matches: MatchList, column: ResultColumn) -> pl.Series:
    """Return a column of times, in the zone of the series if it has one."""
    times = _times(matches, column)
    if times is None:
        return pl.Series(column.name, [None] * len(matches))

    result = as_column(times, column.name)
    zone = matches.series.timezone
    if zone and result.dtype == pl.Datetime:
        return result.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_name(zone))
    return result


def _times(matches: MatchList, column: ResultColumn) -> Array | None:
    """Return a column's times, or None if the data has none.

    The times are in UTC if there is a zone. They are text if the series have different kinds.
    """
    if not matches:
        return None if matches.series.times is None else matches.series.times[:0]

    window_times: list[Any] = [match.window.times for match in matches]
    if len({_kind_of_times(times) for times in window_times}) > 1:
        moments = [column.value_of(match) for match in matches]
        return np.array([None if moment is None else str(moment) for moment in moments], object)

    if column.name not in _SAMPLE_OF_TIME:
        moments = [in_utc(column.value_of(match)) for match in matches]
        return np.array(moments, None if window_times[0] is None else window_times[0].dtype)

    if window_times[0] is None:
        return None
    samples = map(_SAMPLE_OF_TIME[column.name], matches)
    # Slicing twice gives an array of one time, also for the sample -1.
    singles = [times[sample:][:1] for times, sample in zip(window_times, samples, strict=True)]
    return np.concatenate(singles)


def _kind_of_times(times: Array | None) -> str | None:
    """Tell dates, lengths of time and numbers apart. Integers and floats can share a column."""
    if times is None:
        return None
    return "number" if times.dtype.kind in "iuf" else times.dtype.kind


def _numbered_columns(matches: MatchList, time_type: pl.DataType, corners: bool) -> list[pl.Series]:
    """Return the columns of parts and corners, whose times have the type of the frame's others."""
    is_text = time_type == pl.String  # Times are text if the series have different kinds of them.

    def time_of(series: Series, sample: int) -> Any:
        if series.times is None:
            return None
        return str(series.time_at(sample)) if is_text else series.times[sample]

    cells_by_name = part_columns(matches, time_of)
    if corners:
        cells_by_name |= corner_columns(matches, time_of)
    columns = []
    for name, values in cells_by_name.items():
        if name.endswith(TIME_ENDINGS):
            columns.append(_times_with_nulls(name, values, time_type))
        else:
            columns.append(pl.Series(name, values))
    return columns


def _times_with_nulls(name: str, times: list[Any], time_type: pl.DataType) -> pl.Series:
    """Return the times of one corner or part, with a null for each match that lacks it."""
    column = pl.Series(name, [None] * len(times), time_type)
    ranks = [rank for rank, time in enumerate(times) if time is not None]
    if not ranks:
        return column
    # Times with a zone are held in UTC, and a cast only gives them that zone.
    known_times = as_column([times[rank] for rank in ranks], name).cast(time_type)
    return column.scatter(ranks, known_times)


def pandas_frame(matches: MatchList, corners: bool) -> Any:
    """Return the table of `polars_frame` as a pandas data frame."""
    import pandas as pd

    # After a fork, `_numpy_columns` runs in another process, which should not be sent the data.
    without_data = type(matches)(tuple(matches), matches.series.between(0, -1), {}, ())
    frame = pd.DataFrame(_numpy_columns(without_data, corners))

    zone = matches.series.timezone
    if zone:
        pandas_zone = zone if isinstance(zone, timezone) else zone_name(zone)
        for name in frame.select_dtypes("datetime"):
            frame[name] = frame[name].dt.tz_localize("UTC").dt.tz_convert(pandas_zone)
    return frame


@uses_polars
def _numpy_columns(matches: MatchList, corners: bool) -> dict[str, Array]:
    return {column.name: column.to_numpy() for column in polars_frame(matches, corners)}
