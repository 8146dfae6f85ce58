"""Finds the windows that look like one pattern and have pinned ends (`pinned.py`).

The steps are those of `finder.py`, but only a window's start may climb. A screen and a watch share
their probes, and differ in how they climb.
"""

import math
import sys
from abc import ABC, abstractmethod

import numpy as np

from ..kernels.climb.state import CLIMBS, STANDS, VARIES, Probes, Scored
from ..kernels.records import Z_NORMALIZE
from ..model.arrays import read_only
from ..model.series import Array
from ..scoring.dtw import DtwScorer, never_cancelled
from ..scoring.plan import Plan
from ..scoring.shape import Shape
from ..scoring.shape_cost import PatternScorer, needs_rescoring
from ..sources.blocks import Block
from .climbing import Climber, Climbs
from .gates import Gate, ProbeTemplate
from .pinned import PINNED_RATIO, Ends, PinnedLattice, ProbeLayout, scales_of

# The gate of a pinned probe tolerates this share of a copy's worst cost.
PINNED_TOLERANCE = 0.8
# The gate has this gain, which is less than usual since only the start of a window moves.
PINNED_GAIN = 1.2
# In a watch, a climb's first window is a second gate, which has this gain.
FIRST_WINDOW_GAIN = 1.25


class PinnedProber:
    """Scores the probes of pinned ends against one pattern. Thread-safe.

    The costs of windows are here in units of the score.
    """

    def __init__(
        self, plan: Plan, shape: Shape, window_dtw: DtwScorer, gain: float, slack: float = 0.0
    ) -> None:
        """`window_dtw` is the scorer for whole windows. `gain` and `slack` are the gate's."""
        template = ProbeTemplate(shape, window_dtw)
        self._dtw = template.dtw
        self._limits = plan.limits
        self._scales = scales_of(plan.limits.shortest, plan.longest_tried)
        # A probe lacks a window's last bin, so a window ends one bin after it, give or take a half.
        self._layout = ProbeLayout(template.bins, self._dtw.points, stride=1, lag=0.5)
        tolerance = template.tolerance(self._dtw, PINNED_TOLERANCE, PINNED_RATIO, pivot=1.0)
        self._gate = Gate(tolerance, gain, self._dtw.score_unit, slack)

    def hopeful_climbs(self, ends: Ends, max_cost: float, cancelled: Array) -> Probes:
        """The starts of the climbs whose gates let through some cost up to `max_cost`."""
        lattice = ends.lattice(self._layout)
        offsets = self._offsets_to_score(lattice, max_cost, cancelled)
        min_costs = self._gate.min_costs(self._dtw.costs(lattice.values, offsets, cancelled))

        is_hopeful = min_costs <= min(max_cost, sys.float_info.max)
        offsets = offsets[is_hopeful]
        min_costs = min_costs[is_hopeful]

        if self._dtw.scaling.mode == Z_NORMALIZE and ends.scores_to_beat.max() > -math.inf:
            # No score of a z-normalised window is over 1 / (1 + cost).
            scores_to_beat = ends.scores_to_beat_at(lattice, offsets).clip(1e-9)
            may_win = min_costs <= 1 / scores_to_beat - 1 + 1e-9
            offsets = offsets[may_win]
            min_costs = min_costs[may_win]
        return ends.climbs_behind(self._limits, lattice, offsets, min_costs)

    def _offsets_to_score(self, lattice: PinnedLattice, max_cost: float, cancelled: Array) -> Array:
        """The probes at this pattern's scales, less those that lower bounds rule out.

        The bounds take every offset in turn, so they pay only if most offsets are probes.
        """
        first, stop = lattice.span_of(self._scales)
        if not lattice.is_dense:
            return lattice.offsets(first, stop)
        values = read_only(lattice.values[:, first:stop])
        offsets = first + self._dtw.screen(values, self._gate.max_probe_cost(max_cost), cancelled)
        return np.asarray(offsets[lattice.are_probes(offsets)])


class PinnedFinder(ABC):
    """Probes for one pattern at pinned ends, and climbs from the best probes. Thread-safe."""

    def __init__(self, plan: Plan, climber: Climber) -> None:
        self.scorer = climber.scorer
        self._climber = climber
        self._prober = PinnedProber(plan, self.scorer.pattern.shape, self.scorer.dtw, PINNED_GAIN)

    def find(self, ends: Ends, block: Block, max_cost: float, cancelled: Array) -> Climbs:
        """The windows that end at some samples, and cost at most `max_cost`."""
        score_unit = self.scorer.dtw.score_unit
        probes = self._prober.hopeful_climbs(ends, max_cost / score_unit, cancelled)
        probes.min_costs[:] *= score_unit
        return self._climb(block, probes, max_cost, cancelled)

    @abstractmethod
    def _climb(self, block: Block, probes: Probes, max_cost: float, cancelled: Array) -> Climbs:
        """The windows up to `max_cost` that the climbs from some probes find."""


def pinned_finder(plan: Plan, climber: Climber) -> PinnedFinder:
    """The finder for a screen or for a watch, whichever the plan is for."""
    if plan.query.delay is None:
        return _ScreenFinder(plan, climber)
    return _WatchFinder(plan, climber)


class _ScreenFinder(PinnedFinder):
    """The finder for a screen. Its threshold varies, so its gates are part of what counts."""

    def __init__(self, plan: Plan, climber: Climber) -> None:
        super().__init__(plan, climber)
        self._applies_gate = not needs_rescoring(plan)
        # With few ends to choose from, a window that the filters reject needs other starts to try.
        self._effort = VARIES if plan.query.rules or plan.query.prefilters else CLIMBS

    def _climb(self, block: Block, probes: Probes, max_cost: float, cancelled: Array) -> Climbs:
        probes.efforts[probes.efforts > STANDS] = self._effort
        return self._climber.climb(block, probes, lambda: max_cost, cancelled, self._applies_gate)


class _WatchFinder(PinnedFinder):
    """The finder for a watch. Its threshold never changes, so its gates only say where to look.

    It first scores every probe's window where it stands, which is a second gate. The few that pass
    then climb by themselves, so that they fill the kernel's vectors.
    """

    def __init__(self, plan: Plan, climber: Climber) -> None:
        super().__init__(plan, climber)
        self._tolerance = _worst_first_window_cost(self.scorer)

    def _climb(self, block: Block, probes: Probes, max_cost: float, cancelled: Array) -> Climbs:
        def windows_from(starts: Probes) -> Scored:
            found = self._climber.climb(
                block, starts, lambda: max_cost, cancelled, applies_gate=False
            )
            return found.windows

        # `standing` shares all its other arrays with `probes`, so this climb fills `probes.costs`.
        standing = probes._replace(efforts=np.full_like(probes.efforts, STANDS))
        first_windows = windows_from(standing)

        passes_second_gate = probes.costs <= self._tolerance + FIRST_WINDOW_GAIN * max_cost
        climbed_windows = windows_from(probes.take((probes.efforts > STANDS) & passes_second_gate))

        windows = Scored.joined([first_windows, climbed_windows])
        return Climbs(windows, min_costs=np.zeros(len(windows.costs)))


def _worst_first_window_cost(scorer: PatternScorer) -> float:
    """The most that a perfect copy costs as a first window, whose length is half a scale off."""
    points = scorer.dtw.points
    lengths = PINNED_RATIO ** np.array([-0.5, 0.5])
    windows = read_only(scorer.pattern.shape.runs(1 - lengths, lengths / points, points))
    return float(scorer.dtw.costs(windows, np.array([0, points]), never_cancelled()).max())
