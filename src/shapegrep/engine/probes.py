"""Finds roughly where a pattern is, at each length of a ladder.

For each length the series is averaged into a lattice of bins. A *probe* is the run of bins at one
cell of the lattice, so all probes of a length can be screened like an evenly spaced series.
Probes lack a window's two outer bins, so a cliff just outside a match cannot spoil the nearest.

A probe vouches only for windows that are not far better than itself:

    probe's cost <= hypot(allowance, PROBE_GAIN * window's cost)

That is part of what a candidate is, whatever the bar, and it is why a poor probe can be dropped
without changing the answer. For a probe that looks like a copy of the pattern, the allowance is
set so that a true copy is always vouched for. Others get a share of that.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.line import average_pieces
from ..kernels.records import Limits, Scaling
from ..kernels.refine import UNPLACED, Probes
from ..kernels.rivals import find_unbeaten
from ..kernels.windows import TOLERANCE
from ..series import Array
from .chunks import Chunk, Loaded, read_only
from .scaling import sized_like
from .scorer import Scorer
from .scratch import Scratch
from .shape import Shape
from .slopes import Slopes

PROBE_GAIN = 1.35  # On noisy data, moving a window's ends can lower its cost by about this factor.
ORDINARY_SHARE = 0.5
RIVAL_BINS = 1.2  # Probes compete if their middles are this near, on one rung or the next.
RIVAL_SHARE_OF_BAND = 0.4  # With warping they compete further apart, as it blurs position.
_BINS_AT_ONCE = 200_000  # Fewer calls from Python, while the bins still fit in the cache.


class _Screened(NamedTuple):
    """Probes, by length, then by part, then by cell."""

    lengths: Array
    parts: Array
    cells: Array
    costs: Array
    rigid_costs: Array  # Without warping.


class Sightings(NamedTuple):
    """A chunk's probes. One probe may be in several of these."""

    ordinary: Probes  # The cheapest of each neighbourhood climbs.
    copies: Probes | None  # Cheap even without warping, and no neighbour is cheaper both ways.
    copies_of_own_length: Probes | None  # The same, among neighbours of that length.


class Prober:
    def __init__(self, shape: Shape, limits: Limits, scorer: Scorer, ratio: float) -> None:
        """`scorer` is the one for whole windows, and `ratio` the spacing of the ladder."""
        self.limits, self.points, self._scratch = limits, scorer.points, Scratch()
        inner, plain = shape.averaged(scorer.points)[:, 1:-1], Scaling.plain(*scorer.scaling[:3])
        self.warped = Scorer(inner, plain, scorer.template.band, scorer.template.penalty)
        self.rigid = Scorer(inner, plain, band=0)
        self.slopes = Slopes(self.warped) if len(scorer.scaling.spreads) else None
        self.rival_bins = max(RIVAL_BINS, RIVAL_SHARE_OF_BAND * scorer.template.band)
        # As a share of its length: how far past its own end a probe's rivals reach.
        self.rival_reach = self.rival_bins / self.points + (ratio - 1) / 2

        places: list[tuple[tuple[float, ...], float]] = [
            ((1.0,), phase / 16) for phase in range(16)
        ]
        if ratio > 1:
            rungs = [(ratio**-between, ratio ** (1 - between)) for between in (0.25, 0.5, 0.75)]
            places += [(pair, phase / 4) for pair in rungs for phase in range(4)]
        worst = np.max([self._costs_of_a_copy(shape, *place) for place in places], axis=0)
        # The margin covers the places between those tried, and patterns that no shift changes.
        self.allowance, self.rigid_allowance = 1.2 * worst + 1e-4 * inner.size
        if self.slopes:  # A copy in other units must not be charged.
            self.warped.scaling = sized_like(inner, plain)._replace(exempt=float(self.allowance))

    def _costs_of_a_copy(self, shape: Shape, shares: tuple[float, ...], phase: float) -> Array:
        """Warped and rigid, for the best-aligned probe inside it, on rungs of these lengths."""
        stop, costs = np.zeros(1, np.int64), []
        for share in shares:
            width = share / self.points
            bins = math.floor(1 / width - phase + 1e-9)
            lattice = read_only(shape.averaged(bins, phase * width, (phase + bins) * width))
            offsets = np.arange(bins - self.warped.points + 1)
            costs.append(
                [s.costs(lattice, offsets, math.inf, stop) for s in (self.warped, self.rigid)]
            )
        both = np.hstack(costs)
        return np.asarray(both[:, both[1].argmin()])

    def sight(
        self, chunk: Chunk, loaded: Loaded, own_rung: float | None, ceiling: float, stop: Array
    ) -> Sightings | None:
        """The probes that vouch for some cost up to `ceiling`, if any may."""
        ladder = chunk.band.lengths
        ceiling *= PROBE_GAIN * (1 + 1e-9)
        loosest = math.hypot(self.allowance, ceiling)
        bins = np.cumsum(len(loaded) * self.points / ladder)
        if bins[-1] < _BINS_AT_ONCE:
            lengths, parts, cells, costs, rigid_costs = self._screen(
                chunk, loaded, ladder, loosest, stop
            )
        else:
            batches = np.split(ladder, 1 + np.flatnonzero(np.diff(bins // _BINS_AT_ONCE)))
            screened = [self._screen(chunk, loaded, some, loosest, stop) for some in batches]
            lengths, parts, cells, costs, rigid_costs = map(
                np.concatenate, zip(*screened, strict=True)
            )
        if not len(cells):
            return None
        starts = cells * (lengths / self.points)
        bounds, middles = np.append(lengths.searchsorted(ladder), len(cells)), starts + lengths / 2

        def unbeaten(bins: float, rungs: int, other_costs: Array) -> Array:
            # A rival has to be cheaper, so any that decides something has passed the screen too.
            flags, radii = np.empty(len(cells), bool), bins * ladder / self.points
            find_unbeaten(bounds, radii, rungs, parts, middles, costs, other_costs, flags)
            return flags

        def chosen(
            which: Array, allowance: float, bins: float, rungs: int, is_copy: bool
        ) -> Probes:
            kept = np.flatnonzero(which)
            excess = np.sqrt(np.maximum(costs[kept] - allowance, 0))
            excess *= np.sqrt(costs[kept] + min(allowance, costs.max()))
            vouches = excess <= ceiling
            climbs = vouches
            if vouches.any():
                climbs = unbeaten(bins, rungs, rigid_costs if is_copy else costs)[kept]
                vouches = vouches & climbs if is_copy else vouches
            kept, floors = kept[vouches], excess[vouches] / PROBE_GAIN
            firsts, lasts = np.full((2, len(kept)), UNPLACED, np.int64)
            return Probes(
                starts[kept], lengths[kept], floors, climbs[vouches], firsts, lasts, parts[kept]
            )

        own = (starts >= chunk.start) & (starts < chunk.stop)  # The rest were only rivals.
        copies = own & (
            rigid_costs - self.rigid_allowance <= np.minimum(costs / 2, self.rigid_allowance)
        )
        ordinary = chosen(own, ORDINARY_SHARE * self.allowance, self.rival_bins, 1, False)
        if not copies.any():
            return Sightings(ordinary, None, None)
        on_rung = copies & (lengths == own_rung)
        return Sightings(
            ordinary,
            chosen(copies, self.allowance, RIVAL_BINS, 1, True),
            chosen(on_rung, self.allowance, RIVAL_BINS, 0, True) if own_rung else None,
        )

    def _screen(
        self, chunk: Chunk, loaded: Loaded, ladder: Array, ceiling: float, stop: Array
    ) -> _Screened:
        """The probe of cell c is bins c + 1 to c + points - 2."""
        inner = self.warped.points
        margin = 2 * self.rival_bins + self.points / 4  # In cells: shows our own probes' rivals.
        lengths, firsts, lasts = self._unbroken_pieces(loaded, ladder)
        widths = lengths / self.points
        starts, ends = loaded.positions(firsts) / widths, loaded.positions(lasts) / widths
        first_bins = np.ceil(np.maximum(starts, chunk.start / widths - margin))
        sizes = np.floor(np.minimum(ends, chunk.stop / widths + inner + margin)) - first_bins
        usable = np.flatnonzero(sizes >= inner)
        sizes, first_bins = sizes[usable].astype(np.int64), first_bins[usable].astype(np.int64)
        parts, piece_stops = loaded.parts(firsts[usable]), sizes.cumsum()
        channels, size = self.warped.channels, int(sizes.sum())
        bins = self._scratch.array("bins", channels * size).reshape(channels, size)
        average_pieces(loaded.stretch, parts, widths[usable], first_bins, sizes, bins)
        bins = read_only(bins)

        offsets = self.warped.screen(bins, ceiling, stop)
        costs = self.warped.costs(bins, offsets, ceiling, stop)
        if self.slopes:
            charged = np.flatnonzero((costs > self.allowance) & (costs < math.inf))
            factors = self.slopes.factors(bins, offsets[charged], stop)
            costs[charged] = self.allowance + (costs[charged] - self.allowance) * factors
            costs[costs > ceiling] = math.inf
        pieces = piece_stops.searchsorted(offsets, side="right")
        good = (offsets + inner <= piece_stops[pieces]) & (costs < math.inf)
        offsets, pieces = offsets[good], pieces[good]
        cells = offsets + (first_bins + sizes - piece_stops - 1)[pieces]
        rigid_costs = self.rigid.costs(bins, offsets, math.inf, stop)
        return _Screened(lengths[usable[pieces]], parts[pieces], cells, costs[good], rigid_costs)

    def _unbroken_pieces(self, loaded: Loaded, ladder: Array) -> tuple[Array, Array, Array]:
        """For each length, the first and last sample of each run with no gap too long for it."""
        allowed = np.array([self.limits.longest_gap(one) for one in ladder.tolist()]) + TOLERANCE
        cuts = loaded.stretch.bounds[1:] - 1
        if len(gaps := loaded.stretch.gaps):
            walls, cuts = cuts, np.union1d(cuts, gaps)
            steps = loaded.stretch.positions.take(cuts + 1, mode="clip") - loaded.positions(cuts)
            steps[cuts.searchsorted(walls)] = math.inf
            rungs, places = np.nonzero(np.isinf(steps) | (steps > allowed[:, None]))
        else:  # Even samples list no gaps, but every step is one.
            possible = (allowed >= 1) | bool(loaded.stretch.positions.size)
            rungs, places = np.nonzero(np.repeat(possible[:, None], len(cuts), axis=1))
        lasts = cuts[places]
        return ladder[rungs], np.append(0, lasts + 1)[:-1] % len(loaded), lasts
