"""Lays a lattice of probes over a block at each length of a grid, and finds those that cost least.

`kernels/probe_costs.py` scores the probes, and describes their bins and cells. Averaging the
samples into cells is the dear part, so all the lengths within one octave share their cells.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.lanes import SINGLE_LANES
from ..kernels.line import Runs
from ..kernels.probe_costs import (
    MOST_CELLS,
    PROBE,
    TILE_PROBES,
    WIDTH_BITS,
    Bounds,
    Lattice,
    ProbeTile,
    score_probes,
)
from ..kernels.records import Limits
from ..model.series import Array
from ..scoring.dtw import DtwScorer
from ..sources.blocks import Block, averages_of
from ..sources.chunks import Chunk
from ..support.scratch import Scratch
from .peaks import ProbeField

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class Places(NamedTuple):
    """Some windows of a block. Only the probes near them are wanted.

    Attributes:
        scales: The index of each window's length among those of the chunk.
        parts: The part of the block that it lies in.
        starts: The position of its start.
        radius: A probe of its length is near it if it starts within this many bins.
    """

    scales: Array
    parts: Array
    starts: Array
    radius: int


class _Pieces(NamedTuple):
    """The pieces of a block that no gap breaks, in order of length and then of sample.

    Attributes:
        lengths: The length of window that each piece is for.
        firsts: Its first sample.
        parts: The part of the block that it lies in.
        lows: The position of its first sample.
        highs: The position of its last sample.
        octaves: Its cells are 2 to this power wide, in usual steps.
        widths: The width of its bins in cells, with `WIDTH_BITS` bits after the point.
        spacings: The width of its bins in usual steps.
    """

    lengths: Array
    firsts: Array
    parts: Array
    lows: Array
    highs: Array
    octaves: Array
    widths: Array
    spacings: Array


class LatticeScorer:
    """Scores probes, which lack the outer two bins of the windows that they stand for.

    It is thread-safe.
    """

    def __init__(self, scorer: DtwScorer) -> None:
        self._scorer = scorer
        self._window_bins = scorer.points + 2
        self._scratch = Scratch()

    def cheapest(
        self,
        chunk: Chunk,
        block: Block,
        limits: Limits,
        bounds: Bounds,
        cancelled: Array,
        places: Places | None = None,
    ) -> tuple[ProbeField, Array]:
        """The probes that `bounds` asks for, and their costs without warping or charges.

        Besides the probes that start in the chunk, they include those that overlap them. If there
        are `places`, only the probes near those are scored.
        """
        lattice = self._lattice(chunk, block, limits)
        if places is not None:
            lattice = _near(places, lattice, chunk.group.lengths)
        finite_bounds = Bounds(
            most=min(float(bounds.most), _LARGEST_FLOAT32),
            copy=min(float(bounds.copy), _LARGEST_FLOAT32),
        )
        probes = np.empty(int(lattice.counts.sum()), PROBE)
        count = score_probes(
            lattice,
            block.stretch.noise_floors,
            self._scorer.single_template,
            self._scorer.scaling,
            self._scratch.kept("tile", self._new_tile),
            self._scorer.workspace(cancelled, np.float32),
            finite_bounds,
            probes,
        )
        probes = probes[:count]

        runs = probes["run"]
        # The window that a probe stands for starts one bin before it.
        starts = (probes["bin"] - 1) * lattice.spacings[runs]
        costs = probes["cost"].astype(float)
        field = ProbeField(lattice.lengths[runs], lattice.parts[runs], starts, costs)
        return field, probes["rigid_cost"].astype(float)

    def _lattice(self, chunk: Chunk, block: Block, limits: Limits) -> Lattice:
        """A run of probes for each piece that has room for one near the chunk."""
        pieces = self._pieces(block, limits, chunk.group.lengths)
        spacings = pieces.spacings
        # The runs reach beyond the chunk on both sides, since its probes have rivals there.
        earliest_bins = chunk.start / spacings - self._window_bins - 1
        latest_end = chunk.stop + 1.5 * chunk.group.lengths[-1]
        first_bins = np.ceil(np.maximum(pieces.lows / spacings, earliest_bins))
        stop_bins = np.floor(np.minimum(pieces.highs / spacings, latest_end / spacings))

        probe_bins = self._scorer.points
        runs = np.flatnonzero(stop_bins - first_bins >= probe_bins)
        widths = pieces.widths[runs].astype(np.int64)
        first_bins = first_bins[runs].astype(np.int64)
        stop_bins = stop_bins[runs].astype(np.int64)

        first_cells = (first_bins * widths) >> WIDTH_BITS
        stop_cells = (((stop_bins - 1) * widths) >> WIDTH_BITS) + MOST_CELLS + 1
        cells, origins = _shared_cells(block, pieces, runs, first_cells, stop_cells)
        return Lattice(
            cells=cells,
            origins=origins,
            widths=widths,
            spacings=spacings[runs],
            first_bins=first_bins,
            counts=stop_bins - first_bins - (probe_bins - 1),
            parts=pieces.parts[runs],
            lengths=pieces.lengths[runs],
        )

    def _pieces(self, block: Block, limits: Limits, grid: Array) -> _Pieces:
        lengths, firsts, lasts = block.unbroken_pieces(limits, grid)
        # A cell's width is the power of two at which a bin has from half of `MOST_CELLS` to all.
        shares_of_most, octaves = np.frexp(lengths / (self._window_bins * MOST_CELLS))
        widths = np.rint(shares_of_most * (MOST_CELLS << WIDTH_BITS))
        return _Pieces(
            lengths=lengths,
            firsts=firsts,
            parts=block.parts(firsts),
            lows=block.positions(firsts),
            highs=block.positions(lasts),
            octaves=octaves,
            widths=widths,
            spacings=np.ldexp(widths, octaves - WIDTH_BITS),
        )

    def _new_tile(self) -> ProbeTile:
        channels = self._scorer.channels
        room = TILE_PROBES + self._window_bins + 2 * SINGLE_LANES
        rises, gains, shifts, variances = np.zeros((4, channels, room), np.float32)
        costs, rigid_costs = np.ones((2, room), np.float32)
        return ProbeTile(
            smooth=np.empty(MOST_CELLS * room),
            bins=np.empty(room),
            units=np.ones(channels),
            floors=np.ones(channels),
            rises=rises,
            gains=gains,
            shifts=shifts,
            variances=variances,
            costs=costs,
            rigid_costs=rigid_costs,
            waiting=np.empty(room, np.int64),
        )


def _near(places: Places, lattice: Lattice, grid: Array) -> Lattice:
    """The lattice with a run for each stretch of probes that are near some places."""
    if not len(lattice.counts):
        return lattice
    runs, firsts, stops = _ranges_around(places, lattice, grid)

    # Ranges that overlap or touch are merged, so that no probe is scored twice.
    starts_a_stretch = np.ones(len(runs), bool)
    starts_a_stretch[1:] = (runs[1:] != runs[:-1]) | (firsts[1:] > stops[:-1])
    ends_a_stretch = np.roll(starts_a_stretch, -1)
    runs = runs[starts_a_stretch]
    firsts = firsts[starts_a_stretch]
    return Lattice(
        cells=lattice.cells,
        origins=lattice.origins[runs],
        widths=lattice.widths[runs],
        spacings=lattice.spacings[runs],
        first_bins=lattice.first_bins[runs] + firsts,
        counts=stops[ends_a_stretch] - firsts,
        parts=lattice.parts[runs],
        lengths=lattice.lengths[runs],
    )


def _ranges_around(places: Places, lattice: Lattice, grid: Array) -> tuple[Array, Array, Array]:
    """The range of probes around each place that has any, in the order of the lattice.

    Returns:
        For each range, its run, and the indices in that run of its first probe and of the one
        after its last.
    """
    run_scales = grid.searchsorted(lattice.lengths)
    spacings = np.ones(len(grid))
    spacings[run_scales] = lattice.spacings
    # A probe's first bin is the second of its window.
    bins = np.rint(places.starts / spacings[places.scales]).astype(np.int64) + 1

    # The runs are in order of scale, part and bin, so one number can say where each probe lies.
    part_count = 1 + max(lattice.parts.max(), places.parts.max(initial=0))
    all_bins = np.concatenate([bins, lattice.first_bins, lattice.first_bins + lattice.counts])
    bin_range = np.ptp(all_bins) + 2 * places.radius + 1
    run_keys = (run_scales * part_count + lattice.parts) * bin_range + lattice.first_bins
    place_keys = np.sort((places.scales * part_count + places.parts) * bin_range + bins)

    # A place belongs to the last run that starts within its reach or before it.
    runs = np.maximum(run_keys.searchsorted(place_keys + places.radius, "right") - 1, 0)
    centres = place_keys - run_keys[runs]
    firsts = np.maximum(centres - places.radius, 0)
    stops = np.minimum(centres + places.radius + 1, lattice.counts[runs])
    has_probes = firsts < stops
    return runs[has_probes], firsts[has_probes], stops[has_probes]


def _shared_cells(
    block: Block, pieces: _Pieces, runs: Array, first_cells: Array, stop_cells: Array
) -> tuple[Array, Array]:
    """Average the cells that the pieces `runs` need, which are from `first_cells` to `stop_cells`.

    Returns:
        The `cells` and the `origins` of a `Lattice`.
    """
    hosts, host_of_run = _hosts(pieces, runs, len(block))
    host_firsts = np.full(len(hosts), 1 << 62)
    host_stops = np.zeros(len(hosts), np.int64)
    np.minimum.at(host_firsts, host_of_run, first_cells)
    np.maximum.at(host_stops, host_of_run, stop_cells)
    sizes = host_stops - host_firsts
    runs_of_cells = Runs(
        parts=pieces.parts[hosts],
        anchors=np.zeros(len(hosts)),
        widths=np.ldexp(1.0, pieces.octaves[hosts]),
        first_bins=host_firsts,
        sizes=sizes,
        lows=pieces.lows[hosts],
        highs=pieces.highs[hosts],
    )
    host_origins = sizes.cumsum() - host_stops
    return averages_of(block.stretch, runs_of_cells), host_origins[host_of_run]


def _hosts(pieces: _Pieces, runs: Array, samples: int) -> tuple[Array, Array]:
    """The pieces whose cells the pieces `runs` share, and for each run an index into those.

    The longest length of an octave bridges most gaps, so its pieces hold all the others.
    """
    last_of_octave = pieces.octaves.searchsorted(pieces.octaves, "right") - 1
    hosts = np.flatnonzero(pieces.lengths == pieces.lengths[last_of_octave])
    # A run's host is the last that comes at or before it, by octave and then by first sample.
    sort_keys = pieces.octaves * np.int64(samples) + pieces.firsts
    host_of_run = sort_keys[hosts].searchsorted(sort_keys[runs], "right") - 1

    is_used = np.bincount(host_of_run, minlength=len(hosts)) > 0
    index_among_used = is_used.cumsum() - 1
    return hosts[is_used], index_among_used[host_of_run]
