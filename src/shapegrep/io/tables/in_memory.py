"""Reads a whole table into memory: as one series, or as one for each key or column."""

from dataclasses import replace

import numpy as np
import polars as pl

from ...model.series import Array, Groups, Series, rises
from ...support.errors import ShapegrepError, count, quoted
from ..options import Reading
from ..times.order import in_time_order
from ..times.timing import timed
from .across import groups_across, runs_across, series_across
from .cells import EMPTY
from .grouping import Grouping, Member, Split
from .record_kinds import find_other_records, other_records_note
from .table import Cells, Column, Table
from .table_parser import TableParser
from .unpivot import unpivoted

# The kind of a record is sought in this many of the first columns.
_RECORD_KIND_COLUMNS = 20


def series_from_table(table: Table, reading: Reading, times_given: bool = False) -> Series:
    """A table's only series: in time order, or in the table's order if the caller has the times."""
    if runs_across(table, reading):
        return series_across(table, reading)
    table = unpivoted(table, reading)
    parser = TableParser.settle(table, reading, times_given)
    cells = parser.fetch(table)
    _check_filled(cells, parser.roles.channels)
    axis = parser.parse_times(cells)
    series = parser.parse_whole(cells, axis, parser.roles.channels)
    series = replace(series, notes=parser.notes(table, axis) + series.notes)

    if times_given:
        # The caller's times are taken to rise, so the numbers of the rows stand in for them.
        parser.check_single_series(table, cells, replace(series, times=np.arange(len(series))))
        return series.split_extra_columns(reading.kept)

    if table.settled is not None:  # Its rows are known to be the samples of one series.
        if reading.hold or not table.settled.times_rise:
            series = timed(series, reading)
        return series.split_extra_columns(reading.kept)

    is_other = _other_records(parser, series)
    if is_other.any():
        notes = (*series.notes, other_records_note(is_other))
        series = replace(series.take(np.flatnonzero(~is_other)), notes=notes)
    parser.check_single_series(table, cells, series)
    series = _sorted_if_arbitrary(series, table)
    return timed(series, reading).split_extra_columns(reading.kept)


def groups_from_table(table: Table, reading: Reading) -> Groups:
    """A table's series: one for each key with `by`, column with `each`, or row with `across`."""
    if runs_across(table, reading):
        return groups_across(table, reading)
    if reading.across:  # The format has already made a column of each row.
        reading = replace(reading, across=False, each=True)
    parts = [_groups_down(part, reading) for part in (table, *table.at_other_times)]
    members = [member for part in parts for member in part.members]
    return Groups(members, tuple(note for part in parts for note in part.notes))


def _groups_down(table: Table, reading: Reading) -> Groups:
    """The series of a table whose samples run down its columns."""
    table = unpivoted(table, reading)
    parser = TableParser.settle(table, reading)
    cells = parser.fetch(table)
    channel_sets = _channel_sets(parser, cells)
    for channels in channel_sets:
        _check_filled(cells, channels)

    grouping = None
    if parser.roles.keys:
        grouping = Grouping.of([cells[column] for column in parser.roles.keys])
    row_keys = grouping.row_keys if grouping else None
    axis = parser.parse_times(cells, row_keys)

    notes = list(parser.notes(table, axis))
    members: list[Member] = []
    for channels in channel_sets:
        all_rows = parser.parse_whole(cells, axis, channels)
        notes += all_rows.notes
        all_rows = replace(all_rows, notes=())
        split = grouping.split(all_rows) if grouping else Split.of_one(all_rows)
        if split.unsorted_keys:
            is_other = _other_records(parser, all_rows)
            if is_other.any():
                notes.append(other_records_note(is_other))
                all_rows = all_rows.take(np.flatnonzero(~is_other))
                split = split.without_rows(is_other)
        if channels is channel_sets[0]:
            is_sorted = not split.unsorted_keys
            parser.check_single_series(table, cells, all_rows, row_keys, is_sorted)
        members += _finished_members(split, channels, table, reading)

    if grouping and grouping.keyless_rows:
        rows = count(grouping.keyless_rows, "row")
        notes.append(f"left out {rows} with nothing in the `by` column")
    if not members:
        raise ShapegrepError("no row has a key: choose another column with `by`")
    return Groups(members, tuple(notes))


def _channel_sets(parser: TableParser, cells: Cells) -> list[list[Column]]:
    """The channels of each series that a key has: all together, or with `each` one by one."""
    channels = parser.roles.channels
    if parser.reading.each:
        filled = [column for column in channels if column.kind != EMPTY or cells[column].count()]
        if filled:
            return [[column] for column in filled]
    return [channels]


def _finished_members(
    split: Split, channels: list[Column], table: Table, reading: Reading
) -> list[Member]:
    """Each key's series in time order. With `each`, the column's name joins the key."""
    kept = reading.kept
    members = []
    for key, series in split.members:
        if key in split.unsorted_keys or reading.period or reading.hold:
            series = _timed_member(key, _sorted_if_arbitrary(series, table), reading)
        if reading.each:
            key = f"{key}: {channels[0].name}" if key else channels[0].name
        members.append((key, series.split_extra_columns(kept)))
    return members


def _sorted_if_arbitrary(series: Series, table: Table) -> Series:
    """Sort rows whose order means nothing, so that none seems late or to start the clock again.

    Times that repeat may be several recordings, so those are left to be judged as a file's are.
    """
    if not table.has_arbitrary_order or series.times is None or rises(series.times):
        return series
    times = np.sort(series.times[np.isfinite(series.times)])
    if len(times) and rises(times):
        return in_time_order(series, merge=True)
    return series


def _timed_member(key: str, series: Series, reading: Reading) -> Series:
    try:
        return timed(series, reading)
    except ShapegrepError as error:
        raise ShapegrepError(f"in series {quoted(key)}, {error}" if key else error) from None


def _other_records(parser: TableParser, series: Series) -> Array:
    """Which rows of a series, in the table's order, are other kinds of record with their own clock.

    Among rows that are all in time order they are not sought, as they do no harm as missing
    samples.
    """
    roles = parser.roles
    no_rows = np.zeros(len(series), bool)
    if series.times is None or rises(series.times) or rises(series.times[::-1]):
        return no_rows
    channel_count = series.columns.shape[1] - len(roles.kept)
    has_value = np.asarray(~np.isnan(series.columns[:, :channel_count]).all(axis=1))
    if has_value.all() or not has_value.any():
        return no_rows

    columns = [column for column in parser.table.columns if column not in roles.keys + roles.times]
    columns = [
        column for column in columns[:_RECORD_KIND_COLUMNS] if column.name not in series.names
    ]
    cells = parser.fetch_sample_rows(parser.table, dict.fromkeys([*roles.times, *columns]))
    return find_other_records(has_value, (cells[column] for column in columns))


def _check_filled(cells: Cells, channels: list[Column]) -> None:
    """Raise if the table has no rows, or one of the channels has nothing in it."""
    for channel in channels:
        if not len(cells[channel]):
            raise ShapegrepError("the table has no rows")
        if _is_blank(cells[channel]):
            raise ShapegrepError(
                f"column {quoted(channel.name)} holds no numbers: choose another with `value`"
            )


def _is_blank(cells: pl.Series) -> bool:
    present = cells.drop_nulls()
    if present.dtype == pl.String:
        return (present.str.strip_chars() == "").all()
    return not len(present)
