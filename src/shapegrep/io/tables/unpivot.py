"""Reshapes a calendar table, so that it has a row for each sample.

Such a table has a year in each row with its months or quarters across, or a day with its hours.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from ...support.errors import quoted
from ..formats.frames import side_by_side
from ..options import Reading, names_in
from .across import FEWEST_HEADER_TIMES, end_to_end, value_names_a_column
from .cells import CALENDAR_WORD, MONTHS, TIME, WORD
from .names import words_of
from .table import Column, Table


class _Pivot(NamedTuple):
    """The layout of a calendar table.

    Attributes:
        period: The column that holds each row's year or day.
        parts: The columns of samples, each with its month's number or its time of day.
        keys: The columns that may tell series apart.
        is_daily: Whether the periods are days, rather than years.
    """

    period: Column
    parts: dict[Column, str]
    keys: list[Column]
    is_daily: bool


def unpivoted(table: Table, reading: Reading) -> Table:
    """A calendar table with a row for each sample. Any other table is returned as it is."""
    pivot = _find_pivot(table, reading)
    if pivot is None:
        return table
    table.is_timed = True
    cells = table.fetch(dict.fromkeys([pivot.period, *pivot.keys, *pivot.parts]))
    row_count = len(cells[pivot.period])
    part_count = len(pivot.parts)

    source_rows = np.repeat(np.arange(row_count), part_count)
    periods = cells[pivot.period].gather(source_rows)
    parts = list(pivot.parts.values()) * row_count
    keys = [cells[key].gather(source_rows) for key in pivot.keys]
    # The samples are joined column by column, and then put in order row by row.
    values = end_to_end([cells[column] for column in pivot.parts])
    row_by_row = np.arange(row_count * part_count).reshape(part_count, -1).T.ravel()

    long_table = side_by_side(
        [
            periods.alias("date" if pivot.is_daily else "year"),
            pl.Series("time" if pivot.is_daily else "month", parts),
            values.gather(row_by_row).alias("value"),
            *keys,
        ]
    )
    long_table.decimal_hint = table.decimal_hint
    first_part = next(iter(pivot.parts))
    long_table.notes = (*table.notes, f"read the columns from {quoted(first_part.name)} on across")
    return long_table


def is_calendar_table(table: Table, reading: Reading) -> bool:
    """Whether `unpivoted` would reshape the table."""
    return _find_pivot(table, reading) is not None


def _find_pivot(table: Table, reading: Reading) -> _Pivot | None:
    """The table's layout, if it is a calendar table and the user has asked for no other."""
    if reading.each or reading.across or len(table.columns) <= FEWEST_HEADER_TIMES:
        return None
    parts = {}
    for column in table.columns:
        if part := _part_of_period(column.name):
            parts[column] = part
    has_repeats = len(set(parts.values())) < len(parts)
    if has_repeats or len(parts) < FEWEST_HEADER_TIMES:
        return None

    is_daily = ":" in next(iter(parts.values()))
    others = [column for column in table.columns if column not in parts]
    if is_daily:
        periods = [column for column in others if column.kind == TIME]
    else:
        periods = [column for column in others if _holds_years(column)]
    if not periods or value_names_a_column(table, reading):
        return None
    named_keys = [table.named("by", name) for name in names_in(reading.by)]
    keys = [column for column in others if column.kind == WORD or column in named_keys]
    return _Pivot(periods[0], parts, keys, is_daily)


def _part_of_period(name: str) -> str | None:
    """The number of the month at which a month or a quarter starts, or the time of day."""
    name = name.strip().lower()
    if name[:3] in MONTHS and re.match(CALENDAR_WORD, name):
        return str(MONTHS.index(name[:3]) + 1)
    if re.fullmatch("q[1-4]", name):
        quarter = int(name[1])
        return str(3 * quarter - 2)
    return name if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", name) else None


def _holds_years(column: Column) -> bool:
    is_named_year = not {"year", "yr"}.isdisjoint(words_of(column.name))
    if not (column.is_unnamed or is_named_year):
        return False
    is_year = column.head.cast(pl.String).str.contains(r"^\d{4}(\.0)?$")
    return is_year.sum() > len(is_year) / 2
