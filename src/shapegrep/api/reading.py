"""The public functions that read a file or a table once, for several searches."""

from typing import Any, Unpack

from ..io.inputs import as_groups, as_series, has_columns
from ..io.options import Columns, FileOptions, Reading
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError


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
            like -9999 that cannot be measurements; an empty list keeps those.
        decimal: "." or ",", where the numbers do not show it.
        encoding: Of a text file that is not UTF-8, UTF-16 or Western European.
        sheet: A workbook's sheet, by name or counted from 1.
        rate, step: The samples in a second, or the time between them, in place of any times.
        hold: The rows are a log of changes, and each value lasts until the next row.
        merge: The rows are one series, whatever they look like: sort them by their times, and
            average those that share one.
        across: Each row is a series. `value` names the one to read.
        keep: Other columns to keep beside the values, for rules and pictures.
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
