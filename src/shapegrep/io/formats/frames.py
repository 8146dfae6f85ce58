"""Other libraries' series and tables, as ours."""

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
from .offsets import allow_fixed_offsets

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_PERIOD_UNITS = {"d": "d", "h": "h", "min": "m", "t": "m", "s": "s", "ms": "ms", "us": "us"}
_PERIOD_MONTHS = {"m": 1, "q": 3, "y": 12, "a": 12}
_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return side_by_side([as_column(column, str(name)) for name, column in data.items()])
    if _is_pandas(data):
        return _from_pandas(data)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_arrow(data)
    column = _from_arrow_object(data)
    metadata = getattr(getattr(data, "schema", None), "metadata", None) or {}
    frame = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
    return from_arrow(frame, metadata.get(b"pandas"))


def _from_arrow_object(data: Any) -> pl.Series:
    _allow_offsets_of(data)
    return pl.Series(data)


def _allow_offsets_of(data: Any) -> None:
    """Prepare Polars for an Arrow table or array, if its types name a zone like +05:30."""
    types = getattr(data, "schema", None) or getattr(data, "type", "")
    if re.search(r"tz=[-+]", str(types)):
        allow_fixed_offsets()


def from_arrow(frame: pl.DataFrame | pl.LazyFrame, pandas: str | bytes | None = None) -> Table:
    """A table in Arrow's types. If pandas wrote it, its index and header come back as they were."""
    names = frame.collect_schema().names()
    indexed = json.loads(pandas).get("index_columns", []) if pandas else []
    labels = [_label_in(name) for name in names]
    index = [i for i, name in enumerate(names) if name in indexed or _UNNAMED_INDEX.fullmatch(name)]
    return Table(with_periods_as_dates(frame), labels, index)


def _label_in(name: str) -> tuple[str, ...]:
    """Arrow has one name for a column, so pandas writes a header of several rows as a tuple."""
    if re.fullmatch(r"\('[^']*'(, '[^']*')+\)", name):
        return (*_label(tuple(re.findall("'([^']*)'", name))), name)
    return ("", name) if _UNNAMED_INDEX.fullmatch(name) else (name,)


def with_periods_as_dates(frame: Any) -> Any:
    """pandas stores a period as its number since 1970. Each becomes the date on which it starts."""
    dates = []
    for place, dtype in enumerate(frame.collect_schema().dtypes()):
        if isinstance(dtype, pl.Extension) and dtype.ext_name() == "pandas.period":
            frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
            dates.append(_period_starts(pl.nth(place).ext.storage(), frequency).name.keep())
    return frame.with_columns(dates) if dates else frame


def _period_starts(numbers: pl.Expr, frequency: str) -> pl.Expr:
    unit, _, last = frequency.lower().lstrip("0123456789").partition("-")
    if unit in _PERIOD_MONTHS:  # A fiscal year is named after the year in which it ends.
        numbers, unit = numbers * _PERIOD_MONTHS[unit] + MONTHS.index(last or "dec") - 11, "mo"
    elif unit == "w":
        numbers, unit = 7 * numbers - 10 + _WEEKDAYS.index(last or "sun"), "d"
    elif unit in _PERIOD_UNITS:
        unit = _PERIOD_UNITS[unit]
    else:
        return numbers
    return pl.datetime(1970, 1, 1).dt.offset_by(numbers.cast(pl.String) + unit)


def _from_pandas(data: Any) -> Table:
    own = data.items() if data.ndim == 2 else [(getattr(data, "name", None) or "", data)]
    index, levels = getattr(data, "index", None), []
    if index is not None and index.nlevels > 1:
        names = (f"level_{i}" if name is None else name for i, name in enumerate(index.names))
        levels = [(name, index.get_level_values(i)) for i, name in enumerate(names)]
    elif index is not None and (index.name is not None or index.dtype.kind not in "iu"):
        levels = [(index.name or "", index)]
    named = [(_label(name), cells) for name, cells in (*levels, *own)]
    columns = [as_column(cells, label[0]) for label, cells in named]
    return side_by_side(columns, [label for label, _ in named], range(len(levels)))


def _label(name: object) -> tuple[str, ...]:
    """A column's names: each level of a pandas header, and all of them together."""
    parts = tuple(map(str, name if isinstance(name, tuple) else [name]))
    return (*parts, " ".join(parts).strip()) if len(parts) > 1 else parts


def as_column(data: Any, name: str) -> pl.Series:
    """A list, array or series as a Polars column, by position and never by label."""
    try:
        return _pandas_column(data, name) if _is_pandas(data) else _plain_column(data, name)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise ShapegrepError(f"{quoted(name)} is not a column of numbers or times") from None


def _plain_column(data: Any, name: str) -> pl.Series:
    if isinstance(data, list | tuple) and data and isinstance(data[0], np.generic):
        data = np.array(data, object if any(isinstance(cell, str) for cell in data) else None)
    if isinstance(data, np.ndarray) and data.dtype.kind in "Mm":
        fine = np.datetime_data(data.dtype)[0] == "ns"
        data = data.astype(f"{data.dtype.kind}8[{'ns' if fine else 'us'}]", copy=False)
    elif isinstance(data, np.ndarray) and data.dtype.kind == "O":
        data = data.tolist()
    if isinstance(data, list | tuple):
        return typed_column(name, data)
    _allow_offsets_of(data)
    return pl.Series(name, data, strict=False)


def _pandas_column(data: Any, name: str) -> pl.Series:
    array = getattr(data, "array", data)
    if hasattr(array, "to_timestamp"):
        array = array.to_timestamp()
    if hasattr(array, "categories"):
        return as_column(array.categories, name).gather(pl.Series(array.codes).replace(-1, None))
    if hasattr(array, "__arrow_array__") and hasattr(array.dtype, "pyarrow_dtype"):
        return _from_arrow_object(array.__arrow_array__()).alias(name)
    if is_known_zone(zone := getattr(array, "tz", None)):
        return in_zone(_plain_column(array.tz_convert(None).to_numpy(), name), zone)
    if array.dtype.kind in "biu" and (absent := np.asarray(array.isna())).any():
        whole = array.to_numpy(array.dtype.numpy_dtype, na_value=0)  # Floats would round keys.
        return pl.Series(name, whole).set(pl.Series(absent), None)
    if array.dtype.kind in "biufMm" and zone is None:
        return _plain_column(array.to_numpy(), name)
    return _plain_column(array.to_numpy(object, na_value=None), name)


def _is_pandas(data: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "pandas" for kind in type(data).__mro__)


def side_by_side(
    columns: list[pl.Series],
    labels: Sequence[Sequence[str]] | None = None,
    index: Collection[int] = (),
) -> Table:
    if len({len(column) for column in columns}) > 1:
        raise ShapegrepError("the table's columns differ in length: make them equal")
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return Table(frame, labels or [(column.name,) for column in columns], index)
