"""Windows of one length all over a tape, each as a few averages.

Windows that start within one length of each other form a *cell*. They overlap, so they are compared
with other cells only.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ..kernels.line import Runs
from ..kernels.moments import scale, slide
from ..model.series import Array
from ..sources.blocks import Block, averages_of
from ..support.rounding import TOLERANCE


@dataclass(frozen=True)
class Frames:
    """Where the windows lie. A window is known by its first average among those of all runs."""

    runs: Runs
    bins: int
    spacing: int = 1  # A bin is so many averages wide, so that windows can start between bins.

    @classmethod
    def within(
        cls, block: Block, firsts: Array, lasts: Array, length: float, bins: int, starts: int
    ) -> "Frames":
        """Windows of a `length` between those samples, with up to so many `starts` to a length."""
        bins = min(bins, int(length))
        spacing = max(min(starts, int(length)) // bins, 1)
        lows, highs = block.positions(firsts) - 0.5, block.positions(lasts) + 0.5
        width = length / (bins * spacing)
        sizes = ((highs - lows + TOLERANCE) / width).astype(np.int64)
        runs = Runs(
            block.parts(firsts), lows, np.full(len(lows), width), 0 * sizes, sizes, lows, highs
        )
        return cls(Runs._make(column[sizes >= bins * spacing] for column in runs), bins, spacing)

    def with_runs(self, sizes: Array) -> "Frames":
        """Like frames over runs of so many averages, which lie in no block."""
        return Frames(Runs(*(sizes for _ in Runs._fields)), self.bins, self.spacing)

    @property
    def span(self) -> int:
        """How many averages a window covers."""
        return self.bins * self.spacing

    @cached_property
    def cells(self) -> "Cells":
        windows = self.runs.sizes - self.span + 1
        counts = -(-windows // self.span)
        runs = np.arange(len(counts)).repeat(counts)
        within = (np.arange(len(runs)) - (counts.cumsum() - counts)[runs]) * self.span
        sizes = np.minimum(windows[runs] - within, self.span)
        places = (np.arange(len(runs)) + runs).astype(np.float32)
        return Cells(self.offsets[runs] + within, sizes, runs, places)

    @cached_property
    def offsets(self) -> Array:
        return np.asarray(self.runs.sizes.cumsum() - self.runs.sizes)

    @cached_property
    def cell_size(self) -> int:
        return int(self.cells.sizes.max(initial=1))

    def windows(self, cells: Array | slice) -> Array:
        """The windows of those cells, as (cells, windows). A short cell repeats its last."""
        firsts, sizes = self.cells.firsts[cells, None], self.cells.sizes[cells, None]
        return np.asarray(firsts + np.minimum(np.arange(self.cell_size), sizes - 1))

    def batches(self, windows: int) -> Iterator[slice]:
        """All cells, about so many windows at a time."""
        size = max(windows // self.cell_size, 1)
        return (slice(at, at + size) for at in range(0, len(self.cells.firsts), size))

    def run_of(self, windows: Array) -> Array:
        return np.asarray(self.offsets.searchsorted(windows, "right") - 1)

    def samples(self, block: Block, windows: Array) -> Array:
        """The first and last sample of each window, as (2, windows)."""
        runs = self.run_of(windows)
        widths = self.runs.widths[runs]
        lows = self.runs.anchors[runs] + (windows - self.offsets[runs]) * widths + 10 * TOLERANCE
        return block.samples_within(self.runs.parts[runs], lows, lows + self.span * widths)

    def windows_like(self, other: "Frames", windows: Array) -> Array:
        """Its own windows that start where those of other frames do, which have the same runs."""
        runs = other.run_of(windows)
        steps = (windows - other.offsets[runs]) * self.span // other.span
        return np.asarray(self.offsets[runs] + np.minimum(steps, self.runs.sizes[runs] - self.span))

    def averaged(self, block: Block) -> "Averages":
        values = averages_of(block.stretch, self.runs)
        if self.spacing > 1:
            size = max(values.shape[1] - self.spacing + 1, 0)
            parts = (values[:, at : at + size] for at in range(self.spacing))
            values = reduce(np.add, parts) / self.spacing
        return Averages(values, self.bins, self.spacing)


class Cells(NamedTuple):
    firsts: Array  # Each one's first window.
    sizes: Array
    runs: Array
    places: Array  # They count up by 1 within a run, and by 2 from one run to the next.


@dataclass(frozen=True)
class Averages:
    """The averages of all windows, as (channels, averages)."""

    values: Array
    bins: int
    spacing: int

    @cached_property
    def moments(self) -> Array:
        """The means and the variances at every start, as (2, channels, starts)."""
        starts = max(self.values.shape[1] - (self.bins - 1) * self.spacing, 0)
        found = np.empty((2, len(self.values), starts))
        for values, means, variances in zip(self.values, *found, strict=True):
            slide(values, self.bins, self.spacing, means, variances)
        return found

    def sizes(self, windows: Array) -> Array:
        """The deviations of those windows, over all channels."""
        return np.asarray(np.sqrt(self.moments[1].take(windows, axis=1).mean(axis=0)))

    def features(self, windows: Array, gains: Array, levels: Array | None = None) -> Array:
        """The bins of each window in a row, less its means or those `levels`, times its gain."""
        levels = self.moments[0].take(windows, axis=1) if levels is None else levels
        out = np.empty((len(windows), len(self.values), self.bins), np.float32)
        scale(self.values, windows, self.spacing, levels, gains, out)
        return out.reshape(len(windows), out.shape[1] * self.bins)
