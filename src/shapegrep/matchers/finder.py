"""Finds the windows that look like one pattern, at every length of its grid.

Probes (see `probes.py`) say roughly where to look, and hill climbing turns them into windows whose
ends lie on samples.
"""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..kernels.climb.areas import TERMS
from ..kernels.climb.probes import climb_probes
from ..kernels.climb.records import (
    CLIMBER,
    CLIMBS,
    COHORT,
    MOST_PER_PROBE,
    MOST_TRIES,
    STANDS,
    TRIED,
    VARIES,
    ClimbCost,
    Cohort,
    Probes,
    Scored,
)
from ..kernels.cost.rescore import settle_windows
from ..kernels.records import Limits
from ..kernels.windows import NO_WINDOW
from ..model.arrays import read_only
from ..model.series import Array
from ..model.windows import candidates
from ..scoring.default import PatternScorer, needs_rescoring
from ..scoring.dtw import DtwScorer
from ..scoring.peaks import Field
from ..scoring.plan import FittedPattern, Plan
from ..scoring.shape import BASE_RESOLUTION
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from ..support.scratch import Scratch
from .grid import length_grid
from .matcher import Sieve, Threshold
from .pinned import PINNED_RATIO, Ends
from .probes import ChosenProbes, Prober

# How much longer each length of the grid is than the last. Warping covers that.
BINS_PER_SCALE = 4
# Only the start moves, so the gate needs less gain.
PINNED_GAIN = 1.2
# In a watch, a climb's first window is a second gate.
FIRST_WINDOW_GAIN = 1.25

AREAS = 1 << 14


def fineness(points: int) -> float:
    """How many times as many bins there are as usual."""
    return max(points / BASE_RESOLUTION, 1)


class Climbs(NamedTuple):
    """What the climbs from some probes came to."""

    windows: Scored  # Those that reach the threshold, some more than once.
    min_costs: Array  # The gate of the probe that found each.


class Finder:
    """Probes for one pattern, and climbs from the best probes. Thread-safe."""

    def __init__(self, plan: Plan, fitted: FittedPattern, points: int) -> None:
        self.full, self.limits, self._scratch = (
            PatternScorer(plan, fitted, points),
            plan.limits,
            Scratch(),
        )
        self.scorer = self.full.dtw
        ratio = 1 + BINS_PER_SCALE / BASE_RESOLUTION / fineness(points)
        self.lengths = lengths = length_grid(plan, ratio, fitted.own_length)
        self._ratio = ratio if len(lengths) > 1 else 1.0
        self.needs_rescoring = needs_rescoring(plan)
        self.climbs, self._longest = True, plan.longest_tried
        self._is_live = plan.query.delay is not None
        # With few ends to choose from, a window that tests reject needs other starts to try.
        self._effort = VARIES if plan.query.rules or plan.query.prefilters else CLIMBS
        self.own_scale = None
        if fitted.own_length and lengths[0] < fitted.own_length < lengths[-1]:
            self.own_scale = float(lengths[np.abs(lengths - fitted.own_length).argmin()])

    @cached_property
    def prober(self) -> Prober:
        return Prober(self.full.pattern.shape, self.limits, self.scorer, self._ratio)

    @cached_property
    def _rigid(self) -> DtwScorer:
        """It leaves out the two outer bins, so a cliff just outside a copy does not mislead it."""
        inner = self.full.pattern.shape.averaged(self.scorer.points)[:, 1:-1]
        return DtwScorer(inner, self.scorer.scaling, band=0)

    def find(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None
    ) -> Climbs | None:
        def max_cost() -> float:
            return self.scorer.max_cost(threshold.score)

        cancelled, fails = threshold.cancelled, passes and partial(self._fails, block, passes)
        seen = self._select(chunk, block, max_cost(), cancelled, fails=fails)
        every = self._lined_up(block, seen, cancelled)
        if ordinary := seen.ordinary:
            if not self.climbs:  # A first guess takes only the best probes, where they stand.
                ordinary = ordinary.take(ordinary.efforts != STANDS)
                ordinary.efforts[:] = STANDS
            every.insert(0, ordinary)
        if not every:
            return None
        probes, gated = Probes.joined(every), not self.needs_rescoring
        found = self.climb(block, self.limits, probes, self.scorer, max_cost, cancelled, gated)
        return found if len(found.min_costs) else None

    def ending_at(self, ends: Ends, block: Block, max_cost: float, cancelled: Array) -> Climbs:
        """The windows that end at some samples, and cost at most `max_cost`."""
        unit = 2 * self.scorer.size
        gate = PINNED_GAIN, 0.0, max_cost / unit, cancelled
        probes = self.prober.behind(ends, self._longest, *gate)
        probes.min_costs[:] *= unit

        how = self.scorer, lambda: max_cost, cancelled
        if not self._is_live:
            probes.efforts[probes.efforts > STANDS] = self._effort
            return self.climb(block, self.limits, probes, *how, not self.needs_rescoring)
        # A watch has one threshold for ever, so its gates need only say where to look. Its first
        # windows are a second gate. The few that pass climb apart, so as to fill their vectors.
        efforts = probes.efforts
        probes = probes._replace(efforts=np.full_like(efforts, STANDS))
        first = self.climb(block, self.limits, probes, *how, False)
        is_near = probes.costs <= self._tolerance + FIRST_WINDOW_GAIN * max_cost
        best = probes._replace(efforts=efforts).take((efforts > STANDS) & is_near)
        later = self.climb(block, self.limits, best, *how, False)
        windows = Scored.joined([first.windows, later.windows])
        return Climbs(windows, np.zeros(len(windows.costs)))

    @cached_property
    def _tolerance(self) -> float:
        """The most that a copy costs as a first window, which may be half a scale off."""
        points, spans = self.scorer.points, PINNED_RATIO ** np.array([-0.5, 0.5])
        bins = read_only(self.full.pattern.shape.runs(1 - spans, spans / points, points))
        costs = self.scorer.costs(bins, np.array([0, points]), np.zeros(1, np.int64))
        return float(costs.max())

    def _fails(self, block: Block, passes: Sieve, probes: Field) -> Array:
        """Which probes lie on a window that the filters reject."""
        lengths, parts, starts, shares = probes
        firsts, lasts = block.samples_within(parts, starts, starts + lengths)
        settle_windows(block.stretch, self.limits, firsts, lasts)
        real, fails = np.flatnonzero(lasts != NO_WINDOW), np.zeros(len(lasts), bool)
        windows = Scored(firsts, lasts, 2 * self.scorer.size * shares).take(real)
        fails[real] = ~passes(self.as_table(block, windows))
        return fails

    def as_table(self, block: Block, windows: Scored) -> Array:
        (firsts, lasts, costs), scorer = windows, self.scorer
        rows = block.rows(firsts), block.rows(lasts)
        return candidates(*rows, scorer.scores(costs), scorer.distances(costs))

    def copies(self, chunk: Chunk, block: Block, max_cost: float, cancelled: Array) -> Scored:
        """Just the windows that fit the pattern without warping, and cost at most `max_cost`."""
        seen = self._select(chunk, block, max_cost, cancelled, only_copies=True)
        if not (every := self._lined_up(block, seen, cancelled)):
            return Scored.empty(0)
        probes = Probes.joined(every)
        found = self.climb(
            block, self.limits, probes, self.scorer, lambda: max_cost, cancelled, True
        )
        return found.windows

    def _select(
        self,
        chunk: Chunk,
        block: Block,
        max_cost: float,
        cancelled: Array,
        only_copies: bool = False,
        fails: Callable[[Field], Array] | None = None,
    ) -> ChosenProbes:
        if (own := chunk.with_only(self.lengths)) is None:
            return ChosenProbes(None, None, None)
        return self.prober.select(
            own, block, self.own_scale, max_cost, cancelled, only_copies, fails
        )

    def _lined_up(self, block: Block, seen: ChosenProbes, cancelled: Array) -> list[Probes]:
        """The probes that look like copies, each moved to where it fits best without warping.

        Warping forgives a shift of whole bins, so it has a false minimum at each. With one sharp
        feature, both ends at once can stall, so the own length is tried alone too.
        """
        own_length = self.limits._replace(
            shortest=self.own_scale or 0.0, longest=self.own_scale or 0.0
        )
        every = []
        for copies, limits in ((seen.copies, self.limits), (seen.copies_of_own_length, own_length)):
            if copies:
                self.move(block, limits, copies, self._rigid, cancelled)
                copies.efforts[:] = STANDS
                every.append(copies)
        return every

    def move(
        self, block: Block, limits: Limits, probes: Probes, scorer: DtwScorer, cancelled: Array
    ) -> None:
        """Leave each probe where its climb stops, whatever its gate."""
        self.climb(block, limits, probes, scorer, lambda: -1.0, cancelled, applies_gate=False)

    def climb(
        self,
        block: Block,
        limits: Limits,
        probes: Probes,
        scorer: DtwScorer,
        max_cost: Callable[[], float],
        cancelled: Array,
        applies_gate: bool,
    ) -> Climbs:
        """Climb from each probe, and leave it where it stops. `max_cost` may fall meanwhile."""
        trim = (self.scorer.points - scorer.points) // 2
        cost_of = ClimbCost(scorer.template, scorer.scaling, trim, applies_gate)
        cohort, out = self._scratch.kept("buffers", self._buffers)
        work, done, parts = scorer.workspace(cancelled), 0, [out[:0]]
        while done < len(probes.starts):
            most = min(max_cost(), sys.float_info.max)
            done, found = climb_probes(
                block.stretch,
                limits,
                cost_of,
                work,
                probes,
                done,
                most,
                cohort,
                out,
            )
            parts.append(out[:found].copy())
        firsts, lasts, costs, whose = (
            np.concatenate([part[name] for part in parts]) for name in TRIED.names or ()
        )
        return Climbs(Scored(firsts, lasts, costs), probes.min_costs[whose])

    def _buffers(self) -> tuple[Cohort, Array]:
        areas = np.empty((self.scorer.channels, TERMS * AREAS))
        tries, out = (np.empty(COHORT * n, TRIED) for n in (MOST_TRIES, 2 * MOST_PER_PROBE))
        return Cohort(np.empty(COHORT, CLIMBER), areas, tries), out
