"""Files that are searched where they lie, a piece at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ..model.arrays import as_numbers
from ..model.series import Array, Series, Stored, rises
from ..support.pool import Pool
from .copying import OpenedFile, RawArrays, RawColumn, copied, settled_reading, total_surveys
from .forks import uses_polars
from .formats.files import contents, format_of, reported, scan_columns
from .formats.versions import FileVersion
from .options import Reading
from .tables.across import runs_across, unpivoted
from .tables.cells import Hint
from .tables.codes import Survey, notes_on, without_codes
from .tables.columns import Choice
from .tables.numbers import as_floats
from .tables.table import HEAD_ROWS, Table
from .times.parsing import axis_from
from .times.timing import even_times, with_even_times
from .view import View, Viewed

LARGE_ROWS = 1 << 24
LARGE_TEXT_BYTES = 400_000_000
_SURVEY_ROWS = 1 << 21
_ORDER_MARKS = 17


class NeedsCopy(Exception):
    """The file is too large to read whole, and cannot be read in pieces where it lies."""


@uses_polars
def open_stored(
    path: Path, reading: Reading, view: View, if_small: bool, folder: Path | None
) -> tuple[Viewed, Series] | None:
    """The file and its first sample, which has the notes. None if it is better read whole.

    Given a `folder`, the file is copied there, which deals with missing and repeated times.
    Otherwise nothing outside the `view` is read, but for a few times.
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
    stored, head, surveys, kept = opened
    with reported(path):
        head = with_even_times(head, reading)
    whole = _File(stored, path.absolute(), version, [], reading, kept)
    if head.times is not None and (view.has_range or view.ending):
        marks = np.unique(np.linspace(0, stored.size - 1, _ORDER_MARKS, dtype=int)).tolist()
        if not rises(np.concatenate([whole.times(mark, mark + 1) for mark in marks])):
            raise NeedsCopy  # The range is found by bisection.
    bounds = view.bounds(whole)
    if surveys is None:
        with reported(path):
            surveys = _surveys(stored, bounds.lead, bounds.stop) if reading.missing is None else []
    head = replace(head, notes=head.notes + notes_on(surveys, head.names)).parted(kept)
    viewed = Viewed(replace(whole, codes=[survey.missing for survey in surveys]), view, bounds)
    is_altered = view.log or bounds.lead < bounds.first
    return viewed, head.altered(head.values) if is_altered else head


@dataclass(frozen=True)
class _File:
    """Gives what reading the whole file would: no codes, any `rate`, and one version of it."""

    raw: Stored
    path: Path
    version: FileVersion
    codes: list[list[float]]
    reading: Reading
    kept: Sequence[str]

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
        return with_even_times(part, self.reading, first).parted(self.kept)

    def values(self, first: int, stop: int) -> Array:
        with self._unchanged():
            values = without_codes(self.raw.values(first, stop), self.codes)
        return Series(values).parted(self.kept).values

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


def _surveys(stored: Stored, start: int, stop: int) -> list[Survey]:
    def survey(first: int) -> list[Survey]:
        values = stored.values(first, min(first + _SURVEY_ROWS, stop))
        return [Survey.of(channel) for channel in Series(values).columns.T]

    return total_surveys(Pool.of(None).each(survey, range(start, stop, _SURVEY_ROWS)))


def _table_file(
    path: Path, reading: Reading, fewest: int | None, folder: Path | None
) -> OpenedFile | None:
    """Open a large table for reading in pieces, or give None for a small one.

    `fewest` is the rows that make it large, or None for text, whose rows are not counted.
    """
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
            return copied(choice, folder, reading.missing is None)
        columns = choice.channels + choice.kept + choice.clock
        if not rows or any(column.is_text for column in columns) or choice.clock[1:]:
            raise NeedsCopy
        return _columnar_file(path, rows, choice)


def _array_file(path: Path, reading: Reading, fewest: int) -> OpenedFile | None:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, SyntaxError, OSError):
        return None  # Reading it whole will say what is wrong.
    plain = array.dtype.kind in "biuf" and array.ndim and array.flags.c_contiguous
    if not plain or reading.time or reading.value or len(array) < fewest:
        return None
    values = RawColumn(path.absolute(), array.dtype, array.shape[1:], array.offset)
    with reported(path):
        head = Series(as_numbers("the data", values.read(0, 1)))
        stored = RawArrays(len(array), head, values, markers=reading.markers, is_shared=True)
        return OpenedFile(stored, head)


@dataclass(frozen=True)
class _Columnar:
    """Parquet or Arrow, with typed columns."""

    path: Path
    size: int
    time_places: list[int]
    value_places: list[int]
    reading: Reading
    head: Series
    is_shared: bool = True

    def between(self, first: int, last: int) -> Series:
        values = self.values(first, last + 1)
        times = None if self.head.times is None else self.times(first, last + 1)
        return replace(self.head, values=values, times=times).numbered(0, last - first, first)

    @uses_polars
    def times(self, first: int, stop: int) -> Array:
        (cells,) = self._read(self.time_places, first, stop)
        return axis_from([cells.alias(self.head.time_name or "")], self.reading).times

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


def _columnar_file(path: Path, rows: int, choice: Choice) -> OpenedFile:
    first_rows = Table(choice.table.frame.head(HEAD_ROWS))
    cells = choice.fetch(first_rows)
    axis = choice.times(cells)
    first = choice.series(cells, choice.channels, axis)
    choice.refuse_mixed(first_rows, cells, first)
    head = replace(first.between(0, 0), notes=choice.all_notes(axis))
    numeric = choice.channels + choice.kept
    clock, channels = ([int(c.key) for c in some] for some in (choice.clock, numeric))
    stored = _Columnar(
        path.absolute(), rows, clock, channels, settled_reading(choice.reading, head), head
    )
    return OpenedFile(stored, head, kept=choice.reading.kept)
