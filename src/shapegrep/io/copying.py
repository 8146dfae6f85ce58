"""Copies a large table into plain arrays on disk, a piece at a time.

Each piece passes three stages: `_PieceReader` parses it, `TimeCleaner` deals with missing and
repeated times, and `write` appends it to the arrays.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..model.series import Array, Series, joined_series
from ..support.errors import ShapegrepError
from ..support.pool import read_ahead
from .raw_arrays import RawArrays, RawColumn
from .tables.codes import CodeSurvey, MissingCodes, total_surveys
from .tables.record_kinds import status_notes
from .tables.table_parser import TableParser
from .times.order import count_spread_rows, order_notes, sorted_and_averaged
from .times.stamps import STAMP_FIT_ROWS, Stamps

# Each piece may have notes on its own cells. They are dropped once the file has this many.
_MOST_NOTES = 8


class OutOfOrder(Exception):
    """The file's rows have to be sorted, which takes all of them."""


class TableCopy(NamedTuple):
    """A table on disk as plain arrays, with what was learned in copying it.

    Attributes:
        arrays: The samples, which may still hold codes for missing values.
        surveys: The evidence on the codes of each channel. It is empty if codes are kept.
        notes: What was assumed or changed.
    """

    arrays: RawArrays
    surveys: list[CodeSurvey]
    notes: tuple[str, ...]


def copy_table(parser: TableParser, folder: Path) -> TableCopy:
    """Copy the parser's table into a folder. Raises `OutOfOrder` if its times go back."""
    reader = _PieceReader(parser)
    cleaner = TimeCleaner(parser.reading.merge)
    piece_surveys: list[list[CodeSurvey]] = []

    def surveyed_pieces() -> Iterator[Series]:
        for piece in read_ahead(reader.pieces()):
            piece_surveys.append(parser.survey_codes(piece))
            yield piece

    arrays = write(cleaner.cleaned(surveyed_pieces()), folder)
    surveys = total_surveys(piece_surveys)

    codes = MissingCodes.judge(surveys)
    if cleaner.averaged_rows and any(codes.by_channel):
        # A code may be hidden in an average by now, so the copy is made again without the codes.
        pieces = (
            replace(piece, values=codes.removed_from(piece.values)) for piece in reader.pieces()
        )
        arrays = write(TimeCleaner(parser.reading.merge).cleaned(pieces), folder)
    notes = dict.fromkeys([*reader.notes, *cleaner.notes])
    return TableCopy(arrays, surveys, tuple(notes))


class _PieceReader:
    """Parses a table piece by piece, and collects the notes on all pieces."""

    def __init__(self, parser: TableParser) -> None:
        self._parser = parser
        self.notes: list[str] = []

    def pieces(self) -> Iterator[Series]:
        """The samples of each piece that has any, in the table's order and with their rows."""
        rows_before = 0
        status_tags: list[str] = []
        for table in read_ahead(self._parser.table.pieces()):
            parser = self._parser
            where = f"from row {rows_before:,} on, " if rows_before else ""
            try:
                cells = parser.fetch(table)
                axis = parser.parse_times(cells)
                piece = parser.parse_piece(cells, axis)
            except ShapegrepError as error:
                raise ShapegrepError(f"{where}{error}") from None
            if not rows_before and len(piece):
                parser.check_single_series(table, cells, piece)
                self._parser = parser.pinned_to(piece.times)

            # The status rows of all pieces are counted in one note.
            status_tags += table.status_tags
            table.status_tags = ()
            self.notes += parser.notes(table, axis)
            if len(set(self.notes)) < _MOST_NOTES:
                self.notes += [where + note for note in piece.notes]
            if len(piece):
                yield piece.numbered(0, len(piece) - 1, rows_before)
            rows_before += len(piece)
        self.notes = status_notes(status_tags) + self.notes


class TimeCleaner:
    """Gives each sample of a table in pieces a time of its own, as reading it whole would.

    Rows with no time are dropped. Rows that share a stamp are spread within it, or averaged.
    """

    def __init__(self, merge: bool) -> None:
        """With `merge`, rows that share a stamp are always averaged."""
        self._merge = merge
        self._stamps: Stamps | None = None
        self._untimed_rows = 0
        self._spread_rows = 0
        self.averaged_rows = 0

    @property
    def notes(self) -> tuple[str, ...]:
        return order_notes(self._untimed_rows, self._spread_rows, self.averaged_rows)

    def cleaned(self, pieces: Iterable[Series]) -> Iterator[Series]:
        """The samples with rising times, in pieces that may end elsewhere than those given."""
        waiting = None
        for piece in pieces:
            if piece.times is None:
                yield piece
                continue
            piece = self._without_untimed(piece)
            waiting = piece if waiting is None else joined_series(waiting, piece)
            # Rows that share the last stamp wait for the next piece, which may hold more of them.
            ready = _rows_before_last_stamp(waiting)
            # The first rows wait until there are enough to show how coarse the stamps are.
            fewest = STAMP_FIT_ROWS if self._stamps is None else 1
            if ready >= fewest:
                yield self._without_repeats(waiting.between(0, ready - 1), is_last=False)
                waiting = waiting.between(ready, len(waiting) - 1)
        if waiting is not None and len(waiting):
            yield self._without_repeats(waiting, is_last=True)

    def _without_untimed(self, piece: Series) -> Series:
        assert piece.times is not None
        has_time = np.isfinite(piece.times)
        if has_time.all():
            return piece
        self._untimed_rows += len(piece) - int(has_time.sum())
        return piece.take(np.flatnonzero(has_time))

    def _without_repeats(self, piece: Series, is_last: bool) -> Series:
        assert piece.times is not None
        is_first = self._stamps is None
        if self._stamps is None:
            self._stamps = Stamps.of(piece.times, piece.values)
        times = piece.times if self._merge else self._stamps.spread(piece.times, is_first, is_last)
        averaged = sorted_and_averaged(replace(piece, times=times))
        self._spread_rows += count_spread_rows(piece.times, times)
        self.averaged_rows += len(piece) - len(averaged)
        return averaged


def _rows_before_last_stamp(piece: Series) -> int:
    """How many rows are earlier than the last. Raises `OutOfOrder` if any time goes back."""
    assert piece.times is not None
    if not len(piece):
        return 0
    ticks = piece.times.view(np.int64) if piece.has_clock else piece.times
    if (ticks[1:] < ticks[:-1]).any():
        raise OutOfOrder
    return int(piece.times.searchsorted(piece.times[-1]))


def write(pieces: Iterable[Series], folder: Path) -> RawArrays:
    """Write the pieces end to end, in place of any earlier copy in the folder."""
    arrays = None
    for piece in pieces:
        arrays = append(arrays or empty_arrays_like(piece, folder), piece)
    if arrays is None:
        raise ShapegrepError("no row has a time: choose another column with `time`")
    return arrays


def append(arrays: RawArrays, piece: Series) -> RawArrays:
    """Write a piece at the end of some arrays, and return them."""
    mode = "ab" if arrays.size else "wb"
    _write_cells(arrays.value_column, piece.values, mode)
    if arrays.time_column:
        assert piece.times is not None
        if not np.can_cast(piece.times.dtype, arrays.time_column.dtype):
            raise OutOfOrder  # The times are written more finely from here on.
        _write_cells(arrays.time_column, piece.times, mode)
    if arrays.row_column:
        assert piece.rows is not None
        _write_cells(arrays.row_column, piece.rows, mode)
    arrays.size += len(piece)
    return arrays


def empty_arrays_like(piece: Series, folder: Path, has_keys: bool = False) -> RawArrays:
    """Arrays that can hold such pieces. Only times and keys can make samples differ from rows."""
    head = piece.take(np.array([0]))
    values = RawColumn(folder / "values", np.dtype(float), piece.values.shape[1:])
    rows = RawColumn(folder / "rows", np.dtype(np.int64))
    if piece.times is None:
        return RawArrays(0, head, values, row_column=rows if has_keys else None)
    times = RawColumn(folder / "times", _stored_time_type(piece.times))
    return RawArrays(0, head, values, times, rows)


def _stored_time_type(first_times: Array) -> np.dtype[Any]:
    """Dates are stored in microseconds or finer, which leaves room for finer ones further on."""
    is_coarse_date = first_times.dtype in ("M8[D]", "M8[s]", "M8[ms]")
    return np.dtype("M8[us]") if is_coarse_date else first_times.dtype


def _write_cells(column: RawColumn, cells: Array, mode: str) -> None:
    with column.path.open(mode) as file:
        cells.astype(column.dtype, copy=False).tofile(file)
