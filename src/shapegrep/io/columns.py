"""From a table to a series."""

from functools import cache

import numpy as np
import polars as pl

from ..errors import ShapegrepError
from ..series import Series
from .arrays import as_numbers
from .cells import MEASURE, NUMBER, NUMBER_PARTS, tidied
from .choice import choose_time, choose_value
from .groups import refuse_mixed_series
from .numbers import Hint, as_floats, evident_mark, is_plain
from .order import in_time_order
from .reading import Reading
from .tables import Column, Table
from .times import axis_from, likely_type

_COLUMNS_FOR_A_HINT = 30


def series_from_table(table: Table, reading: Reading, times_given: bool = False) -> Series:
    """In time order. With `times_given`, in the table's order: the caller supplies the times."""
    if not table.columns:
        raise ShapegrepError("the table has no columns")
    channels = [table.named("value", name) for name in reading.values]
    free = [column for column in table.columns if column not in channels]
    clock, time_notes = choose_time(table, reading.time, free)
    free, notes = [column for column in free if column not in clock], list[str]()
    if not channels:
        channel, notes = choose_value(table, free)
        channels = [channel]
        free.remove(channel)
    if times_given:
        clock, time_notes = [], []
    if reading.timezone and not clock:
        raise ShapegrepError("`timezone` needs a column of dates, and none was found: give `time`")

    hint = _decimal_hint(table)
    wanted = {column: _number_type(column, reading, hint) for column in channels}
    for column in clock:
        wanted[column] = (
            likely_type(column.head, reading) if column.is_text and len(clock) == 1 else None
        )
    cells = table.fetch(wanted)
    if not len(cells[channels[0]]):
        raise ShapegrepError("the table has no rows")

    arrays, notes = [], [*table.notes, *notes]
    for channel in channels:
        array, more = as_floats(cells[channel], reading, hint)
        arrays.append(array)
        notes += more
    values = as_numbers("the table", arrays[0] if len(arrays) == 1 else np.column_stack(arrays))
    names = tuple(channel.name for channel in channels if not channel.is_unnamed)
    if not clock:
        refuse_mixed_series(table, free, None, ordered=times_given)
        return Series(values, names=names, notes=tuple(notes))
    axis = axis_from([cells[column] for column in clock], reading)
    notes += time_notes + axis.notes
    series = Series(
        values,
        axis.times,
        names=names,
        time_name=clock[0].name,
        timezone=axis.zone,
        notes=tuple(notes),
    )
    series = in_time_order(series)
    refuse_mixed_series(table, free, axis.times, ordered=series.rows is None)
    return series


def _decimal_hint(table: Table) -> Hint:
    @cache
    def hint() -> tuple[str | None, bool]:
        texts = [
            c
            for c in table.columns[:_COLUMNS_FOR_A_HINT]
            if c.is_text and c.kind in (NUMBER, MEASURE)
        ]
        cells = tidied(pl.concat([pl.Series(dtype=pl.String), *(column.head for column in texts)]))
        mark = evident_mark(cells.str.extract_groups(NUMBER_PARTS).struct["digits"])
        return mark or table.decimal_hint, mark is not None

    return hint


def _number_type(column: Column, reading: Reading, hint: Hint) -> type[pl.Float64] | None:
    parses = column.is_text and not column.head.cast(pl.Float64, strict=False).has_nulls()
    return pl.Float64 if parses and is_plain(column.head, reading.decimal, hint) else None
