"""The probes of a search with a learned model, which are scored by their features alone.

They lie on a lattice at each length of a coarse grid. As in the default search, a probe is a gate:
a window costs at least a fixed share of its probe, so a poor probe can be dropped unseen.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.climb.state import CLIMBS, STANDS, Probes
from ..kernels.line import Runs
from ..model.series import Array
from ..scoring.learned_model.features import CONTEXT
from ..scoring.learned_model.scorer import ModelScorer
from ..scoring.plan import Plan
from ..sources.blocks import Block, averages_of
from ..sources.chunks import Chunk
from .grid import length_grid
from .matcher import Threshold
from .peaks import ProbeField, neighbour_radii
from .pinned import Ends, ProbeLayout, scales_of

# This many probes start within one length. Features are coarse enough to bridge the steps between.
PROBES_PER_LENGTH = 8
# The lengths of the grid lie this ratio apart, which the features bridge too.
PROBE_SCALE_RATIO = 1.2
# Probes compete if their middles lie within this share of their length.
PEAK_SHARE = 0.19
# A window costs at least its probe's cost over this.
PROBE_GAIN = 4.0
# A probe that costs more than this is no match wherever its ends lie, so it does not climb.
CLIMBING_COST = 5.0

# Probes are averaged and scored in batches of about this many bins.
_BINS_PER_BATCH = 1 << 18


class _ProbeRuns(NamedTuple):
    """Runs of probes. There is one for each length, in each piece of a block that no gap breaks.

    The probe of cell k starts at the position `k * length / PROBES_PER_LENGTH`.

    Attributes:
        lengths: The length of each run's probes.
        parts: The series of the block in which each run lies.
        first_cells: The cell of each run's first probe.
        counts: How many probes each run has.
        lows: The position at which each run's piece starts.
        highs: The position at which each run's piece ends.
    """

    lengths: Array
    parts: Array
    first_cells: Array
    counts: Array
    lows: Array
    highs: Array

    def take(self, which: Array) -> "_ProbeRuns":
        return _ProbeRuns(*(column[which] for column in self))


def model_grid(plan: Plan) -> Array:
    """The lengths of the probes, among which is the median length of the examples."""
    return length_grid(plan, PROBE_SCALE_RATIO, float(np.median(plan.own_lengths)))


class ModelProber:
    """Scores the probes of a block by a model, and chooses among them. Thread-safe."""

    def __init__(self, plan: Plan, scorer: ModelScorer, grid: Array, climbs: bool) -> None:
        """`grid` holds the lengths of the probes. Unless it `climbs`, all probes just stand."""
        self._limits = plan.limits
        self._scorer = scorer
        self._grid = grid
        self._climbs = climbs
        self._bins = scorer.model.bins
        self._stride = self._bins // PROBES_PER_LENGTH

    def choose(self, chunk: Chunk, block: Block, threshold: Threshold) -> Probes:
        """The chunk's hopeful probes that beat their neighbours of the same length.

        Those that beat their neighbours of the next lengths too are to climb.
        """
        grid = np.intersect1d(chunk.group.lengths, self._grid)
        max_probe_cost = PROBE_GAIN * self._scorer.max_cost(threshold.score)
        runs = self._runs(chunk, block, grid)
        field = self._cheap_probes(block, runs, max_probe_cost, threshold.cancelled)

        is_in_chunk = (field.starts >= chunk.start) & (field.starts < chunk.stop)
        same_length_radii = neighbour_radii(grid, PEAK_SHARE, scales_apart=0)
        is_peak = field.peaks(grid, same_length_radii, among=is_in_chunk)

        efforts: Array | int = STANDS
        if self._climbs:
            may_climb = is_peak & (field.costs < CLIMBING_COST)
            next_length_radii = neighbour_radii(grid, PEAK_SHARE, scales_apart=1)
            climbs = field.peaks(grid, next_length_radii, among=may_climb)
            efforts = np.where(climbs[is_peak], CLIMBS, STANDS)

        peaks = field.take(np.flatnonzero(is_peak))
        min_costs = peaks.costs / PROBE_GAIN
        return Probes.unplaced(peaks.starts, peaks.lengths, min_costs, efforts, peaks.parts)

    def _runs(self, chunk: Chunk, block: Block, grid: Array) -> _ProbeRuns:
        """The runs of the chunk's probes and of their rivals on each side."""
        lengths, firsts, lasts = block.unbroken_pieces(self._limits, grid)
        lows = block.positions(firsts)
        highs = block.positions(lasts)
        steps = lengths / PROBES_PER_LENGTH

        # Rivals start up to this many cells outside the chunk. A probe may overhang its piece by
        # half a cell, and a piece needs three quarters of the length to hold one.
        margin = PROBES_PER_LENGTH * (PEAK_SHARE + (PROBE_SCALE_RATIO - 1) / 2) + 1
        first_cells = np.ceil(np.maximum(lows / steps - 0.5, chunk.start / steps - margin))
        latest = np.minimum((highs - lengths) / steps + 0.5, chunk.stop / steps + margin)
        counts = np.floor(latest) + 1 - first_cells
        usable = np.flatnonzero((counts > 0) & (highs - lows >= 0.75 * lengths))
        return _ProbeRuns(
            lengths=lengths[usable],
            parts=block.parts(firsts[usable]),
            first_cells=first_cells[usable].astype(np.int64),
            counts=counts[usable].astype(np.int64),
            lows=lows[usable],
            highs=highs[usable],
        )

    def _cheap_probes(
        self, block: Block, runs: _ProbeRuns, max_cost: float, cancelled: Array
    ) -> ProbeField:
        """The probes of all runs that cost at most `max_cost`, in order."""
        bins_per_run = runs.counts * len(block.stretch.values) * self._stride
        batch_numbers = np.cumsum(bins_per_run) // _BINS_PER_BATCH
        batch_starts = 1 + np.flatnonzero(np.diff(batch_numbers))

        fields = [ProbeField(np.empty(0), np.empty(0, np.int64), np.empty(0), np.empty(0))]
        for batch in np.split(np.arange(len(runs.counts)), batch_starts):
            if cancelled[0]:
                break
            fields.append(self._cheap_probes_of_batch(block, runs.take(batch), max_cost))
        return ProbeField(*(np.concatenate(columns) for columns in zip(*fields, strict=True)))

    def _cheap_probes_of_batch(self, block: Block, runs: _ProbeRuns, max_cost: float) -> ProbeField:
        # With its context a probe is two lengths long, so a run covers more cells than it has
        # probes. The runs' bins lie end to end, and are scored as if a probe started at every cell.
        covered_cells = runs.counts + 2 * PROBES_PER_LENGTH - 1
        bins = Runs(
            parts=runs.parts,
            anchors=np.zeros(len(runs.counts)),
            widths=runs.lengths / self._bins,
            first_bins=runs.first_cells * self._stride - self._bins // 2,
            sizes=covered_cells * self._stride,
            lows=runs.lows,
            highs=runs.highs,
        )
        all_costs = self._scorer.probe_costs(averages_of(block.stretch, bins), self._stride)

        # The charge for length can only raise a cost, so most probes are dropped before it.
        cheap = np.flatnonzero(all_costs <= max_cost)
        run_stops = covered_cells.cumsum()
        run_indices = run_stops.searchsorted(cheap, "right")
        indices_in_run = cheap - (run_stops - covered_cells)[run_indices]
        costs = all_costs[cheap] * self._scorer.length_factors(runs.lengths)[run_indices]
        is_kept = (indices_in_run < runs.counts[run_indices]) & (costs <= max_cost)

        run_indices = run_indices[is_kept]
        cells = runs.first_cells[run_indices] + indices_in_run[is_kept]
        starts = cells * (runs.lengths / PROBES_PER_LENGTH)[run_indices]
        return ProbeField(
            runs.lengths[run_indices], runs.parts[run_indices], starts, costs[is_kept]
        )


class PinnedModelProber:
    """Scores the probes of pinned ends by a model. Thread-safe.

    Nothing after a pinned end may count, so the context after a probe is its own mirror image.
    """

    def __init__(self, plan: Plan, scorer: ModelScorer) -> None:
        self._limits = plan.limits
        self._scorer = scorer
        self._scales = scales_of(plan.limits.shortest, plan.longest_tried)
        bins = scorer.model.bins
        # In the lattice, a probe has just its own bins and those of the context before it.
        size = bins + int(CONTEXT * bins)
        self._layout = ProbeLayout(bins, size, stride=bins // PROBES_PER_LENGTH, lag=0.0)
        mirrored_bins = np.arange(size - 1, bins - 1, -1)
        self._bins_with_mirror = np.concatenate([np.arange(size), mirrored_bins])

    def choose(self, ends: Ends, max_cost: float) -> Probes:
        """The starts of the climbs whose probes are hopeful and beat those of the next lengths."""
        lattice = ends.lattice(self._layout)
        first, stop = lattice.span_of(self._scales)
        offsets = lattice.offsets(first, stop)
        min_costs = self._costs(lattice.values, offsets) / PROBE_GAIN
        is_hopeful = min_costs <= max_cost
        probes = ends.climbs_behind(
            self._limits, lattice, offsets[is_hopeful], min_costs[is_hopeful]
        )
        return probes.take(probes.efforts == CLIMBS)

    def _costs(self, values: Array, offsets: Array) -> Array:
        """The costs of the probes that start at `offsets` in a lattice's values."""
        bins_per_probe = len(self._bins_with_mirror)
        batch_size = 1 + _BINS_PER_BATCH // (bins_per_probe * len(values))
        costs = np.empty(len(offsets))
        for start in range(0, len(offsets), batch_size):
            batch = slice(start, start + batch_size)
            bins = offsets[batch, None] + self._bins_with_mirror
            costs[batch] = self._scorer.probe_costs(values.take(bins.ravel(), 1), bins_per_probe)
        return costs
