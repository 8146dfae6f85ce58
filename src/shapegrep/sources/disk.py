"""A file that is searched in pieces, each of which is read by the worker that scores it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..io.options import Reading
from ..io.view import View, Viewed
from ..model.series import Array, Series, Stored
from ..support.errors import quoted
from ..support.memory import check_fits
from ..support.pool import Pool
from ..support.temporary import temporary_folder
from .axis import Axis, MarkedAxis
from .chunks import Chunk, rows_of
from .source import MemorySource, Portion, Source

# Chunks share one reading of the file only while that has at most this many rows.
PIECE_ROWS = 1 << 22
# A search for windows of more steps than this reads the whole file into memory.
LONGEST_WINDOW = 1 << 21
# Reading a whole file takes this much memory for each value, with sorting and converting.
_BYTES_PER_VALUE = 32


@dataclass
class DiskSource(Source):
    """A series that stays on disk.

    Attributes:
        stored: The file, in the range and on the scale that were asked for.
        head: The first sample.
        axis: The axis along which it is searched. At first, that is its rows.
        time_axis: The axis of its times, if it has any.
    """

    stored: Viewed
    head: Series
    axis: Axis
    time_axis: Axis | None

    def load(self, first: int, stop: int, in_full: bool) -> MemorySource:
        return _read_piece(self.stored, self.axis.piece(first, stop), in_full)

    def values(self, first: int, stop: int) -> Array:
        return self.stored.values(first, stop)

    @property
    def members(self) -> Sequence[Stored]:
        return [self.stored]

    @property
    def unviewed(self) -> "DiskSource":
        """All of the file, as it is, along its rows."""
        whole = self.stored.whole
        plain_view = View()
        stored = Viewed(whole, plain_view, plain_view.bounds(whole))
        return DiskSource(stored, self.head, Axis(whole.size), time_axis=None)

    def along(self, by_time: bool, earlier: Source | None = None) -> Source:
        if by_time and self.time_axis is not None:
            return replace(self, axis=self.time_axis)
        return self

    def for_windows_up_to(self, longest: float) -> Source:
        if longest <= LONGEST_WINDOW:
            return self
        size = self.stored.size
        columns = self.head.columns.shape[1]
        if self.head.times is not None:
            columns += 1
        advice = f"give a `duration` of at most {LONGEST_WINDOW:,} samples"
        check_fits("a search for such long windows", size * columns * _BYTES_PER_VALUE, advice)
        whole = replace(self.stored.between(0, size - 1), notes=self.head.notes)
        return MemorySource.of(whole).along(self.axis.is_clock)

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator[Portion]:
        workers_can_read = not is_remote or self.stored.is_shared
        for batch in _batches(self.axis, chunks):
            piece_axis = self.axis.piece(batch.first, batch.stop)
            read = partial(_read_piece, self.stored, piece_axis, in_full)
            if workers_can_read:
                yield Portion(batch.chunks, read)
            else:
                yield Portion(batch.chunks, read().itself)


@dataclass
class _Batch:
    """Chunks that share one reading of the file, and the range of samples that they need."""

    chunks: list[Chunk]
    first: int
    stop: int

    def has_room_for(self, first: int, stop: int) -> bool:
        # Early batches are small, since the threshold is still rising.
        most_rows = min(PIECE_ROWS, self.first)
        return max(self.stop, stop) - min(self.first, first) <= most_rows

    def add(self, chunk: Chunk, first: int, stop: int) -> None:
        self.chunks.append(chunk)
        self.first = min(self.first, first)
        self.stop = max(self.stop, stop)


def _batches(axis: Axis, chunks: list[Chunk]) -> Iterator[_Batch]:
    """Gather consecutive chunks into batches."""
    batch: _Batch | None = None
    for chunk in chunks:
        first, stop = rows_of(axis, chunk)
        if batch is None:
            batch = _Batch([chunk], first, stop)
        elif batch.has_room_for(first, stop):
            batch.add(chunk, first, stop)
        else:
            yield batch
            batch = _Batch([chunk], first, stop)
    if batch is not None:
        yield batch


def _read_piece(stored: Stored, axis: Axis, in_full: bool) -> MemorySource:
    """Read the samples that a piece of the file's axis covers."""
    if not axis.size:
        return MemorySource(Series(np.empty(0)), axis)
    first = axis.first
    stop = first + axis.size
    series = stored.between(first, stop - 1) if in_full else Series(stored.values(first, stop))
    if axis.uneven_times is not None:  # The file's axis holds only marks, so it needs every time.
        times = stored.times(first, stop) if series.times is None else series.times
        axis = replace(axis, uneven_times=times)
    return MemorySource(series, axis)


def source_of(stored: Viewed, head: Series, pool: Pool) -> DiskSource:
    """A stored series as a source. Raises `CannotReadInPlace` unless its times rise throughout."""
    from ..io.stored import CannotReadInPlace  # Loads Polars.

    time_axis = None
    if head.times is not None:
        readers = pool if stored.is_shared else Pool(pool.size)
        time_axis = MarkedAxis.of_stored(stored, PIECE_ROWS // 2, readers)
        if time_axis is None:
            raise CannotReadInPlace
    return DiskSource(stored, head, Axis(stored.size), time_axis)


def open_on_disk(
    path: Path, reading: Reading, view: View, pool: Pool, cleanup: ExitStack
) -> DiskSource | None:
    """Open a file as a source, or return None if it is better read whole.

    A file that cannot be searched where it lies is copied to a temporary folder, which `cleanup`
    removes. Workers elsewhere read their own pieces, so for them even a small file stays on disk.
    """
    from ..io.copying import OutOfOrder  # Loads Polars.
    from ..io.stored import CannotReadInPlace, open_stored  # Loads Polars.

    def open_in_pieces(copy_folder: Path | None) -> DiskSource | None:
        is_read_remotely = pool.is_remote and copy_folder is None
        opened = open_stored(path, reading, view, is_read_remotely, copy_folder)
        return None if opened is None else source_of(*opened, pool)

    with suppress(CannotReadInPlace):
        return open_in_pieces(copy_folder=None)
    with suppress(CannotReadInPlace, OutOfOrder):
        return open_in_pieces(cleanup.enter_context(temporary_folder()))
    task = f"{quoted(os.fspath(path))} is not in time order, so reading it"
    check_fits(task, 4 * path.stat().st_size, "sort it first")
    return None
