"""A file that is searched in pieces, each read by the worker that scores it."""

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

PIECE_ROWS = 1 << 22  # The most that is read at once.
LONGEST_WINDOW = 1 << 21  # In steps.
_BYTES_PER_VALUE = 32  # With what sorting and converting need.


@dataclass
class DiskSource(Source):
    """A series that stays on disk. `head` is its first sample."""

    stored: Viewed
    head: Series
    axis: Axis
    time_axis: Axis | None

    def load(self, first: int, stop: int, in_full: bool) -> MemorySource:
        return _read(self.stored, self.axis.piece(first, stop), in_full)

    def values(self, first: int, stop: int) -> Array:
        return self.stored.values(first, stop)

    def along(self, by_time: bool, earlier: Source | None = None) -> Source:
        return replace(self, axis=self.time_axis) if by_time and self.time_axis else self

    def for_windows_up_to(self, longest: float) -> Source:
        if longest <= LONGEST_WINDOW:
            return self
        columns, size = self.head.columns.shape[1] + (self.head.times is not None), self.stored.size
        advice = f"give a `duration` of at most {LONGEST_WINDOW:,} samples"
        check_fits("a search for such long windows", size * columns * _BYTES_PER_VALUE, advice)
        whole = replace(self.stored.between(0, size - 1), notes=self.head.notes)
        return MemorySource.of(whole).along(self.axis.is_clock)

    @property
    def members(self) -> Sequence[Stored]:
        return [self.stored]

    @property
    def unviewed(self) -> "DiskSource":
        """All of the file, as it is, along its rows."""
        whole = self.stored.whole
        return DiskSource(
            Viewed(whole, View(), View().bounds(whole)), self.head, Axis(whole.size), None
        )

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator[Portion]:
        for some, first, stop in self._gathered(chunks):
            read = partial(_read, self.stored, self.axis.piece(first, stop), in_full)
            yield some, read().itself if is_remote and not self.stored.is_shared else read

    def _gathered(self, chunks: list[Chunk]) -> Iterator[tuple[list[Chunk], int, int]]:
        """Chunks that share one reading, and the samples that they need."""
        some: list[Chunk] = []
        first = stop = room = 0
        for chunk in chunks:
            low, high = rows_of(self.axis, chunk)
            if some and max(stop, high) - min(first, low) > room:
                yield some, first, stop
                some = []
            first, stop = (min(first, low), max(stop, high)) if some else (low, high)
            room = min(PIECE_ROWS, first)  # Small at first, while the threshold is still rising.
            some.append(chunk)
        if some:
            yield some, first, stop


def _read(stored: Stored, axis: Axis, in_full: bool) -> MemorySource:
    first, stop = axis.first, axis.first + axis.size
    if not axis.size:
        return MemorySource(Series(np.empty(0)), axis)
    series = stored.between(first, stop - 1) if in_full else Series(stored.values(first, stop))
    if axis.uneven_times is not None:
        times = stored.times(first, stop) if series.times is None else series.times
        axis = replace(axis, uneven_times=times)
    return MemorySource(series, axis)


def open_on_disk(
    path: Path, reading: Reading, view: View, pool: Pool, cleanup: ExitStack
) -> DiskSource | None:
    """The file as a source, or None if it is better read whole.

    Workers elsewhere read their own pieces, so for them even a small file stays on disk.
    """
    from ..io.copying import OutOfOrder  # Loads Polars.
    from ..io.stored import NeedsCopy, open_stored  # Loads Polars.

    def in_pieces(folder: Path | None) -> DiskSource | None:
        opened = open_stored(path, reading, view, pool.is_remote and not folder, folder)
        if opened is None:
            return None
        (stored, head), time_axis = opened, None
        if head.times is not None:
            readers = pool if stored.is_shared else Pool(pool.size)
            if (time_axis := MarkedAxis.of_stored(stored, PIECE_ROWS // 2, readers)) is None:
                raise NeedsCopy
        return DiskSource(stored, head, Axis(stored.size), time_axis)

    with suppress(NeedsCopy):
        return in_pieces(None)
    with suppress(NeedsCopy, OutOfOrder):
        return in_pieces(cleanup.enter_context(temporary_folder()))
    what = f"{quoted(os.fspath(path))} is not in time order, so reading it"
    check_fits(what, 4 * path.stat().st_size, "sort it first")
    return None
