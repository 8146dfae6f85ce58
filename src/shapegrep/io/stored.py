"""Opens a file that is too large for memory, so that it can be searched a piece at a time.

A NumPy file is read where it lies, and so is Parquet or Arrow with typed columns. Any other large
table is first copied into plain arrays. In each case `StoredFile` then makes the pieces look as
they would if the file had been read whole.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ..model.arrays import as_numbers
from ..model.series import Array, Series, Stored, rises
from ..support.pool import Pool
from .copying import copy_table
from .forks import uses_polars
from .formats.files import contents, reported, scan_columns
from .formats.signatures import format_of
from .formats.versions import FileVersion
from .options import Reading
from .raw_arrays import RawArrays, RawColumn
from .tables.across import runs_across
from .tables.cells import Hint
from .tables.codes import CodeSurvey, MissingCodes, survey_channels, total_surveys
from .tables.numbers import as_floats
from .tables.record_kinds import has_status_rows
from .tables.table import HEAD_ROWS, Table
from .tables.table_parser import TableParser
from .tables.unpivot import unpivoted
from .times.parsing import axis_from
from .times.timing import even_times, with_even_times
from .view import Bounds, View, Viewed

# A binary file of at least this many rows stays on disk.
LARGE_ROWS = 1 << 24
# A text file, whose rows are not counted beforehand, stays on disk from this size.
LARGE_TEXT_BYTES = 400_000_000
# A thread reads this many rows at a time, to survey their codes.
_SURVEY_ROWS = 1 << 21
# Before a range is sought by bisection, this many evenly spaced times must be seen to rise.
_ORDER_PROBES = 17


class CannotReadInPlace(Exception):
    """The file is too large to read whole, and cannot be read in pieces where it lies."""


class _OpenedFile(NamedTuple):
    """A file that can be read in pieces.

    Attributes:
        raw: Its samples as they are stored, with any codes for missing values.
        head: Its first sample, which bears the notes.
        kept: The names of its last channels, which are columns for rules and are not searched.
        surveys: The evidence on the codes of each channel, if all of it has been read already.
    """

    raw: Stored
    head: Series
    kept: Sequence[str] = ()
    surveys: list[CodeSurvey] | None = None


@uses_polars
def open_stored(
    path: Path, reading: Reading, view: View, if_small: bool, folder: Path | None
) -> tuple[Viewed, Series] | None:
    """Open a file so that it stays on disk.

    Args:
        path: The file.
        reading: The user's options.
        view: The part of it to search. Without a `folder`, nothing outside that is read but a few
            times.
        if_small: Whether even a small binary file is to stay on disk.
        folder: Where to copy a table, which also deals with missing and repeated times.

    Returns:
        The series, and its first sample, which bears the notes. None if it is better read whole.

    Raises:
        CannotReadInPlace: If the file cannot be read in pieces where it lies.
    """
    with reported(path):
        file_format = format_of(path)
        version = FileVersion.of(path)
    if reading.hold or reading.sql is not None:  # Each of these needs the file's full reader.
        return None
    fewest_rows = 2 if if_small else LARGE_ROWS
    if file_format == "npy":
        opened = _open_array(path, reading, fewest_rows)
    elif file_format in ("parquet", "arrow"):
        opened = _open_columnar(path, reading, fewest_rows, folder)
    elif file_format == "text" and version.size >= LARGE_TEXT_BYTES:
        opened = _open_text(path, reading, folder)
    else:
        opened = None
    if opened is None:
        return None

    with reported(path):
        head = with_even_times(opened.head, reading)
    file = StoredFile(opened.raw, path.absolute(), version, reading, opened.kept, MissingCodes())
    if head.times is not None and (view.has_range or view.ending):
        _check_order(file)
    bounds = view.bounds(file)

    surveys = opened.surveys
    if surveys is None:
        with reported(path):
            surveys = _survey_codes(opened.raw, bounds) if reading.seeks_codes else []
    codes = MissingCodes.judge(surveys, head.names)
    head = replace(head, notes=head.notes + codes.notes)
    return viewed(replace(file, codes=codes), head, view, bounds)


def viewed(file: "StoredFile", head: Series, view: View, bounds: Bounds) -> tuple[Viewed, Series]:
    """A file and its first sample, as they are searched."""
    head = head.split_extra_columns(file.kept)
    if view.log or bounds.lead < bounds.first:
        head = head.altered(head.values)  # The view alters each piece, and the head must match.
    return Viewed(file, view, bounds), head


def _check_order(file: Stored) -> None:
    """Raise `CannotReadInPlace` unless times seem to rise, as ranges are found by bisection."""
    rows = np.unique(np.linspace(0, file.size - 1, _ORDER_PROBES, dtype=int)).tolist()
    times = np.concatenate([file.times(row, row + 1) for row in rows])
    if not rises(times):
        raise CannotReadInPlace


def _survey_codes(raw: Stored, bounds: Bounds) -> list[CodeSurvey]:
    """The evidence on each channel's codes, from the samples that the search will see."""

    def survey_piece(first: int) -> list[CodeSurvey]:
        stop = min(first + _SURVEY_ROWS, bounds.stop)
        return survey_channels(raw.values(first, stop))

    firsts = range(bounds.lead, bounds.stop, _SURVEY_ROWS)
    return total_surveys(Pool.of(None).each(survey_piece, firsts))


@dataclass(frozen=True)
class StoredFile:
    """A `Stored` series that gives what reading the whole file would.

    It removes the codes, applies any `rate`, sets the kept columns apart, and raises if the file
    changes during the search.
    """

    raw: Stored
    path: Path
    version: FileVersion | None  # A folder has none, as each of its files checks its own.
    reading: Reading
    kept: Sequence[str]
    codes: MissingCodes

    @property
    def size(self) -> int:
        return self.raw.size

    @property
    def is_shared(self) -> bool:
        return self.raw.is_shared

    def between(self, first: int, last: int) -> Series:
        with self._checked_read():
            piece = self.raw.between(first, last)
        piece = replace(piece, values=self.codes.removed_from(piece.values))
        return with_even_times(piece, self.reading, first).split_extra_columns(self.kept)

    def values(self, first: int, stop: int) -> Array:
        with self._checked_read():
            values = self.codes.removed_from(self.raw.values(first, stop))
        return Series(values).split_extra_columns(self.kept).values

    def times(self, first: int, stop: int) -> Array:
        if self.reading.period:
            return even_times(first, stop, self.reading.period)
        with self._checked_read():
            return self.raw.times(first, stop)

    @contextmanager
    def _checked_read(self) -> Iterator[None]:
        """Make errors name the file, and raise afterwards if it has changed."""
        with reported(self.path):
            try:
                yield
            finally:
                # A private copy does not change with its original.
                if self.version and self.is_shared:
                    self.version.check(self.path)


def _open_array(path: Path, reading: Reading, fewest_rows: int) -> _OpenedFile | None:
    """Open a NumPy file, if it holds plain numbers and has at least `fewest_rows`."""
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, SyntaxError, OSError):
        return None  # Reading it whole will say what is wrong.
    is_plain = array.dtype.kind in "biuf" and array.ndim > 0 and array.flags.c_contiguous
    if not is_plain or reading.time or reading.value or len(array) < fewest_rows:
        return None
    values = RawColumn(path.absolute(), array.dtype, array.shape[1:], array.offset)
    with reported(path):
        head = Series(as_numbers("the data", values.read(0, 1)))
    raw = RawArrays(len(array), head, values, markers=reading.markers, is_shared=True)
    return _OpenedFile(raw, head)


def _open_text(path: Path, reading: Reading, folder: Path | None) -> _OpenedFile | None:
    """Open a large text file. Its rows cannot be found by their numbers, so it needs a copy."""
    with contents(path, reading) as table:
        assert isinstance(table, Table)
        parser = _parser_for_pieces(table, reading)
        if parser is None:
            return None
        if folder is None:
            raise CannotReadInPlace
        return _open_copy(parser, folder)


def _open_columnar(
    path: Path, reading: Reading, fewest_rows: int, folder: Path | None
) -> _OpenedFile | None:
    """Open a Parquet or Arrow file, if it has at least `fewest_rows`."""
    with contents(path, reading) as table:
        assert isinstance(table, Table)
        row_count = int(table.frame.lazy().select(pl.len()).collect().item())
        if row_count < fewest_rows:
            return None
        parser = _parser_for_pieces(table, reading)
        if parser is None:
            return None
        if folder is None:
            return _open_in_place(parser, path, row_count)
        return _open_copy(parser, folder)


def _parser_for_pieces(table: Table, reading: Reading) -> TableParser | None:
    """The table's parser. None if it must be read whole, to be reshaped or given new times."""
    if runs_across(table, reading) or unpivoted(table, reading) is not table:
        return None
    parser = TableParser.settle(table, reading)
    if reading.period and parser.roles.times:
        return None
    return parser


def _open_copy(parser: TableParser, folder: Path) -> _OpenedFile:
    copy = copy_table(parser, folder)
    head = replace(copy.arrays.head, notes=copy.notes)
    return _OpenedFile(copy.arrays, head, parser.reading.kept, copy.surveys)


def _open_in_place(parser: TableParser, path: Path, row_count: int) -> _OpenedFile:
    """Open Parquet or Arrow where it lies, unless text has to be parsed or rows left out."""
    roles = parser.roles
    has_text = any(column.is_text for column in roles.numeric + roles.times)
    if has_text or len(roles.times) > 1:
        raise CannotReadInPlace
    if any(has_status_rows(parser.table.frame.lazy(), column) for column in parser.tag_columns):
        raise CannotReadInPlace

    first_rows = Table(parser.table.frame.head(HEAD_ROWS))
    cells = parser.fetch(first_rows)
    axis = parser.parse_times(cells)
    samples = parser.parse_piece(cells, axis)
    parser.check_single_series(first_rows, cells, samples)
    head = replace(samples.between(0, 0), notes=parser.notes(parser.table, axis))
    raw = Columnar(
        path=path.absolute(),
        size=row_count,
        time_places=[column.place for column in roles.times],
        value_places=[column.place for column in roles.numeric],
        reading=parser.pinned_to(head.times).reading,
        head=head,
    )
    return _OpenedFile(raw, head, parser.reading.kept)


@dataclass(frozen=True)
class Columnar:
    """A `Stored` series in the typed columns of a Parquet or Arrow file.

    It holds the places of its columns and no table, so that it can be sent to other processes.
    """

    path: Path
    size: int
    time_places: list[int]
    value_places: list[int]
    reading: Reading
    head: Series
    is_shared: bool = True

    def between(self, first: int, last: int) -> Series:
        stop = last + 1
        values = self.values(first, stop)
        times = None if self.head.times is None else self.times(first, stop)
        return replace(self.head, values=values, times=times).numbered(0, last - first, first)

    @uses_polars
    def times(self, first: int, stop: int) -> Array:
        (cells,) = self._read(self.time_places, first, stop)
        # The column's name may tell how its numbers are to be read.
        return axis_from([cells.alias(self.head.time_name or "")], self.reading).times

    @uses_polars
    def values(self, first: int, stop: int) -> Array:
        columns = self._read(self.value_places, first, stop)
        # Typed columns have no decimal mark, so an empty hint serves.
        arrays = [as_floats(cells, self.reading, Hint)[0] for cells in columns]
        return np.column_stack(arrays) if len(arrays) > 1 else arrays[0]

    def _read(self, places: list[int], first: int, stop: int) -> list[pl.Series]:
        # A column may be wanted twice, as a channel and for a rule, so each gets a new name.
        wanted = [pl.nth(place).alias(str(order)) for order, place in enumerate(places)]
        rows = scan_columns(self.path).select(wanted).slice(first, stop - first)
        return rows.collect().get_columns()
