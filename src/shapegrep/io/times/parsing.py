"""Turns one column or several into a time axis, by choosing the parser that their cells need."""

import re
from collections.abc import Callable
from datetime import tzinfo
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..forks import uses_polars
from ..formats.frames import as_column
from ..options import Reading
from ..tables.cells import Hint
from ..tables.names import unit_in, words_of
from ..tables.numbers import numbers_from_text
from ..tables.table import as_array, as_written, is_text_type
from .dates import parse_dates
from .joining import join_time_columns
from .numerals import TimeAxis, from_numbers
from .strftime import name_spells_format, parse_as_name_spells, parse_with_format
from .time_texts import (
    as_time_text,
    first_filled,
    first_unread_row,
    mostly_match,
    not_times_error,
    unreadable_time_error,
    with_words_as_nulls,
)
from .times_of_day import parse_clock_readings
from .zones import as_zone, local_to_utc, zone_of_offsets

# Polars can parse this common part of ISO 8601 while it reads a file.
_PLAIN_ISO = re.compile(
    r"""
    [12][0-9]{3} - [0-9]{2} - [0-9]{2}
    (?: (?P<separator> [ Tt] )
        \d\d : \d\d
        (?P<seconds> : \d\d (?: \.\d+ )? )?
        (?P<utc> Z | \+00:?00 )?
    )?
    """,
    re.VERBOSE,
)

# This matches a number with either decimal mark. It and the patterns below are in Polars' syntax.
_NUMERAL = r"^[-+]?[\d,]*\.?[\d,]*([eE][-+]?\d+)?$"
# This matches the start of 18:30, or of a timer at 120:05.
_CLOCK_WITH_COLONS = r"^\d+:\d\d"
# This matches 18.30.00.
_CLOCK_WITH_DOTS = r"^\d\d?\.[0-5]\d\.[0-5]\d$"
# This matches the start of a date like 7.03.24.
_DAY_AND_MONTH_WITH_DOTS = r"^(0?[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\."
# This matches seconds since 1970, with any decimals.
_UNIX_SECONDS = r"^\d{9,10}(\.\d*)?$"
# A float would round seconds since 1970 that have this many decimals.
_TOO_FINE_FOR_A_FLOAT = r"^[0-9]{9,}\.[0-9]{7}"


def axis_from(
    columns: list[pl.Series], reading: Reading, keys: pl.Series | None = None
) -> TimeAxis:
    """Read the times that some columns give together.

    Args:
        columns: One column of times, or several, such as a date and a time of day.
        reading: The user's choices, of which the format, the order of day and month, the decimal
            mark and the zone apply.
        keys: In a long table, the series of each row. When summer time ends, each series passes
            through the repeated hour on its own.
    """
    if len(columns) > 1:
        cells = join_time_columns(columns)
        axis = _from_column(cells, reading)
    else:
        cells = columns[0]
        if not reading.time_format and name_spells_format(cells):
            axis = _from_temporal(parse_as_name_spells(cells))
        else:
            axis = _from_column(cells, reading)

    if axis.times.dtype.kind not in "Mm":
        axis = axis._replace(unit=unit_in([cells.name]))
    if reading.timezone is None:
        return axis

    zone = as_zone(reading.timezone)
    if axis.times.dtype.kind != "M":
        raise ShapegrepError(f"`timezone` needs dates, which column {quoted(cells.name)} lacks")
    instants = axis.times if axis.zone else local_to_utc(axis.times, zone, keys)
    return TimeAxis(instants, zone, axis.notes)


@uses_polars
def times_from_objects(times: Any) -> tuple[Array, tzinfo | None]:
    """Convert a list or an array that was given as `time`, and return it with any zone.

    Numbers stay numbers here, even if they look like dates.
    """
    if not hasattr(times, "__len__"):
        raise ShapegrepError(f"`time` must be a column's name or a list, not {quoted(times)}")
    column = as_column(times, "time")
    time_format = "number" if column.dtype.is_numeric() else None
    axis = axis_from([column], Reading(time_format=time_format))
    return axis.times, axis.zone


def _from_column(cells: pl.Series, reading: Reading) -> TimeAxis:
    dtype = cells.dtype
    if is_text_type(dtype) or (dtype.is_numeric() and _has_strftime_format(reading)):
        return _from_text(as_written(cells), reading)
    if dtype == pl.Decimal:
        return from_numbers(cells.cast(pl.Float64), reading)
    if dtype.is_numeric():
        return from_numbers(cells, reading)
    if dtype == pl.Time:
        return _from_text(as_time_text(cells), reading)
    if dtype.is_temporal():
        return _from_temporal(cells)
    raise not_times_error(cells.name)


def _has_strftime_format(reading: Reading) -> bool:
    return reading.time_format is not None and "%" in reading.time_format


def _from_temporal(cells: pl.Series) -> TimeAxis:
    zone_name = getattr(cells.dtype, "time_zone", None)
    return TimeAxis(as_array(cells), as_zone(zone_name) if zone_name else None, [])


def _from_text(texts: pl.Series, reading: Reading) -> TimeAxis:
    texts = with_words_as_nulls(texts)
    if reading.time_format and _has_strftime_format(reading):
        return _from_temporal(parse_with_format(texts, reading.time_format))
    head = first_filled(texts)
    # Every other `time_format` says what numbers mean.
    if reading.time_format or mostly_match(head, _NUMERAL):
        return _from_numerals(texts, reading)
    if is_clock(head):
        return TimeAxis(parse_clock_readings(texts), None, [])

    dates = parse_dates(texts, reading)
    if dates.offset_minutes is None:
        return TimeAxis(dates.local_times, None, dates.notes)
    instants = dates.local_times - dates.offset_minutes.astype("m8[m]")
    has_time = ~np.isnat(instants)
    zone = zone_of_offsets(instants[has_time], dates.offset_minutes[has_time])
    return TimeAxis(instants, zone, dates.notes)


def is_clock(head: pl.Series) -> bool:
    """Tell whether a column's first cells are times of day, without a date."""
    if head.dtype != pl.String:
        return head.dtype == pl.Time
    if mostly_match(head, _CLOCK_WITH_COLONS):
        return True
    if not mostly_match(head, _CLOCK_WITH_DOTS):
        return False
    # Cells like 10.11.12 are dates if they all can be, unless the column is called just "time".
    could_be_dates = head.str.contains(_DAY_AND_MONTH_WITH_DOTS).all()
    return not could_be_dates or words_of(head.name) == ["time"]


def _from_numerals(texts: pl.Series, reading: Reading) -> TimeAxis:
    integers = texts.cast(pl.Int64, strict=False)
    if integers.count() == texts.count():
        return from_numbers(integers, reading)
    if reading.time_format in (None, "s") and _are_unix_seconds_with_nanoseconds(texts):
        return from_numbers(_as_whole_nanoseconds(texts), Reading())

    hint = Hint(None, "," if texts.str.contains(",").any() else ".")
    numbers, _ = numbers_from_text(texts, reading.decimal, lambda: hint)
    unread_row = first_unread_row(texts, numbers)
    if unread_row is not None:
        raise unreadable_time_error(texts, unread_row)
    return from_numbers(numbers, reading)


def _are_unix_seconds_with_nanoseconds(texts: pl.Series) -> bool:
    return texts.str.contains(_UNIX_SECONDS).all() and texts.str.contains(r"\.\d{7}").any()


def _as_whole_nanoseconds(seconds: pl.Series) -> pl.Series:
    """Convert decimal seconds as text, since a float cannot hold the nanoseconds of Unix time."""
    parts = seconds.str.split_exact(".", 1).struct
    nine_decimals = parts[1].fill_null("").str.pad_end(9, "0").str.head(9)
    return (parts[0] + nine_decimals).cast(pl.Int64, strict=False).alias(seconds.name)


def likely_type(head: pl.Series, reading: Reading) -> Any:
    """Guess from a time column's first texts how Polars can convert it while reading the file.

    Returns:
        A Polars type, or a function that parses an expression, or None to leave it as text.
    """
    if _has_strftime_format(reading) or not len(head):
        return None
    if not head.cast(pl.Int64, strict=False).has_nulls():
        return pl.Int64
    if not head.cast(pl.Float64, strict=False).has_nulls():
        if reading.decimal == "," or head.str.contains(_TOO_FINE_FOR_A_FLOAT).any():
            return None
        return pl.Float64
    first_stamp = _PLAIN_ISO.fullmatch(head[0])
    if first_stamp is None:
        return None
    if first_stamp["separator"] is None:
        return pl.Date
    return _iso_parser(first_stamp, head)


def _iso_parser(first_stamp: re.Match[str], head: pl.Series) -> Callable[[pl.Expr], pl.Expr]:
    """Make a parser for stamps like the first, with as many decimals as the head shows."""
    time_format = f"%Y-%m-%d{first_stamp['separator']}%H:%M"
    if first_stamp["seconds"]:
        has_fractions = head.str.contains(".", literal=True).any()
        time_format += ":%S%.f" if has_fractions else ":%S"
    zone = None
    if first_stamp["utc"]:
        time_format += first_stamp["utc"]
        zone = "UTC"
    unit: Any = "ns" if head.str.contains(r"\.[0-9]{7}").any() else "us"

    def parse(texts: pl.Expr) -> pl.Expr:
        return texts.str.to_datetime(time_format, time_unit=unit, time_zone=zone, cache=False)

    return parse
