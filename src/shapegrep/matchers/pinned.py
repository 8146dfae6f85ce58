"""Finds windows from their last samples, and looks at nothing that comes after those.

A screen asks for the windows that end near the end of a series, and a prompt watch for those that
end at each new sample. Such a window's end is *pinned*. At each length of a grid it has one probe,
the latest that lies wholly before it, which is a coarse gate as in `probes.py`. Behind a gate that
is open, it is tried. If it beats the next lengths, its start climbs.
"""

import copy
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.climb.records import CLIMBS, STANDS, Probes
from ..kernels.line import Runs
from ..kernels.pinned import START, Cells, list_starts, settle_starts
from ..kernels.records import Limits
from ..kernels.windows import NO_WINDOW
from ..model.arrays import read_only
from ..model.series import Array
from ..sources.blocks import Block, averages_of

# From one length of the grid to the next. All patterns share the grid.
PINNED_RATIO = 1.125
# A screen of so few ends skips one for each such length.
FEW_ENDS = 256
LENGTH_PER_END = 128

_LEAST_SEEN = 0.85  # Of a probe. The rest may lie before the series' start, and is then mirrored.


def scales_of(shortest: float, longest: float) -> range:
    """The powers of `PINNED_RATIO` that lie nearest to some length in a range."""
    low, high = (round(math.log(max(end, 1e-5), PINNED_RATIO)) for end in (shortest, longest))
    return range(low, high + 1)


_SCALES = scales_of(0, 1e14)
_LENGTHS = np.array([PINNED_RATIO**scale for scale in _SCALES])  # The same bits in any batch.


class Layout(NamedTuple):
    """How a probe's bins lie in a lattice."""

    bins: int  # In a window's length.
    size: int  # The bins of a probe,
    stride: int  # and those from one probe to the next.
    lag: float  # In strides: the least that a window ends after its probe.


class Lattice:
    """The probes of some ends. Each scale has a run of them for each segment of the ends."""

    def __init__(self, ends: "Ends", layout: Layout) -> None:
        block, (bins, size, stride, lag), self.layout = ends.block, layout, layout
        scales = np.array(ends.scales)
        widths = _LENGTHS[scales - _SCALES.start, None] / bins
        steps = widths * stride
        lows, highs = block.positions(ends.origins), ends.positions[ends.stops - 1]
        firsts = np.maximum(
            np.floor(ends.positions[ends.heads] / steps - lag),
            np.ceil(lows / steps + _LEAST_SEEN * min(size, bins) / stride),
        )
        counts = np.floor(highs / steps - lag) + 1 - firsts
        scale, segment = np.nonzero(counts > 0)
        self.scales, self.segments, self.steps = scales[scale], segment, steps[scale, 0]
        self.firsts, self.counts = (
            one[scale, segment].astype(np.int64) for one in (firsts, counts)
        )
        sizes = (self.counts - 1) * stride + size
        self.bounds = np.append(0, sizes.cumsum())  # Of the runs, in `values`.
        place = np.zeros(len(scale)), widths[scale, 0], self.firsts * stride - size, sizes
        runs = Runs(ends.parts[segment], *place, lows[segment], highs[segment])
        self.values = read_only(averages_of(block.stretch, runs))

    def span_of(self, scales: range) -> tuple[int, int]:
        """Where the bins of some scales start and stop in `values`."""
        first, stop = self.bounds[self.scales.searchsorted([scales.start, scales.stop])].tolist()
        return first, stop

    @property
    def is_dense(self) -> bool:
        """Whether a probe starts at most of the bins."""
        return bool(2 * self.counts.sum() > self.bounds[-1])

    def offsets(self, first: int, stop: int) -> Array:
        """Where each probe of a span starts in `values`."""
        return self._offsets[slice(*self._offsets.searchsorted([first, stop]).tolist())]

    @cached_property
    def _offsets(self) -> Array:
        stride, before = self.layout.stride, self.counts.cumsum() - self.counts
        starts = np.repeat(self.bounds[:-1] - stride * before, self.counts)
        return np.asarray(starts + stride * np.arange(len(starts)))

    def locate(self, offsets: Array) -> tuple[Array, Array]:
        """The run of each offset, and its number of strides into that."""
        runs = self.bounds.searchsorted(offsets, "right") - 1
        return runs, (offsets - self.bounds[runs]) // self.layout.stride

    def are_probes(self, offsets: Array) -> Array:
        runs, numbers = self.locate(offsets)
        return np.asarray(numbers < self.counts[runs])


class Ends:
    """The samples of a block at which windows may end. Several patterns share their probes."""

    def __init__(
        self, block: Block, samples: Array, shortest: float, longest: float, is_screen: bool
    ) -> None:
        """The lengths enclose those of all the patterns."""
        self._is_screen = is_screen
        # For each series, a score that a window needs to be of any use. It changes only the speed.
        self.scores_to_beat = read_only(np.full(len(block.extents), -math.inf))
        self.block, self.samples, self.positions = block, samples, block.positions(samples)
        self.scales, self._lattices = scales_of(shortest, longest), dict[Layout, Lattice]()
        # No line is drawn across a gap so long that another chunk might not see its other side.
        pieces, gaps = block.stretch.bounds[:-1], block.stretch.gaps
        if len(gaps):
            pieces = np.union1d(pieces, gaps[np.diff(block.stretch.positions)[gaps] > longest] + 1)
        is_head = np.append(True, np.diff(self.positions) > max(shortest, 4))
        is_head[samples.searchsorted(pieces[pieces <= samples[-1]])] = True
        self.heads = np.flatnonzero(is_head)  # Each starts a *segment* of ends that lie close.
        self.stops = np.append(self.heads[1:], len(samples))
        self.origins = pieces[pieces.searchsorted(samples[self.heads], "right") - 1]
        self.parts = block.parts(self.origins)

    def lattice(self, layout: Layout) -> Lattice:
        if layout not in self._lattices:
            self._lattices[layout] = Lattice(self, layout)
        return self._lattices[layout]

    def with_scores_to_beat(self, scores: Array) -> "Ends":
        """The same ends, for windows that must reach a score of their series. Probes are shared."""
        ends = copy.copy(self)
        ends.scores_to_beat = scores
        return ends

    def scores_to_beat_at(self, lattice: Lattice, offsets: Array) -> Array:
        """The score that the window of each probe must reach."""
        runs, _ = lattice.locate(offsets)
        return np.asarray(self.scores_to_beat[self.parts[lattice.segments[runs]]])

    def behind(self, limits: Limits, lattice: Lattice, offsets: Array, gates: Array) -> Probes:
        """The climbs that some probes let through, given the least cost that each allows."""
        (runs, numbers), lag = lattice.locate(offsets), lattice.layout.lag
        scales, steps, segments = lattice.scales[runs], lattice.steps[runs], lattice.segments[runs]
        numbers, among = (
            numbers + lattice.firsts[runs],
            (self.heads[segments], self.stops[segments]),
        )
        cells = Cells(scales, steps, numbers, *among, gates, lag)
        latest, none = np.full(len(self.samples), -1), np.empty(0, START)
        starts = np.empty(list_starts(self.positions, cells, latest, none), START)
        list_starts(self.positions, cells, latest, starts)
        lengths = _LENGTHS[scales - _SCALES.start].clip(limits.shortest, limits.longest)
        if self._is_screen:  # Among a few ends, a long window tries only some, from the last back.
            is_few = self.stops[segments] - self.heads[segments] <= FEW_ENDS
            strides, latest = 1 + is_few * lengths // LENGTH_PER_END, self.stops[segments] - 1
            starts = starts[
                (latest[starts["probe"]] - starts["end"]) % strides[starts["probe"]] == 0
            ]
        probe, middles = starts["probe"], (numbers + lag + 0.5) * steps
        firsts, lasts = self.windows(limits, starts["end"], lengths[probe])
        efforts = np.where(starts["is_best"], CLIMBS, STANDS)
        place = (middles - lengths)[probe], lengths[probe], gates[probe]
        parts = self.parts[segments][probe]
        return Probes(*place, efforts, firsts, lasts, parts, np.empty(len(parts))).take(
            firsts != NO_WINDOW
        )

    def windows(self, limits: Limits, ends: Array, lengths: Array) -> tuple[Array, Array]:
        """The first and last samples of windows of about such lengths. A first may be NO_WINDOW."""
        firsts, lasts = np.empty(len(ends), np.int64), self.samples[ends]
        settle_starts(self.block.stretch, limits, lengths, firsts, lasts)
        return firsts, lasts
