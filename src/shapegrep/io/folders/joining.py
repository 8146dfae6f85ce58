"""Joins the parts of a column, which files may have written in different types."""

import re
from typing import Any

import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..tables.cells import NUMBER_PARTS, evident_mark, other_mark
from ..tables.table import HEAD_ROWS, as_written

# Polars has these units of time, of which the first is the finest.
_TIME_UNITS: tuple[Any, ...] = ("ns", "us", "ms")
# With a mark put in, this matches a number like 1.234, which may be a fraction or a whole number.
_AMBIGUOUS_NUMBER = r"^(\D*[1-9]\d{{0,2}}){mark}(\d{{3}})($|[^\d.,eE])"


def end_to_end(columns: list[pl.Series], name: str) -> pl.Series:
    """Join the parts of a column. Parts of unlike types become text, as they would in one file."""
    filled_types = [column.dtype for column in columns if column.count()]
    dtype = _common_type(list(dict.fromkeys(filled_types)) or [columns[0].dtype])
    try:
        parts = [_converted(column, dtype) for column in columns]
    except pl.exceptions.PolarsError:
        types = " and ".join(dict.fromkeys(map(str, filled_types)))
        raise ShapegrepError(
            f"column {quoted(name)} holds {types} in different files: give it one type"
        ) from None
    if dtype == pl.String and len(parts) > 1:
        parts = _with_marks_agreed(parts)
    return pl.concat(parts, rechunk=False)


def _common_type(types: list[pl.DataType]) -> pl.DataType:
    """The type that holds the cells of all those types without loss."""
    if len(types) == 1:
        return types[0]
    if all(dtype.is_integer() for dtype in types):
        return pl.UInt64() if all(dtype.is_unsigned_integer() for dtype in types) else pl.Int64()
    if all(dtype.is_numeric() for dtype in types):
        return pl.Float64()

    units = [getattr(dtype, "time_unit", "ms") for dtype in types]
    finest_unit: Any = min(units, key=_TIME_UNITS.index)
    zones = [getattr(dtype, "time_zone", None) for dtype in types]
    if all(dtype == pl.Duration for dtype in types):
        return pl.Duration(finest_unit)
    if all(dtype in (pl.Date, pl.Datetime) for dtype in types) and (all(zones) or not any(zones)):
        return pl.Datetime(finest_unit, zones[0])
    return pl.String()


def _converted(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if cells.dtype == dtype:
        return cells
    if not cells.count():
        return pl.Series([None], dtype=dtype).new_from_index(0, len(cells))
    if dtype != pl.String or not cells.dtype.is_float():
        return cells.cast(dtype)
    return _unambiguous(as_written(cells), ".")


def _with_marks_agreed(texts: list[pl.Series]) -> list[pl.Series]:
    """If some files have decimal commas and others points, let each settle its own numbers."""
    if not any(part.head(HEAD_ROWS).str.contains(r"\d,\d").any() for part in texts):
        return texts
    heads = (part.head(HEAD_ROWS).str.extract_groups(NUMBER_PARTS) for part in texts)
    marks = [evident_mark(head.struct["digits"]) for head in heads]
    if not {".", ","}.issubset(marks):
        return texts
    return [
        _unambiguous(part, mark) if mark else part for part, mark in zip(texts, marks, strict=True)
    ]


def _unambiguous(texts: pl.Series, decimal: str) -> pl.Series:
    """Write a number like 1.234 as 1234e-3 or as 1234, which no other cell can put in doubt."""
    fraction = _AMBIGUOUS_NUMBER.format(mark=re.escape(decimal))
    thousands = _AMBIGUOUS_NUMBER.format(mark=re.escape(other_mark(decimal)))
    return texts.str.replace(fraction, "${1}${2}e-3${3}").str.replace(thousands, "${1}${2}${3}")
