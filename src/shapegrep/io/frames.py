"""Other libraries' series and tables, as ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from ..errors import ShapegrepError, quoted
from .tables import Table
from .zones import zone_name


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return _side_by_side([as_column(column, str(name)) for name, column in data.items()])
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return Table(data)
    if _is_pandas(data):
        index = getattr(data, "index", None)
        if index is not None and index.nlevels > 1:
            data, index = data.reset_index(allow_duplicates=True), None
        named = data.items() if data.ndim == 2 else [(getattr(data, "name", None) or "", data)]
        columns = [as_column(column, _label(name)) for name, column in named]
        if index is None or (index.name is None and index.dtype.kind in "iu"):
            return _side_by_side(columns)
        table = _side_by_side([as_column(index, str(index.name or "")), *columns])
        table.has_index = True
        return table
    column = pl.Series(data)
    return Table(column.struct.unnest() if column.dtype == pl.Struct else column.to_frame())


def _label(name: object) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def as_column(data: Any, name: str) -> pl.Series:
    """By position, never by label. pandas goes through NumPy, so PyArrow is not needed."""
    try:
        if not _is_pandas(data):
            if isinstance(data, list | tuple) and data and isinstance(data[0], np.generic):
                data = np.array(data)
            if isinstance(data, np.ndarray) and data.dtype.kind in "Mm":
                fine = np.datetime_data(data.dtype)[0] == "ns"
                data = data.astype(f"{data.dtype.kind}8[{'ns' if fine else 'us'}]", copy=False)
            elif isinstance(data, np.ndarray) and data.dtype.kind == "O":
                data = data.tolist()
            return pl.Series(name, data, strict=False)
        array = getattr(data, "array", data)
        if hasattr(array, "to_timestamp"):
            array = array.to_timestamp()
        if zone := getattr(array, "tz", None):
            column = as_column(array.tz_convert(None).to_numpy(), name)
            return column.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_name(zone))
        if array.dtype.kind in "biuf" and array.isna().any():
            return as_column(array.to_numpy(float, na_value=np.nan), name)
        if array.dtype.kind in "biufMm":
            return as_column(array.to_numpy(), name)
        return as_column(array.to_numpy(object, na_value=None), name)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise ShapegrepError(f"{quoted(name)} is not a column of numbers or times") from None


def _is_pandas(data: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "pandas" for kind in type(data).__mro__)


def _side_by_side(columns: list[pl.Series]) -> Table:
    if len({len(column) for column in columns}) > 1:
        raise ShapegrepError("the table's columns differ in length: make them equal")
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return Table(frame, [(column.name,) for column in columns])
