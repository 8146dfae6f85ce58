"""Cuts a search into chunks, each of which is one piece of work for one worker.

A chunk covers a few window lengths over a range of positions. A *pinned* chunk covers the windows
that end at given samples instead, as a screen or a prompt alert needs.
"""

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


def reach_of(length: Any) -> Any:
    """How far the ends of a window of that length may move from where it was first tried."""
    return REACH_SHARE * length + 1


@dataclass(frozen=True, eq=False)
class LengthGroup:
    """Window lengths that are alike enough to share chunks.

    Attributes:
        lengths: The lengths in usual steps, from the shortest to the longest.
        chunk_rows: How many rows make a chunk's worth of work.
        uses_blocks: Whether its bins are wide enough to be added up from sums over blocks of rows.
        context: How much more data a window needs on each side, as a share of its length.
        pattern: The number of the pattern that it serves, if several are sought.
        pinned: For windows with pinned ends, the numbers of all the patterns that it serves.
    """

    lengths: Array
    chunk_rows: float
    uses_blocks: bool = False
    context: float = 0.0
    pattern: int = 0
    pinned: tuple[int, ...] = ()

    @property
    def look_back(self) -> float:
        """How far before the position where it is first tried a window may need samples.

        A rival may start a whole length earlier, and rules see as long a stretch before that.
        """
        longest = self.lengths[-1]
        return float((2 + self.context) * longest + reach_of(longest) + 3)


@dataclass(frozen=True)
class Chunk:
    """The windows of one length group that are first tried from position `start` up to `stop`.

    Attributes:
        work: How much work it is, where a full chunk is 1.
        rows: In a pack, the first sample of the whole series that it takes, and one past the last.
        ends: If it is pinned, the ranges in which its windows end. The first row holds the first
            sample of each range, and the second row the last, inclusive.
    """

    group: LengthGroup
    start: float
    stop: float
    work: float
    rows: tuple[int, int] | None = None
    ends: Array | None = None

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Two positions that enclose every window of the chunk."""
        longest = self.group.lengths[-1]
        if self.ends is not None:
            return self.start - longest - 1, self.stop
        return self.start - reach_of(longest), self.stop + longest + reach_of(longest)

    def with_only(self, grid: Array) -> "Chunk | None":
        """The chunk for just those of its lengths that are in `grid`, or None if none is.

        `grid` must be one of the grids that the group's lengths came from.
        """
        all_lengths = self.group.lengths
        lengths = grid[(grid >= all_lengths[0]) & (grid <= all_lengths[-1])]
        if not len(lengths):
            return None
        if len(lengths) == len(all_lengths):
            return self
        return replace(self, group=replace(self.group, lengths=lengths))


def rows_of(axis: Axis, chunk: Chunk) -> tuple[int, int]:
    """The first sample that the chunk needs, and one past the last."""
    if chunk.rows:
        first, stop = chunk.rows
        return first - axis.first, stop - axis.first
    first = axis.samples_before(chunk.start - chunk.group.look_back)
    if chunk.ends is not None:
        last_end = int(chunk.ends[1, -1])
        stop = last_end + 1 - axis.first
        if chunk.group.context:
            context = chunk.group.context * chunk.group.lengths[-1]
            stop = min(axis.samples_before(chunk.stop + context) + axis.slack, axis.size)
        return first, stop
    # The margin shows whether a gap or the series' end comes next.
    margin = (1 + chunk.group.context) * chunk.group.lengths[-1] + 2
    stop = axis.samples_before(chunk.extent[1] + margin) + axis.slack
    return first, min(stop, axis.size)


def earliest_sample(axis: Axis, chunk: Chunk) -> int:
    """The sample before which no window of the chunk starts."""
    if chunk.rows:
        return chunk.rows[0]
    return axis.samples_before(chunk.extent[0] - TOLERANCE)


# Chunks start small, so that a good threshold is known before most of the data is seen. Each has
# this many times the rows of the one before it.
GROWTH = 4
# Chunks stop growing at this many rows.
MAX_CHUNK_ROWS = 1 << 19
# A chunk spans at least this many of its longest windows, so the overlap is little of the work.
MIN_CHUNK_WINDOWS = 4
# Up to this many chunks of the shortest windows go first, since they set a threshold cheaply.
_EARLY_CHUNKS = 5
# A series with less than this share of a full chunk's rows is not cut, which would cost more than
# it saves.
_TOO_LITTLE_WORK = 1 / 64


def cut(
    axis: Axis, groups: list[LengthGroup], first_windows: float, pinned: Iterable[Chunk] = ()
) -> list[Chunk]:
    """All chunks, in order of the earliest position at which they can yield a window.

    The first of each group has room for about `first_windows` disjoint windows. The first few of
    the shortest group jump the queue. The `pinned` chunks are put in order among the rest.
    """
    chunks = [chunk for group in groups for chunk in _cut_group(axis, group, first_windows)]
    early = [chunk for chunk in chunks[:_EARLY_CHUNKS] if chunk.group is groups[0]]
    rest = [*chunks[len(early) :], *pinned]
    return early + sorted(rest, key=_place_in_queue)


def _place_in_queue(chunk: Chunk) -> tuple[float, float]:
    return chunk.extent if chunk.rows is None else chunk.rows


def _cut_group(axis: Axis, group: LengthGroup, first_windows: float) -> Iterator[Chunk]:
    """The chunks of one length group, in order and growing in size."""
    shortest = group.lengths[0]
    longest = group.lengths[-1]
    most_rows = min(group.chunk_rows, MAX_CHUNK_ROWS)
    if axis.size < most_rows * _TOO_LITTLE_WORK:
        rows: float = axis.size
    else:
        rows = min(first_windows * (shortest + 1), most_rows / 4)

    first = 0
    start = -reach_of(longest)
    while first < axis.size:
        next_first = axis.chunk_end(first, rows, start + MIN_CHUNK_WINDOWS * longest)
        work = (next_first - first) / group.chunk_rows
        if isinstance(axis, PackAxis):  # The chunk takes whole series, each from its own start.
            yield Chunk(group, start, axis.extent + 1, work, rows=(first, next_first))
        else:
            stop = axis.position(next_first) if next_first < axis.size else axis.extent + 1
            yield Chunk(group, start, stop, work)
            start = stop
        first = next_first
        rows = min(GROWTH * rows, most_rows)


# Averaging the tail of a series at each scale is as much work as this many pinned ends.
_ENDS_PER_SERIES = 30


def cut_ends(axis: Axis, group: LengthGroup, ends: Array) -> Iterator[Chunk]:
    """The pinned chunks for windows that end in one range of samples in each series.

    `ends` holds those ranges as `Chunk.ends` does.
    """
    ends_per_chunk = int(min(group.chunk_rows, MAX_CHUNK_ROWS))
    if isinstance(axis, PackAxis):
        return _cut_ends_of_pack(axis, group, ends, ends_per_chunk)
    return _cut_ends_of_series(axis, group, ends, ends_per_chunk)


def _cut_ends_of_pack(
    axis: PackAxis, group: LengthGroup, ends: Array, ends_per_chunk: int
) -> Iterator[Chunk]:
    """Deal whole series into chunks of about equal work."""
    # The work of a series is counted in ends, and a hundred of its samples count as one end.
    work_in_ends = ends[1] - ends[0] + _ENDS_PER_SERIES + np.diff(axis.starts) / 100
    work_so_far = work_in_ends.cumsum() / ends_per_chunk
    chunk_numbers = work_so_far.astype(np.int64)
    members = len(work_so_far)
    splits = 1 + np.flatnonzero(np.diff(chunk_numbers))
    for first_member, stop_member in pairwise([0, *splits.tolist(), members]):
        work = (stop_member - first_member) / members * work_so_far[-1]
        rows = (int(axis.starts[first_member]), int(axis.starts[stop_member]))
        yield Chunk(group, 0.0, axis.extent + 1, work, rows, ends[:, first_member:stop_member])


def _cut_ends_of_series(
    axis: Axis, group: LengthGroup, ends: Array, ends_per_chunk: int
) -> Iterator[Chunk]:
    first_end = int(ends[0, 0])
    last_end = int(ends[1, 0])
    for first in range(first_end, last_end + 1, ends_per_chunk):
        last = min(first + ends_per_chunk - 1, last_end)
        start = axis.position(first)
        stop = axis.position(min(last + axis.slack, axis.size - 1)) + 1
        work = (last + 1 - first) / ends_per_chunk
        yield Chunk(group, start, stop, work, ends=axis.first + np.array([[first], [last]]))
