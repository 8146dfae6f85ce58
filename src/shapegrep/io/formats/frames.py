"""Converts the tables and columns of pandas, Polars, Arrow and plain Python to our `Table`.

pandas and PyArrow are never imported, so their objects are known by their attributes.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..tables.cells import MONTHS
from ..tables.table import Table
from ..tables.typed import in_zone, is_known_zone, typed_column
from .fixed_offsets import allow_fixed_offsets

# pandas stores an index without a name under a name like this.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
# Arrow has one name for a column, so pandas stores a header of several rows as "('a', 'b')".
_TUPLE_OF_NAMES = re.compile(r"\('[^']*'(, '[^']*')+\)")
# This finds each name in such a stored tuple.
_NAME_IN_TUPLE = re.compile("'([^']*)'")
# Arrow prints a type whose zone is a fixed offset like "timestamp[us, tz=+05:30]".
_FIXED_OFFSET_TYPE = re.compile(r"tz=[-+]")

# This maps pandas' periods of a day or less to Polars' units of time.
_PERIOD_UNITS = {"d": "d", "h": "h", "min": "m", "t": "m", "s": "s", "ms": "ms", "us": "us"}
# This gives the months in pandas' monthly, quarterly and yearly (or annual) periods.
_PERIOD_MONTHS = {"m": 1, "q": 3, "y": 12, "a": 12}
# These are pandas' names for the day on which a weekly period ends.
_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]


def as_table(data: Any) -> Table:
    """Convert a dict of columns, or a pandas, Polars or Arrow table or series."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return side_by_side([as_column(cells, str(name)) for name, cells in data.items()])
    if _is_pandas(data):
        return _table_from_pandas(data)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_arrow(data)

    # Polars takes an Arrow table as one column of structs.
    column = _column_from_arrow(data)
    frame = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
    schema = getattr(data, "schema", None)
    metadata = getattr(schema, "metadata", None) or {}
    return from_arrow(frame, metadata.get(b"pandas"))


def as_column(data: Any, name: str) -> pl.Series:
    """Convert a list, array or series to a Polars column, by position and never by label."""
    try:
        if _is_pandas(data):
            return _column_from_pandas(data, name)
        return _column_from_sequence(data, name)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise ShapegrepError(f"{quoted(name)} is not a column of numbers or times") from None


def side_by_side(
    columns: list[pl.Series],
    labels: Sequence[Sequence[str]] | None = None,
    index: Collection[int] = (),
) -> Table:
    """Make a table of columns, whose names need not be distinct.

    Args:
        columns: The columns, all of one length.
        labels: For each column, its name and then its aliases. By default it keeps its own name.
        index: The positions of the columns that label the rows.
    """
    lengths = {len(column) for column in columns}
    if len(lengths) > 1:
        raise ShapegrepError("the table's columns differ in length: make them equal")
    if not labels:
        labels = [(column.name,) for column in columns]
    frame = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    return Table(frame, labels, index)


def _column_from_sequence(data: Any, name: str) -> pl.Series:
    """Convert a list, a tuple, a NumPy array, or anything else that Polars takes as a series."""
    if isinstance(data, list | tuple) and data and isinstance(data[0], np.generic):
        has_text = any(isinstance(cell, str) for cell in data)
        data = np.array(data, object if has_text else None)

    if isinstance(data, np.ndarray) and data.dtype.kind in "Mm":
        # Polars lacks most of NumPy's units of time.
        unit = "ns" if np.datetime_data(data.dtype)[0] == "ns" else "us"
        data = data.astype(f"{data.dtype.kind}8[{unit}]", copy=False)
    elif isinstance(data, np.ndarray) and data.dtype.kind == "O":
        data = data.tolist()

    if isinstance(data, list | tuple):
        return typed_column(name, data)
    _allow_offsets_of(data)
    return pl.Series(name, data, strict=False)


# Arrow


def from_arrow(
    frame: pl.DataFrame | pl.LazyFrame, pandas_metadata: str | bytes | None = None
) -> Table:
    """Convert a frame in Arrow's types. If pandas wrote it, its index and header are restored."""
    names = frame.collect_schema().names()
    index_names = json.loads(pandas_metadata).get("index_columns", []) if pandas_metadata else []
    labels = [_label_from_arrow(name) for name in names]
    index = [
        position
        for position, name in enumerate(names)
        if name in index_names or _UNNAMED_INDEX.fullmatch(name)
    ]
    return Table(with_periods_as_dates(frame), labels, index)


def _label_from_arrow(stored_name: str) -> tuple[str, ...]:
    """Return a column's name as it was in pandas, and then its aliases."""
    if _TUPLE_OF_NAMES.fullmatch(stored_name):
        levels = tuple(_NAME_IN_TUPLE.findall(stored_name))
        return (*_label_from_pandas(levels), stored_name)
    if _UNNAMED_INDEX.fullmatch(stored_name):
        return ("", stored_name)
    return (stored_name,)


def _column_from_arrow(data: Any) -> pl.Series:
    _allow_offsets_of(data)
    return pl.Series(data)


def _allow_offsets_of(data: Any) -> None:
    """Prepare Polars for an Arrow table or array, if its types name a zone like +05:30."""
    types = getattr(data, "schema", None) or getattr(data, "type", "")
    if _FIXED_OFFSET_TYPE.search(str(types)):
        allow_fixed_offsets()


def with_periods_as_dates(frame: Any) -> Any:
    """Replace each column of pandas periods in a Polars frame with the dates when they start."""
    replacements = []
    for position, dtype in enumerate(frame.collect_schema().dtypes()):
        if isinstance(dtype, pl.Extension) and dtype.ext_name() == "pandas.period":
            frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
            ordinals = pl.nth(position).ext.storage()
            replacements.append(_period_starts(ordinals, frequency).name.keep())
    return frame.with_columns(replacements) if replacements else frame


def _period_starts(ordinals: pl.Expr, frequency: str) -> pl.Expr:
    """Convert periods, which pandas stores as their numbers since 1970, to their first moments.

    A frequency is like "D", "Q-MAR" or "W-SUN". Its suffix names the month that ends the year, or
    the day that ends the week. The periods of an unknown frequency stay numbers.
    """
    period, _, ending = frequency.lower().lstrip("0123456789").partition("-")
    if period in _PERIOD_MONTHS:
        # A fiscal year is named after the year in which it ends, so it starts 11 months before
        # its last month in that year.
        since_1970 = ordinals * _PERIOD_MONTHS[period] + MONTHS.index(ending or "dec") - 11
        unit = "mo"
    elif period == "w":
        # If weeks end on Sunday, week 0 starts 10 days before 1970.
        since_1970 = 7 * ordinals - 10 + _WEEKDAYS.index(ending or "sun")
        unit = "d"
    elif period in _PERIOD_UNITS:
        since_1970 = ordinals
        unit = _PERIOD_UNITS[period]
    else:
        return ordinals
    return pl.datetime(1970, 1, 1).dt.offset_by(since_1970.cast(pl.String) + unit)


# pandas


def _is_pandas(data: object) -> bool:
    return any(base.__module__.partition(".")[0] == "pandas" for base in type(data).__mro__)


def _table_from_pandas(data: Any) -> Table:
    """Convert a pandas frame, series or index. The levels of its index become the first columns."""
    index_levels = _index_levels(getattr(data, "index", None))
    if data.ndim == 2:
        data_columns = list(data.items())
    else:
        data_columns = [(getattr(data, "name", None) or "", data)]

    labels = []
    columns = []
    for name, cells in index_levels + data_columns:
        label = _label_from_pandas(name)
        labels.append(label)
        columns.append(as_column(cells, label[0]))
    return side_by_side(columns, labels, index=range(len(index_levels)))


def _index_levels(index: Any) -> list[tuple[Any, Any]]:
    """Return the name and the cells of each level of a pandas index that holds information."""
    if index is None:
        return []
    if index.nlevels > 1:
        return [
            (f"level_{level}" if name is None else name, index.get_level_values(level))
            for level, name in enumerate(index.names)
        ]
    only_numbers_rows = index.name is None and index.dtype.kind in "iu"
    if only_numbers_rows:
        return []
    return [(index.name or "", index)]


def _label_from_pandas(name: object) -> tuple[str, ...]:
    """Return a column's names: one for each level of a pandas header, and then all together."""
    if not isinstance(name, tuple):
        return (str(name),)
    levels = tuple(map(str, name))
    if len(levels) <= 1:
        return levels
    return (*levels, " ".join(levels).strip())


def _column_from_pandas(data: Any, name: str) -> pl.Series:
    array = getattr(data, "array", data)
    holds_periods = hasattr(array, "to_timestamp")
    if holds_periods:
        array = array.to_timestamp()

    if hasattr(array, "categories"):
        categories = as_column(array.categories, name)
        return categories.gather(pl.Series(array.codes).replace(-1, None))
    if hasattr(array, "__arrow_array__") and hasattr(array.dtype, "pyarrow_dtype"):
        return _column_from_arrow(array.__arrow_array__()).alias(name)

    zone = getattr(array, "tz", None)
    if is_known_zone(zone):
        instants = _column_from_sequence(array.tz_convert(None).to_numpy(), name)
        return in_zone(instants, zone)

    if array.dtype.kind in "biu":
        is_missing = np.asarray(array.isna())
        if is_missing.any():
            # NumPy would hold these integers as floats, which would round long keys.
            integers = array.to_numpy(array.dtype.numpy_dtype, na_value=0)
            return pl.Series(name, integers).set(pl.Series(is_missing), None)
    if array.dtype.kind in "biufMm" and zone is None:
        return _column_from_sequence(array.to_numpy(), name)
    return _column_from_sequence(array.to_numpy(object, na_value=None), name)
