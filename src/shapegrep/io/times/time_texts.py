"""Operations on a column of times as text, which the parsers share."""

from collections.abc import Callable

import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..tables.cells import tidied
from ..tables.table import HEAD_ROWS, as_written


def as_time_text(cells: pl.Series) -> pl.Series:
    """Write a column that holds a date, a time of day or a part of either as text."""
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_nanoseconds().cast(pl.Time, strict=False)
    if cells.dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if cells.dtype.is_temporal():
        return cells.dt.to_string("%Y-%m-%d")
    return as_written(cells).str.strip_suffix(".0").replace("", None)


def with_words_as_nulls(texts: pl.Series) -> pl.Series:
    """Blank the cells without a digit, since their rows have no time. Raises if none is left."""
    has_digit = texts.str.contains(r"\d").fill_null(True)
    texts = texts.set(~has_digit, None)
    if not texts.count():
        raise not_times_error(texts.name)
    return texts


def first_filled(cells: pl.Series) -> pl.Series:
    """Return the first cells that are not null, by which the column's form is judged."""
    return cells.drop_nulls().head(HEAD_ROWS)


def mostly_match(texts: pl.Series, pattern: str) -> bool:
    return texts.str.contains(pattern).sum() > len(texts) / 2


def parse_distinct(texts: pl.Series, parse: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """Parse each distinct text once, and return the result for every row.

    A column of stamps repeats its dates and its times of day very often, so this saves most work.
    """
    distinct = texts.unique().alias("text")
    results = parse(tidied(distinct)).with_columns(distinct)
    rows = texts.to_frame("text").join(results, on="text", how="left", maintain_order="left")
    return rows.drop("text")


def first_unread_row(texts: pl.Series, parsed: pl.Series) -> int | None:
    """Return the first row that has a text but no result, if there is one."""
    rows = (texts.is_not_null() & parsed.is_null()).arg_true()
    return int(rows[0]) if len(rows) else None


def unreadable_time_error(texts: pl.Series, row: int) -> ShapegrepError:
    return ShapegrepError(
        f"row {row} of the time column {quoted(texts.name)} is {quoted(texts[row])}: "
        "correct it, or give the column's form with `time_format`"
    )


def not_times_error(column_name: str) -> ShapegrepError:
    return ShapegrepError(
        f"column {quoted(column_name)} holds neither times nor numbers: choose another with `time`"
    )
