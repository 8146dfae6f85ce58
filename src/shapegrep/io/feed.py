"""Reads samples from lines of text as they arrive. The first few lines settle how all are read.

A bad line never ends a feed. What cannot be read in it becomes NaN or NaT.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from ..model.series import Array, Series, are_same_kind
from ..support.errors import ShapegrepError
from .formats.dialects import SPACES, split, with_double_quotes
from .formats.text import Dialect, plain_line
from .formats.text_tables import COMMENT
from .options import Reading
from .tables.cells import kinds_of
from .tables.codes import FIRST_ROWS
from .tables.record_kinds import STATUS_TAG
from .tables.table import HEAD_ROWS, Column, Table
from .tables.table_parser import TableParser
from .times.numerals import TimeAxis
from .times.shortcuts import Shortcuts

# A row is the cells of one line. It is empty if the line is malformed.
Row = list[str]

# The layout is settled once more than this many lines hold a digit.
_ROWS_TO_SETTLE = 5
# Up to this many plain rows are parsed in Python, since Polars takes far longer to start.
_MOST_QUICK_ROWS = 500
_STATUS_TAG = re.compile(STATUS_TAG)
# For each decimal mark, this matches the numbers that Python reads just as the full parser does.
_PLAIN_NUMBER = {
    mark: re.compile(rf"-?[0-9]+([{mark}][0-9]+)?([eE][-+]?[0-9]{{1,2}})?") for mark in ".,"
}


class Batch(NamedTuple):
    """The samples of the lines that arrived together, one for each line.

    Attributes:
        values: (samples, channels), with any kept columns as the last channels.
        times: The time of each sample, if the feed has times.
        keys: The key of each sample, if the user gave `by`. It is None where a line lacks it.
    """

    values: Array
    times: Array | None
    keys: list[str | None] | None


class Feed:
    """The samples in lines that arrive, batch by batch. Making a feed waits for its first lines.

    Attributes:
        head: A series of one sample, which shows the channels and the kind of time, and bears the
            notes.
    """

    def __init__(self, arriving: Iterator[list[str]], reading: Reading) -> None:
        lines = _wait_for_layout(arriving)
        plain_lines = [plain_line(line) for line in lines[:HEAD_ROWS]]
        dialect = Dialect.of(plain_lines, reading.decimal, _split_each)
        self._arriving = arriving
        self._first_lines = lines[dialect.first_line :]
        self._splitter = _RowSplitter(dialect.separator, len(dialect.layout.names))

        first_rows = self._splitter.rows(self._first_lines[:HEAD_ROWS])
        table = Table(self._splitter.frame(first_rows), dialect.layout.names)
        table.decimal_hint = dialect.decimal_hint
        parser = TableParser.settle(table, reading)
        # A line by itself may not show its decimal mark, so the first lines settle it for all.
        self._decimal = reading.decimal or table.hint().shown or table.decimal_hint or "."
        parser = parser.with_options(decimal=self._decimal)
        axis = None
        if parser.roles.times:
            parser, axis = _settle_times(parser)

        self._parser = parser
        self._roles = parser.roles
        self._numeric_columns = parser.roles.numeric
        self._shortcuts = Shortcuts(parser.reading)
        self.head = _head_series(parser, axis)
        first_samples = self._sample_rows(self._first_lines)[:FIRST_ROWS]
        first_channels = self._parse_channels(self._splitter.frame(first_samples))
        self._code_filters = parser.code_filters(first_channels)

    def __iter__(self) -> Iterator[Batch]:
        for lines in chain([self._first_lines], self._arriving):
            rows = self._sample_rows(lines)
            if not rows:
                continue
            parsed = self._parse_quickly(rows)
            if parsed is None:
                parsed = self._parse_in_full(rows)
            channels, times = parsed
            for channel, without_codes in enumerate(self._code_filters):
                channels[channel] = without_codes(channels[channel])
            keys = [self._key_of(row) for row in rows] if self._roles.keys else None
            yield Batch(np.column_stack(channels), times, keys)

    def _sample_rows(self, lines: list[str]) -> list[Row]:
        """The rows that would count in a file: no status rows, and with times no blank ones."""
        rows = self._splitter.rows(lines)
        for column in self._parser.tag_columns:
            place = column.place
            rows = [
                row for row in rows if len(row) <= place or not _STATUS_TAG.fullmatch(row[place])
            ]
        if self._roles.times:
            # A malformed line stays, so that it is counted as skipped.
            rows = [row for row in rows if not row or "".join(row).strip()]
        return rows

    def _key_of(self, row: Row) -> str | None:
        cells = [
            row[column.place].strip() if column.place < len(row) else ""
            for column in self._roles.keys
        ]
        return ", ".join(cells) if all(cells) else None

    def _stamp_of(self, row: Row) -> str:
        return " ".join(row[column.place].strip() for column in self._roles.times)

    def _parse_quickly(self, rows: list[Row]) -> tuple[list[Array], Array | None] | None:
        """The channels and times of a few plain rows. None if they need the full parser."""
        if len(rows) > _MOST_QUICK_ROWS or self._parser.reading.markers:
            return None
        if min(map(len, rows)) < self._splitter.width:
            return None

        times = None
        if self._roles.times:
            moments = [self._shortcuts.time_of(self._stamp_of(row)) for row in rows]
            if any(moment is None for moment in moments):
                return None
            times = np.array(moments)

        mark = self._decimal
        channels = []
        for column in self._numeric_columns:
            cells = [row[column.place].strip() for row in rows]
            if not all(map(_PLAIN_NUMBER[mark].fullmatch, cells)):
                return None
            channels.append(np.array([float(cell.replace(mark, ".")) for cell in cells]))
        return channels, times

    def _parse_in_full(self, rows: list[Row]) -> tuple[list[Array], Array | None]:
        """The channels and times of any rows. The last time teaches the quick parser its form."""
        frame = self._splitter.frame(rows)
        times = None
        if self.head.times is not None:
            no_time = np.array("NaT", self.head.times.dtype) if self.head.has_clock else np.nan
            times = _parse_where_possible(self._parse_times, frame, no_time)
            if len(rows[-1]) == self._splitter.width:
                self._shortcuts.learn(self._stamp_of(rows[-1]), times[-1])
        return self._parse_channels(frame), times

    def _parse_channels(self, frame: pl.DataFrame) -> list[Array]:
        return [
            _parse_where_possible(partial(self._parse_numbers, column), frame, np.nan)
            for column in self._numeric_columns
        ]

    def _parse_numbers(self, column: Column, frame: pl.DataFrame) -> Array:
        numbers, _ = self._parser.parse_numbers(frame[column.key])
        return numbers

    def _parse_times(self, frame: pl.DataFrame) -> Array:
        assert self.head.times is not None
        times = _time_axis(self._parser, frame).times
        if not are_same_kind(times.dtype, self.head.times.dtype):
            raise ShapegrepError("it is another kind of time")
        return times


def _wait_for_layout(arriving: Iterator[list[str]]) -> list[str]:
    """The first lines, as soon as there are enough to show the layout."""
    lines: list[str] = []
    for batch in arriving:
        lines += batch
        lines_with_digits = sum(1 for line in lines if re.search(r"\d", line))
        if lines_with_digits > _ROWS_TO_SETTLE or len(lines) > HEAD_ROWS:
            break
    return lines


def _head_series(parser: TableParser, axis: TimeAxis | None) -> Series:
    notes = parser.notes(parser.table, axis)
    if axis is not None:
        axis = axis._replace(times=axis.times[:1])
    zeros = np.zeros((1, len(parser.roles.numeric)))
    return parser.named_series(zeros, axis, parser.roles.channels, notes)


@dataclass(frozen=True)
class _RowSplitter:
    """Splits lines into rows of at most `width` cells."""

    separator: str
    width: int

    def rows(self, lines: list[str]) -> list[Row]:
        """A row for each line but the comments. One with text beyond its last cell is malformed."""
        data_lines = [with_double_quotes(line) for line in lines if not line.startswith(COMMENT)]
        width = self.width
        rows = []
        for _, row in _split_each(data_lines, self.separator):
            if len(row) > width:
                has_surplus = "".join(row[width:]).strip()
                row = [] if has_surplus else row[:width]
            rows.append(row)
        return rows

    def frame(self, rows: list[Row]) -> pl.DataFrame:
        """The rows as columns of text, with null for each cell that a row lacks."""
        columns = {}
        for place in range(self.width):
            columns[str(place)] = [row[place] if place < len(row) else None for row in rows]
        return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _split_each(lines: list[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each line's number and cells. It is split alone, so that a stray quote spoils no other."""
    for number, line in enumerate(lines):
        if '"' not in line and separator != SPACES:
            row = line.rstrip("\n").split(separator)
        else:
            try:
                _, row = next(split([line], separator))
            except ShapegrepError:
                row = []
        yield number, row


def _settle_times(parser: TableParser) -> tuple[TableParser, TimeAxis]:
    """The parser that reads all later times as it does the first ones, and those first times.

    A few lines later on could not show the order of day and month, or what their numbers mean.
    """
    column = parser.roles.times[0]
    frame = parser.table.frame.lazy().collect()
    frame = frame.filter(kinds_of(frame[column.key]) == column.kind)

    # The two orders of day and month are tried on each row, so that bad rows can be left out.
    parsers = {day_first: parser.with_options(day_first=day_first) for day_first in (True, False)}
    readable = {day_first: _readable_rows(parsers[day_first], frame) for day_first in parsers}
    is_sound = readable[True] | readable[False]
    if is_sound.any():
        frame = frame.filter(is_sound)
    axis = _time_axis(parser, frame)

    reading = parser.reading
    if reading.day_first is None and not reading.time_format and axis.times.dtype.kind == "M":
        fitting = [
            day_first
            for day_first in parsers
            if readable[day_first][is_sound].all()
            and (_time_axis(parsers[day_first], frame).times == axis.times).all()
        ]
        if len(fitting) == 2 and _starts_with_day_and_month(frame[column.key][0]):
            raise ShapegrepError(
                "its first dates fit either order of day and month: settle it with `day_first`"
            )
        if fitting:
            parser = parsers[fitting[0]]
    return parser.pinned_to(axis.times), axis


def _starts_with_day_and_month(stamp: str) -> bool:
    return re.match(r"\s*\d\d?[-/.]\d\d?[-/.]\d", stamp) is not None


def _readable_rows(parser: TableParser, frame: pl.DataFrame) -> Array:
    """Which rows have a time that the parser can read."""

    def have_times(rows: pl.DataFrame) -> Array:
        return np.asarray(np.isfinite(_time_axis(parser, rows).times))

    return _parse_where_possible(have_times, frame, False)


def _time_axis(parser: TableParser, frame: pl.DataFrame) -> TimeAxis:
    cells = {column: frame[column.key].alias(column.title) for column in parser.roles.times}
    axis = parser.parse_times(cells)
    assert axis is not None
    return axis


def _parse_where_possible(
    parse: Callable[[pl.DataFrame], Array], frame: pl.DataFrame, fallback: object
) -> Array:
    """Parse the rows, with the fallback for any that fail. Those are found by halving the rows."""
    try:
        return parse(frame)
    except ShapegrepError:
        if frame.height == 1:
            return np.array([fallback])
    middle = frame.height // 2
    halves = (frame[:middle], frame[middle:])
    return np.concatenate([_parse_where_possible(parse, half, fallback) for half in halves])
