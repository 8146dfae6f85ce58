"""Decides how much work each probe is worth, by non-maximum suppression.

An ordinary probe gets one of these *efforts*, of which each includes those before it:

    SUPPRESSED   It gives no window, since a neighbour costs less.
    STANDS       It gives the window on the samples nearest its ends. It beats its neighbours, but
                 lies in or around a probe that is clearly better, which would displace it.
    SPREADS      It climbs, and also tries insets of the window on which it stops.
    VARIES       It also tries that window with its ends moved, since the rules reject the probe.

Rules change who competes. A probe that they reject suppresses none that they accept, so a match
that passes is not hidden by a better one beside it that fails.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..kernels.climb.state import SPREADS, STANDS, VARIES
from ..model.series import Array
from .peaks import ProbeField, neighbour_radii, nesting_radii

# A rival is clearly better than a probe if it leads by a margin of up to this much score.
RIVAL_MARGIN = 0.12
# A rival's margin shrinks as the probe's cost grows, to 0 at this cost in units of the score.
HOPELESS_COST = 0.35

# This effort ranks under all of the kernel's, and never reaches it.
SUPPRESSED = STANDS - 1

# A rule test takes probes whose costs are in units of the score. It gives a mask of those that lie
# on a window which the query's filters reject.
RuleTest: TypeAlias = Callable[[ProbeField], Array]


class Competition:
    """The competition among the probes of one group of lengths."""

    def __init__(self, grid: Array, radius: float, longest: float, score_unit: int) -> None:
        """Work out which probes are rivals.

        Args:
            grid: The lengths of the probes.
            radius: How near the middles of two neighbours lie, as a share of the shorter.
            longest: The length of the longest window that counts.
            score_unit: The cost of a probe that takes 1 off its score.
        """
        self._grid = grid
        self._radius = radius
        self._score_unit = score_unit
        self._neighbour_radii = neighbour_radii(grid, radius, scales_apart=1)
        # Two rivals together span little more than the longest window, which bounds a watch's wait.
        furthest = (1 + radius) * longest - (grid + grid[:, None]) / 2
        self._nesting_radii = np.minimum(nesting_radii(grid), furthest)

    def efforts(self, field: ProbeField, is_hopeful: Array) -> Array:
        """Each probe's effort, in a search with no rules. Only hopeful probes get any."""
        return self._efforts(field, is_hopeful, np.zeros(len(is_hopeful)))

    def efforts_under_rules(
        self, field: ProbeField, is_hopeful: Array, is_copy: Array, fails_rules: RuleTest
    ) -> Array:
        """Each probe's effort, in a search with rules. Only hopeful probes get any."""
        # A probe that costs more than every hopeful one can suppress none of them.
        matters = field.costs <= field.costs[is_hopeful].max()
        same_length_radii = neighbour_radii(self._grid, self._radius, scales_apart=0)

        def efforts_given(failures: Array) -> Array:
            is_best_of_length = field.peaks(
                self._grid, same_length_radii, among=matters, other_costs=failures
            )
            competes = is_copy | is_best_of_length
            efforts = np.full(len(competes), SUPPRESSED)
            efforts[competes] = self._efforts(
                field.take(competes), is_hopeful[competes], failures[competes]
            )
            return efforts

        failures = np.zeros(len(is_hopeful))
        without_rules = efforts_given(failures)
        in_score_units = field._replace(costs=field.costs / self._score_unit)
        failures[matters] = fails_rules(in_score_units.take(matters))
        # No probe gets less than it would without rules, so a rule loses no match that passes it.
        return np.asarray(np.maximum(without_rules, efforts_given(failures)))

    def _efforts(self, field: ProbeField, is_hopeful: Array, failures: Array) -> Array:
        """Each probe's effort. `failures` has 1 for a probe that the rules reject, and else 0."""
        is_peak = field.peaks(
            self._grid, self._neighbour_radii, among=is_hopeful, other_costs=failures
        )
        margins = RIVAL_MARGIN * np.maximum(self._score_unit - field.costs / HOPELESS_COST, 0)
        climbs = field.peaks(
            self._grid,
            self._nesting_radii,
            among=is_peak,
            bars=field.costs - margins,
            other_costs=failures,
        )
        if_climbing = np.where(failures, VARIES, SPREADS)
        if_not_climbing = np.where(is_peak, STANDS, SUPPRESSED)
        return np.where(climbs, if_climbing, if_not_climbing)
