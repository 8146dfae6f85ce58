"""Converts a result in Arrow's types, as DuckDB and PostgreSQL give it, to Polars' columns."""

import numpy as np
import polars as pl
import pyarrow as pa

from .database import check_result_fits

_DAY_MICROSECONDS = 86_400_000_000
# Both databases count a month as this many days, when they compare intervals.
_MONTH_DAYS = 30
# Arrow stores an interval like this.
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
# The year 10000 begins this many days after 1970. Dates further from 1970 stand for infinity.
_FURTHEST_DAY = 2_932_897
# This gives the ticks in a day, for each of Arrow's units of time.
_TICKS_PER_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def columns_from(reader: pa.RecordBatchReader) -> list[pl.Series]:
    """Read a whole result. A column that cannot be searched, such as one of lists, is empty."""
    batches = []
    size = 0
    for batch in reader:
        batches.append(batch)
        size += batch.get_total_buffer_size()
        check_result_fits(size)
    table = pa.Table.from_batches(batches, reader.schema)
    named = zip(table.column_names, table.columns, strict=True)
    return [_converted(cells).alias(name) for name, cells in named]


def is_plain(arrow_type: pa.DataType) -> bool:
    """Whether a type holds numbers, times or text."""
    return bool(
        pa.types.is_primitive(arrow_type)
        or pa.types.is_decimal(arrow_type)
        or pa.types.is_string(arrow_type)
        or pa.types.is_dictionary(arrow_type)
        or _is_numeric_text(arrow_type)
    )


def _is_numeric_text(arrow_type: pa.DataType) -> bool:
    """Whether a type is PostgreSQL's NUMERIC, which its driver gives as text."""
    return isinstance(arrow_type, pa.OpaqueType) and arrow_type.type_name == "numeric"


def _converted(cells: pa.ChunkedArray) -> pl.Series:
    if not is_plain(cells.type) or not len(cells):
        return pl.repeat(None, len(cells), eager=True)
    if _is_numeric_text(cells.type):
        return _as_numbers(pl.Series(cells.cast(pa.string())))
    if pa.types.is_decimal(cells.type) and cells.type.scale == 0:
        return _as_numbers(pl.Series(cells))
    if pa.types.is_interval(cells.type):
        return pl.Series(_as_durations(cells.combine_chunks()))
    if pa.types.is_date32(cells.type):
        return pl.Series(_without_infinities(cells, pa.int32(), _FURTHEST_DAY))
    if pa.types.is_timestamp(cells.type):
        if cells.type.tz:
            # The database keeps no zone. DuckDB would report in that of whichever machine reads it.
            cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))
        furthest = min(_FURTHEST_DAY * _TICKS_PER_DAY[cells.type.unit], np.iinfo(np.int64).max)
        return pl.Series(_without_infinities(cells, pa.int64(), furthest))
    return pl.Series(cells)


def _as_numbers(cells: pl.Series) -> pl.Series:
    """Exact numbers as integers if all fit, since floats would round long keys and Unix times."""
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() == cells.null_count():
        return integers
    return cells.cast(pl.Float64)


def _as_durations(intervals: pa.Array) -> pa.Array:
    _, buffer = intervals.buffers()
    parts = np.frombuffer(buffer, _INTERVAL, len(intervals), intervals.offset * _INTERVAL.itemsize)
    days = parts["months"].astype(np.int64) * _MONTH_DAYS + parts["days"]
    microseconds = days * _DAY_MICROSECONDS + parts["nanoseconds"] // 1000
    is_null = intervals.is_null().to_numpy(zero_copy_only=False)
    return pa.array(microseconds, pa.duration("us"), mask=is_null)


def _without_infinities(
    moments: pa.ChunkedArray, tick_type: pa.DataType, furthest: int
) -> pa.ChunkedArray:
    """The moments, with null for any that lies `furthest` ticks from 1970, or further."""
    ticks = pl.Series(moments.cast(tick_type))
    is_finite = ticks.is_between(-furthest, furthest, closed="none")
    if is_finite.all():
        return moments
    return pa.chunked_array([ticks.set(~is_finite, None).to_arrow()]).cast(moments.type)
