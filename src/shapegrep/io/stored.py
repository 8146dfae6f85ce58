"""Files that are searched where they lie, a piece at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import ShapegrepError
from ..pool import Pool
from ..series import Array, Series, Stored, joined_series
from .across import runs_across, unpivoted
from .arrays import as_numbers, without_markers
from .cells import Hint
from .codes import Survey, notes_on, without_codes
from .columns import Choice
from .files import contents, format_of, reported, scan_columns
from .forks import uses_polars
from .numbers import as_floats
from .order import order_notes, rows_parted, sorted_and_averaged
from .reading import Reading
from .stamps import FIT_ROWS, Stamps
from .tables import HEAD_ROWS, Table
from .times import axis_from
from .timing import even_times, with_even_times
from .versions import FileVersion

LARGE_ROWS = 1 << 24
LARGE_TEXT_BYTES = 400_000_000
_MOST_NOTES = 8
_SURVEY_ROWS = 1 << 21


class OutOfOrder(Exception):
    """The file's rows have to be sorted, which takes all of them."""


class NeedsCopy(Exception):
    """The file is too large to read whole, and cannot be read in pieces where it lies."""


@uses_polars
def open_stored(
    path: Path, reading: Reading, if_small: bool, folder: Path | None
) -> tuple[Stored, Series] | None:
    """The file and its first sample, which has the notes. None if it is better read whole.

    Given a `folder`, the file is copied there, which deals with missing and repeated times.
    """
    with reported(path):
        kind, version = format_of(path), FileVersion.of(path)
    is_large_text = kind == "text" and version.size >= LARGE_TEXT_BYTES
    if reading.hold or not (is_large_text or kind in ("npy", "parquet", "arrow")):
        return None
    fewest = 2 if if_small else LARGE_ROWS
    opened = (
        _array_file(path, reading, fewest)
        if kind == "npy"
        else _table_file(path, reading, None if is_large_text else fewest, folder)
    )
    if opened is None:
        return None
    stored, like, surveys = opened
    with reported(path):
        like = with_even_times(
            replace(like, notes=like.notes + notes_on(surveys, like.names)), reading
        )
    codes = [survey.missing for survey in surveys]
    return _File(stored, path.absolute(), version, codes, reading), like


class _Opened(NamedTuple):
    stored: Stored
    like: Series
    surveys: list[Survey]  # One for each channel, unless no code is to be taken as missing.


@dataclass(frozen=True)
class _File:
    """Gives what reading the whole file would: no codes, any `rate`, and one version of it."""

    raw: Stored
    path: Path
    version: FileVersion
    codes: list[list[float]]
    reading: Reading

    @property
    def size(self) -> int:
        return self.raw.size

    @property
    def is_shared(self) -> bool:
        return self.raw.is_shared

    def between(self, first: int, last: int) -> Series:
        with self._unchanged():
            part = self.raw.between(first, last)
        part = replace(part, values=without_codes(part.values, self.codes))
        return with_even_times(part, self.reading, first)

    def values(self, first: int, stop: int) -> Array:
        with self._unchanged():
            return without_codes(self.raw.values(first, stop), self.codes)

    def times(self, first: int, stop: int) -> Array:
        if self.reading.period:
            return even_times(first, stop, self.reading.period)
        with self._unchanged():
            return self.raw.times(first, stop)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        with reported(self.path):
            try:
                yield
            finally:
                if self.is_shared:  # Otherwise it is our own copy.
                    self.version.check(self.path)


def _surveys(stored: Stored) -> list[Survey]:
    def survey(first: int) -> list[Survey]:
        values = stored.values(first, min(first + _SURVEY_ROWS, stored.size))
        return [Survey.of(channel) for channel in Series(values).columns.T]

    return _totals(Pool.of(None).each(survey, range(0, stored.size, _SURVEY_ROWS)))


def _totals(pieces: list[list[Survey]]) -> list[Survey]:
    return [Survey.total(list(channel)) for channel in zip(*pieces, strict=True)]


def _table_file(
    path: Path, reading: Reading, fewest: int | None, folder: Path | None
) -> _Opened | None:
    """`fewest` is the rows that make it large, or None for text, whose rows are not counted."""
    with contents(path, reading) as table:
        assert isinstance(table, Table)
        rows = fewest and int(table.frame.lazy().select(pl.len()).collect().item())
        if rows is not None and fewest and rows < fewest:
            return None
        if runs_across(table, reading) or unpivoted(table, reading) is not table:
            return None
        # No piece shows by itself which codes lie far outside the rest.
        choice = Choice(table, replace(reading, missing=reading.markers))
        if reading.period and choice.clock:
            return None
        if folder:
            return _copied(choice, folder, reading.missing is None)
        if not rows or any(c.is_text for c in choice.channels + choice.clock) or choice.clock[1:]:
            raise NeedsCopy
        return _columnar_file(path, rows, choice, reading.missing is None)


@dataclass(frozen=True)
class _Column:
    path: Path
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...] = ()
    offset: int = 0

    def read(self, first: int, stop: int) -> Array:
        """Not mapped, which would count every page that was ever read as resident."""
        width = int(np.prod(self.row_shape))
        offset = self.offset + first * width * self.dtype.itemsize
        cells = np.fromfile(self.path, self.dtype, (stop - first) * width, offset=offset)
        return cells.reshape(stop - first, *self.row_shape)


@dataclass
class _Arrays:
    size: int
    like: Series
    value_column: _Column
    time_column: _Column | None = None
    row_column: _Column | None = None
    markers: list[Any] = field(default_factory=list)
    is_shared: bool = False

    def between(self, first: int, last: int) -> Series:
        rows = self.row_column.read(first, last + 1) if self.row_column else None
        values = self.values(first, last + 1)
        times = None if self.like.times is None else self.times(first, last + 1)
        return replace(self.like, values=values, times=times, rows=rows).numbered(
            0, last - first, first
        )

    def values(self, first: int, stop: int) -> Array:
        return as_numbers(
            "it", without_markers(self.value_column.read(first, stop), self.markers)[0]
        )

    def times(self, first: int, stop: int) -> Array:
        assert self.time_column
        return self.time_column.read(first, stop)


def _array_file(path: Path, reading: Reading, fewest: int) -> _Opened | None:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, SyntaxError, OSError):
        return None  # Reading it whole will say what is wrong.
    plain = array.dtype.kind in "biuf" and array.ndim and array.flags.c_contiguous
    if not plain or reading.time or reading.value or len(array) < fewest:
        return None
    values = _Column(path.absolute(), array.dtype, array.shape[1:], array.offset)
    with reported(path):
        like = Series(as_numbers("the data", values.read(0, 1)))
        stored = _Arrays(len(array), like, values, markers=reading.markers, is_shared=True)
        return _Opened(stored, like, _surveys(stored) if reading.missing is None else [])


@dataclass(frozen=True)
class _Columnar:
    """Parquet or Arrow, with typed columns."""

    path: Path
    size: int
    time_places: list[int]
    value_places: list[int]
    reading: Reading
    like: Series
    is_shared: bool = True

    def between(self, first: int, last: int) -> Series:
        values = self.values(first, last + 1)
        times = None if self.like.times is None else self.times(first, last + 1)
        return replace(self.like, values=values, times=times).numbered(0, last - first, first)

    @uses_polars
    def times(self, first: int, stop: int) -> Array:
        (cells,) = self._read(self.time_places, first, stop)
        return axis_from([cells.alias(self.like.time_name or "")], self.reading).times

    @uses_polars
    def values(self, first: int, stop: int) -> Array:
        columns = self._read(self.value_places, first, stop)
        arrays = [as_floats(cells, self.reading, Hint)[0] for cells in columns]
        return np.column_stack(arrays) if len(arrays) > 1 else arrays[0]

    def _read(self, places: list[int], first: int, stop: int) -> list[pl.Series]:
        wanted = (pl.nth(place).alias(str(order)) for order, place in enumerate(places))
        return (
            scan_columns(self.path)
            .select(wanted)
            .slice(first, stop - first)
            .collect()
            .get_columns()
        )


def _columnar_file(path: Path, rows: int, choice: Choice, seeks_codes: bool) -> _Opened:
    head = Table(choice.table.frame.head(HEAD_ROWS))
    cells = choice.fetch(head)
    axis = choice.times(cells)
    first = choice.series(cells, choice.channels, axis)
    choice.refuse_mixed(head, cells, first)
    like = replace(first.between(0, 0), notes=choice.all_notes(axis))
    clock, channels = ([int(c.key) for c in some] for some in (choice.clock, choice.channels))
    stored = _Columnar(path.absolute(), rows, clock, channels, _settled(choice.reading, like), like)
    return _Opened(stored, like, _surveys(stored) if seeks_codes else [])


def _settled(reading: Reading, like: Series) -> Reading:
    """Times that start as plain numbers stay so, however large they grow."""
    numbers = like.times is not None and not like.has_clock and not reading.time_format
    return replace(reading, time_format="number") if numbers else reading


def _copied(choice: Choice, folder: Path, seeks_codes: bool) -> _Opened:
    """One pass turns the table into plain arrays."""
    notes: list[str] = []
    surveys: list[list[Survey]] = []
    repeats = Counter[str]()

    def surveyed(piece: Series) -> Series:
        if seeks_codes:
            surveys.append([Survey.of(channel) for channel in piece.columns.T])
        return piece

    stored = _write(
        _in_order(map(surveyed, _pieces(choice, notes)), choice.reading, repeats), folder
    )
    if repeats["averaged"] and any(codes := [survey.missing for survey in _totals(surveys)]):
        # A code may be hidden in an average by now, so the copy is made again without them.
        pieces = (replace(p, values=without_codes(p.values, codes)) for p in _pieces(choice, notes))
        stored = _write(_in_order(pieces, choice.reading, Counter()), folder)
    notes += order_notes(repeats["untimed"], repeats["spread"], repeats["averaged"])
    return _Opened(
        stored, replace(stored.like, notes=tuple(dict.fromkeys(notes))), _totals(surveys)
    )


def _pieces(choice: Choice, notes: list[str]) -> Iterator[Series]:
    """In the table's order, knowing their rows."""
    rows = 0
    for table in choice.table.pieces():
        where = f"from row {rows:,} on, " if rows else ""
        try:
            cells = choice.fetch(table)
            axis = choice.times(cells)
            piece = choice.series(cells, choice.channels, axis)
        except ShapegrepError as error:
            raise ShapegrepError(f"{where}{error}") from None
        if not rows and len(piece):
            choice.refuse_mixed(table, cells, piece)
            choice.reading = _settled(choice.reading, piece)
        notes += [*table.notes, *choice.notes, *(axis.notes if axis else ())]
        notes += [where + note for note in piece.notes if len(set(notes)) < _MOST_NOTES]
        if len(piece):
            yield piece.numbered(0, len(piece) - 1, rows)
        rows += len(piece)


def _in_order(pieces: Iterable[Series], reading: Reading, counts: Counter[str]) -> Iterator[Series]:
    """Rows that share a piece's last stamp wait for the next piece, which may hold more."""
    waiting, stamps = None, None

    def settled(part: Series, ends: bool) -> Series:
        nonlocal stamps
        assert part.times is not None
        starts, stamps = stamps is None, stamps or Stamps.of(part.times, part.values)
        moments = part.times if reading.merge else stamps.spread(part.times, starts, ends)
        merged = sorted_and_averaged(replace(part, times=moments))
        counts.update(spread=rows_parted(part.times, moments), averaged=len(part) - len(merged))
        return merged

    for piece in pieces:
        if piece.times is None:
            yield piece
            continue
        if not (timed := np.isfinite(piece.times)).all():
            counts["untimed"] += len(piece) - int(timed.sum())
            piece = piece.take(np.flatnonzero(timed))
        waiting = piece if waiting is None else joined_series(waiting, piece)
        assert waiting.times is not None
        if (waiting.times[1:] < waiting.times[:-1]).any():
            raise OutOfOrder
        ready = int(waiting.times.searchsorted(waiting.times[-1])) if len(waiting) else 0
        if ready >= (1 if stamps else FIT_ROWS):
            yield settled(waiting.between(0, ready - 1), ends=False)
            waiting = waiting.between(ready, len(waiting) - 1)
    if waiting:
        yield settled(waiting, ends=True)


def _write(pieces: Iterable[Series], folder: Path) -> _Arrays:
    stored = None
    for piece in pieces:
        if stored is None:
            stored = _Arrays(
                0,
                piece.between(0, 0, copy=True),
                _Column(folder / "values", np.dtype(float), piece.values.shape[1:]),
            )
            if piece.times is not None:
                dtype = (
                    np.dtype("M8[us]")
                    if piece.times.dtype in ("M8[D]", "M8[s]", "M8[ms]")
                    else piece.times.dtype
                )
                stored.time_column = _Column(folder / "times", dtype)
                stored.row_column = _Column(folder / "rows", np.dtype(np.int64))
        for column, cells in (
            (stored.value_column, piece.values),
            (stored.time_column, piece.times),
            (stored.row_column, piece.rows),
        ):
            if column and cells is not None:
                if column is stored.time_column and not np.can_cast(cells.dtype, column.dtype):
                    raise OutOfOrder  # They are written more finely from here on.
                with column.path.open("ab" if stored.size else "wb") as file:
                    cells.astype(column.dtype, copy=False).tofile(file)
        stored.size += len(piece)
    if stored is None:
        raise ShapegrepError("no row has a time: choose another column with `time`")
    return stored
