"""Cuts a search into chunks: a few window lengths over a range of positions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..constants import REACH_SHARE, TOLERANCE
from ..model.series import Array
from .axis import Axis, PackAxis

GROWTH = 4  # Chunks start small, so that a good threshold is known before most data is seen.
MAX_CHUNK_ROWS = 1 << 19
MIN_CHUNK_WINDOWS = 4  # Keeps the overlap a small part of the work.
_EARLY_CHUNKS = 5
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
    pattern: int = 0  # Which of several patterns it serves.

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

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Positions that enclose every window of the chunk."""
        longest = self.group.lengths[-1]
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
    # The margin shows whether a gap or the series' end comes next.
    margin = (1 + chunk.group.context) * chunk.group.lengths[-1] + 2
    stop = min(axis.samples_before(chunk.extent[1] + margin) + axis.slack, axis.size)
    return axis.samples_before(chunk.start - chunk.group.look_back), stop


def earliest_sample(axis: Axis, chunk: Chunk) -> int:
    """The sample before which no window of the chunk starts."""
    return chunk.rows[0] if chunk.rows else axis.samples_before(chunk.extent[0] - TOLERANCE)


def cut(axis: Axis, groups: list[LengthGroup], first_windows: float) -> list[Chunk]:
    """All chunks, in order of the earliest position at which they can yield a window.

    The first of each group has room for about `first_windows` disjoint windows. The first few of
    the shortest group jump the queue, since they set a threshold for the rest at little cost.
    """
    chunks = [chunk for group in groups for chunk in _cut_group(axis, group, first_windows)]
    early = [chunk for chunk in chunks[:_EARLY_CHUNKS] if chunk.group is groups[0]]
    return early + sorted(chunks[len(early) :], key=lambda chunk: chunk.rows or chunk.extent)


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
