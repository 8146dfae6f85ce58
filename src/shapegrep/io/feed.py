"""Lines of text as they arrive. The first few settle how all are read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from ..model.series import Array, Series, are_same_kind
from ..support.errors import ShapegrepError
from .formats.dialects import SPACES, requoted, split
from .formats.text import Dialect, plain_line
from .formats.text_tables import COMMENT
from .options import Reading
from .tables.cells import kinds_of
from .tables.codes import FIRST_ROWS, CodeFilter
from .tables.columns import Choice
from .tables.names import unit_in
from .tables.numbers import as_floats
from .tables.records import STATUS_TAG
from .tables.table import HEAD_ROWS, Column, Table
from .times.numerals import TimeAxis
from .times.parsing import axis_from
from .times.shortcuts import Shortcuts

_ROWS_TO_SETTLE = 5
_FEW_ROWS = 500
_STATUS = re.compile(STATUS_TAG)
_PLAIN = {mark: re.compile(rf"-?[0-9]+([{mark}][0-9]+)?([eE][-+]?[0-9]{{1,2}})?") for mark in ".,"}


class Samples(NamedTuple):
    """A sample for each line, with NaN or NaT for what cannot be read."""

    values: Array  # Any kept columns are its last channels.
    times: Array | None
    keys: list[str | None] | None


class Feed:
    """The samples in lines that arrive. `head` shows their channels and their kind of time."""

    def __init__(self, arriving: Iterator[list[str]], reading: Reading) -> None:
        self._arriving, lines = arriving, list[str]()
        for more in arriving:
            lines += more
            if (
                sum(bool(re.search(r"\d", line)) for line in lines) > _ROWS_TO_SETTLE
                or len(lines) > HEAD_ROWS
            ):
                break
        dialect = Dialect.of(list(map(plain_line, lines[:HEAD_ROWS])), reading.decimal, _split_each)
        self._separator, self._width = dialect.separator, len(dialect.layout.names)
        self._first_lines = lines[dialect.first_line :]
        table = Table(self._frame(self._rows(self._first_lines[:HEAD_ROWS])), dialect.layout.names)
        table.decimal_hint = dialect.decimal_hint
        self._choice = Choice(table, reading)
        self._numeric = self._choice.channels + self._choice.kept
        self._choice.reading = replace(
            reading,
            missing=reading.markers,
            decimal=reading.decimal or table.hint().shown or table.decimal_hint or ".",
        )
        self.head = self._first_sample()
        self._shortcuts = Shortcuts(self._choice.reading)
        first = self._channels(self._frame(self._samples_in(self._first_lines)[:FIRST_ROWS]))
        self._filters = [CodeFilter(values) for values in first] if reading.seeks_codes else []

    def __iter__(self) -> Iterator[Samples]:
        for lines in chain([self._first_lines], self._arriving):
            if rows := self._samples_in(lines):
                channels, times = self._plainly(rows) or self._in_full(rows)
                for place, without_codes in enumerate(self._filters):
                    channels[place] = without_codes(channels[place])
                keys = [self._key(row) for row in rows] if self._choice.keys else None
                yield Samples(np.column_stack(channels), times, keys)

    def _samples_in(self, lines: list[str]) -> list[list[str]]:
        """The rows that count in a file too: no status rows, and with times no empty ones."""
        rows = self._rows(lines)
        for column in self._choice.tags:
            place = int(column.key)
            rows = [row for row in rows if not (row[place:] and _STATUS.fullmatch(row[place]))]
        if self._choice.clock:
            rows = [row for row in rows if not row or "".join(row).strip()]
        return rows

    def _key(self, row: list[str]) -> str | None:
        cells = [
            row[at].strip() if (at := int(c.key)) < len(row) else "" for c in self._choice.keys
        ]
        return ", ".join(cells) if all(cells) else None

    def _rows(self, lines: list[str]) -> list[list[str]]:
        data = [requoted(line) for line in lines if not line.startswith(COMMENT)]
        width, rows = self._width, [row for _, row in _split_each(data, self._separator)]
        return [
            row if len(row) == width else [] if "".join(row[width:]).strip() else row[:width]
            for row in rows
        ]

    def _frame(self, rows: list[list[str]]) -> pl.DataFrame:
        columns = {
            str(i): [row[i] if i < len(row) else None for row in rows] for i in range(self._width)
        }
        return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))

    def _first_sample(self) -> Series:
        choice = self._choice
        axis = self._settle_times(choice.table.frame.lazy().collect()) if choice.clock else None
        return Series(
            np.zeros((1, len(self._numeric))),
            axis and axis.times[:1],
            names=choice.names_of(choice.channels),
            time_name=choice.clock[0].name if choice.clock else None,
            timezone=axis and axis.zone,
            time_unit=unit_in(choice.clock[0].aliases)
            if axis and axis.times.dtype.kind not in "Mm"
            else None,
            notes=(*choice.notes, *(axis.notes if axis else ())),
        )

    def _settle_times(self, frame: pl.DataFrame) -> TimeAxis:
        """A few lines later on could not show the order of day and month, or what numbers mean."""
        choice, given, column = self._choice, self._choice.reading, self._choice.clock[0]
        frame = frame.filter(kinds_of(frame[column.key]) == column.kind)

        def readable(day_first: bool, rows: pl.DataFrame) -> Array:
            return np.asarray(
                np.isfinite(self._axis(rows, replace(given, day_first=day_first)).times)
            )

        sound = [_where_possible(partial(readable, order), frame, False) for order in (True, False)]
        frame = frame.filter(either) if (either := sound[0] | sound[1]).any() else frame
        axis, day_first = self._axis(frame, given), given.day_first
        if day_first is None and not given.time_format and axis.times.dtype.kind == "M":
            fitting = [
                order
                for order, rows in zip((True, False), sound, strict=True)
                if rows[either].all()
                and (self._axis(frame, replace(given, day_first=order)).times == axis.times).all()
            ]
            if len(fitting) == 2 and re.match(r"\s*\d\d?[-/.]\d\d?[-/.]\d", frame[column.key][0]):
                raise ShapegrepError(
                    "its first dates fit either order of day and month: settle it with `day_first`"
                )
            day_first = next(iter(fitting), None)
        form = given.time_format or (None if axis.times.dtype.kind in "Mm" else "number")
        choice.reading = replace(given, day_first=day_first, time_format=form)
        return axis

    def _axis(self, frame: pl.DataFrame, reading: Reading) -> TimeAxis:
        return axis_from([frame[c.key].alias(c.title) for c in self._choice.clock], reading)

    def _plainly(self, rows: list[list[str]]) -> tuple[list[Array], Array | None] | None:
        """The channels and times of a few plain rows, for which Polars takes far too long."""
        choice, mark = self._choice, self._choice.reading.decimal or "."
        if len(rows) > _FEW_ROWS or min(map(len, rows)) < self._width or choice.reading.markers:
            return None
        cells = [[row[int(column.key)].strip() for row in rows] for column in self._numeric]
        times = [self._shortcuts.time_of(self._stamp(row)) for row in rows if choice.clock]
        if any(time is None for time in times) or not all(
            map(_PLAIN[mark].fullmatch, chain(*cells))
        ):
            return None
        channels = [np.array([float(cell.replace(mark, ".")) for cell in own]) for own in cells]
        return channels, np.array(times) if times else None

    def _stamp(self, row: list[str]) -> str:
        return " ".join(row[int(column.key)].strip() for column in self._choice.clock)

    def _in_full(self, rows: list[list[str]]) -> tuple[list[Array], Array | None]:
        frame, times = self._frame(rows), None
        if self.head.times is not None:
            kind = self.head.times.dtype.kind
            blank = np.array("NaT", self.head.times.dtype) if kind in "Mm" else np.nan
            times = _where_possible(self._times, frame, blank)
            if len(rows[-1]) == self._width:
                self._shortcuts.learn(self._stamp(rows[-1]), times[-1])
        return self._channels(frame), times

    def _channels(self, frame: pl.DataFrame) -> list[Array]:
        return [_where_possible(partial(self._values, c), frame, np.nan) for c in self._numeric]

    def _values(self, column: Column, frame: pl.DataFrame) -> Array:
        return as_floats(frame[column.key], self._choice.reading, self._choice.table.hint)[0]

    def _times(self, frame: pl.DataFrame) -> Array:
        axis = self._axis(frame, self._choice.reading)
        assert self.head.times is not None
        if not are_same_kind(axis.times.dtype, self.head.times.dtype):
            raise ShapegrepError("it is another kind of time")
        return axis.times


def _split_each(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Split each line on its own, so that a stray quote spoils no other."""
    for number, line in enumerate(lines):
        try:
            is_plain = '"' not in line and separator != SPACES
            yield (
                number,
                line.rstrip("\n").split(separator)
                if is_plain
                else next(split([line], separator))[1],
            )
        except ShapegrepError:
            yield number, []


def _where_possible(
    convert: Callable[[pl.DataFrame], Array], frame: pl.DataFrame, blank: object
) -> Array:
    """Halves the rows until those that cannot be converted stand alone."""
    try:
        return convert(frame)
    except ShapegrepError:
        if frame.height == 1:
            return np.array([blank])
    half = frame.height // 2
    return np.concatenate(
        [_where_possible(convert, part, blank) for part in (frame[:half], frame[half:])]
    )
