"""Cuts a search into chunks: a few window lengths over a range of positions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..kernels.climb.moves import REACH_SHARE
from ..model.series import Array
from ..support.rounding import TOLERANCE
from .axis import Axis, PackAxis

GROWTH = 4  # Chunks start small, so that a good threshold is known before most data is seen.
MAX_CHUNK_ROWS = 1 << 19
MIN_CHUNK_WINDOWS = 4  # Keeps the overlap a small part of the work.
_EARLY_CHUNKS = 5
_WORK_OF_A_SERIES = 30  # In pinned ends. It is that of averaging its tail at each scale.
_TOO_LITTLE_WORK = 1 / 64  # Of a full chunk's. Cutting so little would cost more than it saves.


def reach_of(length: Any) -> Any:
    """How far a window's ends may move from where it was first tried."""
    return REACH_SHARE * length + 1


@dataclass(frozen=True, eq=False)
class LengthGroup:
    """Window lengths that are alike enough to share chunks."""

    lengths: Array
    chunk_rows: float  # How many rows make a chunk's worth of work.
    uses_blocks: bool = False
    context: float = 0.0  # How much more data its windows need on each side, as a share of them.
    pattern: int = 0  # Which of several patterns it serves,
    pinned: tuple[int, ...] = ()  # or all those that it serves by windows with pinned ends.

    @property
    def look_back(self) -> float:
        """How far before its start a window that is first tried there may need samples.

        A rival may start a whole length earlier, and rules see as long a stretch before that.
        """
        longest = self.lengths[-1]
        return float((2 + self.context) * longest + reach_of(longest) + 3)


@dataclass(frozen=True)
class Chunk:
    """The windows of one length group that are first tried from `start` up to `stop`."""

    group: LengthGroup
    start: float
    stop: float
    work: float
    rows: tuple[int, int] | None = None  # Of a pack: the whole series that it takes.
    ends: Array | None = None  # If pinned: ranges of last samples, as (2, ranges), inclusive.

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Positions that enclose every window of the chunk."""
        longest = self.group.lengths[-1]
        if self.ends is not None:
            return self.start - longest - 1, self.stop
        return self.start - reach_of(longest), self.stop + longest + reach_of(longest)

    def with_only(self, grid: Array) -> "Chunk | None":
        """The chunk for just those of its lengths that are on one of the grids they came from."""
        lengths = grid[(grid >= self.group.lengths[0]) & (grid <= self.group.lengths[-1])]
        if len(lengths) in (0, len(self.group.lengths)):
            return self if len(lengths) else None
        return replace(self, group=replace(self.group, lengths=lengths))


def rows_of(axis: Axis, chunk: Chunk) -> tuple[int, int]:
    """The first sample that the chunk needs, and one past the last."""
    if chunk.rows:
        return chunk.rows[0] - axis.first, chunk.rows[1] - axis.first
    first = axis.samples_before(chunk.start - chunk.group.look_back)
    if chunk.ends is not None:
        return first, int(chunk.ends[1, -1]) + 1 - axis.first
    # The margin shows whether a gap or the series' end comes next.
    margin = (1 + chunk.group.context) * chunk.group.lengths[-1] + 2
    return first, min(axis.samples_before(chunk.extent[1] + margin) + axis.slack, axis.size)


def earliest_sample(axis: Axis, chunk: Chunk) -> int:
    """The sample before which no window of the chunk starts."""
    return chunk.rows[0] if chunk.rows else axis.samples_before(chunk.extent[0] - TOLERANCE)


def cut(
    axis: Axis, groups: list[LengthGroup], first_windows: float, pinned: Iterable[Chunk] = ()
) -> list[Chunk]:
    """All chunks, in order of the earliest position at which they can yield a window.

    The first of each group has room for about `first_windows` disjoint windows. The first few of
    the shortest group jump the queue, since they set a threshold for the rest at little cost.
    """
    chunks = [chunk for group in groups for chunk in _cut_group(axis, group, first_windows)]
    early = [chunk for chunk in chunks[:_EARLY_CHUNKS] if chunk.group is groups[0]]
    return early + sorted([*chunks[len(early) :], *pinned], key=lambda one: one.rows or one.extent)


def cut_ends(axis: Axis, group: LengthGroup, ends: Array) -> Iterator[Chunk]:
    """The chunks of pinned windows that end in one range of samples in each series."""
    most = int(min(group.chunk_rows, MAX_CHUNK_ROWS))
    if isinstance(axis, PackAxis):
        works = (ends[1] - ends[0] + _WORK_OF_A_SERIES + np.diff(axis.starts) / 100).cumsum() / most
        edges = np.r_[0, 1 + np.flatnonzero(np.diff(works.astype(np.int64))), len(works)].tolist()
        for low, high in pairwise(edges):
            rows, work = axis.starts[[low, high]].tolist(), (high - low) / len(works) * works[-1]
            yield Chunk(group, 0.0, axis.extent + 1, work, tuple(rows), ends[:, low:high])
        return
    for first in range(int(ends[0, 0]), int(ends[1, 0]) + 1, most):
        last = min(first + most - 1, int(ends[1, 0]))
        span = axis.position(first), axis.position(min(last + axis.slack, axis.size - 1)) + 1
        yield Chunk(
            group, *span, (last + 1 - first) / most, None, axis.first + np.c_[[first, last]]
        )


def _cut_group(axis: Axis, group: LengthGroup, first_windows: float) -> Iterator[Chunk]:
    longest, most = group.lengths[-1], min(group.chunk_rows, MAX_CHUNK_ROWS)
    rows, first = min(first_windows * (group.lengths[0] + 1), most / 4), 0
    rows = axis.size if axis.size < most * _TOO_LITTLE_WORK else rows
    start = -reach_of(longest)
    while first < axis.size:
        after = axis.chunk_end(first, rows, start + MIN_CHUNK_WINDOWS * longest)
        work = (after - first) / group.chunk_rows
        if isinstance(axis, PackAxis):  # It takes whole series, each from its own start.
            yield Chunk(group, start, axis.extent + 1, work, (first, after))
        else:
            stop = axis.position(after) if after < axis.size else axis.extent + 1
            yield Chunk(group, start, stop, work)
            start = stop
        rows, first = min(GROWTH * rows, most), after
