"""Chooses a table's time and value columns."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..errors import ShapegrepError, listed, quoted, suggestion
from ..series import Array, Series
from .arrays import as_numbers
from .times import times_from_column

_TIME_NAMES = ("datetime", "timestamp", "date", "time", "t", "times", "ts", "seconds", "year")
_VALUE_NAMES = ("adjclose", "adjustedclose", "close", "last", "price", "value")
_MISSING = ["", "na", "n/a", "#n/a", "null", "none"]
_LOOKS_LIKE_A_TIME = r"^(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{4}-\d\d$|\d\d?:\d\d)"
_SAMPLE_ROWS = 200


def series_from_table(
    table: pl.DataFrame,
    time: str | None,
    value: str | Sequence[str] | None,
    index: pl.Series | None,
    times_given: bool,
) -> Series:
    """The samples in the table's order. With `times_given`, the caller supplies the times."""
    if not table.height:
        raise ShapegrepError("the table has no rows")
    if value is not None and (not isinstance(value, str | list | tuple) or not value):
        raise ShapegrepError(f"`value` must be a column's name or a list, not {quoted(value)}")
    columns, notes = table.get_columns(), []
    wanted = [value] if isinstance(value, str) else value or []
    channels = [_named("value", str(name), columns) for name in wanted]
    others = [column for column in columns if column.name not in [c.name for c in channels]]
    indexes = [] if index is None else [index]
    if time is not None:
        clock: pl.Series | None = _named("time", time, columns + indexes)
    else:
        clock = _find_time(indexes, others if len(columns) > 1 else [])
    if not channels:
        numeric = [column for column in others if column is not clock and _holds_numbers(column)]
        channels = [_find_value(numeric, [column for column in others if column is not clock])]
        if len(numeric) > 1:
            notes.append(f"searching column {quoted(channels[0].name)}; `value` chooses another")

    arrays = [_numbers(channel) for channel in channels]
    values = as_numbers("the table", arrays[0] if len(arrays) == 1 else np.column_stack(arrays))
    names = tuple(channel.name for channel in channels if channel.name)
    if clock is None or times_given:
        return Series(values, names=names, notes=tuple(notes))
    times, zone = times_from_column(clock)
    if not (times[1:] > times[:-1]).all():
        _refuse_mixed_series(clock, [column for column in others if column is not clock] + indexes)
    return Series(
        values, times, names=names, time_name=clock.name, timezone=zone, notes=tuple(notes)
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _named(argument: str, name: str, columns: list[pl.Series]) -> pl.Series:
    found = [column for column in columns if column.name == name] or [
        column for column in columns if column.name.strip().casefold() == name.strip().casefold()
    ]
    if len(found) != 1:
        names = [column.name for column in columns]
        raise ShapegrepError(
            f"`{argument}` {quoted(name)} is not a column{suggestion(name, names)}: "
            f"the columns are {listed(names)}"
        )
    return found[0]


def _first_texts(column: pl.Series) -> pl.Series:
    return column.drop_nulls().head(_SAMPLE_ROWS).str.strip_chars()


def _holds_times(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_temporal()
    return bool(_first_texts(column).head(1).str.contains(_LOOKS_LIKE_A_TIME).any())


def _holds_numbers(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric() or column.dtype == pl.Boolean
    return bool(_first_texts(column).cast(pl.Float64, strict=False).is_not_null().any())


def _is_named_like_time(column: pl.Series) -> bool:
    if column.name == "T":  # More often a temperature.
        return False
    return _plain(column.name) in _TIME_NAMES


def _find_time(indexes: list[pl.Series], columns: list[pl.Series]) -> pl.Series | None:
    dated = [c for c in indexes if _holds_times(c)] or [c for c in columns if _holds_times(c)]
    named = [c for c in dated or columns + indexes if _is_named_like_time(c)]
    found = named or dated
    if len(found) > 1:
        raise ShapegrepError(
            f"several columns could be the time ({listed(column.name for column in found)}): "
            "choose one with `time`, or join them into one"
        )
    return found[0] if found else None


def _find_value(numeric: list[pl.Series], columns: list[pl.Series]) -> pl.Series:
    if len(numeric) == 1 or len(columns) == 1:
        return (numeric or columns)[0]
    for name in _VALUE_NAMES:
        for column in columns:
            if _plain(column.name) == name:
                return column
    if numeric:
        raise ShapegrepError(
            f"several columns hold numbers ({listed(column.name for column in numeric)}): "
            "choose with `value`"
        )
    raise ShapegrepError(
        f"no column holds plain numbers like 1234.5 ({listed(column.name for column in columns)})"
    )


def _numbers(column: pl.Series) -> Array:
    if column.dtype == pl.String:
        texts = column.str.strip_chars()
        column = texts.cast(pl.Float64, strict=False)
        for row in (column.is_null() & texts.is_not_null()).arg_true():
            if texts[row].casefold() not in _MISSING:
                raise ShapegrepError(
                    f"row {row} of column {quoted(column.name)} is {quoted(texts[row])}: "
                    "write a plain number like 1234.5, or leave the cell empty"
                )
    elif column.dtype in (pl.Decimal, pl.Boolean, pl.Null):
        column = column.cast(pl.Float64)
    elif not column.dtype.is_numeric():
        raise ShapegrepError(
            f"column {quoted(column.name)} holds {column.dtype}, not numbers: "
            "choose another with `value`"
        )
    return np.asarray(column.to_numpy())


def _refuse_mixed_series(clock: pl.Series, columns: list[pl.Series]) -> None:
    """A long table holds several series, told apart by a column of few distinct keys."""
    distinct_times = clock.n_unique()
    if distinct_times > 0.9 * len(clock):
        return
    for column in columns:
        if column.dtype.is_float() or column.dtype == pl.Object:
            continue
        pairs = pl.DataFrame({"time": clock, "key": column}).n_unique()
        if pairs > 0.99 * len(clock) and column.n_unique() <= 4 * len(clock) / distinct_times:
            raise ShapegrepError(
                f"the table holds several series, told apart by column {quoted(column.name)}: "
                "search the rows of one at a time"
            )
