"""Finds the windows that look like one pattern, at every length of its grid.

Probes (see `probes.py`) say roughly where to look, and hill climbing turns them into windows whose
ends lie on samples.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..constants import BASE_RESOLUTION, BINS_PER_SCALE
from ..kernels.climb.probes import (
    MEMO_SIZE,
    MOST_PER_PROBE,
    UNPLACED,
    ClimbCost,
    Probes,
    Scored,
    climb_probes,
)
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..model.series import Array
from ..scoring.default import PatternScorer, needs_rescoring
from ..scoring.dtw import DtwScorer
from ..scoring.plan import FittedPattern, Plan
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from ..support.scratch import Scratch
from .grid import length_grid
from .matcher import Threshold
from .probes import ChosenProbes, Prober

_BUFFER_SIZE = 64 * MOST_PER_PROBE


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
        self.climbs = True
        self.own_scale = None
        if fitted.own_length and lengths[0] < fitted.own_length < lengths[-1]:
            self.own_scale = float(lengths[np.abs(lengths - fitted.own_length).argmin()])

    @cached_property
    def prober(self) -> Prober:
        return Prober(self.full.pattern.shape, self.limits, self.scorer, self._ratio)

    def find(self, chunk: Chunk, block: Block, threshold: Threshold) -> Climbs | None:
        max_cost, cancelled = self.scorer.max_cost(threshold.score), threshold.cancelled
        if (seen := self._select(chunk, block, max_cost, cancelled)) is None:
            return None
        ordinary = seen.ordinary
        if not self.climbs:  # A first guess takes only the best probes, where they stand.
            ordinary = ordinary.take(ordinary.climbs)
            ordinary.climbs[:] = False
        probes = Probes.joined([ordinary, *self._lined_up(block, seen, cancelled)])
        found = self.climb(
            block,
            self.limits,
            probes,
            self.scorer,
            lambda: self.scorer.max_cost(threshold.score),
            cancelled,
        )
        return found if len(found.min_costs) else None

    def copies(self, chunk: Chunk, block: Block, max_cost: float, cancelled: Array) -> Scored:
        """Just the windows that fit the pattern without warping, and cost at most `max_cost`."""
        seen = self._select(chunk, block, max_cost, cancelled, only_copies=True)
        if seen is None or not (every := self._lined_up(block, seen, cancelled)):
            return Scored.empty(0)
        probes = Probes.joined(every)
        found = self.climb(block, self.limits, probes, self.scorer, lambda: max_cost, cancelled)
        return found.windows.take(found.windows.costs >= found.min_costs)

    def _select(
        self,
        chunk: Chunk,
        block: Block,
        max_cost: float,
        cancelled: Array,
        only_copies: bool = False,
    ) -> ChosenProbes | None:
        if not len(lengths := np.intersect1d(chunk.group.lengths, self.lengths, True)):
            return None
        own = replace(chunk, group=replace(chunk.group, lengths=lengths))
        return self.prober.select(own, block, self.own_scale, max_cost, cancelled, only_copies)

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
            if copies is not None and len(copies.starts):
                self.climb(block, limits, copies, self.prober.rigid, lambda: -1.0, cancelled)
                copies.climbs[:] = False
                every.append(copies)
        return every

    def climb(
        self,
        block: Block,
        limits: Limits,
        probes: Probes,
        scorer: DtwScorer,
        max_cost: Callable[[], float],
        cancelled: Array,
    ) -> Climbs:
        """Climb from each probe, and leave it where it stops. `max_cost` may fall meanwhile."""
        trim = (self.scorer.points - scorer.points) // 2
        sizes = (MEMO_SIZE, DOUBLE_LANES, _BUFFER_SIZE)
        memo, batch, out = self._scratch.kept(
            "buffers", lambda: [Scored.empty(size) for size in sizes]
        )
        addends = self._scratch.array("addends", DOUBLE_LANES)
        cost_of = ClimbCost(
            scorer.template, scorer.scaling, trim, not self.needs_rescoring, memo, addends
        )
        cost_of.memo.firsts[:] = UNPLACED
        work, resume = scorer.workspace(cancelled), 0
        parts, min_costs, spare = [], [np.empty(0)], self._scratch.array("min_costs", _BUFFER_SIZE)
        while resume < len(probes.starts):
            resume, found = climb_probes(
                block.stretch,
                limits,
                cost_of,
                work,
                probes,
                resume,
                max_cost(),
                batch,
                out,
                spare,
            )
            if found:
                parts.append(out.take(np.arange(found)))
                min_costs.append(spare[:found].copy())
        return Climbs(Scored.joined(parts), np.concatenate(min_costs))
