"""Settles once how a table is read, and then parses any of its rows in that way.

A table in memory (`in_memory`), a large file (`io.stored`) and a live feed (`io.feed`) all start
with `TableParser.settle`, so they agree on the columns, the numbers, the times and the notes.

They differ only in when they have seen enough to judge a code like -9999, and the parser has a
method for each: `parse_whole` judges at once, `survey_codes` gathers the evidence piece by piece,
and `code_filters` judges each code by the samples before it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ...model.arrays import as_numbers
from ...model.series import Array, Series, rises
from ..options import Reading
from ..times.numerals import TimeAxis
from ..times.parsing import axis_from, likely_type
from .codes import CodeFilter, CodeSurvey, survey_channels, without_missing_codes
from .mixed_series import possible_keys, refuse_mixed_series
from .names import unit_in
from .numbers import as_floats, plain_type
from .record_kinds import find_status_rows, may_hold_tags, status_notes
from .roles import Roles, assign_roles
from .table import Cells, Column, Table, Wanted


@dataclass(frozen=True)
class TableParser:
    """How the rows of one table become samples.

    A reader calls `fetch`, `parse_times`, `parse_whole` or `parse_piece`, and lastly
    `check_single_series`. A `piece` is the table itself, or any of its `pieces`. Each series that
    the parser gives is in the table's order, and has the kept columns as its last channels.

    Attributes:
        table: The table whose names and first rows settled the roles.
        reading: The user's options, and any that the first rows have settled since.
        roles: What each column is for.
    """

    table: Table
    reading: Reading
    roles: Roles

    @classmethod
    def settle(cls, table: Table, reading: Reading, times_given: bool = False) -> "TableParser":
        """The parser for a table. With `times_given`, it leaves the times to the caller."""
        return cls(table, reading, assign_roles(table, reading, times_given))

    def with_options(self, **options: Any) -> "TableParser":
        """The same parser, with some options of its reading changed."""
        return replace(self, reading=replace(self.reading, **options))

    def pinned_to(self, first_times: Array | None) -> "TableParser":
        """The parser for the rows that follow some first times.

        Times that start as plain numbers stay so, even if they grow as large as a Unix time.
        """
        are_numbers = first_times is not None and first_times.dtype.kind not in "Mm"
        if are_numbers and not self.reading.time_format:
            return self.with_options(time_format="number")
        return self

    def notes(self, piece: Table, axis: TimeAxis | None) -> tuple[str, ...]:
        """The notes on reading the rows, on choosing the columns, and on parsing the times."""
        time_notes = axis.notes if axis else ()
        return (*piece.notes, *status_notes(piece.status_tags), *self.roles.notes, *time_notes)

    @cached_property
    def tag_columns(self) -> list[Column]:
        """The columns that may mark a row as a logger's status, rather than a sample."""
        parsed = {*self.roles.channels, *self.roles.times}
        return [
            column
            for column in self.table.columns
            if column not in parsed and may_hold_tags(column)
        ]

    def fetch(self, piece: Table) -> Cells:
        """The cells of all columns that have a role, and of those that may be undeclared keys."""
        piece.is_timed = bool(self.roles.times)
        cells = self.fetch_sample_rows(piece, self.likely_types())
        for column in self.roles.numeric:
            # Text was read as integers only to notice a point further down. See `plain_type`.
            if column.is_text and cells[column].dtype == pl.Int64:
                cells[column] = cells[column].cast(pl.Float64)
        return cells

    def likely_types(self) -> Wanted:
        """The columns to fetch. Text is quicker to read if its type is known beforehand."""
        roles = self.roles
        wanted = dict.fromkeys([*roles.keys, *roles.times, *roles.numeric, *self._likely_keys])
        for column in roles.numeric:
            if column.is_text:
                wanted[column] = plain_type(column.head, self.reading.decimal, self.table.hint)
        if len(roles.times) == 1 and roles.times[0].is_text:
            wanted[roles.times[0]] = likely_type(roles.times[0].head, self.reading)
        return wanted

    @property
    def columns_to_read(self) -> Wanted:
        """Every column that `fetch` and `check_single_series` may ask a piece for."""
        unsure_keys = possible_keys(self.roles.others, times_rise=False)
        return {**dict.fromkeys([*self.tag_columns, *unsure_keys]), **self.likely_types()}

    @cached_property
    def _likely_keys(self) -> list[Column]:
        """The columns that are checked for keys even if the times rise, and so are read at once."""
        if self.reading.merge or self.roles.keys:
            return []
        return possible_keys(self.roles.others, times_rise=True)

    def fetch_sample_rows(self, piece: Table, wanted: Wanted) -> Cells:
        """The cells of some columns, without the rows in which a logger tells its own status."""
        cells = piece.fetch({**dict.fromkeys(self.tag_columns), **wanted})
        status = find_status_rows(cells[column] for column in self.tag_columns)
        if status is None:
            return cells
        piece.status_tags = status.tags
        return {column: cells[column].filter(~status.is_status) for column in cells}

    def parse_times(self, cells: Cells, keys: pl.Series | None = None) -> TimeAxis | None:
        """The time of each row, if the table has times. `keys` tell its series apart."""
        if not self.roles.times:
            return None
        axis = axis_from([cells[column] for column in self.roles.times], self.reading, keys)
        if axis.times.dtype.kind in "Mm":
            return axis
        # The unit of plain numbers may be in any row of the header.
        return axis._replace(unit=unit_in(self.roles.times[0].aliases))

    def parse_numbers(self, cells: pl.Series) -> tuple[Array, list[str]]:
        """The numbers in one column, with any codes left in, and notes."""
        return as_floats(cells, self.reading, self.table.hint)

    def parse_whole(self, cells: Cells, axis: TimeAxis | None, channels: list[Column]) -> Series:
        """Some channels of the whole table, without the codes that stand for no value."""
        return self._parse(cells, axis, channels, judges_codes=self.reading.seeks_codes)

    def parse_piece(self, cells: Cells, axis: TimeAxis | None) -> Series:
        """A piece's samples with any codes left in, since no piece alone can judge them."""
        return self._parse(cells, axis, self.roles.channels, judges_codes=False)

    def _parse(
        self, cells: Cells, axis: TimeAxis | None, channels: list[Column], judges_codes: bool
    ) -> Series:
        arrays = []
        notes = []
        for column in channels + self.roles.kept:
            numbers, number_notes = self.parse_numbers(cells[column])
            notes += number_notes
            if judges_codes:
                numbers, code_notes = without_missing_codes(numbers, [column.title])
                notes += code_notes
            arrays.append(numbers)
        values = arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
        distinct_notes = tuple(dict.fromkeys(notes))
        return self.named_series(as_numbers("the table", values), axis, channels, distinct_notes)

    def named_series(
        self, values: Array, axis: TimeAxis | None, channels: list[Column], notes: tuple[str, ...]
    ) -> Series:
        """Values and their times, as a series that bears the names of their columns."""
        named_channels = [channel for channel in channels if not channel.is_unnamed]
        names = tuple(column.name for column in named_channels + self.roles.kept)
        if axis is None:
            return Series(values, names=names, notes=notes)
        return Series(
            values,
            axis.times,
            names=names,
            time_name=self.roles.times[0].name,
            timezone=axis.zone,
            time_unit=axis.unit,
            notes=notes,
        )

    def survey_codes(self, samples: Series) -> list[CodeSurvey]:
        """The evidence on each channel's codes in one piece. There is none if codes are kept."""
        return survey_channels(samples.values) if self.reading.seeks_codes else []

    def code_filters(self, first_channels: list[Array]) -> list[CodeFilter]:
        """A filter for each channel of a stream, given its first values, unless codes are kept."""
        if not self.reading.seeks_codes:
            return []
        return [CodeFilter(values) for values in first_channels]

    def check_single_series(
        self,
        piece: Table,
        cells: Cells,
        samples: Series,
        keys: pl.Series | None = None,
        is_known_sorted: bool = False,
    ) -> None:
        """Raise if the rows, or the rows of one key, hold several series.

        Args:
            piece: The rows.
            cells: What has been fetched of them.
            samples: Their samples, in the table's order.
            keys: The key of each row, if the user gave `by`.
            is_known_sorted: Whether the times are already known to rise within each key.
        """
        if self.reading.merge:
            return
        times_rise = is_known_sorted or samples.times is None or rises(samples.times)
        columns = possible_keys(self.roles.others, times_rise)
        unread = [column for column in columns if column not in cells]
        if unread:
            cells = cells | self.fetch_sample_rows(piece, dict.fromkeys(unread))
        candidates = {column: cells[column] for column in columns}
        if samples.rows is not None:  # Records of other kinds were left out of the samples.
            candidates = {column: cells[column].gather(samples.rows) for column in columns}
            if keys is not None:
                keys = keys.gather(samples.rows)
        refuse_mixed_series(candidates, samples, keys, times_rise)
