"""From a table to a series, or to one for each of its groups or columns."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from ...model.arrays import as_numbers
from ...model.series import Array, Groups, Series, name_among, rises
from ...support.errors import ShapegrepError, count, listed, quoted
from ..options import Reading, names_in
from ..times.numerals import TimeAxis
from ..times.parsing import axis_from, likely_type
from ..times.timing import timed
from .across import groups_across, runs_across, series_across, unpivoted
from .cells import EMPTY, TIME, WORD
from .choice import choose_time, choose_value, value_columns
from .groups import Grouping
from .mixed import refuse_mixed_series, suspects_among
from .names import unit_in
from .numbers import as_floats, plain_type
from .records import other_records, other_records_note, status_rows, tag_columns
from .table import Column, Table, Wanted

Cells = dict[Column, pl.Series]

_MOST_TELLING = 20  # The kind of a record is sought in this many first columns.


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
        self._follow_the_pattern()
        if not self.channels:
            channel, notes = choose_value(table, self.others)
            self.channels, self.notes = [channel], notes + self.notes
        names = [column.name for column in table.columns]
        self.kept = [self._kept(name_among(name, names) or name) for name in reading.kept]
        if times_given:
            self.clock = []
        if reading.timezone and not self.clock:
            raise ShapegrepError(
                "`timezone` needs a column of dates, and none was found: give `time`"
            )

    def _follow_the_pattern(self) -> None:
        """Take the columns that the pattern was learned from, or put those given in its order."""
        candidates = self.channels or value_columns(self.table, self.others)
        found = [self.table.find(name) for name in self.reading.pattern_columns]
        columns = [named[0] for named in found if len(named) == 1 and named[0] in candidates]
        if not columns or len(columns) < max(len(found), len(self.channels)):
            return
        if len(columns) < len(candidates):
            names = listed(column.name for column in columns)
            self.notes.insert(0, f"searching {names}, as the pattern did; `value` chooses others")
        self.channels = columns

    def _kept(self, name: str) -> Column:
        try:
            column = self.table.named("keep", name)
        except ShapegrepError as error:
            raise ShapegrepError(str(error).removeprefix("`keep` ")) from None
        if column.kind in (WORD, TIME):
            raise ShapegrepError(f"column {quoted(name)} holds no numbers, which a rule needs")
        return column

    @property
    def others(self) -> list[Column]:
        taken = {*self.keys, *self.channels, *self.clock}
        return [column for column in self.table.columns if column not in taken]

    def fetch(self, table: Table) -> Cells:
        table.is_timed, numeric = bool(self.clock), self.channels + self.kept
        wanted = dict.fromkeys([*self.keys, *self.clock, *numeric, *self._likely_keys])
        for column in numeric:
            if column.is_text:
                wanted[column] = plain_type(column.head, self.reading.decimal, self.table.hint)
        if len(self.clock) == 1 and self.clock[0].is_text:
            wanted[self.clock[0]] = likely_type(self.clock[0].head, self.reading)
        cells = self._samples_of(table, wanted)
        whole = (c for c in numeric if c.is_text and cells[c].dtype == pl.Int64)
        return cells | {column: cells[column].cast(pl.Float64) for column in whole}

    @cached_property
    def tags(self) -> list[Column]:
        return tag_columns([c for c in self.table.columns if c not in self.channels + self.clock])

    def _samples_of(self, table: Table, wanted: Wanted) -> Cells:
        """The cells of some columns, without the rows in which a logger tells its own status."""
        cells = table.fetch({**dict.fromkeys(self.tags), **wanted})
        if status := status_rows(cells[column] for column in self.tags):
            is_status, note = status
            table.notes = tuple(dict.fromkeys([*table.notes, note]))
            cells = {column: cells[column].filter(~is_status) for column in cells}
        return cells

    def other_records(self, table: Table, series: Series) -> Array:
        """Which rows of an unsorted series are records of another kind, with their own clock.

        Among rows that are all in time order, they do no harm as missing samples.
        """
        channels = series.columns[:, : series.columns.shape[1] - len(self.kept)]
        times = series.times
        none = np.zeros(len(series), bool)
        if times is None or rises(times) or rises(times[::-1]):
            return none
        has_value = np.asarray(~np.isnan(channels).all(axis=1))
        if has_value.all() or not has_value.any():
            return none
        columns = [c for c in self.table.columns if c not in self.keys + self.clock]
        columns = [c for c in columns[:_MOST_TELLING] if c.name not in series.names]
        cells = self._samples_of(table, dict.fromkeys([*self.clock, *columns]))
        return other_records(has_value, (cells[column] for column in columns))

    @cached_property
    def _likely_keys(self) -> list[Column]:
        """The columns that are checked for keys even if the times rise."""
        return [] if self.reading.merge or self.keys else suspects_among(self.others, True)

    def refuse_mixed(
        self,
        table: Table,
        cells: Cells,
        series: Series,
        keys: pl.Series | None = None,
        may_go_back: bool = True,
    ) -> None:
        """Raise if the rows, or those of one key, hold several series. `series` is unsorted."""
        if self.reading.merge:
            return
        is_ordered = not may_go_back or series.times is None or rises(series.times)
        suspects = suspects_among(self.others, is_ordered)
        if unread := [column for column in suspects if column not in cells]:
            cells = cells | self._samples_of(table, dict.fromkeys(unread))
        own = {column: cells[column] for column in suspects}
        if series.rows is not None:  # Records of other kinds were left out.
            own = {column: own[column].gather(series.rows) for column in own}
            keys = None if keys is None else keys.gather(series.rows)
        refuse_mixed_series(own, series.times, series.columns[:, 0], keys, is_ordered)

    def times(self, cells: Cells, keys: pl.Series | None = None) -> TimeAxis | None:
        if not self.clock:
            return None
        axis = axis_from([cells[c] for c in self.clock], self.reading, keys)
        is_numeric = axis.times.dtype.kind not in "Mm"  # Its unit may be in a row of the header.
        return axis._replace(unit=unit_in(self.clock[0].aliases)) if is_numeric else axis

    def series(self, cells: Cells, channels: list[Column], axis: TimeAxis | None) -> Series:
        """The samples in the table's order, with notes. Any kept columns are its last channels."""
        every = (as_floats(cells[c], self.reading, self.table.hint) for c in channels + self.kept)
        arrays, notes = zip(*every, strict=True)
        return Series(
            as_numbers("the table", arrays[0] if len(arrays) == 1 else np.column_stack(arrays)),
            axis and axis.times,
            names=self.names_of(channels),
            time_name=self.clock[0].name if self.clock else None,
            timezone=axis and axis.zone,
            time_unit=axis and axis.unit,
            notes=tuple(dict.fromkeys(note for some in notes for note in some)),
        )

    def names_of(self, channels: list[Column]) -> tuple[str, ...]:
        named = [channel for channel in channels if not channel.is_unnamed]
        return tuple(column.name for column in named + self.kept)

    def all_notes(self, axis: TimeAxis | None) -> tuple[str, ...]:
        return (*self.table.notes, *self.notes, *(axis.notes if axis else ()))


def series_from_table(table: Table, reading: Reading, times_given: bool = False) -> Series:
    """A table's one series: in time order, or in its own if the caller has the times."""
    if runs_across(table, reading):
        return series_across(table, reading)
    choice = Choice(table := unpivoted(table, reading), reading, times_given)
    cells = choice.fetch(table)
    _check_filled(cells, choice.channels)
    axis = choice.times(cells)
    series = choice.series(cells, choice.channels, axis)
    series = replace(series, notes=choice.all_notes(axis) + series.notes)
    if times_given:  # They are taken to rise.
        choice.refuse_mixed(table, cells, replace(series, times=np.arange(len(series))))
        return series.parted(reading.kept)
    if (is_other := choice.other_records(table, series)).any():
        notes = (*series.notes, other_records_note(int(is_other.sum())))
        series = replace(series.take(np.flatnonzero(~is_other)), notes=notes)
    choice.refuse_mixed(table, cells, series)
    return timed(series, reading).parted(reading.kept)


def groups_from_table(table: Table, reading: Reading) -> Groups:
    if runs_across(table, reading):
        return groups_across(table, reading)
    choice = Choice(table := unpivoted(table, reading), reading)
    cells = choice.fetch(table)
    layers = [choice.channels]
    if reading.each:
        layers = [[c] for c in choice.channels if c.kind != EMPTY or cells[c].count()] or layers
    _check_filled(cells, [channel for layer in layers for channel in layer])
    grouping = Grouping([cells[column] for column in choice.keys]) if choice.keys else None
    keys = grouping.keys if grouping else None
    axis = choice.times(cells, keys)
    notes, members = list(choice.all_notes(axis)), list[tuple[str, Series]]()
    kept = reading.kept
    for channels in layers:
        whole = choice.series(cells, channels, axis)
        notes += whole.notes
        whole, label = replace(whole, notes=()), [channels[0].name] * reading.each
        parts, unsorted = grouping.split(whole) if grouping else ([("", whole)], {""})
        if unsorted and (is_other := choice.other_records(table, whole)).any():
            notes.append(other_records_note(int(is_other.sum())))
            whole = whole.take(np.flatnonzero(~is_other))
            parts = _without_rows(is_other, parts)
        if channels is layers[0]:
            choice.refuse_mixed(table, cells, whole, keys, bool(unsorted))
        for key, part in parts:
            if key in unsorted or reading.period or reading.hold:
                part = _timed_part(key, part, reading)
            part = part.parted(kept)
            members.append((": ".join(filter(None, [key, *label])) if label else key, part))
    if grouping and grouping.keyless:
        notes.append(f"left out {count(grouping.keyless, 'row')} with nothing in the `by` column")
    if not members:
        raise ShapegrepError("no row has a key: choose another column with `by`")
    return Groups(members, tuple(notes))


def _without_rows(is_left_out: Array, parts: list[tuple[str, Series]]) -> list[tuple[str, Series]]:
    kept = []
    for key, part in parts:
        rows = np.arange(len(part)) if part.rows is None else part.rows
        if len(samples := np.flatnonzero(~is_left_out[rows])):
            kept.append((key, part.take(samples)))
    return kept


def _timed_part(key: str, series: Series, reading: Reading) -> Series:
    try:
        return timed(series, reading)
    except ShapegrepError as error:
        raise ShapegrepError(f"in series {quoted(key)}, {error}" if key else error) from None


def _check_filled(cells: Cells, channels: list[Column]) -> None:
    for channel in channels:
        if not len(cells[channel]):
            raise ShapegrepError("the table has no rows")
        given = cells[channel].drop_nulls()
        if not len(given) or (given.dtype == pl.String and (given.str.strip_chars() == "").all()):
            raise ShapegrepError(
                f"column {quoted(channel.name)} holds no numbers: choose another with `value`"
            )
