"""Tests for an *edge*: whether the changes after matches differ from those after any moment.

A search chooses the end of a match by what comes next, so the change just after it is no evidence.
The test therefore starts each horizon after a *wait*. If the wait is shorter than the search's
*look ahead*, the interval is widened by the part of the change that the search saw.
"""

from typing import NamedTuple

import numpy as np

from ..model.match import Match
from ..model.series import Array, deviation
from .horizon import ForwardChanges

# The null distribution comes from this many circular shifts of all the matches along the series.
SHIFTS = 400

# A 95% interval reaches this many standard errors to each side.
_Z_95 = 1.96


class Edge(NamedTuple):
    """How far the mean change lies above the usual one, with a 95% interval for that."""

    size: float
    interval: tuple[float, float]


class EdgeTest:
    """Collects the matches of one series after another, and then estimates their edge.

    An *excess* is a match's change less the usual change in its series.

    Args:
        wait: How long after a match its horizon starts, as a share of its length.
        look_ahead: How far past a match the search looked, as a share of its length.
        by_time: Whether those lengths are measured in time or in rows.
    """

    def __init__(self, wait: float, look_ahead: float, by_time: bool) -> None:
        self._wait = wait
        self._look_ahead = look_ahead
        self._by_time = by_time
        # Each of these lists gets one array for each series.
        self._excesses: list[Array] = []
        self._excesses_seen_by_search: list[Array] = []
        self._shifted_excesses: list[Array] = []

    def add(self, forward: ForwardChanges, matches: list[Match], usual_change: float) -> None:
        """Add the matches of one series, in which any moment is followed by the `usual_change`."""
        starts = forward.starts_after(matches, self._wait, self._by_time)
        changes = forward.changes(starts)
        has_change = np.isfinite(changes)
        starts = starts[has_change]
        self._excesses.append(changes[has_change] - usual_change)

        if self._wait < self._look_ahead:
            first_unseen = forward.starts_after(matches, self._look_ahead, self._by_time)
            seen = forward.excess_until(starts, first_unseen[has_change], usual_change)
            self._excesses_seen_by_search.append(seen)

        shifts = np.arange(SHIFTS) * forward.usable_starts // SHIFTS
        shifted_starts = (starts[:, None] + shifts) % forward.usable_starts
        shifted_changes = forward.changes(shifted_starts.ravel()).reshape(shifted_starts.shape)
        self._shifted_excesses.append(np.nan_to_num(shifted_changes - usual_change))

    def result(self) -> Edge:
        """The edge, which is NaN if no match is followed by enough data."""
        excesses = np.concatenate([np.empty(0), *self._excesses])
        if not len(excesses):
            return Edge(np.nan, (np.nan, np.nan))
        edge = float(excesses.mean())

        # Shifting all matches together keeps the overlap of their horizons.
        error_by_shifts = deviation(np.vstack(self._shifted_excesses).mean(axis=0))
        # Their own scatter guards against matches that lie in the most volatile stretches.
        error_by_scatter = deviation(excesses) / np.sqrt(len(excesses))
        margin = _Z_95 * float(np.maximum(error_by_shifts, error_by_scatter))

        bias = 0.0
        if self._excesses_seen_by_search:
            bias = float(np.concatenate(self._excesses_seen_by_search).mean())
        low = edge - max(bias, 0) - margin
        high = edge - min(bias, 0) + margin
        return Edge(edge, (low, high))
