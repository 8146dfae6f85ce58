"""The samples of one chunk, with the overlap that its windows need, in the kernels' form."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..kernels.cost.rescore import average_windows, samples_within
from ..kernels.line import Runs, average_mirrored, sum_blocks
from ..kernels.records import Limits, Stretch
from ..model.arrays import read_only
from ..model.series import Array
from ..support.rounding import TOLERANCE
from .axis import Axis, PackAxis
from .chunks import Chunk, reach_of, rows_of

NO_FLOORS = np.empty((0, 0, 0))
BLOCK_ROWS = 128  # The bins of long windows are added up from sums over so many rows.


class Paa(NamedTuple):
    """Windows, each averaged into the same number of bins."""

    bins: Array  # Each channel's, window after window.
    lengths: Array
    factors: Array  # On each one's cost, for its noise and for having few samples.
    addends: Array  # To each one's cost, for its lack of clarity.


@dataclass(frozen=True)
class Block:
    """A chunk's present samples, and the way back from them to the series' rows."""

    stretch: Stretch
    first_row: int
    stop_row: int
    present_rows: Array | None
    extents: Array  # Of each part's whole series.

    def __len__(self) -> int:
        return int(self.stretch.values.shape[1])

    def rows(self, samples: Array) -> Array:
        return self.first_row + (
            samples if self.present_rows is None else self.present_rows[samples]
        )

    def samples(self, rows: Array) -> Array:
        rows = rows - self.first_row
        return rows if self.present_rows is None else self.present_rows.searchsorted(rows)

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

    def samples_within(self, parts: Array, lows: Array, highs: Array) -> Array:
        """Each part's first and last sample between two positions, as (2, ranges)."""
        ends = np.empty((2, len(parts)), np.int64)
        samples_within(self.stretch, parts, lows, highs, ends)
        return ends

    def unbroken_pieces(self, limits: Limits, grid: Array) -> tuple[Array, Array, Array]:
        """The runs of samples with no gap too long for a length: its length, first and last."""
        allowed = limits.longest_gap(grid) + TOLERANCE
        cuts = self.stretch.bounds[1:] - 1
        if len(gaps := self.stretch.gaps):
            walls, cuts = cuts, np.sort(np.append(cuts, gaps))
            cuts = cuts[np.diff(cuts, prepend=-1) > 0]
            steps = self.stretch.positions.take(cuts + 1, mode="clip") - self.positions(cuts)
            steps[cuts.searchsorted(walls)] = math.inf
            scales, places = np.nonzero(np.isinf(steps) | (steps > allowed[:, None]))
        else:  # Even samples list no gaps, but every step is one.
            possible = (allowed >= 1) | bool(self.stretch.positions.size)
            scales, places = np.nonzero(np.repeat(possible[:, None], len(cuts), axis=1))
        lasts = cuts[places]
        return grid[scales], np.append(0, lasts + 1)[:-1] % len(self), lasts

    def paa(self, firsts: Array, lasts: Array, points: int, ample_samples: int) -> Paa:
        """The piecewise aggregate approximation of each window, in so many bins."""
        bins = np.empty((len(self.stretch.values), len(firsts) * points))
        factors, addends = np.empty((2, len(firsts)))
        average_windows(
            self.stretch, ample_samples, firsts, lasts, points, bins.reshape(-1), factors, addends
        )
        return Paa(
            read_only(bins), self.positions(lasts) - self.positions(firsts), factors, addends
        )


def load(columns: Array, axis: Axis, limits: Limits, chunk: Chunk, noise_floors: Array) -> Block:
    """A chunk's block. Only here is data copied, so memory does not grow with the series."""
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

    shortest = max(chunk.group.lengths[0] - 2 * reach_of(chunk.group.lengths[0]), 0)
    gaps = (
        np.flatnonzero(np.diff(positions) > limits.longest_gap(shortest))
        if len(positions)
        else None
    )

    block_starts = np.empty(0, np.int64)
    if chunk.group.uses_blocks:  # Aligned to the series' rows, so that every chunk sums alike.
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
        if noise_floors.size:
            noise_floors = noise_floors[low:high][np.diff(bounds) > 0]
    stretch = stretch._replace(noise_floors=noise_floors)
    if len(block_starts):
        sum_blocks(stretch)
    return Block(stretch, first, stop, present, extents)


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
    none = np.empty(0, np.int64)
    starts = none if block_starts is None else block_starts
    areas = np.empty((len(values), len(starts)))
    gaps, size = none if gaps is None else gaps, values.shape[1]
    bounds = np.array([0, size], np.int64)
    return Stretch(
        read_only(values), positions, float(origin), gaps, starts, areas, bounds, NO_FLOORS, 0, size
    )
