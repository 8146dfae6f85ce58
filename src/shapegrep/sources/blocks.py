"""Loads the samples of one chunk, with the overlap that its windows need, in the kernels' form.

A *row* is an index into the series. A *sample* is an index into a block, which leaves out the rows
that lack a value. So a row here is what `Series` and `Axis` call a sample. A *position* is a place
on the search axis, in usual steps. A block has one *part* for each series that it holds.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..kernels.cost.rescore import average_windows, samples_within
from ..kernels.line import Runs, average_mirrored, sum_blocks
from ..kernels.records import Limits, NoiseFloors, Stretch
from ..model.arrays import read_only
from ..model.series import Array
from ..support.rounding import TOLERANCE
from .axis import Axis, PackAxis
from .chunks import Chunk, reach_of, rows_of

# A block with these floors has its windows charged for roughness, and not by their clarity.
NO_FLOORS = NoiseFloors(deviations=np.empty((0, 0, 0)), least_jumps=np.empty((0, 0)))
# The bins of long windows are added up from sums over this many rows.
BLOCK_ROWS = 128


class Paa(NamedTuple):
    """The piecewise aggregate approximation of some windows, with the charges on their costs.

    Attributes:
        bins: The means of equal bins, as (channels, windows * bins).
        lengths: The length of each window.
        factors: What each window's cost is multiplied by (see `kernels/cost/charges.py`).
        addends: What is then added to each window's cost.
    """

    bins: Array
    lengths: Array
    factors: Array
    addends: Array


@dataclass(frozen=True)
class Block:
    """A chunk's present samples, and the way back from them to the series' rows.

    Attributes:
        stretch: The samples, as kernels take them.
        first_row: The first row that was read.
        stop_row: One past the last row that was read.
        present_rows: The row of each sample, counted from `first_row`. None if no row is missing.
        extents: The last position of each part's whole series.
    """

    stretch: Stretch
    first_row: int
    stop_row: int
    present_rows: Array | None
    extents: Array

    def __len__(self) -> int:
        return int(self.stretch.values.shape[1])

    def without_noise_floors(self) -> "Block":
        """The same samples, for a pattern whose windows are not charged by their clarity."""
        return replace(self, stretch=self.stretch._replace(noise_floors=NO_FLOORS))

    def rows(self, samples: Array) -> Array:
        """The row of each sample."""
        if self.present_rows is None:
            return self.first_row + samples
        return np.asarray(self.first_row + self.present_rows[samples])

    def samples(self, rows: Array) -> Array:
        """The sample in each row, or the next sample if the row is missing."""
        offsets = rows - self.first_row
        if self.present_rows is None:
            return offsets
        return self.present_rows.searchsorted(offsets)

    def positions(self, samples: Array) -> Array:
        """The position of each sample, within its own part."""
        if self.stretch.positions.size:
            return np.asarray(self.stretch.positions[samples])
        part_starts = 0 if len(self.extents) == 1 else self.stretch.bounds[self.parts(samples)]
        return np.asarray(self.stretch.origin + (samples - part_starts))

    def parts(self, samples: Array) -> Array:
        """The index of the part that holds each sample."""
        return self.stretch.bounds.searchsorted(samples, "right") - 1

    def samples_before(self, positions: Array) -> Array:
        """How many samples lie before each position, in a block of one part."""
        if self.stretch.positions.size:
            return np.searchsorted(self.stretch.positions, positions)
        counts = np.ceil(positions - self.stretch.origin)
        return np.clip(counts, 0, len(self)).astype(np.int64)

    def samples_within(self, parts: Array, lows: Array, highs: Array) -> Array:
        """The first and last sample of each of `parts` between two positions, as (2, ranges)."""
        ends = np.empty((2, len(parts)), np.int64)
        samples_within(self.stretch, parts, lows, highs, ends)
        return ends

    def unbroken_pieces(self, limits: Limits, grid: Array) -> tuple[Array, Array, Array]:
        """Cut the samples, for each length of a grid, at the gaps that are too long for it.

        Returns:
            For each piece, the length that it is for, its first sample and its last. The pieces
            are in order of length, and then of sample. None runs from one part into the next.
        """
        cuts, breaks = self._breaks(limits.longest_gap(grid) + TOLERANCE)
        scales, cut_indices = np.nonzero(breaks)
        lasts = cuts[cut_indices]
        # A piece starts after the one before it. After the block's last sample, the next length
        # starts again from the first.
        firsts = np.append(0, lasts + 1)[:-1] % len(self)
        return grid[scales], firsts, lasts

    def _breaks(self, longest_gaps: Array) -> tuple[Array, Array]:
        """The samples that may end a piece, and a mask (lengths, samples) of where they do."""
        stretch = self.stretch
        part_ends = stretch.bounds[1:] - 1
        if not len(stretch.gaps):
            # Evenly spaced samples list no gaps, but each step is one if a length allows less.
            has_pieces = (longest_gaps >= 1) | bool(stretch.positions.size)
            return part_ends, np.repeat(has_pieces[:, None], len(part_ends), axis=1)
        cuts = np.sort(np.append(part_ends, stretch.gaps))
        is_distinct = np.diff(cuts, prepend=-1) > 0
        cuts = cuts[is_distinct]
        steps = stretch.positions.take(cuts + 1, mode="clip") - self.positions(cuts)
        steps[cuts.searchsorted(part_ends)] = math.inf
        return cuts, np.isinf(steps) | (steps > longest_gaps[:, None])

    def paa(self, firsts: Array, lasts: Array, points: int, ample_samples: int) -> Paa:
        """Average each window into `points` bins, and work out the charges on its cost."""
        bins = np.empty((len(self.stretch.values), len(firsts) * points))
        factors, addends = np.empty((2, len(firsts)))
        average_windows(
            self.stretch, ample_samples, firsts, lasts, points, bins.reshape(-1), factors, addends
        )
        lengths = self.positions(lasts) - self.positions(firsts)
        return Paa(read_only(bins), lengths, factors, addends)


def load(
    columns: Array, axis: Axis, limits: Limits, chunk: Chunk, noise_floors: NoiseFloors
) -> Block:
    """Read a chunk's block. Only here is data copied, so memory does not grow with the series."""
    first_row, stop_row = rows_of(axis, chunk)
    rows = slice(first_row, stop_row)
    values, positions, present_rows = _present_samples(columns, axis, rows)
    gaps = _possible_gaps(positions, limits, chunk)
    block_starts = _block_starts(axis, rows, present_rows) if chunk.group.uses_blocks else None
    stretch = as_stretch(values, positions, axis.first + first_row, gaps, block_starts)

    if chunk.rows and isinstance(axis, PackAxis):
        series, bounds = _packed_series(axis, chunk.rows, present_rows)
        extents = axis.extents[series]
        if noise_floors.are_fitted:
            noise_floors = noise_floors.take(series)
        stretch = stretch._replace(origin=0.0, bounds=bounds, noise_floors=noise_floors)
    else:
        extents = np.array([axis.extent if axis.whole_extent is None else axis.whole_extent])
        stretch = stretch._replace(noise_floors=noise_floors)

    if len(stretch.block_starts):
        sum_blocks(stretch)
    return Block(stretch, first_row, stop_row, present_rows, extents)


def _present_samples(columns: Array, axis: Axis, rows: slice) -> tuple[Array, Array, Array | None]:
    """The values and the positions of the rows that lack no value, and which rows those are.

    They are in the form of `Stretch.values`, `Stretch.positions` and `Block.present_rows`.
    """
    values = np.ascontiguousarray(columns[rows].T, dtype=float)
    # One sum is the quickest way to learn that every value is finite.
    with np.errstate(invalid="ignore", over="ignore"):
        may_lack_values = not np.isfinite(values.sum())
    if may_lack_values:
        present_rows = np.flatnonzero(np.isfinite(values).all(axis=0))
        positions = axis.positions(rows.start + present_rows)
        return values.take(present_rows, axis=1), positions, present_rows
    if axis.uneven_times is not None:
        return values, axis.positions(rows), None
    return values, np.empty(0), None


def _possible_gaps(positions: Array, limits: Limits, chunk: Chunk) -> Array | None:
    """The samples after which a step is too long for the shortest window that a climb can reach."""
    if not len(positions):
        return None
    shortest_probe = chunk.group.lengths[0]
    shortest = max(shortest_probe - 2 * reach_of(shortest_probe), 0)
    return np.flatnonzero(np.diff(positions) > limits.longest_gap(shortest))


def _block_starts(axis: Axis, rows: slice, present_rows: Array | None) -> Array:
    """The first sample of each run of `BLOCK_ROWS` rows.

    The runs are aligned to the rows of the whole series, so that every chunk sums them alike.
    """
    first_aligned = -(axis.first + rows.start) % BLOCK_ROWS
    starts: Array = np.arange(first_aligned, rows.stop - rows.start, BLOCK_ROWS)
    if present_rows is None:
        return starts
    starts = np.unique(np.searchsorted(present_rows, starts))
    return np.asarray(starts[starts < len(present_rows)])


def _packed_series(
    axis: PackAxis, rows: tuple[int, int], present_rows: Array | None
) -> tuple[Array, Array]:
    """The indices of a pack's series that have samples in some rows, and their `Stretch.bounds`."""
    first_series, stop_series = axis.starts.searchsorted(rows)
    bounds = axis.starts[first_series : stop_series + 1] - rows[0]
    if present_rows is not None:
        bounds = present_rows.searchsorted(bounds)
    has_samples = np.diff(bounds) > 0
    return first_series + np.flatnonzero(has_samples), np.unique(bounds)


def averages_of(stretch: Stretch, runs: Runs) -> Array:
    """The bins of the runs, end to end, as (channels, bins)."""
    averages = np.empty((len(stretch.values), int(runs.sizes.sum())))
    average_mirrored(stretch, runs, averages)
    return averages


def as_stretch(
    values: Array,
    positions: Array,
    origin: float = 0.0,
    gaps: Array | None = None,
    block_starts: Array | None = None,
) -> Stretch:
    """A stretch of one part with no noise floors. Its `block_areas` are left to be filled."""
    channels, size = values.shape
    if gaps is None:
        gaps = np.empty(0, np.int64)
    if block_starts is None:
        block_starts = np.empty(0, np.int64)
    return Stretch(
        values=read_only(values),
        positions=positions,
        origin=float(origin),
        gaps=gaps,
        block_starts=block_starts,
        block_areas=np.empty((channels, len(block_starts))),
        bounds=np.array([0, size], np.int64),
        noise_floors=NO_FLOORS,
        start=0,
        stop=size,
    )
