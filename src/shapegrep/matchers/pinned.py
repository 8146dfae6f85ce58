"""Pinned ends: the samples at which windows must end, and the probes that lie before them.

A screen asks for the windows that end near the end of a series, and a watch with a delay for those
that end at each new sample. Such a window's end is *pinned*, and nothing after it may matter.

At each length of a grid, each end has one probe: the latest of a lattice that lies wholly before
it. So one probe serves all the ends in a *cell* of the lattice. All patterns share the grid, and
therefore the probes' bins. Behind a gate that is open (`gates.py`), the window is tried. If its
probe also beats those of the next lengths, its start climbs (`pinned_finder.py`).
"""

import copy
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.climb.state import CLIMBS, STANDS, Probes
from ..kernels.line import Runs
from ..kernels.pinned_starts import START, Cells, list_starts, settle_starts
from ..kernels.records import Limits, Stretch
from ..kernels.window_limits import NO_WINDOW
from ..model.arrays import read_only
from ..model.series import Array
from ..sources.blocks import Block, averages_of

# The lengths of the grid are the powers of this ratio. A *scale* is the exponent of one.
PINNED_RATIO = 1.125
# In a screen of up to this many ends, long windows skip some of the ends.
FEW_ENDS = 256
# In a screen of few ends, a window skips one end for every this many steps of its length.
LENGTH_PER_END = 128

# At least this share of a probe lies after the series' start. The rest is mirrored.
_LEAST_SEEN = 0.85


def scales_of(shortest: float, longest: float) -> range:
    """The scales whose lengths lie nearest to some length in a range."""
    return range(_nearest_scale(shortest), _nearest_scale(longest) + 1)


def _nearest_scale(length: float) -> int:
    return round(math.log(max(length, 1e-5), PINNED_RATIO))


# The lengths come from a table, so that each has the same bits whatever it is computed along with.
_ALL_SCALES = scales_of(0, 1e14)
_ALL_LENGTHS = np.array([PINNED_RATIO**scale for scale in _ALL_SCALES])


def _lengths_of(scales: Array) -> Array:
    return np.asarray(_ALL_LENGTHS[scales - _ALL_SCALES.start])


class ProbeLayout(NamedTuple):
    """How the bins of one kind of probe lie in a lattice.

    Attributes:
        bins: How many bins fill a window's length.
        size: How many bins a probe has.
        stride: How many bins lie from the start of one probe to the start of the next.
        lag: The least by which a window ends after its probe, in strides.
    """

    bins: int
    size: int
    stride: int
    lag: float


class Ends:
    """The samples of a block at which windows may end. Several patterns share their probes.

    Ends that lie close together form a *segment*, which has one run of probes at each scale.

    Attributes:
        samples: The ends, in order.
        positions: The position of each end.
        scales: The scales of all the patterns together.
        heads: For each segment, the index of its first end.
        stops: For each segment, the index after its last end.
        origins: For each segment, the earliest sample that its probes may see.
        parts: For each segment, the series of the block in which it lies.
        scores_to_beat: For each series, a score that a window needs to be of any use. It changes
            only the speed.
    """

    def __init__(
        self, block: Block, samples: Array, shortest: float, longest: float, is_screen: bool
    ) -> None:
        """The lengths from `shortest` to `longest` enclose those of all the patterns."""
        self.block = block
        self.samples = samples
        self.positions = block.positions(samples)
        self.scales = scales_of(shortest, longest)
        self.scores_to_beat = read_only(np.full(len(block.extents), -math.inf))
        self._is_screen = is_screen
        self._lattices: dict[ProbeLayout, PinnedLattice] = {}

        # A segment starts after a wide step between two ends, and wherever the line is broken.
        piece_starts = _piece_starts(block.stretch, longest)
        is_head = np.append(True, np.diff(self.positions) > max(shortest, 4))
        is_head[samples.searchsorted(piece_starts[piece_starts <= samples[-1]])] = True
        self.heads = np.flatnonzero(is_head)
        self.stops = np.append(self.heads[1:], len(samples))
        self.origins = piece_starts[piece_starts.searchsorted(samples[self.heads], "right") - 1]
        self.parts = block.parts(self.origins)

    def with_scores_to_beat(self, scores: Array) -> "Ends":
        """The same ends, for windows that must reach a score of their series. Probes are shared."""
        ends = copy.copy(self)
        ends.scores_to_beat = scores
        return ends

    def lattice(self, layout: ProbeLayout) -> "PinnedLattice":
        """The bins of the ends' probes, which are averaged once for all patterns of one layout."""
        if layout not in self._lattices:
            self._lattices[layout] = PinnedLattice(self, layout)
        return self._lattices[layout]

    def scores_to_beat_at(self, lattice: "PinnedLattice", offsets: Array) -> Array:
        """The score that the windows behind each of some probes must reach."""
        runs, _ = lattice.locate(offsets)
        return np.asarray(self.scores_to_beat[self.parts[lattice.segments[runs]]])

    def windows(self, limits: Limits, indices: Array, lengths: Array) -> tuple[Array, Array]:
        """The first and last samples of windows of about some lengths, at the ends of `indices`.

        Where no such window counts, its first sample is `NO_WINDOW`.
        """
        firsts = np.empty(len(indices), np.int64)
        lasts = self.samples[indices]
        settle_starts(self.block.stretch, limits, lengths, firsts, lasts)
        return firsts, lasts

    def climbs_behind(
        self, limits: Limits, lattice: "PinnedLattice", offsets: Array, min_costs: Array
    ) -> Probes:
        """The start of a climb for each of some probes with each of the ends that it serves.

        Args:
            limits: Which windows count.
            lattice: The lattice of the probes.
            offsets: Where each probe starts in the lattice's values.
            min_costs: The least cost that the gate of each probe lets through.
        """
        runs, indices_in_run = lattice.locate(offsets)
        scales = lattice.scales[runs]
        steps = lattice.steps[runs]
        segments = lattice.segments[runs]
        cell_numbers = indices_in_run + lattice.first_cells[runs]
        heads = self.heads[segments]
        stops = self.stops[segments]
        lag = lattice.layout.lag
        lengths = _lengths_of(scales).clip(limits.shortest, limits.longest)

        pairs = self._pairs(Cells(scales, steps, cell_numbers, heads, stops, min_costs, lag))
        if self._is_screen:
            pairs = _thinned(pairs, lengths, heads, stops)

        probes = pairs["probe"]
        firsts, lasts = self.windows(limits, pairs["end"], lengths[probes])
        # The climbs of one probe all count as starting one length before the middle of its cell.
        cell_middles = (cell_numbers + lag + 0.5) * steps
        climbs = Probes(
            starts=(cell_middles - lengths)[probes],
            lengths=lengths[probes],
            min_costs=min_costs[probes],
            efforts=np.where(pairs["is_best"], CLIMBS, STANDS),
            firsts=firsts,
            lasts=lasts,
            parts=self.parts[segments][probes],
            costs=np.empty(len(probes)),
        )
        return climbs.take(firsts != NO_WINDOW)

    def _pairs(self, cells: Cells) -> Array:
        """A record for each probe with each end in its cell, which says if it is that end's best.

        The kernel is called twice: first with no room, to count them.
        """
        latest_pairs = np.full(len(self.samples), -1)
        count = list_starts(self.positions, cells, latest_pairs, np.empty(0, START))
        pairs = np.empty(count, START)
        list_starts(self.positions, cells, latest_pairs, pairs)
        return pairs


def _piece_starts(stretch: Stretch, longest: float) -> Array:
    """The samples that start a series, or that follow a gap of over `longest`.

    No line is drawn across such a gap, since another chunk might not see its other side.
    """
    starts = stretch.bounds[:-1]
    if not len(stretch.gaps):
        return starts
    gap_lengths = np.diff(stretch.positions)[stretch.gaps]
    return np.union1d(starts, stretch.gaps[gap_lengths > longest] + 1)


def _thinned(pairs: Array, lengths: Array, heads: Array, stops: Array) -> Array:
    """The pairs that a screen tries. Among a few ends, a long window tries only some.

    Those are counted back from the last end of the segment, so that it is always among them.
    `lengths`, `heads` and `stops` have an entry for each probe.
    """
    has_few_ends = stops - heads <= FEW_ENDS
    strides = np.where(has_few_ends, 1 + lengths // LENGTH_PER_END, 1)
    probes = pairs["probe"]
    ends_back = (stops - 1)[probes] - pairs["end"]
    return np.asarray(pairs[ends_back % strides[probes] == 0])


class PinnedLattice:
    """The bins of the probes of some ends: a *run* of probes for each scale and each segment.

    The probe of cell k ends at the position `k * step`. A probe is known by its *offset*, which is
    where its bins start in `values`.

    Attributes:
        values: The bins of all runs, end to end and in order of scale, as (channels, bins).
        scales: The scale of each run.
        segments: The segment of each run.
        steps: For each run, the distance from one probe to the next.
        first_cells: For each run, the number of its first probe's cell.
    """

    def __init__(self, ends: Ends, layout: ProbeLayout) -> None:
        self.layout = layout
        scales = np.array(ends.scales)
        widths = _lengths_of(scales) / layout.bins
        steps = widths * layout.stride
        origins = ends.block.positions(ends.origins)
        first_ends = ends.positions[ends.heads]
        last_ends = ends.positions[ends.stops - 1]

        # These arrays are (scales, segments).
        least_seen = _LEAST_SEEN * min(layout.size, layout.bins) / layout.stride
        first_possible = np.ceil(origins / steps[:, None] + least_seen)
        first_needed = np.floor(first_ends / steps[:, None] - layout.lag)
        first_cells = np.maximum(first_needed, first_possible)
        counts = np.floor(last_ends / steps[:, None] - layout.lag) + 1 - first_cells

        # From here on, each array has an entry for each run that has any probe.
        scale_indices, self.segments = np.nonzero(counts > 0)
        self.scales = scales[scale_indices]
        self.steps = steps[scale_indices]
        self.first_cells = first_cells[scale_indices, self.segments].astype(np.int64)
        self._counts = counts[scale_indices, self.segments].astype(np.int64)
        sizes = (self._counts - 1) * layout.stride + layout.size
        self._run_bounds = np.append(0, sizes.cumsum())

        runs = Runs(
            parts=ends.parts[self.segments],
            anchors=np.zeros(len(sizes)),
            widths=widths[scale_indices],
            first_bins=self.first_cells * layout.stride - layout.size,
            sizes=sizes,
            lows=origins[self.segments],
            highs=last_ends[self.segments],
        )
        self.values = read_only(averages_of(ends.block.stretch, runs))

    @property
    def is_dense(self) -> bool:
        """Whether a probe starts at most of the bins."""
        return bool(2 * self._counts.sum() > self._run_bounds[-1])

    def span_of(self, scales: range) -> tuple[int, int]:
        """Where the bins of some scales start and stop in `values`."""
        runs = self.scales.searchsorted([scales.start, scales.stop])
        first, stop = self._run_bounds[runs].tolist()
        return first, stop

    def offsets(self, first: int, stop: int) -> Array:
        """The offsets of all probes in a span of `values`."""
        low, high = self._all_offsets.searchsorted([first, stop]).tolist()
        return self._all_offsets[low:high]

    def locate(self, offsets: Array) -> tuple[Array, Array]:
        """The run of each offset, and how many strides into that run it lies."""
        runs = self._run_bounds.searchsorted(offsets, "right") - 1
        return runs, (offsets - self._run_bounds[runs]) // self.layout.stride

    def are_probes(self, offsets: Array) -> Array:
        """A mask of the offsets whose bins lie within one run, and do not reach into the next."""
        runs, indices_in_run = self.locate(offsets)
        return np.asarray(indices_in_run < self._counts[runs])

    @cached_property
    def _all_offsets(self) -> Array:
        stride = self.layout.stride
        probes_before = self._counts.cumsum() - self._counts
        shifts = np.repeat(self._run_bounds[:-1] - stride * probes_before, self._counts)
        return np.asarray(shifts + stride * np.arange(len(shifts)))
