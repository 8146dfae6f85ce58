"""Files that are searched where they lie, a piece at a time."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..errors import ShapegrepError
from ..series import Array, Series, Stored, joined_series, rises
from .arrays import as_numbers, without_markers
from .columns import Choice
from .files import contents, format_of, reported, scan_columns
from .forks import uses_polars
from .groups import refuse_mixed_series
from .numbers import as_floats
from .order import in_time_order, order_notes
from .reading import Reading
from .tables import HEAD_ROWS, Table
from .times import axis_from

LARGE_ROWS = 1 << 24
LARGE_TEXT_BYTES = 400_000_000
_MOST_NOTES = 8


class OutOfOrder(Exception):
    pass


@uses_polars
def open_stored(
    path: Path, reading: Reading, if_small: bool, in_place: bool
) -> tuple[Stored, Series] | None:
    """And its first sample, with the notes. None if the file is better read whole.

    Unless `in_place`, rows with no time or a repeated one are dealt with, in a temporary copy.
    """
    kind = format_of(path)
    if kind == "npy":
        return _array_file(path, reading, if_small)
    if kind not in ("parquet", "arrow") and (
        kind != "text" or path.stat().st_size < LARGE_TEXT_BYTES
    ):
        return None
    with contents(path, reading) as table:
        assert isinstance(table, Table)
        rows = None if kind == "text" else int(table.frame.lazy().select(pl.len()).collect().item())
        if rows is not None and rows < (2 if if_small else LARGE_ROWS):
            return None
        choice = Choice(table, reading)
        if (
            rows
            and in_place
            and not any(c.is_text for c in choice.channels + choice.clock)
            and len(choice.clock) < 2
        ):
            return _columnar_file(path, rows, choice)
        return _copied(choice)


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
    folder: Path | None = None  # Ours to remove.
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

    def close(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)


def _array_file(path: Path, reading: Reading, if_small: bool) -> tuple[Stored, Series] | None:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, SyntaxError):
        return None  # Reading it whole will say what is wrong.
    plain = array.dtype.kind in "biuf" and array.ndim and array.flags.c_contiguous
    if not plain or reading.time or reading.value or len(array) < (2 if if_small else LARGE_ROWS):
        return None
    values = _Column(path.absolute(), array.dtype, array.shape[1:], array.offset)
    like = Series(as_numbers("the data", values.read(0, 1)))
    return _Arrays(len(array), like, values, markers=reading.markers, is_shared=True), like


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
        with reported(self.path):
            (cells,) = self._read(self.time_places, first, stop)
            return axis_from([cells.alias(self.like.time_name or "")], self.reading).times

    @uses_polars
    def values(self, first: int, stop: int) -> Array:
        with reported(self.path):
            columns = self._read(self.value_places, first, stop)
            arrays = [as_floats(cells, self.reading, lambda: (None, False))[0] for cells in columns]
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

    def close(self) -> None:
        pass


def _columnar_file(path: Path, rows: int, choice: Choice) -> tuple[Stored, Series]:
    head = Table(choice.table.frame.head(HEAD_ROWS))
    cells = choice.fetch(head)
    axis = choice.times(cells)
    refuse_mixed_series(head, choice.others, axis and axis.times, bool(axis and rises(axis.times)))
    like = replace(
        choice.series(cells, choice.channels, axis).between(0, 0), notes=choice.all_notes(axis)
    )
    clock, channels = ([int(c.key) for c in some] for some in (choice.clock, choice.channels))
    return _Columnar(
        path.absolute(), rows, clock, channels, _settled(choice.reading, like), like
    ), like


def _settled(reading: Reading, like: Series) -> Reading:
    """Times that start as plain numbers stay so, however large they grow."""
    numbers = like.times is not None and not like.has_clock and not reading.time_format
    return replace(reading, time_format="number") if numbers else reading


def _copied(choice: Choice) -> tuple[Stored, Series]:
    """One pass turns the table into plain arrays, in the temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="shapegrep-"))
    try:
        notes: list[str] = []
        stored = _write(_in_order(_pieces(choice, notes), notes), folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return stored, replace(stored.like, notes=tuple(dict.fromkeys(notes)))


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
            ordered = piece.times is not None and rises(piece.times)
            refuse_mixed_series(table, choice.others, piece.times, ordered)
            choice.reading = _settled(choice.reading, piece)
        notes += [*table.notes, *choice.notes, *(axis.notes if axis else ())]
        notes += [where + note for note in piece.notes if len(set(notes)) < _MOST_NOTES]
        if len(piece):
            yield piece.numbered(0, len(piece) - 1, rows)
        rows += len(piece)


def _in_order(pieces: Iterable[Series], notes: list[str]) -> Iterator[Series]:
    """Rows that share a piece's last time wait for the next piece, which may hold more."""
    waiting, untimed, repeats = None, 0, 0
    for piece in pieces:
        if piece.times is None:
            yield piece
            continue
        if not (timed := np.isfinite(piece.times)).all():
            untimed += len(piece) - int(timed.sum())
            piece = piece.take(np.flatnonzero(timed))
        piece = piece if waiting is None else joined_series(waiting, piece)
        assert piece.times is not None
        if not len(piece):
            continue
        if (piece.times[1:] < piece.times[:-1]).any():
            raise OutOfOrder
        ready = int(piece.times.searchsorted(piece.times[-1]))
        waiting = piece.between(ready, len(piece) - 1)
        if ready:
            yield (merged := in_time_order(piece.between(0, ready - 1)))
            repeats += ready - len(merged)
    if waiting is not None:
        yield in_time_order(waiting)
        repeats += len(waiting) - 1
    notes += order_notes(untimed, repeats)


def _write(pieces: Iterable[Series], folder: Path) -> _Arrays:
    stored = None
    for piece in pieces:
        if stored is None:
            stored = _Arrays(
                0,
                piece.between(0, 0, copy=True),
                _Column(folder / "values", np.dtype(float), piece.values.shape[1:]),
                folder=folder,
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
                with column.path.open("ab") as file:
                    cells.astype(column.dtype, copy=False).tofile(file)
        stored.size += len(piece)
    if stored is None:
        raise ShapegrepError("no row has a time: choose another column with `time`")
    return stored
