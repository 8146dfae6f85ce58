"""The public functions that read a file or a table once, for several searches."""

from typing import Any, Unpack

from ..io.inputs import as_groups, as_series, has_columns
from ..io.options import Columns, FileOptions, Reading
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError
from ..support.options import check_names, takes_options
from .options import check_names_for_one_series


@takes_options
def read(
    source: Any, time: str | None = None, value: Columns = None, **options: Unpack[FileOptions]
) -> Series:
    """Read a file or a table, as `search` does.

    Args:
        source: A path to CSV or other text, Parquet, Arrow, Excel, JSON Lines or .npy, which may be
            packed; a folder of such files; "-" for standard input; or a pandas, Polars or Arrow
            table.
        time: The time column. By default, the column of dates or the one named like a time.
        value: The column to search, or a list for several channels. By default, the only column
            of numbers, or the conventional one such as "close". With `across`, it names the row.
        **options: Those of `FileOptions`.

    Returns:
        The series, in order of time, with notes on anything that was assumed.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> len(sunspots), sunspots.names
        (3126, ('sunspots',))
    """
    check_names_for_one_series(options, read)
    if not has_columns(source):
        raise ShapegrepError(f"`source` must be a path or a table, not a {type(source).__name__}")
    return as_series(source, time, value, **options)


@takes_options
def read_groups(
    source: Any,
    time: str | None = None,
    value: Columns = None,
    *,
    by: Columns = None,
    each: bool = False,
    **options: Unpack[FileOptions],
) -> Groups:
    """Read the several series of a table once, to search them many times.

    Args:
        source: A path or a table, as `read` takes.
        time: The time column.
        value: The column to search, or a list for several channels.
        by: The column, or columns, whose keys tell apart the series of a long table.
        each: Take each column of numbers, or each of `value`, as a series of its own.
        **options: Those of `FileOptions`.

    Returns:
        The series, each with its key.

    Example:
        >>> import polars as pl
        >>> import shapegrep as sg
        >>> table = pl.DataFrame({"pump": ["a", "a", "b", "b"], "flow": [1.0, 2.0, 3.0, 4.0]})
        >>> [key for key, series in sg.read_groups(table, by="pump").members]
        ['a', 'b']
    """
    check_names(options, read_groups)
    reading = Reading.of_table({**options, "time": time, "value": value, "by": by, "each": each})
    if not reading.is_grouped:
        raise ShapegrepError(
            "give `by` for a long table, `each` for a wide one, or `across` if each row is a series"
        )
    return as_groups(source, reading)
