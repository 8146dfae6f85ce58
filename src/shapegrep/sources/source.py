"""The interface that all sources share, and the source that holds a series in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..io.times.spans import Samples
from ..kernels.records import Limits, NoiseFloors
from ..model.match import context_margin
from ..model.series import Array, Series
from .axis import Axis
from .blocks import NO_FLOORS, Block, load
from .chunks import Chunk, rows_of

# Windows that start in the same stretch of this many rows are loaded together.
_EXCERPT_ROWS = 1 << 20


class Portion(NamedTuple):
    """Some chunks for one worker, and the call with which that worker gets their samples."""

    chunks: list[Chunk]
    read: Callable[[], "MemorySource"]


class Excerpt(NamedTuple):
    """Some windows of a table, with a source that holds their samples, times and rows.

    Attributes:
        source: The samples of the windows, and of their context.
        ranks: The windows' places in the table.
        firsts: Their first samples in `source`.
        lasts: Their last samples in `source`.
        member: Which series they lie in, if several were packed together.
    """

    source: "MemorySource"
    ranks: Array
    firsts: Array
    lasts: Array
    member: int = 0


class Source(ABC):
    """Samples along an axis, wherever they are kept. A source knows nothing of any pattern.

    A new kind needs `load` and `values`. The other methods have defaults that go through those.

    Attributes:
        axis: Where the samples lie.
        head: At least the first sample, which shows the channels, the times and the notes.
    """

    axis: Axis
    head: Series

    @abstractmethod
    def load(self, first: int, stop: int, in_full: bool) -> "MemorySource":
        """The samples from `first` up to `stop` in memory, at the same positions.

        They have their times, rows and other columns only if they are loaded `in_full`.
        """

    @abstractmethod
    def values(self, first: int, stop: int) -> Array:
        """Just the values of the samples from `first` up to `stop`."""

    @property
    def whole(self) -> Series | None:
        """The whole series, if it is in memory."""
        return None

    @property
    def members(self) -> Sequence[Samples]:
        """Each series that the source holds, with its times."""
        return [self.load(0, self.axis.size, in_full=True).head]

    @property
    def bounds(self) -> Array:
        """The first sample of each series that the source holds, and then the number of samples."""
        return np.array([0, self.axis.size])

    def members_at(self, samples: Array) -> Array:
        """The number of the series that each sample lies in."""
        return self.bounds.searchsorted(samples, "right") - 1

    def along(self, by_time: bool, earlier: "Source | None" = None) -> "Source":
        """The same data, measured in time or in rows. It may share an `earlier` source's axis."""
        return self

    def for_windows_up_to(self, longest: float) -> "Source":
        """The same data, in a source that can serve windows of `longest` steps."""
        return self

    def spread_samples(self, segments: int, rows: int) -> list[Array]:
        """The values of each series, or of a long one just some evenly spread segments.

        There are then `segments` of them, each of `rows` samples, joined end to end.
        """
        size = self.axis.size
        if size <= segments * rows:
            return [self.values(0, size)]
        firsts = [segment * (size - rows) // (segments - 1) for segment in range(segments)]
        return [np.concatenate([self.values(first, first + rows) for first in firsts])]

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator[Portion]:
        """The chunks in order, as portions for workers that may be in other processes."""
        for chunk in chunks:
            first, stop = rows_of(self.axis, chunk)
            yield Portion([chunk], self.load(first, stop, in_full).itself)

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        """Load the windows of a table. Those that lie near each other share an excerpt."""
        for ranks in grouped(table["first"] // _EXCERPT_ROWS, table["first"]):
            firsts = table["first"][ranks]
            lasts = table["last"][ranks]
            margins = context_margin(firsts, lasts)
            first = max(int((firsts - margins).min()), 0)
            stop = min(int((lasts + margins).max()) + 1, self.axis.size)
            piece = self.load(first, stop, in_full=True)
            yield Excerpt(piece, ranks, firsts - first, lasts - first)


def grouped(groups: Array, samples: Array) -> Iterable[Array]:
    """The indices of each group's samples, in order. `groups` must not fall as `samples` rise."""
    order = np.argsort(samples)
    group_starts = 1 + np.flatnonzero(np.diff(groups[order]))
    return (indices for indices in np.split(order, group_starts) if len(indices))


@dataclass
class MemorySource(Source):
    """A series in memory, or a piece of any other source. Its `head` holds all of its samples."""

    head: Series
    axis: Axis

    @classmethod
    def of(cls, series: Series) -> "MemorySource":
        """A series as a source, measured in rows."""
        return cls(series, Axis(len(series)))

    def load(self, first: int, stop: int, in_full: bool) -> "MemorySource":
        piece_axis = self.axis.piece(first, stop)
        if in_full:
            return MemorySource(self.head.numbered(first, stop - 1), piece_axis)
        return MemorySource(Series(self.values(first, stop)), piece_axis)

    def values(self, first: int, stop: int) -> Array:
        return self.head.values[first:stop]

    @property
    def whole(self) -> Series:
        return self.head

    @property
    def members(self) -> Sequence[Samples]:
        return [self.head]

    def along(self, by_time: bool, earlier: Source | None = None) -> Source:
        times = self.head.times
        if not by_time or times is None:
            return self
        # The series of one table often have the same times.
        if earlier and earlier.axis.is_clock and _are_same_times(times, earlier.head.times):
            return MemorySource(self.head, earlier.axis)
        return MemorySource(self.head, Axis.of_times(times))

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator[Portion]:
        if is_remote:  # Each worker is sent only the samples that it needs.
            return super().portions(chunks, is_remote, in_full)
        return (Portion([chunk], self.itself) for chunk in chunks)

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        if not len(table):
            return []
        return [Excerpt(self, np.arange(len(table)), table["first"], table["last"])]

    def itself(self) -> "MemorySource":
        """Return this source, as the `read` of a portion whose samples are already in memory."""
        return self

    def block(self, chunk: Chunk, limits: Limits, noise_floors: NoiseFloors = NO_FLOORS) -> Block:
        """The samples of a chunk, with the gaps marked that are too long for some window."""
        return load(self.head.columns, self.axis, limits, chunk, noise_floors)

    def take(self, samples: Array) -> Series:
        """A copy of some samples of one series, with their times and rows."""
        return self.head.take(samples)

    def ticks(self, first: int, stop: int) -> tuple[Array, float]:
        """The times of some samples as exact counts of a tick, and the seconds in that tick."""
        ticks, tick_size = self.head.between(first, stop - 1).ticks
        if self.head.time_unit:
            tick_size *= self.head.time_unit
        return ticks, tick_size


def _are_same_times(times: Array, other: Array | None) -> bool:
    if other is None or times.shape != other.shape or times.dtype != other.dtype:
        return False
    return times is other or bool((times == other).all())
