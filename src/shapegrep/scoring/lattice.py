"""Lays a lattice of probes over a block at each length, and finds those that cost least."""

import numpy as np

from ..kernels.lanes import SINGLE_LANES
from ..kernels.line import Runs
from ..kernels.probes import (
    MOST_CELLS,
    PROBE,
    TILE_PROBES,
    WIDTH_BITS,
    Bench,
    Bounds,
    Lattice,
    score_probes,
)
from ..kernels.records import Limits
from ..model.series import Array
from ..sources.blocks import Block, averages_of
from ..sources.chunks import Chunk
from ..support.scratch import Scratch
from .dtw import DtwScorer
from .peaks import Field

_LARGEST = float(np.finfo(np.float32).max)


class LatticeScorer:
    """Scores probes, which lack the outer two bins of the windows that they stand for.

    Thread-safe.
    """

    def __init__(self, scorer: DtwScorer) -> None:
        self._scorer, self._bins, self._scratch = scorer, scorer.points + 2, Scratch()

    def cheapest(
        self,
        chunk: Chunk,
        block: Block,
        limits: Limits,
        bounds: Bounds,
        cancelled: Array,
    ) -> tuple[Field, Array]:
        """The probes that `bounds` asks for, and their costs without warping or charges.

        Those that overlap the chunk's own are among them.
        """
        lattice, scorer = self._lattice(chunk, block, limits), self._scorer
        bench, work = (
            self._scratch.kept("bench", self._bench),
            scorer.workspace(cancelled, np.float32),
        )
        floors = np.empty(scorer.channels if block.stretch.noise_floors.size else 0)
        out = np.empty(int(lattice.counts.sum()), PROBE)
        bounds = Bounds(*(min(float(cost), _LARGEST) for cost in bounds))
        compared = (scorer.single_template, scorer.scaling, bench, floors, work)
        found = out[: score_probes(block.stretch, lattice, *compared, bounds, out)]
        runs, costs = found["run"], found["cost"].astype(float)
        starts = (found["bin"] - 1) * lattice.spacings[runs]
        field = Field(lattice.lengths[runs], lattice.parts[runs], starts, costs)
        return field, found["rigid_cost"].astype(float)

    def _lattice(self, chunk: Chunk, block: Block, limits: Limits) -> Lattice:
        """Each length has a run in every piece that no gap breaks. An octave shares its cells."""
        grid, inner = chunk.group.lengths, self._scorer.points
        lengths, firsts, lasts = block.unbroken_pieces(limits, grid)
        shares, octaves = np.frexp(lengths / (self._bins * MOST_CELLS))
        cells, widths = np.ldexp(1.0, octaves), np.rint(shares * (MOST_CELLS << WIDTH_BITS))
        spacings = np.ldexp(widths, octaves - WIDTH_BITS)
        lows, highs = block.positions(firsts), block.positions(lasts)
        first_bins = np.ceil(np.maximum(lows / spacings, chunk.start / spacings - self._bins - 1))
        stops = np.floor(np.minimum(highs / spacings, (chunk.stop + 1.5 * grid[-1]) / spacings))
        runs = np.flatnonzero(stops - first_bins >= inner)
        widths, first_bins, stops = (x[runs].astype(np.int64) for x in (widths, first_bins, stops))

        # The longest length of an octave bridges most gaps, so its pieces hold all the others.
        longest = lengths[octaves.searchsorted(octaves, "right") - 1]
        hosts, keys = np.flatnonzero(lengths == longest), octaves * np.int64(len(block)) + firsts
        host = keys[hosts].searchsorted(keys[runs], "right") - 1
        is_used = np.bincount(host, minlength=len(hosts)) > 0
        hosts, host = hosts[is_used], is_used.cumsum()[host] - 1
        first_cells, stop_cells = np.full(len(hosts), 1 << 62), np.zeros(len(hosts), np.int64)
        np.minimum.at(first_cells, host, first_bins * widths >> WIDTH_BITS)
        np.maximum.at(stop_cells, host, ((stops - 1) * widths >> WIDTH_BITS) + MOST_CELLS + 1)
        sizes, parts = stop_cells - first_cells, block.parts(firsts)
        place = (parts[hosts], np.zeros(len(hosts)), cells[hosts], first_cells, sizes)
        return Lattice(
            averages_of(block.stretch, Runs(*place, lows[hosts], highs[hosts])),
            (sizes.cumsum() - stop_cells)[host],
            widths,
            spacings[runs],
            first_bins,
            stops - first_bins - (inner - 1),
            parts[runs],
            lengths[runs],
        )

    def _bench(self) -> Bench:
        channels, room = self._scorer.channels, TILE_PROBES + self._bins + 2 * SINGLE_LANES
        rises, gains, shifts, variances = np.zeros((4, channels, room), np.float32)
        costs, rigid = np.ones((2, room), np.float32)
        smooth, bins, units = np.empty(MOST_CELLS * room), np.empty(room), np.ones(channels)
        waiting = np.empty(room, np.int64)
        return Bench(smooth, bins, units, rises, gains, shifts, variances, costs, rigid, waiting)
