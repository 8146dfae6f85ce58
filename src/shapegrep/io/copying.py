"""Copies a large table into plain arrays on disk, from which any piece can be read quickly."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import as_numbers
from ..model.series import Array, Series, Stored, joined_series
from ..support.errors import ShapegrepError
from ..support.pool import read_ahead
from .arrays import without_markers
from .options import Reading
from .tables.codes import Survey, without_codes
from .tables.columns import Choice
from .times.order import order_notes, rows_parted, sorted_and_averaged
from .times.stamps import FIT_ROWS, Stamps

_MOST_NOTES = 8


class OutOfOrder(Exception):
    """The file's rows have to be sorted, which takes all of them."""


class OpenedFile(NamedTuple):
    """A file that can be read in pieces, with its first sample."""

    stored: Stored
    head: Series
    surveys: list[Survey] | None = None  # One for each channel, if all of it has been read.
    kept: Sequence[str] = ()  # Its last channels are other columns of these names.


@dataclass(frozen=True)
class RawColumn:
    """An array that lies in a file as it would in memory."""

    path: Path
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...] = ()
    offset: int = 0

    def read(self, first: int, stop: int) -> Array:
        """Those rows of the file. Mapping it would count every page ever read as resident."""
        width = int(np.prod(self.row_shape))
        offset = self.offset + first * width * self.dtype.itemsize
        cells = np.fromfile(self.path, self.dtype, (stop - first) * width, offset=offset)
        return cells.reshape(stop - first, *self.row_shape)


@dataclass
class RawArrays:
    """A series whose values, times and rows are each a `RawColumn`."""

    size: int
    head: Series
    value_column: RawColumn
    time_column: RawColumn | None = None
    row_column: RawColumn | None = None
    markers: list[Any] = field(default_factory=list)
    is_shared: bool = False

    def between(self, first: int, last: int) -> Series:
        rows = self.row_column.read(first, last + 1) if self.row_column else None
        values = self.values(first, last + 1)
        times = None if self.head.times is None else self.times(first, last + 1)
        return replace(self.head, values=values, times=times, rows=rows).numbered(
            0, last - first, first
        )

    def values(self, first: int, stop: int) -> Array:
        return as_numbers(
            "it", without_markers(self.value_column.read(first, stop), self.markers)[0]
        )

    def times(self, first: int, stop: int) -> Array:
        assert self.time_column
        return self.time_column.read(first, stop)


def total_surveys(pieces: list[list[Survey]]) -> list[Survey]:
    return [Survey.total(list(channel)) for channel in zip(*pieces, strict=True)]


def settled_reading(reading: Reading, head: Series) -> Reading:
    """Times that start as plain numbers stay so, however large they grow."""
    numbers = head.times is not None and not head.has_clock and not reading.time_format
    return replace(reading, time_format="number") if numbers else reading


def copied(choice: Choice, folder: Path, seeks_codes: bool) -> OpenedFile:
    """Copy a table into plain arrays in a folder."""
    notes: list[str] = []
    surveys: list[list[Survey]] = []
    repeats = Counter[str]()

    def surveyed(piece: Series) -> Series:
        if seeks_codes:
            surveys.append([Survey.of(channel) for channel in piece.columns.T])
        return piece

    pieces: Iterable[Series] = map(surveyed, read_ahead(_pieces(choice, notes)))
    stored = _write(_in_order(pieces, choice.reading, repeats), folder)
    if repeats["averaged"] and any(codes := [survey.missing for survey in total_surveys(surveys)]):
        # A code may be hidden in an average by now, so the copy is made again without them.
        pieces = (replace(p, values=without_codes(p.values, codes)) for p in _pieces(choice, notes))
        stored = _write(_in_order(pieces, choice.reading, Counter()), folder)
    notes += order_notes(repeats["untimed"], repeats["spread"], repeats["averaged"])
    head = replace(stored.head, notes=tuple(dict.fromkeys(notes)))
    return OpenedFile(stored, head, total_surveys(surveys), choice.reading.kept)


def _pieces(choice: Choice, notes: list[str]) -> Iterator[Series]:
    """The table's samples piece by piece, in its own order and with their rows."""
    rows = 0
    for table in read_ahead(choice.table.pieces()):
        where = f"from row {rows:,} on, " if rows else ""
        try:
            cells = choice.fetch(table)
            axis = choice.times(cells)
            piece = choice.series(cells, choice.channels, axis)
        except ShapegrepError as error:
            raise ShapegrepError(f"{where}{error}") from None
        if not rows and len(piece):
            choice.refuse_mixed(table, cells, piece)
            choice.reading = settled_reading(choice.reading, piece)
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
        ticks = waiting.times.view(np.int64) if waiting.has_clock else waiting.times
        if (ticks[1:] < ticks[:-1]).any():
            raise OutOfOrder
        ready = int(waiting.times.searchsorted(waiting.times[-1])) if len(waiting) else 0
        if ready >= (1 if stamps else FIT_ROWS):
            yield settled(waiting.between(0, ready - 1), ends=False)
            waiting = waiting.between(ready, len(waiting) - 1)
    if waiting:
        yield settled(waiting, ends=True)


def _write(pieces: Iterable[Series], folder: Path) -> RawArrays:
    stored = None
    for piece in pieces:
        if stored is None:
            stored = RawArrays(
                0,
                piece.between(0, 0, copy=True),
                RawColumn(folder / "values", np.dtype(float), piece.values.shape[1:]),
            )
            if piece.times is not None:
                dtype = (
                    np.dtype("M8[us]")
                    if piece.times.dtype in ("M8[D]", "M8[s]", "M8[ms]")
                    else piece.times.dtype
                )
                stored.time_column = RawColumn(folder / "times", dtype)
                stored.row_column = RawColumn(folder / "rows", np.dtype(np.int64))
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
