"""The sliding windows of one length, each reduced to the means of a few bins and z-normalised.

Each gapless piece of the data is averaged over short, equal intervals, which gives a *run* of
averages. The runs lie end to end in one array, and a window is known by the index of its first
average there. A bin may be several averages wide, so that windows can start between bins.

The windows that start within one length of each other form a *cell*. They all overlap, so a cell
holds at most one or two occurrences of a shape. Batches of work are made of whole cells.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ...kernels.line import Runs
from ...kernels.sliding_moments import scale, slide
from ...model.series import Array
from ...sources.blocks import Block, averages_of
from ...support.rounding import ROUNDING, TOLERANCE
from ..concatenation import Concatenation

# The distance between two shapes is 1 less their correlation, so opposite shapes are this far
# apart. It also stands for the distance to a neighbour that does not exist.
MAX_DISTANCE = 2.0
# Windows are compared in batches of about this many values, which bounds the memory of a task.
VALUES_PER_BATCH = 1 << 20


class Resolution(NamedTuple):
    """The most bins that a window has, and the most windows that start within one length."""

    bins: int
    starts: int


class Cells(NamedTuple):
    """The first window of each cell, and the number of windows that it has."""

    firsts: Array
    sizes: Array


@dataclass(frozen=True)
class WindowGrid:
    """Where the windows of one length lie.

    Attributes:
        runs: Where each run lies in the block, and how many averages it has.
        bins: The number of bins in a window.
        spacing: The number of averages in a bin.
    """

    runs: Runs
    bins: int
    spacing: int

    @classmethod
    def over(cls, data: Concatenation, length: float, resolution: Resolution) -> "WindowGrid":
        """The windows of a length in every piece of the data that is long enough for one."""
        # A window has no more bins, and no more starts, than it has samples.
        bins = min(resolution.bins, int(length))
        starts = min(resolution.starts, int(length))
        spacing = max(starts // bins, 1)
        width = length / (bins * spacing)

        # A sample stands for half a step on each side of its position.
        firsts, lasts = data.pieces(length)
        lows = data.block.positions(firsts) - 0.5
        highs = data.block.positions(lasts) + 0.5
        sizes = ((highs - lows + TOLERANCE) / width).astype(np.int64)
        is_kept = sizes >= bins * spacing
        count = int(is_kept.sum())
        runs = Runs(
            parts=data.block.parts(firsts[is_kept]),
            anchors=lows[is_kept],
            widths=np.full(count, width),
            first_bins=np.zeros(count, np.int64),
            sizes=sizes[is_kept],
            lows=lows[is_kept],
            highs=highs[is_kept],
        )
        return cls(runs, bins, spacing)

    def for_synthetic_runs(self, sizes: Array) -> "WindowGrid":
        """A like grid over runs with these `sizes`, which come from no block."""
        # Only the sizes of such runs are ever read, so they fill the other fields too.
        runs = Runs._make(sizes for _ in Runs._fields)
        return WindowGrid(runs, self.bins, self.spacing)

    @property
    def span(self) -> int:
        """The number of averages that a window covers."""
        return self.bins * self.spacing

    @cached_property
    def run_starts(self) -> Array:
        """The index of each run's first average."""
        return np.asarray(self.runs.sizes.cumsum() - self.runs.sizes)

    @cached_property
    def cells(self) -> Cells:
        windows_in_run = self.runs.sizes - self.span + 1
        cells_in_run = -(-windows_in_run // self.span)
        cells_before_run = cells_in_run.cumsum() - cells_in_run
        run_of_cell = np.arange(len(cells_in_run)).repeat(cells_in_run)
        start_in_run = (np.arange(len(run_of_cell)) - cells_before_run[run_of_cell]) * self.span
        return Cells(
            firsts=self.run_starts[run_of_cell] + start_in_run,
            sizes=np.minimum(windows_in_run[run_of_cell] - start_in_run, self.span),
        )

    @cached_property
    def cell_size(self) -> int:
        """The number of windows in the largest cell."""
        return int(self.cells.sizes.max(initial=1))

    def windows_in(self, cells: Array | slice) -> Array:
        """The windows of some cells, as (cells, cell size). A short cell repeats its last."""
        firsts = self.cells.firsts[cells, None]
        sizes = self.cells.sizes[cells, None]
        return np.asarray(firsts + np.minimum(np.arange(self.cell_size), sizes - 1))

    def batches(self, window_count: int) -> Iterator[Array]:
        """All windows as `windows_in` gives them, about `window_count` at a time."""
        cell_count = max(window_count // self.cell_size, 1)
        for first in range(0, len(self.cells.firsts), cell_count):
            yield self.windows_in(slice(first, first + cell_count))

    def samples(self, block: Block, windows: Array) -> Array:
        """The first and last sample of each window, as (2, windows)."""
        runs = self._runs_of(windows)
        widths = self.runs.widths[runs]
        lows = self.runs.anchors[runs] + (windows - self.run_starts[runs]) * widths
        # A sample that lies on the edge between two windows belongs to the earlier one.
        lows += 10 * TOLERANCE
        return block.samples_within(self.runs.parts[runs], lows, lows + self.span * widths)

    def windows_matching(self, other: "WindowGrid", other_windows: Array) -> Array:
        """The windows that start where some do on another grid over the same pieces."""
        runs = other._runs_of(other_windows)
        start_in_run = (other_windows - other.run_starts[runs]) * self.span // other.span
        last_in_run = self.runs.sizes[runs] - self.span
        return np.asarray(self.run_starts[runs] + np.minimum(start_in_run, last_in_run))

    def _runs_of(self, windows: Array) -> Array:
        return np.asarray(self.run_starts.searchsorted(windows, "right") - 1)


@dataclass(frozen=True)
class Subsequences:
    """The windows of one length with their values, in the data or in noise.

    Attributes:
        grid: Where the windows lie.
        bin_means: The mean of the bin that starts at each average, as (channels, averages). So a
            window's bins lie `grid.spacing` apart.
    """

    grid: WindowGrid
    bin_means: Array

    @classmethod
    def of(cls, data: Concatenation, length: float, resolution: Resolution) -> "Subsequences":
        grid = WindowGrid.over(data, length, resolution)
        averages = averages_of(data.block.stretch, grid.runs)
        if grid.spacing == 1:
            return cls(grid, averages)
        count = max(averages.shape[1] - grid.spacing + 1, 0)
        shifted = (averages[:, shift : shift + count] for shift in range(grid.spacing))
        return cls(grid, reduce(np.add, shifted) / grid.spacing)

    @property
    def size_in_lengths(self) -> float:
        """About how many windows would fit in without overlapping."""
        return float(self.grid.runs.sizes.sum() / self.grid.span)

    @property
    def dimensions(self) -> int:
        """The number of values in a window's shape: its bins in all channels."""
        return len(self.bin_means) * self.grid.bins

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """The mean and the variance of the window at every start, each as (channels, starts)."""
        bins = self.grid.bins
        spacing = self.grid.spacing
        channels, averages = self.bin_means.shape
        starts = max(averages - (bins - 1) * spacing, 0)
        means = np.empty((channels, starts))
        variances = np.empty((channels, starts))
        for channel in range(channels):
            slide(self.bin_means[channel], bins, spacing, means[channel], variances[channel])
        return means, variances

    def deviations(self, windows: Array) -> Array:
        """The standard deviation of each window, pooled over the channels."""
        _, variances = self.moments
        return np.asarray(np.sqrt(variances.take(windows, axis=1).mean(axis=0)))

    def shapes(self, windows: Array) -> Array:
        """The windows as centred unit vectors, whose dot products are correlations.

        They are in float32, as (windows, dimensions). A flat window's shape is all zeros.
        """
        deviations = self.deviations(windows)
        gains = np.where(deviations > ROUNDING, 1 / (deviations + ROUNDING**2), 0)
        return self.centred(windows, gains / math.sqrt(self.dimensions))

    def centred(self, windows: Array, gains: Array) -> Array:
        """The bins of each window less their channel's mean, times the window's gain."""
        means, _ = self.moments
        bins = np.empty((len(windows), len(self.bin_means), self.grid.bins), np.float32)
        scale(self.bin_means, windows, self.grid.spacing, means.take(windows, axis=1), gains, bins)
        return bins.reshape(len(windows), self.dimensions)
