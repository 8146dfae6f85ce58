"""Finds roughly where a pattern is, at each length of a grid.

For each length the series is averaged into a lattice of bins, coarser than a window's. A *probe*
is the run of bins at one place of the lattice. Probes lack a window's two outer bins, so a cliff
just outside a match cannot spoil the nearest.

A probe is a *coarse gate*. It lets through only windows that are not far better than itself:

    probe's cost <= tolerance + GATE_GAIN * window's cost

That is part of what a candidate is, whatever the threshold, and it is why a poor probe can be
dropped without changing the answer. For a probe that looks like a copy of the pattern, the
tolerance is set so that a true copy always passes. Others get a share of that.

Non-maximum suppression then sets each probe's effort. One that beats its neighbours gives a window.
It also climbs, unless it lies in or around a probe that is clearly better, which would displace it.

Rules change who competes. A probe that they reject suppresses none that they accept, so a match
that passes is not hidden by a better one beside it that fails.
"""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.climb.records import CLIMBS, SPREADS, STANDS, VARIES, Probes
from ..kernels.probes import Bounds
from ..kernels.records import Z_NORMALIZE, Limits
from ..model.arrays import read_only
from ..model.series import Array
from ..scoring.dtw import DtwScorer
from ..scoring.lattice import LatticeScorer
from ..scoring.learned import FURTHEST_COPY
from ..scoring.peaks import Field, nearby, nested
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from .pinned import PINNED_RATIO, Ends, Layout, scales_of

# A probe has this share of a window's bins, or these.
PROBE_SHARE = 5 / 8
FEWEST_PROBE_BINS = 16
# On noisy data, moving a window's ends lowers its cost by up to about this.
GATE_GAIN = 1.5
# On the worst cost of a copy's probe, for the shifts that were not tried.
COPY_MARGIN = 1.2
# The share of a copy's tolerance that other probes get at the gate.
ORDINARY_TOLERANCE = 0.45
# Probes compete if their middles are this near, on one scale or the next.
SUPPRESSION_BINS = 1.2
# In score. A perfect probe would have to be beaten by so much not to climb,
RIVAL_MARGIN = 0.12
# and from this cost on any margin will do.
HOPELESS_COST = 0.35
# The share of a copy's worst cost that a probe gets at the gate.
PINNED_TOLERANCE = 0.8

# The worst that the lattice can do to a copy: so many scales too long, and so many bins late.
_STRETCHES, _SHIFTS = (axis.ravel() for axis in np.mgrid[-0.5:0.5:3j, -0.5:0.5:5j])
_SUPPRESSED = STANDS - 1  # The effort of a probe that gives no window.


class ChosenProbes(NamedTuple):
    """A chunk's probes. One probe may be in several of these, and any may be None."""

    ordinary: Probes | None
    copies: Probes | None  # Cheap even without warping, and no neighbour is cheaper both ways.
    copies_of_own_length: Probes | None  # The same, among neighbours of that length.


def probe_bins(points: int) -> int:
    """The resolution of the probes, for windows of so many bins."""
    return max(round(points * PROBE_SHARE), min(points, FEWEST_PROBE_BINS))


class Prober:
    """Scores a block's probes, and chooses those to climb from. Thread-safe."""

    def __init__(self, shape: Shape, limits: Limits, scorer: DtwScorer, ratio: float) -> None:
        """`scorer` is the one for whole windows, and `ratio` the spacing of the grid."""
        self._limits, self._bins = limits, probe_bins(scorer.points)
        band = round(scorer.template.band * self._bins / scorer.points)
        inner = shape.averaged(self._bins)[:, 1:-1]
        self._warped = DtwScorer(inner, scorer.scaling, band, scorer.template.penalty)
        self._rigid = self._warped.without_warping()
        self._lattice, self._rigid_lattice = map(LatticeScorer, (self._warped, self._rigid))
        self._unit = 2 * self._warped.size  # The cost that takes 1 off a score.
        self._gain = GATE_GAIN * inner.size / scorer.size
        self._near = SUPPRESSION_BINS / self._bins
        # The small addition is for patterns that no shift changes.
        worst = COPY_MARGIN * self._worst_costs_of_a_copy(shape, ratio) + 1e-4 * inner.size
        self._tolerance, rigid_tolerance = worst.tolist()
        self._copy_cost = rigid_tolerance + 2 * inner.size * FURTHEST_COPY
        self._shape = shape

    def horizon(self, longest: float) -> float:
        """How far past a probe's start its rivals look, in a group whose lengths go up to this."""
        rivals = min(self._near, (1 + self._near) * self._limits.longest / longest - 1)
        return (1 + rivals + 1 / self._bins) * longest

    @cached_property
    def _pinned_tolerance(self) -> float:
        worst = self._worst_costs_of_a_copy(self._shape, PINNED_RATIO, pivot=1.0)[0]
        return float(PINNED_TOLERANCE * worst + 1e-4 * self._warped.size)

    def _worst_costs_of_a_copy(self, shape: Shape, ratio: float, pivot: float = 0.5) -> Array:
        """The warped and the rigid cost of the nearest probe, where the lattice fits worst.

        A probe is stretched about the `pivot`, a share of the pattern's length.
        """
        inner, widths = self._warped.points, ratio**_STRETCHES / self._bins
        starts = pivot + widths * (_SHIFTS + 1 - pivot * self._bins)
        bins = read_only(shape.runs(starts, widths, inner))
        offsets, cancelled = inner * np.arange(len(widths)), np.zeros(1, np.int64)
        costs = [s.costs(bins, offsets, cancelled) for s in (self._warped, self._rigid)]
        return np.asarray(np.max(costs, axis=1))

    def every(
        self,
        chunk: Chunk,
        block: Block,
        gain: float,
        slack: float,
        max_cost: float,
        cancelled: Array,
    ) -> Field:
        """All probes whose gate, with that gain and more tolerance, lets `max_cost` through.

        Each comes with the least cost that it lets through. Costs here are in units of the score.
        """
        unit = self._unit
        loosest = (self._tolerance + unit * (slack + gain * max_cost)) * (1 + 1e-6)
        bounds = Bounds(most=loosest, copy=math.inf)
        field, _ = self._lattice.cheapest(chunk, block, self._limits, bounds, cancelled)
        return field._replace(
            costs=np.maximum((field.costs - self._tolerance) / unit - slack, 0) / gain
        )

    def behind(
        self,
        ends: Ends,
        longest: float,
        gain: float,
        slack: float,
        max_cost: float,
        cancelled: Array,
    ) -> Probes:
        """The same for pinned windows of up to `longest`, as the climbs that they let through."""
        scorer, unit, tolerance = self._warped, self._unit, self._pinned_tolerance
        lattice = ends.lattice(Layout(self._bins, scorer.points, 1, 0.5))
        first, stop = lattice.span_of(scales_of(self._limits.shortest, longest))
        loosest = (tolerance + unit * (slack + gain * max_cost)) * (1 + 1e-6)
        if lattice.is_dense:
            offsets = first + scorer.screen(
                read_only(lattice.values[:, first:stop]), loosest, cancelled
            )
            offsets = offsets[lattice.are_probes(offsets)]
        else:
            offsets = lattice.offsets(first, stop)
        gates = (
            (scorer.costs(lattice.values, offsets, cancelled) - tolerance) / unit - slack
        ) / gain
        hopeful = gates <= min(max_cost, sys.float_info.max)
        offsets, gates = offsets[hopeful], gates[hopeful]
        if self._warped.scaling.mode == Z_NORMALIZE and ends.scores_to_beat.max() > -math.inf:
            # No such score is over 1 / (1 + cost).
            hopeful = gates <= 1 / ends.scores_to_beat_at(lattice, offsets).clip(1e-9) - 1 + 1e-9
            offsets, gates = offsets[hopeful], gates[hopeful]
        return ends.behind(self._limits, lattice, offsets, gates)

    def select(
        self,
        chunk: Chunk,
        block: Block,
        own_scale: float | None,
        max_cost: float,
        cancelled: Array,
        only_copies: bool = False,
        fails: Callable[[Field], Array] | None = None,
    ) -> ChosenProbes:
        """The probes whose gate lets through some cost up to `max_cost`."""
        lattice, tolerance = self._lattice, self._tolerance
        loosest = (tolerance + self._gain * max_cost) * (1 + 1e-6)
        if only_copies:  # Those fit without warping, which is far quicker to rule out.
            lattice, tolerance, loosest = self._rigid_lattice, self._copy_cost, self._copy_cost
        bounds = Bounds(most=loosest, copy=self._copy_cost)
        field, rigid_costs = lattice.cheapest(chunk, block, self._limits, bounds, cancelled)
        grid, is_copy = chunk.group.lengths, rigid_costs <= self._copy_cost
        is_own = (field.starts >= chunk.start) & (field.starts < chunk.stop)

        def gates(tolerance: float) -> tuple[Array, Array]:
            min_costs = np.maximum(field.costs - tolerance, 0) / self._gain
            return min_costs, is_own & (min_costs <= max_cost)

        def copies(among: Array, scales: int) -> Probes | None:
            if not len(alike := np.flatnonzero(among)):
                return None
            min_costs, hopeful = gates(tolerance)
            radii = nearby(grid, self._near, scales)
            peaks = field.take(alike).peaks(grid, radii, hopeful[alike], None, rigid_costs[alike])
            return _probes(field, alike[peaks], min_costs, CLIMBS)

        ordinary = gates(ORDINARY_TOLERANCE * tolerance)
        return ChosenProbes(
            None if only_copies else self._ordinary(grid, field, *ordinary, is_copy, fails),
            copies(is_copy, 1),
            copies(is_copy & (field.lengths == own_scale), 0) if own_scale else None,
        )

    def _ordinary(
        self,
        grid: Array,
        field: Field,
        min_costs: Array,
        hopeful: Array,
        is_copy: Array,
        fails: Callable[[Field], Array] | None,
    ) -> Probes | None:
        if not hopeful.any():
            return None
        failing = np.zeros(len(hopeful))
        if not fails:
            efforts = self._efforts(grid, field, hopeful, failing)
        else:
            seen, shares = field.costs <= field.costs[hopeful].max(), field.costs / self._unit
            beside = nearby(grid, self._near, 0)

            def efforts_given(failing: Array, hopeful: Array) -> Array:
                kept = is_copy | field.peaks(grid, beside, seen, None, failing)
                efforts = np.full(len(kept), _SUPPRESSED)
                efforts[kept] = self._efforts(grid, field.take(kept), hopeful[kept], failing[kept])
                return efforts

            efforts = efforts_given(failing, hopeful)  # So a rule loses no match that passes it.
            failing[seen] = fails(field._replace(costs=shares).take(seen))
            efforts = np.maximum(efforts, efforts_given(failing, hopeful))
        which = np.flatnonzero(efforts != _SUPPRESSED)
        return _probes(field, which, min_costs, efforts[which])

    def _efforts(self, grid: Array, field: Field, hopeful: Array, failing: Array) -> Array:
        """Each probe's effort. `failing` has a 1 for those that the rules reject."""
        peaks = field.peaks(grid, nearby(grid, self._near, 1), hopeful, None, failing)
        margins = RIVAL_MARGIN * np.maximum(self._unit - field.costs / HOPELESS_COST, 0)
        furthest = (1 + self._near) * self._limits.longest - (grid + grid[:, None]) / 2
        radii = np.minimum(nested(grid), furthest)
        spreads = field.peaks(grid, radii, peaks, field.costs - margins, failing)
        return np.where(
            spreads, np.where(failing, VARIES, SPREADS), np.where(peaks, STANDS, _SUPPRESSED)
        )


def _probes(field: Field, which: Array, min_costs: Array, efforts: Array | int) -> Probes | None:
    lengths, parts, starts, _ = field.take(which)
    return (
        Probes.unplaced(starts, lengths, min_costs[which], efforts, parts) if len(which) else None
    )
