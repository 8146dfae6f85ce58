"""Turns the probes of a learned model into windows whose ends lie on samples.

Each probe gives the window on the samples nearest its ends. Features are too coarse to place the
ends any better, so the best probes also climb by DTW, against the example that is nearest to them.

An example's margins are arbitrary, and those of two occurrences may overlap. So the best windows
are also candidates with a margin clipped off, at a slightly higher cost.
"""

import numpy as np

from ..kernels.climb.state import CLIMBS, STANDS, Probes, Scored
from ..kernels.cost.rescore import clip_windows, settle_windows
from ..kernels.window_limits import NO_WINDOW
from ..model.series import Array
from ..scoring.learned_model.scorer import ModelScorer
from ..scoring.learned_model.terms import clipped_costs
from ..scoring.pips import ALL_POINTS_UP_TO
from ..scoring.plan import Plan
from ..sources.blocks import Block
from .climbing import Climber
from .matcher import Threshold

# Each pair is a way of clipping a window: the shares that are cut off its head and off its tail.
CLIPS = ((0.1, 0.0), (0.0, 0.1), (0.1, 0.1), (0.2, 0.0), (0.0, 0.2))


class Refiner:
    """Finds the windows behind a model's probes, wherever they end. Thread-safe."""

    _clips: tuple[tuple[float, float], ...] = CLIPS

    def __init__(self, plan: Plan, scorer: ModelScorer, climbers: list[Climber]) -> None:
        """`climbers` has a climber for each example."""
        self._scorer = scorer
        self._climbers = climbers
        self._limits = plan.limits
        self._clipped_limits = plan.limits
        if not plan.query.lengths:
            # Unless a duration was given, a clipped window need only keep a sample for each corner.
            shortest = min(plan.limits.shortest, float(ALL_POINTS_UP_TO))
            self._clipped_limits = plan.limits._replace(shortest=shortest)

    def windows(self, block: Block, probes: Probes, threshold: Threshold) -> list[Scored]:
        """The probes' own windows, those on which their climbs stop, and the best ones clipped."""
        if not len(probes.starts):
            return []
        cancelled = threshold.cancelled
        climbs = probes.efforts == CLIMBS

        # A probe that only stands is placed on the nearest samples, whichever climber places it.
        standing = probes._replace(efforts=np.full_like(probes.efforts, STANDS))
        self._climbers[0].move(block, standing, cancelled)
        first_windows, nearest_examples = self._scored(block, probes, cancelled)

        climbed = []
        for example in np.unique(nearest_examples[climbs]).tolist():
            climbing = probes.take(climbs & (nearest_examples == example))
            self._climbers[example].move(block, climbing, cancelled)
            last_windows, _ = self._scored(block, climbing, cancelled)
            climbed.append(last_windows)

        max_cost = self._scorer.max_cost(threshold.score)
        whole = [_up_to(max_cost, windows) for windows in [first_windows, *climbed]]
        best = _up_to(max_cost, Scored.joined([first_windows.take(climbs), *climbed]))
        return whole + self.clipped(block, best)

    def clipped(self, block: Block, windows: Scored) -> list[Scored]:
        """The windows with their margins clipped, in each way that leaves a window that counts."""
        if not len(windows.costs):
            return []
        clipped = []
        for head, tail in self._clips:
            firsts = windows.firsts.copy()
            lasts = windows.lasts.copy()
            clip_windows(block.stretch, self._clipped_limits, head, tail, firsts, lasts)
            costs = clipped_costs(windows.costs, head + tail)
            clipped.append(Scored(firsts, lasts, costs).take(lasts != NO_WINDOW))
        return clipped

    def _scored(self, block: Block, probes: Probes, cancelled: Array) -> tuple[Scored, Array]:
        """The windows on which the probes stand, and the example that DTW finds nearest to each.

        A window that costs less than its probe's gate allows is raised to that cost.
        """
        firsts = probes.firsts.copy()
        lasts = probes.lasts.copy()
        self._settle(block, firsts, lasts)
        costs, nearest_examples = self._scorer.window_costs(block, firsts, lasts, cancelled)
        return Scored(firsts, lasts, np.maximum(costs, probes.min_costs)), nearest_examples

    def _settle(self, block: Block, firsts: Array, lasts: Array) -> None:
        """Move each last sample to the nearest that makes a window, or to `NO_WINDOW`."""
        settle_windows(block.stretch, self._limits, firsts, lasts)


class PinnedRefiner(Refiner):
    """A refiner that never moves the last sample of a window."""

    _clips = tuple((head, tail) for head, tail in CLIPS if tail == 0)

    def _settle(self, block: Block, firsts: Array, lasts: Array) -> None:
        """Leave the windows as they are, since a pinned probe always stands on one that counts."""


def _up_to(max_cost: float, windows: Scored) -> Scored:
    return windows.take(windows.costs <= max_cost)
