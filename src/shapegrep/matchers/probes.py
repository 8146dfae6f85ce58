"""Finds roughly where a pattern is, at each length of a grid.

For each length the series is averaged into a lattice of bins. A *probe* is the run of bins at one
cell of the lattice, so all probes of a length can be screened like an evenly spaced series.
Probes lack a window's two outer bins, so a cliff just outside a match cannot spoil the nearest.

A probe is a *coarse gate*. It lets through only windows that are not far better than itself:

    probe's cost <= hypot(tolerance, GATE_GAIN * window's cost)

That is part of what a candidate is, whatever the threshold, and it is why a poor probe can be
dropped without changing the answer. For a probe that looks like a copy of the pattern, the
tolerance is set so that a true copy always passes. Others get a share of that. Non-maximum
suppression then decides which probes climb.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..constants import (
    COPY_MARGIN,
    FURTHEST_COPY,
    GATE_GAIN,
    ORDINARY_TOLERANCE,
    SUPPRESSION_BINS,
    SUPPRESSION_SHARE_OF_BAND,
)
from ..kernels.climb.probes import UNPLACED, Probes
from ..kernels.climb.suppression import suppress_non_maxima
from ..kernels.cost.prominence import charge_probes
from ..kernels.line import average_pieces
from ..kernels.records import NO_LATTICE, Lattice, Limits
from ..model.arrays import read_only
from ..model.series import Array
from ..scoring.dtw import DtwScorer
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from ..support.scratch import Scratch

_BINS_AT_ONCE = 200_000  # Fewer calls from Python, while the bins still fit in the cache.


class _Screened(NamedTuple):
    """Probes, by length, then by part, then by cell."""

    lengths: Array
    parts: Array
    cells: Array
    costs: Array
    rigid_costs: Array  # Without warping.


class ChosenProbes(NamedTuple):
    """A chunk's probes. One probe may be in several of these."""

    ordinary: Probes  # The cheapest of each neighbourhood climbs.
    copies: Probes | None  # Cheap even without warping, and no neighbour is cheaper both ways.
    copies_of_own_length: Probes | None  # The same, among neighbours of that length.


class Prober:
    """Screens a block's probes, and chooses those to climb from. Thread-safe."""

    def __init__(self, shape: Shape, limits: Limits, scorer: DtwScorer, ratio: float) -> None:
        """`scorer` is the one for whole windows, and `ratio` the spacing of the grid."""
        self.limits, self.points, self._scratch = limits, scorer.points, Scratch()
        inner, plain = shape.averaged(scorer.points)[:, 1:-1], scorer.scaling
        self.warped = DtwScorer(inner, plain, scorer.template.band, scorer.template.penalty)
        self.rigid = DtwScorer(inner, plain, band=0)
        self.suppression_bins = max(
            SUPPRESSION_BINS, SUPPRESSION_SHARE_OF_BAND * scorer.template.band
        )
        # As a share of its length: how far past its own end a probe's neighbours reach.
        self.suppression_reach = self.suppression_bins / self.points + (ratio - 1) / 2

        places: list[tuple[tuple[float, ...], float]] = [
            ((1.0,), phase / 16) for phase in range(16)
        ]
        if ratio > 1:
            scales = [(ratio**-between, ratio ** (1 - between)) for between in (0.25, 0.5, 0.75)]
            places += [(pair, phase / 4) for pair in scales for phase in range(4)]
        worst = np.max([self._costs_of_a_copy(shape, *place) for place in places], axis=0)
        # The small addition is for patterns that no shift changes.
        self.tolerance, self.rigid_tolerance = COPY_MARGIN * worst + 1e-4 * inner.size

    def _costs_of_a_copy(self, shape: Shape, shares: tuple[float, ...], phase: float) -> Array:
        """The warped and the rigid cost of the best-aligned probe inside a copy of the pattern."""
        cancelled, costs = np.zeros(1, np.int64), []
        for share in shares:
            width = share / self.points
            bins = math.floor(1 / width - phase + 1e-9)
            lattice = read_only(shape.averaged(bins, phase * width, (phase + bins) * width))
            offsets = np.arange(bins - self.warped.points + 1)
            costs.append(
                [s.costs(lattice, offsets, math.inf, cancelled) for s in (self.warped, self.rigid)]
            )
        both = np.hstack(costs)
        return np.asarray(both[:, both[1].argmin()])

    def select(
        self,
        chunk: Chunk,
        block: Block,
        own_scale: float | None,
        max_cost: float,
        cancelled: Array,
        only_copies: bool = False,
    ) -> ChosenProbes | None:
        """The probes whose gate lets through some cost up to `max_cost`, if any does."""
        grid = chunk.group.lengths
        max_cost *= GATE_GAIN * (1 + 1e-9)
        loosest = math.hypot(self.tolerance, max_cost)
        bins = np.cumsum(len(block) * self.points / grid)
        screen = partial(
            self._screen,
            chunk,
            block,
            max_cost=loosest,
            cancelled=cancelled,
            only_copies=only_copies,
        )
        if bins[-1] < _BINS_AT_ONCE:
            lengths, parts, cells, costs, rigid_costs = screen(grid)
        else:
            batches = np.split(grid, 1 + np.flatnonzero(np.diff(bins // _BINS_AT_ONCE)))
            screened = map(screen, batches)
            lengths, parts, cells, costs, rigid_costs = map(
                np.concatenate, zip(*screened, strict=True)
            )
        if not len(cells):
            return None
        starts = cells * (lengths / self.points)
        bounds, middles = np.append(lengths.searchsorted(grid), len(cells)), starts + lengths / 2

        def is_peak(bins: float, scales: int, other_costs: Array) -> Array:
            # Only a cheaper neighbour suppresses a probe, so it has passed the screen too.
            flags, radii = np.empty(len(cells), bool), bins * grid / self.points
            suppress_non_maxima(bounds, radii, scales, parts, middles, costs, other_costs, flags)
            return flags

        def chosen(
            which: Array, tolerance: float, bins: float, scales: int, is_copy: bool
        ) -> Probes:
            kept = np.flatnonzero(which)
            excess = np.sqrt(np.maximum(costs[kept] - tolerance, 0))
            excess *= np.sqrt(costs[kept] + min(tolerance, costs.max()))
            passes_gate = excess <= max_cost
            climbs = passes_gate
            if passes_gate.any():
                climbs = is_peak(bins, scales, rigid_costs if is_copy else costs)[kept]
                passes_gate = passes_gate & climbs if is_copy else passes_gate
            kept, min_costs = kept[passes_gate], excess[passes_gate] / GATE_GAIN
            firsts, lasts = np.full((2, len(kept)), UNPLACED, np.int64)
            return Probes(
                starts[kept],
                lengths[kept],
                min_costs,
                climbs[passes_gate],
                firsts,
                lasts,
                parts[kept],
            )

        own = (starts >= chunk.start) & (starts < chunk.stop)  # The rest were only neighbours.
        copies = own & (
            rigid_costs - self.rigid_tolerance <= np.minimum(costs / 2, self.rigid_tolerance)
        )
        ordinary = chosen(own, ORDINARY_TOLERANCE * self.tolerance, self.suppression_bins, 1, False)
        if not copies.any():
            return ChosenProbes(ordinary, None, None)
        at_own_scale = copies & (lengths == own_scale)
        return ChosenProbes(
            ordinary,
            chosen(copies, self.tolerance, SUPPRESSION_BINS, 1, True),
            chosen(at_own_scale, self.tolerance, SUPPRESSION_BINS, 0, True) if own_scale else None,
        )

    def _screen(
        self,
        chunk: Chunk,
        block: Block,
        grid: Array,
        max_cost: float,
        cancelled: Array,
        only_copies: bool,
    ) -> _Screened:
        """The probes that cost at most `max_cost`. That of cell c is bins c + 1 to c + m - 2."""
        inner = self.warped.points
        margin = 2 * self.suppression_bins + self.points / 4  # In cells, to show the neighbours.
        lengths, firsts, lasts = block.unbroken_pieces(self.limits, grid)
        widths = lengths / self.points
        starts, ends = block.positions(firsts) / widths, block.positions(lasts) / widths
        first_bins = np.ceil(np.maximum(starts, chunk.start / widths - margin))
        sizes = np.floor(np.minimum(ends, chunk.stop / widths + inner + margin)) - first_bins
        usable = np.flatnonzero(sizes >= inner)
        sizes, first_bins = sizes[usable].astype(np.int64), first_bins[usable].astype(np.int64)
        parts, piece_stops = block.parts(firsts[usable]), sizes.cumsum()
        channels, size = self.warped.channels, int(sizes.sum())
        flat = self._scratch.array("bins", channels * size)
        bins = flat.reshape(channels, size)
        average_pieces(block.stretch, parts, widths[usable], first_bins, sizes, bins)
        bins = read_only(bins)

        lattice = self._lattice(block, piece_stops, parts, lengths[usable])
        if only_copies:  # Those fit without warping, which is far quicker to rule out.
            most = self.rigid_tolerance + FURTHEST_COPY * inner * channels
            offsets = self.rigid.screen(bins, most, cancelled)
            offsets = offsets[self.rigid.costs(bins, offsets, most, cancelled) < math.inf]
        else:
            offsets = self.warped.screen(bins, max_cost, cancelled, lattice)
        costs = self.warped.costs(bins, offsets, max_cost, cancelled)
        pieces = piece_stops.searchsorted(offsets, side="right")
        good = (offsets + inner <= piece_stops[pieces]) & (costs < math.inf)
        offsets, pieces = offsets[good], pieces[good]
        cells = offsets + (first_bins + sizes - piece_stops - 1)[pieces]
        lengths, parts, costs = lengths[usable[pieces]], parts[pieces], costs[good]
        if len(lattice.stops):
            starts, charges = cells * (lengths / self.points), np.empty(len(cells))
            charge_probes(block.stretch, parts, starts, lengths, flat, offsets, inner, charges)
            costs = self._with_charges(costs, lattice.weight * charges)
            good = costs <= max_cost
            lengths, parts, cells, costs, offsets = (
                column[good] for column in (lengths, parts, cells, costs, offsets)
            )
        rigid_costs = self.rigid.costs(bins, offsets, math.inf, cancelled)
        return _Screened(lengths, parts, cells, costs, rigid_costs)

    def _lattice(self, block: Block, stops: Array, parts: Array, lengths: Array) -> Lattice:
        if not block.stretch.moves.size:
            return NO_LATTICE
        weight, tolerance = 2 * self.warped.size, float(self.tolerance)
        return Lattice(stops, parts, lengths, block.stretch.moves, block.density, weight, tolerance)

    def _with_charges(self, costs: Array, charges: Array) -> Array:
        """Nearly their sum, but such that the gate of a copy sees only its charge."""
        excess = np.maximum(costs - self.tolerance, 0)
        return np.asarray(np.sqrt(costs**2 + charges * (charges + 2 * excess)))
