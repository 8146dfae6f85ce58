"""Finds roughly where a pattern is, at each length of a grid.

For each length the series is averaged into a lattice of bins, and every run of those bins is a
probe. All probes are scored. Those whose gates (`gates.py`) let the threshold through are
*hopeful*, and the best of them become the starts of climbs, in two ways:

- *Ordinary* probes compete by their DTW cost (`efforts.py`).
- A probe that is cheap even without warping looks like a *copy* of the pattern. Its gate has the
  whole tolerance, so that a true copy always passes, while ordinary probes get only a share of it.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.climb.state import CLIMBS, Probes
from ..kernels.probe_costs import Bounds
from ..kernels.records import Limits
from ..model.series import Array
from ..scoring.dtw import DtwScorer
from ..scoring.learned_model.copies import FURTHEST_COPY
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from .efforts import SUPPRESSED, Competition, RuleTest
from .gates import COPY_MARGIN, Gate, ProbeTemplate
from .lattice import LatticeScorer, Places
from .peaks import ProbeField, neighbour_radii

# The gate has this gain, since moving the ends of a noisy window lowers its cost by up to so much.
GATE_GAIN = 1.5
# An ordinary probe gets this share of a copy's tolerance.
ORDINARY_TOLERANCE = 0.45
# Probes of one scale or the next are neighbours if their middles lie within this many bins.
SUPPRESSION_BINS = 1.2


class ChosenProbes(NamedTuple):
    """The probes of a chunk that are worth a window. One probe may be in several of these.

    Attributes:
        ordinary: Those that beat their neighbours by their DTW cost.
        copies: Those that look like copies, if no neighbour is cheaper with and without warping.
        copies_of_own_length: The same, among just the probes of the pattern's own length.
    """

    ordinary: Probes | None = None
    copies: Probes | None = None
    copies_of_own_length: Probes | None = None


class _ScoredProbes(NamedTuple):
    """The probes in and around a chunk, with what it takes to choose among them.

    Attributes:
        grid: The lengths of the probes.
        field: The probes, with their DTW costs.
        rigid_costs: Their costs without warping.
        is_copy: A mask of those that look like copies.
        is_in_chunk: A mask of those that start in the chunk. The others are only rivals.
    """

    grid: Array
    field: ProbeField
    rigid_costs: Array
    is_copy: Array
    is_in_chunk: Array

    def behind(self, gate: Gate, max_cost: float) -> tuple[Array, Array]:
        """The least cost that each probe lets through, and a mask of the hopeful ones."""
        min_costs = np.maximum(gate.min_costs(self.field.costs), 0)
        return min_costs, self.is_in_chunk & (min_costs <= max_cost)

    def as_probes(self, indices: Array, min_costs: Array, efforts: Array | int) -> Probes | None:
        """Some of the probes as the starts of climbs, or None if there are none."""
        if not len(indices):
            return None
        chosen = self.field.take(indices)
        return Probes.unplaced(
            chosen.starts, chosen.lengths, min_costs[indices], efforts, chosen.parts
        )


class Prober:
    """Scores the probes of a block against one pattern, and chooses among them. Thread-safe."""

    def __init__(
        self,
        shape: Shape,
        window_dtw: DtwScorer,
        limits: Limits,
        ratio: float,
        own_scale: float | None = None,
    ) -> None:
        """Prepare the probes' template and their gates.

        Args:
            shape: The pattern.
            window_dtw: The scorer for whole windows.
            limits: Which windows count.
            ratio: The ratio between neighbouring lengths of the grid.
            own_scale: The length of the grid at which copies are also sought apart, if any.
        """
        self._limits = limits
        self._own_scale = own_scale
        template = ProbeTemplate(shape, window_dtw)
        self._bins = template.bins
        self._score_unit = template.dtw.score_unit
        self._radius = SUPPRESSION_BINS / template.bins
        self._lattice = LatticeScorer(template.dtw)
        self._rigid_dtw = template.dtw.without_warping()

        self._tolerance = template.tolerance(template.dtw, COPY_MARGIN, ratio)
        self._gain = GATE_GAIN * template.dtw.size / window_dtw.size
        self._template = template
        self._ratio = ratio

    def horizon(self, longest: float) -> float:
        """How far past a probe's start its rivals look, in a group whose lengths go up to this."""
        room_for_rivals = (1 + self._radius) * self._limits.longest / longest - 1
        rivals_reach = min(self._radius, room_for_rivals)
        return (1 + rivals_reach + 1 / self._bins) * longest

    def choose(
        self,
        chunk: Chunk,
        block: Block,
        max_cost: float,
        cancelled: Array,
        fails_rules: RuleTest | None,
    ) -> ChosenProbes:
        """The best of the probes whose gates let through some cost up to `max_cost`."""
        copy_gate = Gate(self._tolerance, self._gain)
        max_probe_cost = copy_gate.max_probe_cost(max_cost)
        probes = self._scored(self._lattice, chunk, block, max_probe_cost, cancelled)
        copies = self._copies(probes, copy_gate, max_cost)
        return copies._replace(ordinary=self._ordinary(probes, max_cost, fails_rules))

    def choose_copies(
        self, chunk: Chunk, block: Block, max_cost: float, cancelled: Array, places: Places | None
    ) -> ChosenProbes:
        """Just the probes that look like copies, among all of them or those at some `places`."""
        lattice = self._rigid_lattice
        probes = self._scored(lattice, chunk, block, self._max_copy_cost, cancelled, places)
        return self._copies(probes, Gate(self._max_copy_cost, self._gain), max_cost)

    def gate_for_scores(self, gain: float, slack: float) -> Gate:
        """A gate for windows that another method scores, whose costs are in units of the score."""
        return Gate(self._tolerance, gain, self._score_unit, slack)

    def all_hopeful(
        self, chunk: Chunk, block: Block, gate: Gate, max_cost: float, cancelled: Array
    ) -> ProbeField:
        """All probes that let `max_cost` through, each with the least cost that it lets through."""
        bounds = Bounds(most=gate.max_probe_cost(max_cost), copy=math.inf)
        field, _ = self._lattice.cheapest(chunk, block, self._limits, bounds, cancelled)
        return field._replace(costs=np.maximum(gate.min_costs(field.costs), 0))

    @cached_property
    def _max_copy_cost(self) -> float:
        """The most that some probe near a copy costs without warping."""
        tolerance = self._template.tolerance_of_the_best(self._rigid_dtw, COPY_MARGIN, self._ratio)
        return tolerance + self._score_unit * FURTHEST_COPY

    @cached_property
    def _rigid_lattice(self) -> LatticeScorer:
        return LatticeScorer(self._rigid_dtw)

    def _scored(
        self,
        lattice: LatticeScorer,
        chunk: Chunk,
        block: Block,
        max_probe_cost: float,
        cancelled: Array,
        places: Places | None = None,
    ) -> _ScoredProbes:
        bounds = Bounds(most=max_probe_cost, copy=self._max_copy_cost)
        field, rigid_costs = lattice.cheapest(chunk, block, self._limits, bounds, cancelled, places)
        return _ScoredProbes(
            grid=chunk.group.lengths,
            field=field,
            rigid_costs=rigid_costs,
            is_copy=rigid_costs <= self._max_copy_cost,
            is_in_chunk=(field.starts >= chunk.start) & (field.starts < chunk.stop),
        )

    def _ordinary(
        self, probes: _ScoredProbes, max_cost: float, fails_rules: RuleTest | None
    ) -> Probes | None:
        """The hopeful probes that are not suppressed, each with its effort."""
        gate = Gate(ORDINARY_TOLERANCE * self._tolerance, self._gain)
        min_costs, is_hopeful = probes.behind(gate, max_cost)
        if not is_hopeful.any():
            return None
        competition = Competition(probes.grid, self._radius, self._limits.longest, self._score_unit)
        if fails_rules is None:
            efforts = competition.efforts(probes.field, is_hopeful)
        else:
            efforts = competition.efforts_under_rules(
                probes.field, is_hopeful, probes.is_copy, fails_rules
            )
        chosen = np.flatnonzero(efforts != SUPPRESSED)
        return probes.as_probes(chosen, min_costs, efforts[chosen])

    def _copies(self, probes: _ScoredProbes, gate: Gate, max_cost: float) -> ChosenProbes:
        """The best hopeful copies among all lengths, and among those of the pattern's own."""
        if not probes.is_copy.any():
            return ChosenProbes()
        min_costs, is_hopeful = probes.behind(gate, max_cost)

        def best_among(competes: Array, scales_apart: int) -> Probes | None:
            rivals = np.flatnonzero(competes)
            if not len(rivals):
                return None
            is_peak = probes.field.take(rivals).peaks(
                probes.grid,
                neighbour_radii(probes.grid, self._radius, scales_apart),
                among=is_hopeful[rivals],
                other_costs=probes.rigid_costs[rivals],
            )
            return probes.as_probes(rivals[is_peak], min_costs, CLIMBS)

        copies = best_among(probes.is_copy, scales_apart=1)
        if self._own_scale is None:
            return ChosenProbes(copies=copies)
        has_own_length = probes.field.lengths == self._own_scale
        of_own_length = best_among(probes.is_copy & has_own_length, scales_apart=0)
        return ChosenProbes(copies=copies, copies_of_own_length=of_own_length)
