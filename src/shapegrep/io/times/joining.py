"""Joins several columns that give a time together into one column of text."""

import polars as pl

from ..options import Reading
from ..tables.names import is_hour_name, words_of
from .numerals import from_numbers
from .strftime import name_spells_format, parse_as_name_spells
from .time_texts import as_time_text
from .zones import is_zone_column

# These stand before the month, the day, the hour, the minute and the second.
_FIELD_SEPARATORS = ["-", "-", " ", ":", ":"]


def join_time_columns(columns: list[pl.Series]) -> pl.Series:
    """Join two or more columns into stamps like "2024-03-07 18:30 EST".

    The columns are a date and a time of day; a date, an hour and perhaps a minute; or a year, a
    month and so on. A column of zones may come last, also after a single column of stamps.
    """
    if is_zone_column(columns[-1]):
        *others, zones = columns
        stamps = join_time_columns(others) if len(others) > 1 else others[0].cast(pl.String)
        return stamps + " " + as_time_text(zones).fill_null("")
    if words_of(columns[0].name) == ["year"]:
        return _join_calendar_fields(columns)
    return _join_dates_and_clocks(_date_texts(columns[0]), _clock_texts(columns[1:]))


def _join_calendar_fields(columns: list[pl.Series]) -> pl.Series:
    stamps, *fields = map(as_time_text, columns)
    for separator, field in zip(_FIELD_SEPARATORS, fields, strict=False):
        stamps = stamps + separator + field.str.zfill(2)
    ends_with_hour = len(columns) == 4
    return stamps + ":00" if ends_with_hour else stamps


def _date_texts(column: pl.Series) -> pl.Series:
    """Write a column of dates so that a time of day can follow each."""
    if name_spells_format(column):
        dates = as_time_text(parse_as_name_spells(column))
    else:
        dates = as_time_text(column)
    are_spreadsheet_days = dates.str.contains(r"^\d{5}$").all()
    if are_spreadsheet_days:
        axis = from_numbers(dates.cast(pl.Int64), Reading(time_format="excel"))
        dates = as_time_text(pl.Series(column.name, axis.times))
    # Some exports write every date with the time of midnight.
    return dates.str.replace(r"[ Tt]00:00(:00)?(\.0+)?$", "")


def _clock_texts(columns: list[pl.Series]) -> pl.Series:
    """Write the times of day, or the hours and any minutes, with colons."""
    clocks = as_time_text(columns[0])
    if is_hour_name(columns[0].name):
        minutes = as_time_text(columns[1]).str.zfill(2) if len(columns) > 1 else "00"
        clocks = clocks + ":" + minutes
    if clocks.str.contains(r"^\d{1,6}$").all():
        # Bare digits like 93000 or 930 become 09:30:00 or 09:30.
        have_seconds = clocks.str.len_bytes().gt(4).any()
        clocks = clocks.str.zfill(6 if have_seconds else 4)
        clocks = clocks.str.replace_all(r"\d\d", ":$0").str.slice(1)
    return clocks


def _join_dates_and_clocks(dates: pl.Series, clocks: pl.Series) -> pl.Series:
    has_clock = clocks.is_not_null()
    # A date may be written only once, in the first row of its day.
    dates = dates.forward_fill().zip_with(has_clock, dates)
    # A date without a time of day stands for itself, unless other rows give times on that day.
    day_has_clocks = dates.is_in(dates.filter(has_clock).implode()).fill_null(True)
    return (dates + " " + clocks).zip_with(day_has_clocks, dates)
