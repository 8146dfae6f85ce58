"""Gives the windows that a climb found their cost against all of a plan's patterns.

A climb knows only its own pattern. The other patterns and the counter-examples can only raise the
cost of its windows, so they are tried afterwards, on just the windows that reach the threshold.
"""

import math

import numpy as np

from ..kernels.climb.state import CLIMBS, Probes, Scored
from ..model.series import Array
from ..model.windows import distinct
from ..scoring.plan import Plan
from ..scoring.shape_cost import PatternScorer, combined_costs, contrasted_costs
from ..sources.blocks import Block
from ..sources.chunks import reach_of
from .climbing import Climber, Climbs
from .matcher import Threshold

# A counter-example is tried near a window at lengths up to this ratio from the window's.
MOST_STRETCH = 4 / 3


class Rescorer:
    """Compares every pattern and counter-example with each window just as it lies. Thread-safe.

    It looks at no sample outside a window, so it serves windows with pinned ends.
    """

    def __init__(self, plan: Plan, like: list[PatternScorer]) -> None:
        """`like` has the scorer of each of the plan's patterns."""
        self._like = like
        points = like[0].dtw.points
        self._unlike = [PatternScorer(plan, pattern, points) for pattern in plan.unlike]

    def rescored(
        self, block: Block, climbs: Climbs, found_by: PatternScorer, threshold: Threshold
    ) -> Scored:
        """Those windows of one pattern's climbs that reach the threshold with their whole cost."""
        # Climbs that meet on a window differ in their gates, and in the last bits of their costs.
        firsts, lasts, climbed_costs = climbs.windows
        windows = climbs.windows.take(distinct(firsts, lasts, climbed_costs))
        min_costs = climbs.min_costs[distinct(firsts, lasts, climbs.min_costs)]

        cancelled = threshold.cancelled
        max_cost = found_by.max_cost(threshold.score)
        others = [scorer for scorer in self._like if scorer is not found_by]
        # Each step below writes its costs into `windows`, where the next step finds them.
        costs = windows.costs
        for batch in found_by.batches(np.arange(len(costs)), cancelled):
            costs[batch] = combined_costs(
                found_by, others, block, windows.take(batch), max_cost, cancelled
            )
        if self._unlike:
            is_hopeful = (costs <= max_cost) & (costs < math.inf)
            if is_hopeful.any():
                costs[is_hopeful] = self._contrasted(block, windows.take(is_hopeful), cancelled)
        return windows.take((min_costs <= costs) & (costs <= max_cost) & (costs < math.inf))

    def _contrasted(self, block: Block, windows: Scored, cancelled: Array) -> Array:
        """The windows' costs with the charge for fitting the counter-examples."""
        unlike_costs = [
            scorer.costs(block, windows.firsts, windows.lasts, cancelled) for scorer in self._unlike
        ]
        nearby_costs = self._nearby_costs(block, windows, cancelled)
        return contrasted_costs(windows.costs, unlike_costs, nearby_costs)

    def _nearby_costs(self, block: Block, windows: Scored, cancelled: Array) -> list[Array]:
        """For each counter-example that may be shifted, its least cost near each window."""
        return []


class ShiftingRescorer(Rescorer):
    """A rescorer that also lets each counter-example climb to where it fits best near a window.

    That lets a counter-example rule out its own kind of event however a window frames it.
    """

    def __init__(self, plan: Plan, like: list[PatternScorer]) -> None:
        super().__init__(plan, like)
        any_length = plan.limits._replace(shortest=0.0, longest=math.inf, leeway=math.inf)
        self._climbers = [Climber(scorer, any_length) for scorer in self._unlike]

    @property
    def reach(self) -> float:
        """How far past a window a counter-example is tried, as a share of the window's length."""
        return 1.0 if self._climbers else 0.0

    def _nearby_costs(self, block: Block, windows: Scored, cancelled: Array) -> list[Array]:
        return [_least_costs_near(windows, climber, block, cancelled) for climber in self._climbers]


def _least_costs_near(windows: Scored, climber: Climber, block: Block, cancelled: Array) -> Array:
    """The cost of a climber's pattern where it fits best near each window."""
    probes, probe_of_window = _probes_over(block, windows, climber.scorer.pattern.own_length)
    climber.move(block, probes, cancelled)
    costs = climber.scorer.costs(block, probes.firsts, probes.lasts, cancelled)

    # Across a gap, even the nearest sample may lie too far from the probe to count.
    start_moves = np.abs(block.positions(probes.firsts) - probes.starts)
    end_moves = np.abs(block.positions(probes.lasts) - probes.starts - probes.lengths)
    is_near = np.maximum(start_moves, end_moves) <= reach_of(probes.lengths)
    return np.asarray(np.where(is_near, costs, math.inf)[probe_of_window])


def _probes_over(block: Block, windows: Scored, own_length: float | None) -> tuple[Probes, Array]:
    """Probes of about `own_length` that are centred on the windows, and each window's probe."""
    starts = block.positions(windows.firsts)
    ends = block.positions(windows.lasts)
    lengths = ends - starts
    if own_length:
        lengths = np.clip(own_length, lengths / MOST_STRETCH, lengths * MOST_STRETCH)
    centred_starts = (starts + ends - lengths) / 2

    # Places are rounded to at most an eighth of the length, so that like windows share one climb.
    grains = 2 ** np.floor(np.log2(lengths / 8))
    rounded_starts = np.round(centred_starts / grains) * grains
    rounded_lengths = np.round(lengths / grains) * grains
    places = np.column_stack([block.parts(windows.firsts), rounded_starts, rounded_lengths])
    distinct_places, probe_of_window = np.unique(places, axis=0, return_inverse=True)

    parts, probe_starts, probe_lengths = distinct_places.T.copy()
    open_gates = np.zeros(len(parts))
    probes = Probes.unplaced(
        probe_starts, probe_lengths, open_gates, CLIMBS, parts.astype(np.int64)
    )
    return probes, probe_of_window.ravel()
