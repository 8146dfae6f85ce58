"""The protocol of all sources, and the one that holds a series in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from ..io.times.spans import Samples
from ..kernels.records import Limits
from ..model.match import context_rows
from ..model.series import Array, Series
from .axis import Axis
from .blocks import NO_FLOORS, Block, load
from .chunks import Chunk, rows_of


class Excerpt(NamedTuple):
    """Some windows of a table, in a source that holds their samples with their times and rows."""

    source: "MemorySource"
    ranks: Array  # Their places in the table.
    firsts: Array
    lasts: Array
    member: int = 0  # Which series they lie in, if several were packed together.


class Source(ABC):
    """Samples along an axis, wherever they are kept. It knows nothing of any pattern.

    A new kind needs `load` and `values`. The other methods have defaults that go through those.
    """

    axis: Axis
    head: Series  # At least the first sample. It shows the channels, the times and the notes.

    @abstractmethod
    def load(self, first: int, stop: int, in_full: bool) -> "MemorySource":
        """Those samples in memory, at the same positions. `in_full` adds their times and rows."""

    @abstractmethod
    def values(self, first: int, stop: int) -> Array:
        """Just the values of those samples."""

    def spread_samples(self, segments: int, rows: int) -> list[Array]:
        """Each series' values, or of a long one just so many evenly spread segments, end to end."""
        size = self.axis.size
        if size <= segments * rows:
            return [self.values(0, size)]
        firsts = (segment * (size - rows) // (segments - 1) for segment in range(segments))
        return [np.concatenate([self.values(first, first + rows) for first in firsts])]

    @property
    def bounds(self) -> Array:
        """The first sample of each series that it holds, and then the number of samples."""
        return np.array([0, self.axis.size])

    def members_at(self, samples: Array) -> Array:
        """Which of its series each sample lies in."""
        return self.bounds.searchsorted(samples, "right") - 1

    @property
    def whole(self) -> Series | None:
        """The whole series, if it is in memory."""
        return None

    def along(self, by_time: bool, earlier: "Source | None" = None) -> "Source":
        """The same data, measured in time or in rows. It may share an `earlier` source's axis."""
        return self

    def for_windows_up_to(self, longest: float) -> "Source":
        """The same data, in a source that can serve windows of so many steps."""
        return self

    @property
    def members(self) -> Sequence[Samples]:
        """Each series that it holds, with its times."""
        return [self.load(0, self.axis.size, in_full=True).head]

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator["Portion"]:
        """The chunks in order, each with a call that gives a worker the samples for it."""
        for chunk in chunks:
            yield [chunk], self.load(*rows_of(self.axis, chunk), in_full).itself

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        """The windows of a table. Those that lie near each other load together."""
        for ranks in grouped(table["first"] // _NEAR_ROWS, table["first"]):
            firsts, lasts = table["first"][ranks], table["last"][ranks]
            margins = context_rows(firsts, lasts)
            first, last = max(int((firsts - margins).min()), 0), int((lasts + margins).max())
            piece = self.load(first, min(last + 1, self.axis.size), in_full=True)
            yield Excerpt(piece, ranks, firsts - first, lasts - first)


Portion: TypeAlias = tuple[list[Chunk], Callable[[], "MemorySource"]]
_NEAR_ROWS = 1 << 20


def grouped(groups: Array, samples: Array) -> Iterable[Array]:
    """The indices of each group's samples, in order. A later sample is in no earlier group."""
    order = np.argsort(samples)
    return filter(len, np.split(order, 1 + np.flatnonzero(np.diff(groups[order]))))


@dataclass
class MemorySource(Source):
    """A series in memory, or a piece of any other source."""

    head: Series
    axis: Axis

    @classmethod
    def of(cls, series: Series) -> "MemorySource":
        return cls(series, Axis(len(series)))

    @property
    def whole(self) -> Series:
        return self.head

    def take(self, samples: Array) -> Series:
        """A copy of some samples of one series, with their times and rows."""
        return self.head.take(samples)

    def ticks(self, first: int, stop: int) -> tuple[Array, float]:
        """The times of some samples as exact counts, and the seconds in each."""
        ticks, size = self.head.between(first, stop - 1).ticks
        return ticks, size * (self.head.time_unit or 1.0)

    def itself(self) -> "MemorySource":
        return self

    def block(self, chunk: Chunk, limits: Limits, noise_floors: Array = NO_FLOORS) -> Block:
        """The samples of a chunk, with the gaps marked that are too long for some window."""
        return load(self.head.columns, self.axis, limits, chunk, noise_floors)

    def load(self, first: int, stop: int, in_full: bool) -> "MemorySource":
        series = (
            self.head.numbered(first, stop - 1) if in_full else Series(self.values(first, stop))
        )
        return MemorySource(series, self.axis.piece(first, stop))

    def values(self, first: int, stop: int) -> Array:
        return self.head.values[first:stop]

    def along(self, by_time: bool, earlier: Source | None = None) -> Source:
        times = self.head.times
        if not by_time or times is None:
            return self
        # The series of one table often have the same times.
        if earlier and earlier.axis.is_clock and _same_times(times, earlier.head.times):
            return MemorySource(self.head, earlier.axis)
        return MemorySource(self.head, Axis.of_times(times))

    @property
    def members(self) -> Sequence[Samples]:
        return [self.head]

    def portions(self, chunks: list[Chunk], is_remote: bool, in_full: bool) -> Iterator[Portion]:
        if is_remote:
            return super().portions(chunks, is_remote, in_full)
        return (([chunk], self.itself) for chunk in chunks)

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        return [Excerpt(self, np.arange(len(table)), table["first"], table["last"])][: len(table)]


def _same_times(times: Array, other: Array | None) -> bool:
    is_alike = other is not None and (times.shape, times.dtype) == (other.shape, other.dtype)
    return is_alike and (times is other or bool((times == other).all()))
