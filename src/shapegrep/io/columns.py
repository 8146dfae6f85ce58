"""From a table to a series, or to one for each of its groups or columns."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from ..errors import ShapegrepError, count, quoted
from ..series import Array, Groups, Series
from .arrays import as_numbers
from .cells import EMPTY, MEASURE, NUMBER, NUMBER_PARTS, tidied
from .choice import choose_time, choose_value, value_columns
from .groups import Grouping, refuse_mixed_series
from .numbers import as_floats, evident_mark, is_plain
from .order import in_time_order
from .reading import Reading, names_in
from .tables import Column, Table
from .times import TimeAxis, axis_from, likely_type

Cells = dict[Column, pl.Series]

_COLUMNS_FOR_A_HINT = 30


class Choice:
    """Which columns of a table are what. It also fits later pieces of the same table."""

    def __init__(self, table: Table, reading: Reading, times_given: bool = False) -> None:
        if not table.columns:
            raise ShapegrepError("the table has no columns")
        self.table, self.reading = table, reading
        self.keys = [table.named("by", name) for name in names_in(reading.by)]
        self.channels = [table.named("value", name) for name in names_in(reading.value)]
        self.clock: list[Column] = []
        self.clock, self.notes = choose_time(table, reading.time, self.others)
        if reading.each and not self.channels:  # One that starts late shows no number yet.
            late = [c for c in self.others if c.kind == EMPTY and not c.is_unnamed]
            wanted = {*value_columns(table, self.others), *late}
            self.channels = [column for column in table.columns if column in wanted]
        if not self.channels:
            channel, notes = choose_value(table, self.others)
            self.channels, self.notes = [channel], notes + self.notes
        if times_given:
            self.clock = []
        if reading.timezone and not self.clock:
            raise ShapegrepError(
                "`timezone` needs a column of dates, and none was found: give `time`"
            )

    @property
    def others(self) -> list[Column]:
        taken = {*self.keys, *self.channels, *self.clock}
        return [column for column in self.table.columns if column not in taken]

    @cached_property
    def _decimal_hint(self) -> tuple[str | None, bool]:
        columns = self.table.columns[:_COLUMNS_FOR_A_HINT]
        heads = [c.head for c in columns if c.is_text and c.kind in (NUMBER, MEASURE)]
        cells = tidied(pl.concat([pl.Series(dtype=pl.String), *heads]))
        mark = evident_mark(cells.str.extract_groups(NUMBER_PARTS).struct["digits"])
        return mark or self.table.decimal_hint, mark is not None

    def hint(self) -> tuple[str | None, bool]:
        return self._decimal_hint

    def fetch(self, table: Table) -> Cells:
        wanted = dict.fromkeys([*self.keys, *self.clock, *self.channels])
        for column in self.channels:
            parses = column.is_text and not column.head.cast(pl.Float64, strict=False).has_nulls()
            if parses and is_plain(column.head, self.reading.decimal, self.hint):
                wanted[column] = pl.Float64
        if len(self.clock) == 1 and self.clock[0].is_text:
            wanted[self.clock[0]] = likely_type(self.clock[0].head, self.reading)
        return table.fetch(wanted)

    def times(self, cells: Cells, keys: pl.Series | None = None) -> TimeAxis | None:
        return axis_from([cells[c] for c in self.clock], self.reading, keys) if self.clock else None

    def series(self, cells: Cells, channels: list[Column], axis: TimeAxis | None) -> Series:
        """In the table's order, with notes on the values."""
        arrays, notes = zip(
            *(as_floats(cells[c], self.reading, self.hint) for c in channels), strict=True
        )
        return Series(
            as_numbers("the table", arrays[0] if len(arrays) == 1 else np.column_stack(arrays)),
            axis and axis.times,
            names=tuple(channel.name for channel in channels if not channel.is_unnamed),
            time_name=self.clock[0].name if self.clock else None,
            timezone=axis and axis.zone,
            notes=tuple(note for some in notes for note in some),
        )

    def all_notes(self, axis: TimeAxis | None) -> tuple[str, ...]:
        return (*self.table.notes, *self.notes, *(axis.notes if axis else ()))


def series_from_table(table: Table, reading: Reading, times_given: bool = False) -> Series:
    """In time order. With `times_given`, in the table's order: the caller supplies the times."""
    choice = Choice(table, reading, times_given)
    cells = choice.fetch(table)
    _check_filled(cells, choice.channels)
    axis = choice.times(cells)
    series = choice.series(cells, choice.channels, axis)
    series = in_time_order(replace(series, notes=choice.all_notes(axis) + series.notes))
    ordered = times_given or (axis is not None and series.rows is None)
    refuse_mixed_series(table, choice.others, axis and axis.times, ordered)
    return series


def groups_from_table(table: Table, reading: Reading) -> Groups:
    choice = Choice(table, reading)
    cells = choice.fetch(table)
    layers = [choice.channels]
    if reading.each:
        layers = [[c] for c in choice.channels if c.kind != EMPTY or cells[c].count()] or layers
    _check_filled(cells, [channel for layer in layers for channel in layer])
    grouping = Grouping([cells[column] for column in choice.keys]) if choice.keys else None
    keys = grouping.keys if grouping else None
    axis = choice.times(cells, keys)
    notes, members = list(choice.all_notes(axis)), list[tuple[str, Series]]()
    for channels in layers:
        whole = choice.series(cells, channels, axis)
        notes += whole.notes
        whole, label = replace(whole, notes=()), [channels[0].name] * reading.each
        parts = grouping.split(whole) if grouping else [("", in_time_order(whole))]
        members += [(": ".join(filter(None, [key, *label])), part) for key, part in parts]
    if grouping and grouping.keyless:
        notes.append(f"left out {count(grouping.keyless, 'row')} with nothing in the `by` column")
    if any(part.notes for _, part in members) or not grouping:
        times: Array | None = axis and axis.times
        ordered = not grouping and all(part.rows is None for _, part in members)
        refuse_mixed_series(table, choice.others, times, ordered, keys)
    if not members:
        raise ShapegrepError("no row has a key: choose another column with `by`")
    return Groups(members, tuple(notes))


def _check_filled(cells: Cells, channels: list[Column]) -> None:
    for channel in channels:
        if not len(cells[channel]):
            raise ShapegrepError("the table has no rows")
        given = cells[channel].drop_nulls()
        if not len(given) or (given.dtype == pl.String and (given.str.strip_chars() == "").all()):
            raise ShapegrepError(
                f"column {quoted(channel.name)} holds no numbers: choose another with `value`"
            )
