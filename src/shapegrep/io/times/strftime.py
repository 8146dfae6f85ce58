"""Parses times in a strftime format, which the user gives or a name like YYYYMMDD spells out."""

import re
from typing import Any

import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..tables.names import stamp_format
from ..tables.table import HEAD_ROWS
from .time_texts import as_time_text, first_unread_row, mostly_match, with_words_as_nulls

# Each pattern matches the format codes that supply one part of a time, with any flag for padding.
_HOUR_CODE = re.compile("%[-_0]?[HIkl]")
_MINUTE_CODE = re.compile("%[-_0]?[MRTXrcs+]")
_DATE_CODE = re.compile("%[-_0]?[YyFDsdjcxv+]")


def parse_with_format(texts: pl.Series, time_format: str) -> pl.Series:
    """Parse texts as datetimes or, if the format has no date, as durations since midnight."""
    try:
        parsed = _parse_or_null(texts, time_format)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise ShapegrepError(
            f"`time_format` {quoted(time_format)} is not valid ({quoted(cause)})"
        ) from None
    row = first_unread_row(texts, parsed)
    if row is not None:
        raise ShapegrepError(
            f"row {row} of the time column {quoted(texts.name)} is "
            f"{quoted(texts[row])}, which does not fit `time_format` {quoted(time_format)}"
        )
    return parsed


def _parse_or_null(texts: pl.Series, time_format: str) -> pl.Series:
    # Python's %f is a fraction of a second, but Polars' is a count of nanoseconds.
    polars_format = time_format.replace(".%f", "%.f")
    if _HOUR_CODE.search(time_format) and not _MINUTE_CODE.search(time_format):
        # Polars wants minutes with every hour.
        polars_format += "|%M"
        texts = texts + "|00"
    if not _DATE_CODE.search(time_format):
        return texts.str.to_time(polars_format, strict=False).cast(pl.Duration("ns"))
    unit: Any = "ns" if texts.str.contains(r"\.\d{7}").any() else "us"
    return texts.str.to_datetime(polars_format, time_unit=unit, strict=False)


def name_spells_format(cells: pl.Series) -> bool:
    """Tell whether the cells are digits in the form that a name like DDMMYYYY spells out."""
    if not stamp_format(cells.name) or cells.dtype.is_temporal():
        return False
    # A cell that was stored as a number may have lost a leading zero.
    digits = _digits_spelled_by(cells.name)
    return mostly_match(as_time_text(cells.head(HEAD_ROWS)), rf"^\d{{{digits - 1},{digits}}}$")


def parse_as_name_spells(cells: pl.Series) -> pl.Series:
    """Parse a column for which `name_spells_format` holds."""
    time_format = stamp_format(cells.name)
    assert time_format is not None
    texts = as_time_text(cells).str.zfill(_digits_spelled_by(cells.name))
    return parse_with_format(with_words_as_nulls(texts), time_format)


def _digits_spelled_by(name: str) -> int:
    return len(name.strip("#<> "))
