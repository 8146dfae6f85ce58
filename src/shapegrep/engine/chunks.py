"""Cuts a search into chunks, and loads each with the overlap that its windows need."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.line import sum_blocks
from ..kernels.records import Limits, Stretch
from ..kernels.refine import REACH_SHARE
from ..kernels.windows import TOLERANCE
from ..series import Array
from .axis import Axis, PackAxis

# Chunks start small, so that a good bar is known before most of the data is seen.
GROWTH = 4
_SCOUTS = 5
MAX_CHUNK_ROWS = 1 << 19
MIN_CHUNK_WINDOWS = 4  # Keeps the overlap a small part of the work.
BLOCK_ROWS = 128


def reach_of(length: Any) -> Any:
    """How far a window's ends may move from where it was first tried."""
    return REACH_SHARE * length + 1


@dataclass(frozen=True, eq=False)
class Band:
    """Window lengths alike enough to share chunks."""

    lengths: Array
    chunk_rows: float  # How many rows make a chunk's worth of work.
    uses_blocks: bool = False


@dataclass(frozen=True)
class Chunk:
    """The windows of one band that are first tried at positions from `start` up to `stop`."""

    band: Band
    start: float
    stop: float
    work: float
    rows: tuple[int, int] | None = None  # Of a pack: the whole series that it takes.

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Positions that enclose every window of the chunk."""
        longest = self.band.lengths[-1]
        return self.start - reach_of(longest), self.stop + longest + reach_of(longest)


def rows_of(axis: Axis, chunk: Chunk) -> tuple[int, int]:
    """The first sample that the chunk needs, and one past the last."""
    if chunk.rows:
        return chunk.rows[0] - axis.first, chunk.rows[1] - axis.first
    margin = chunk.band.lengths[-1] + 2  # Shows whether a gap or the series' end comes next.
    stop = min(axis.samples_before(chunk.extent[1] + margin) + axis.slack, axis.size)
    return axis.samples_before(chunk.extent[0] - margin), stop


def earliest_sample(axis: Axis, chunk: Chunk) -> int:
    """No window of the chunk starts before it."""
    return chunk.rows[0] if chunk.rows else axis.samples_before(chunk.extent[0] - TOLERANCE)


def cut(axis: Axis, bands: list[Band], first_windows: float) -> list[Chunk]:
    """All chunks, in order of the earliest position at which they can yield a window.

    The first of each band has room for about `first_windows` disjoint windows. The first few
    of the shortest band jump the queue, since they set a bar for all the rest at little cost.
    """
    cut_band: Any = _cut_pack if isinstance(axis, PackAxis) else _cut_band
    chunks: list[Chunk] = [c for band in bands for c in cut_band(axis, band, first_windows)]
    scouts = [chunk for chunk in chunks[:_SCOUTS] if chunk.band is bands[0]]
    return scouts + sorted(chunks[len(scouts) :], key=lambda chunk: chunk.rows or chunk.extent)


def _cut_band(axis: Axis, band: Band, first_windows: float) -> Iterator[Chunk]:
    least = MIN_CHUNK_WINDOWS * band.lengths[-1]
    most = min(band.chunk_rows, MAX_CHUNK_ROWS)
    rows, first = min(first_windows * (band.lengths[0] + 1), most / 4), 0
    start = -reach_of(band.lengths[-1])
    while first < axis.size:
        after = min(first + max(1, int(min(rows, most))), axis.size)
        if after < axis.size and axis.position(after) < start + least:
            after = max(after, axis.samples_before(start + least))
        stop = axis.position(after) if after < axis.size else axis.extent + 1
        yield Chunk(band, start, stop, (after - first) / band.chunk_rows)
        rows, first, start = min(GROWTH * rows, most), after, stop


def _cut_pack(axis: PackAxis, band: Band, first_windows: float) -> Iterator[Chunk]:
    most = min(band.chunk_rows, MAX_CHUNK_ROWS)
    rows, first = min(first_windows * (band.lengths[0] + 1), most / 4), 0
    start, stop = -reach_of(band.lengths[-1]), axis.extent + 1
    while first < axis.size:
        after = int(axis.starts.take(axis.starts.searchsorted(first + rows), mode="clip"))
        yield Chunk(band, start, stop, (after - first) / band.chunk_rows, (first, after))
        rows, first = min(GROWTH * rows, most), after


@dataclass(frozen=True)
class Loaded:
    """A stretch for the kernels, and the way back to the series' rows."""

    stretch: Stretch
    first_row: int
    present_rows: Array | None
    extents: Array  # Of each part's whole series.

    def __len__(self) -> int:
        return int(self.stretch.values.shape[1])

    def rows(self, samples: Array) -> Array:
        return self.first_row + (
            samples if self.present_rows is None else self.present_rows[samples]
        )

    def positions(self, samples: Array) -> Array:
        if self.stretch.positions.size:
            return np.asarray(self.stretch.positions[samples])
        starts = 0 if len(self.extents) == 1 else self.stretch.bounds[self.parts(samples)]
        return np.asarray(self.stretch.origin + (samples - starts))

    def parts(self, samples: Array) -> Array:
        return self.stretch.bounds.searchsorted(samples, "right") - 1

    def samples_before(self, positions: Array) -> Array:
        if self.stretch.positions.size:
            return np.searchsorted(self.stretch.positions, positions)
        return np.clip(np.ceil(positions - self.stretch.origin), 0, len(self)).astype(np.int64)


def load(columns: Array, axis: Axis, limits: Limits, chunk: Chunk) -> Loaded:
    """Only here is data converted or copied, so memory does not grow with the series."""
    first, stop = rows_of(axis, chunk)
    rows = slice(first, stop)
    values = np.ascontiguousarray(columns[rows].T, dtype=float)
    positions, present = np.empty(0), None
    with np.errstate(invalid="ignore", over="ignore"):
        may_lack_values = not np.isfinite(values.sum())
    if may_lack_values:
        present = np.flatnonzero(np.isfinite(values).all(axis=0))
        values, positions = values.take(present, axis=1), axis.positions(first + present)
    elif axis.uneven_times is not None:
        positions = axis.positions(rows)

    shortest = max(chunk.band.lengths[0] - 2 * reach_of(chunk.band.lengths[0]), 0)
    gaps = (
        np.flatnonzero(np.diff(positions) > limits.longest_gap(shortest))
        if len(positions)
        else None
    )

    block_starts = np.empty(0, np.int64)
    if chunk.band.uses_blocks:  # Aligned to the series' rows, so that every chunk sums alike.
        block_starts = np.arange(-(axis.first + first) % BLOCK_ROWS, stop - first, BLOCK_ROWS)
        if present is not None:
            block_starts = np.unique(np.searchsorted(present, block_starts))
            block_starts = block_starts[block_starts < len(present)]
    stretch = as_stretch(values, positions, axis.first + first, gaps, block_starts)
    extents = np.array([axis.extent if axis.whole_extent is None else axis.whole_extent])
    if chunk.rows and isinstance(axis, PackAxis):
        low, high = axis.starts.searchsorted(chunk.rows)
        bounds = axis.starts[low : high + 1] - chunk.rows[0]
        bounds = bounds if present is None else present.searchsorted(bounds)
        extents = axis.extents[low:high][np.diff(bounds) > 0]
        stretch = stretch._replace(origin=0.0, bounds=np.unique(bounds))
    if len(block_starts):
        sum_blocks(stretch)
    return Loaded(stretch, first, present, extents)


def as_stretch(
    values: Array,
    positions: Array,
    origin: float = 0.0,
    gaps: Array | None = None,
    block_starts: Array | None = None,
) -> Stretch:
    none = np.empty(0, np.int64)
    starts = none if block_starts is None else block_starts
    areas = np.empty((len(values), len(starts)))
    gaps, size = none if gaps is None else gaps, values.shape[1]
    bounds = np.array([0, size], np.int64)
    return Stretch(
        read_only(values), positions, float(origin), gaps, starts, areas, bounds, 0, size
    )


def read_only(values: Array) -> Array:
    """Numba compiles anew for each mix of flags, so kernels always get values in this form."""
    view = np.require(values, float, ["C", "A"]).view()
    view.flags.writeable = False
    return view
