"""Rescores the windows that a climb found, with the parts of the cost that it left out.

Those are the other examples and the counter-examples.
"""

import math

import numpy as np

from ..kernels.climb.records import CLIMBS, Probes, Scored
from ..model.series import Array
from ..model.windows import distinct
from ..scoring.default import combined_costs, contrasted_costs
from ..scoring.plan import Plan
from ..sources.blocks import Block
from ..sources.chunks import reach_of
from .finder import Climbs, Finder
from .matcher import Threshold

# One is tried at lengths up to this ratio from the window's.
MOST_STRETCH = 4 / 3


class Rescorer:
    """Gives climbed windows their cost against all the patterns."""

    def __init__(self, plan: Plan, like: list[Finder], unlike: list[Finder]) -> None:
        self._limits, self._like, self._unlike = plan.limits, [one.full for one in like], unlike
        self._movable = [] if plan.query.is_pinned else unlike  # Moving them would look ahead.
        # As a share of a window's length: how far past it a counter-example is tried.
        self.reach = 1.0 if unlike else 0.0

    def rescored(
        self, finder: Finder, block: Block, climbs: Climbs, threshold: Threshold
    ) -> Scored:
        """Those of a finder's windows that still reach the threshold."""
        # Climbs that meet differ in their gates, and in the last bits of their costs.
        (firsts, lasts, costs), gates = climbs
        windows = climbs.windows.take(distinct(firsts, lasts, costs))
        min_costs = gates[distinct(firsts, lasts, gates)]
        costs, cancelled = windows.costs, threshold.cancelled
        max_cost = self._like[0].dtw.max_cost(threshold.score)
        for some in finder.full.batches(np.arange(len(costs)), cancelled):
            costs[some] = combined_costs(
                self._like, finder.full, block, windows.take(some), max_cost, cancelled
            )
        if self._unlike and (hopeful := (costs <= max_cost) & (costs < math.inf)).any():
            costs[hopeful] = self._contrasted(block, windows.take(hopeful), cancelled)
        return windows.take((min_costs <= costs) & (costs <= max_cost) & (costs < math.inf))

    def _contrasted(self, block: Block, windows: Scored, cancelled: Array) -> Array:
        same = [
            one.full.costs(block, windows.firsts, windows.lasts, cancelled) for one in self._unlike
        ]
        nearby = [self._best_nearby(one, block, windows, cancelled) for one in self._movable]
        return contrasted_costs(windows.costs, same, nearby)

    def _best_nearby(
        self, finder: Finder, block: Block, windows: Scored, cancelled: Array
    ) -> Array:
        """A counter-example's cost where it fits best near each window, whatever the shift."""
        probes, shared = _probes_over(block, windows, finder.full.pattern.own_length)
        free = self._limits._replace(shortest=0.0, longest=math.inf, leeway=math.inf)
        finder.move(block, free, probes, finder.scorer, cancelled)
        costs = finder.full.costs(block, probes.firsts, probes.lasts, cancelled)
        starts, ends = block.positions(probes.firsts), block.positions(probes.lasts)
        moves = np.abs([starts - probes.starts, ends - probes.starts - probes.lengths]).max(axis=0)
        return np.where(moves <= reach_of(probes.lengths), costs, math.inf)[shared]


def _probes_over(block: Block, windows: Scored, own_length: float | None) -> tuple[Probes, Array]:
    """Probes of about `own_length` over the windows, and the probe that each window shares."""
    starts, ends = block.positions(windows.firsts), block.positions(windows.lasts)
    lengths = ends - starts
    if own_length:
        lengths = np.clip(own_length, lengths / MOST_STRETCH, lengths * MOST_STRETCH)
    grains = 2 ** np.floor(np.log2(lengths / 8))
    starts, lengths = (
        np.round(x / grains) * grains for x in ((starts + ends - lengths) / 2, lengths)
    )
    places = np.column_stack([block.parts(windows.firsts), starts, lengths])
    distinct, shared = np.unique(places, axis=0, return_inverse=True)
    parts, starts, lengths = distinct.T.copy()
    probes = Probes.unplaced(starts, lengths, np.zeros(len(parts)), CLIMBS, parts.astype(np.int64))
    return probes, shared.ravel()
