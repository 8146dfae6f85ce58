"""The default search: many lengths, each window averaged into a few points.

For each length on a ladder, the series is averaged into a lattice of bins. A *probe* is the run
of bins at one place, so all probes of a length can be screened like an evenly spaced series.
Probes lead to candidates, whose ends lie on samples (see `kernels.refine`).

A probe vouches only for windows that are not far better than itself. That is part of what a
candidate is, whatever the bar, and it is why a poor probe can be dropped without changing the
answer. The allowance is what an exact copy of the pattern loses on its worst-placed probe.
"""

import itertools
import math

import numpy as np

from ..kernels.line import average_pieces
from ..kernels.refine import MEMO_SIZE, MOST_PER_PROBE, NEIGHBOURS, Probes, Scored, refine_probes
from ..kernels.windows import TOLERANCE
from ..series import Array
from .chunks import BLOCK_ROWS, Band, Chunk, Loaded, reach_of, read_only
from .plan import Plan
from .scan import Bar
from .scorer import Scorer
from .selector import candidates, joined

BINS_PER_RUNG = 4  # How much longer each rung of the ladder is than the last.
PROBE_GAIN = 1.25  # On noisy data, moving the ends can lower the cost by this factor too.
BAND_RATIO = 16
PROBES_PER_CHUNK = 2_000_000


class ReducedMatcher:
    def __init__(self, plan: Plan, points: int) -> None:
        self.limits = plan.limits
        averaged = plan.shape.averaged(points)
        self.scorer = Scorer(averaged, plan.method)
        # Probes lack the outer bins, so a cliff just outside a match cannot spoil the nearest one.
        self.prober = Scorer(
            averaged[:, 1:-1], plan.method, self.scorer.template.band, self.scorer.scaling
        )
        ratio = 1 + BINS_PER_RUNG / max(points, 32)
        lengths = _ladder(plan, ratio)
        self.allowance = self._worst_probe_of_a_copy(plan, ratio if len(lengths) > 1 else 1.0)
        count = math.ceil(math.log(lengths[-1] / lengths[0] + 1e-9, BAND_RATIO))
        self.bands = [
            Band(
                part,
                chunk_rows=PROBES_PER_CHUNK / float(np.sum(points / part)) * 32 / max(points, 32),
                uses_blocks=part[-1] / points > 4 * BLOCK_ROWS,
            )
            for part in np.array_split(lengths, min(count, len(lengths)))
        ]

    def _worst_probe_of_a_copy(self, plan: Plan, ratio: float) -> float:
        points, stop = self.scorer.points, np.zeros(1, np.int64)
        probes = []
        for stretch, shift in itertools.product(
            (ratio**-0.5, 1, ratio**0.5), (-0.5, -0.25, 0.25, 0.5)
        ):
            start = (1 - stretch) / 2 + shift / points
            probes.append(plan.shape.averaged(points, start, start + stretch)[:, 1:-1])
        offsets = np.arange(len(probes)) * (points - 2)
        costs = self.prober.costs(read_only(np.hstack(probes)), offsets, math.inf, stop)
        # The floor covers patterns, like a ramp, that no shift changes.
        return float(costs.max()) + 1e-4 * self.prober.template.points.size

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        memo = _scored(MEMO_SIZE)
        memo.firsts[:] = -1
        tables = []
        for length in chunk.band.lengths:
            ceiling = self.scorer.ceiling(bar.score)
            probes, climbs = self._probe(chunk, loaded, float(length), ceiling, bar.stop)
            out, resume = _scored(64 * MOST_PER_PROBE), 0
            while resume < len(climbs):
                resume, found = refine_probes(
                    loaded.stretch,
                    self.limits,
                    self.scorer.template,
                    self.scorer.scaling,
                    self.scorer.workspace(bar.stop),
                    probes,
                    climbs,
                    resume,
                    ceiling,
                    memo,
                    _scored(NEIGHBOURS),
                    out,
                )
                firsts, lasts, costs = (part[:found] for part in out)
                scores, distances = self.scorer.scores(costs), self.scorer.distances(costs)
                tables.append(
                    candidates(loaded.rows(firsts), loaded.rows(lasts), scores, distances)
                )
        return joined(tables)

    def _probe(
        self, chunk: Chunk, loaded: Loaded, length: float, ceiling: float, stop: Array
    ) -> tuple[Probes, Array]:
        """The chunk's probes that can lead to `ceiling` or less, and which beat both neighbours."""
        inner, width = self.prober.points, length / self.scorer.points
        first_cell, stop_cell = math.ceil(chunk.start / width), math.ceil(chunk.stop / width)

        # The probe of cell c is bins c + 1 to c + inner. One more each side is for comparison.
        starts, ends = self._unbroken_pieces(loaded, length)
        first_bins = np.maximum(np.ceil(starts / width), first_cell).astype(np.int64)
        sizes = (
            np.minimum(np.floor(ends / width), stop_cell + inner + 1).astype(np.int64) - first_bins
        )
        first_bins, sizes = first_bins[sizes >= inner], sizes[sizes >= inner]
        bins = np.empty((self.scorer.channels, sizes.sum()))
        average_pieces(loaded.stretch, width, first_bins, sizes, bins)
        bins = read_only(bins)

        probe_ceiling = (PROBE_GAIN * ceiling + self.allowance) * (1 + 1e-9)
        offsets = self.prober.screen(bins, probe_ceiling, stop)
        piece_stops = np.cumsum(sizes)
        pieces = np.searchsorted(piece_stops, offsets, side="right")
        whole = offsets + inner <= piece_stops[pieces]
        offsets, pieces = offsets[whole], pieces[whole]
        costs = self.prober.costs(bins, offsets, probe_ceiling, stop)
        cells = offsets + (first_bins + sizes - piece_stops - 1)[pieces]

        adjacent = np.diff(cells) == 1
        climbs = np.ones(len(cells), np.int64)
        climbs[1:] &= ~adjacent | (costs[1:] < costs[:-1])
        climbs[:-1] &= ~adjacent | (costs[:-1] <= costs[1:])
        own = (costs < math.inf) & (cells >= first_cell) & (cells < stop_cell)
        floors = (costs[own] - self.allowance) / PROBE_GAIN
        return Probes(cells[own], floors, length, reach_of(length)), climbs[own]

    def _unbroken_pieces(self, loaded: Loaded, length: float) -> tuple[Array, Array]:
        """The first and last position of each run that has no gap too long for `length`."""
        allowed = min(max(self.limits.gap_share * length, self.limits.gap_floor), length)
        gaps = loaded.stretch.gaps
        breaks = gaps[loaded.positions(gaps + 1) - loaded.positions(gaps) > allowed + TOLERANCE]
        firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(loaded) - 1)
        return loaded.positions(firsts), loaded.positions(lasts)


def _ladder(plan: Plan, ratio: float) -> Array:
    """Lengths at most `ratio` apart, in whole steps, with the pattern's own among them."""
    shortest, longest = plan.limits.shortest, min(plan.limits.longest, plan.axis.extent)
    shortest = min(shortest, longest)
    stops = [shortest, longest]
    if plan.own_length and shortest < plan.own_length < longest:
        stops.insert(1, plan.own_length)
    lengths = np.concatenate(
        [
            np.geomspace(low, high, 1 + math.ceil(math.log(high / low, ratio)))
            for low, high in itertools.pairwise(stops)
        ]
    )
    lengths = np.where(lengths >= 1, np.round(lengths), lengths)
    return np.unique(np.clip(lengths, shortest, longest))


def _scored(size: int) -> Scored:
    return Scored(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
