"""A second look at the windows that an example's shape has found.

It weighs their slopes and lengths, the other examples and the counter-examples. It only ever raises
a cost, so whatever the first look pruned stays pruned rightly.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.refine import UNPLACED, Probes, Scored
from ..kernels.rescore import average_windows, clip_windows
from ..kernels.windows import NO_WINDOW
from ..series import Array
from .chunks import Loaded, reach_of, read_only
from .finder import Finder, Found, merged
from .plan import Plan
from .slopes import Slopes
from .tasks import Bar

LENGTH_WEIGHT = 2.0
UNLIKE_WEIGHT = 0.3
FAR_BETTER = 5.0
MOST_STRETCH = 4 / 3  # A counter-example is tried at lengths this far from a window's.
CLIPS = ((0.1, 0.0), (0.0, 0.1), (0.1, 0.1), (0.2, 0.0), (0.0, 0.2))  # Off the head and the tail.
CLIP_FACTOR, CLIP_COST = 1.5, 0.03  # For clipping all of a window; the cost is for each point.
_ROUNDING = 1e-9
_VALUES_AT_ONCE = 1 << 17


class _Binned(NamedTuple):
    bins: Array  # Each channel's, window after window.
    lengths: Array
    factors: Array  # For noise and few samples.


class _Judge:
    """The full cost of windows, as one example sees them."""

    def __init__(self, plan: Plan, finder: Finder) -> None:
        self.shape, self.slopes, self.own_length = finder.scorer, None, None
        if plan.is_example(finder.model):
            self.slopes = Slopes(finder.scorer)
            self.own_length = finder.model.own_length if plan.is_near_own_length else None

    def factors(self, bins: Array, offsets: Array, lengths: Array, stop: Array) -> Array:
        factors = self.slopes.factors(bins, offsets, stop) if self.slopes else np.ones(len(lengths))
        if self.own_length:
            ratios = lengths / self.own_length
            factors *= 1 + LENGTH_WEIGHT * (ratios - 1) ** 2 / ratios
        return factors

    def costs(self, binned: _Binned, which: Array, stop: Array) -> Array:
        offsets = which * self.shape.points
        costs = self.shape.costs(binned.bins, offsets, math.inf, stop) * binned.factors[which]
        return np.asarray(costs * self.factors(binned.bins, offsets, binned.lengths[which], stop))


class Likeness:
    def __init__(self, plan: Plan, like: list[Finder], unlike: list[Finder]) -> None:
        self.limits, self.like, self.unlike = plan.limits, like, unlike
        self.judges = {finder.scorer: _Judge(plan, finder) for finder in like + unlike}
        self.scorer = like[0].scorer
        # As a share of a window's length: how far past it a counter-example is tried.
        self.reach = 1.0 if unlike else 0.0

    def rescored(self, finder: Finder, loaded: Loaded, found: Found, bar: Bar) -> Scored:
        """Those of a finder's windows that still reach the bar, and their clipped forms."""
        keys, probes = found.windows.firsts * len(loaded) + found.windows.lasts, found.probes
        order = np.lexsort((found.floors, keys))
        once = order[np.diff(keys[order], prepend=-1) > 0]
        windows, floors, keys = found.windows.take(once), found.floors[once], keys[once]
        costs, ceiling = windows.costs, self.scorer.ceiling(bar.score)
        for some in self._batches(np.arange(len(costs)), bar.stop):
            costs[some] = self._combined(finder, loaded, windows.take(some), ceiling, bar.stop)
        if self.unlike and (hopeful := (costs <= ceiling) & (costs < math.inf)).any():
            costs[hopeful] = self._contrasted(loaded, windows.take(hopeful), bar.stop)
        kept = (floors <= costs) & (costs <= ceiling) & (costs < math.inf)
        if not self.judges[finder.scorer].slopes:
            return windows.take(kept)
        rests = probes.firsts * len(loaded) + probes.lasts
        places = np.minimum(keys.searchsorted(rests), len(keys) - 1)
        summits = probes.climbs & (keys[places] == rests) & (costs[places] >= probes.floors)
        summits = np.unique(places[summits & kept[places]])
        return merged([windows.take(kept), *self._clipped(loaded, windows.take(summits))])

    def _batches(self, places: Array, stop: Array) -> Iterator[Array]:
        size = 1 + _VALUES_AT_ONCE // self.scorer.size
        return (places[done : done + size] for done in range(0, len(places), size) if not stop[0])

    def _binned(self, loaded: Loaded, firsts: Array, lasts: Array) -> _Binned:
        bins = np.empty((self.scorer.channels, len(firsts), self.scorer.points))
        factors, lengths = np.empty(len(firsts)), loaded.positions(lasts) - loaded.positions(firsts)
        average_windows(loaded.stretch, self.limits.ample_samples, firsts, lasts, bins, factors)
        return _Binned(read_only(bins.reshape(len(bins), -1)), lengths, factors)

    def _combined(
        self, finder: Finder, loaded: Loaded, windows: Scored, ceiling: float, stop: Array
    ) -> Array:
        """A mean over the examples in which the nearest counts most. Only it may offer a window."""
        binned, judge = (
            self._binned(loaded, windows.firsts, windows.lasts),
            self.judges[finder.scorer],
        )
        offsets = self.scorer.points * np.arange(len(windows.costs))
        own = windows.costs * judge.factors(binned.bins, offsets, binned.lengths, stop)
        alive, totals = np.flatnonzero(own <= ceiling), np.ones(len(own))
        for other in self.like:
            if other.scorer is not finder.scorer:
                costs = self.judges[other.scorer].costs(binned, alive, stop)
                shares = own[alive] / np.maximum(costs, _ROUNDING)
                is_nearest = shares <= 1 + _ROUNDING
                alive = alive[is_nearest]
                totals[alive] += np.minimum(shares[is_nearest], 1) ** 2
        combined = np.full(len(own), math.inf)
        combined[alive] = own[alive] * np.sqrt(len(self.like) / totals[alive])
        return combined

    def _contrasted(self, loaded: Loaded, windows: Scored, stop: Array) -> Array:
        """Raised by how well the counter-examples fit. Infinite where one fits far better."""
        closeness, best = np.zeros(len(windows.costs)), np.full(len(windows.costs), math.inf)
        for finder in self.unlike:
            costs = self._full_costs(finder, loaded, windows.firsts, windows.lasts, stop)
            closeness += (windows.costs / np.maximum(costs, _ROUNDING)) ** 2 / len(self.unlike)
            best = np.minimum(
                best, np.minimum(costs, self._best_nearby(finder, loaded, windows, stop))
            )
        raised = windows.costs * (1 + UNLIKE_WEIGHT * closeness)
        return np.where(FAR_BETTER * best > windows.costs + _ROUNDING, raised, math.inf)

    def _best_nearby(self, finder: Finder, loaded: Loaded, windows: Scored, stop: Array) -> Array:
        """With ends that may move. Without this, a rejected place would come back shifted."""
        probes, shared = _probes_over(loaded, windows, finder.model.own_length)
        free = self.limits._replace(shortest=0.0, longest=math.inf)
        finder.refine(loaded, free, probes, finder.scorer, lambda: -1.0, stop)
        costs = self._full_costs(finder, loaded, probes.firsts, probes.lasts, stop)
        starts, ends = loaded.positions(probes.firsts), loaded.positions(probes.lasts)
        moves = np.abs([starts - probes.starts, ends - probes.starts - probes.lengths]).max(axis=0)
        return np.where(moves <= reach_of(probes.lengths), costs, math.inf)[shared]

    def _full_costs(
        self, finder: Finder, loaded: Loaded, firsts: Array, lasts: Array, stop: Array
    ) -> Array:
        costs = np.full(len(firsts), math.inf)
        for some in self._batches(np.flatnonzero(lasts > firsts), stop):
            binned = self._binned(loaded, firsts[some], lasts[some])
            costs[some] = self.judges[finder.scorer].costs(binned, np.arange(len(some)), stop)
        return costs

    def _clipped(self, loaded: Loaded, windows: Scored) -> list[Scored]:
        """An example's margins are arbitrary, so those of two occurrences may overlap."""
        parts = []
        for head, tail in CLIPS if len(windows.costs) else ():
            firsts, lasts, share = windows.firsts.copy(), windows.lasts.copy(), head + tail
            clip_windows(loaded.stretch, self.limits, head, tail, firsts, lasts)
            costs = windows.costs + share * (
                CLIP_FACTOR * windows.costs + CLIP_COST * self.scorer.size
            )
            parts.append(Scored(firsts, lasts, costs).take(lasts != NO_WINDOW))
        return parts


def _probes_over(loaded: Loaded, windows: Scored, own_length: float | None) -> tuple[Probes, Array]:
    """Of about `own_length`. Windows that round alike share a probe; this also gives each one's."""
    starts, ends = loaded.positions(windows.firsts), loaded.positions(windows.lasts)
    lengths = ends - starts
    if own_length:
        lengths = np.clip(own_length, lengths / MOST_STRETCH, lengths * MOST_STRETCH)
    grains = 2 ** np.floor(np.log2(lengths / 8))
    starts, lengths = (
        np.round(x / grains) * grains for x in ((starts + ends - lengths) / 2, lengths)
    )
    places = np.column_stack([loaded.parts(windows.firsts), starts, lengths])
    distinct, shared = np.unique(places, axis=0, return_inverse=True)
    parts, starts, lengths = distinct.T.copy()
    firsts, lasts = np.full((2, len(parts)), UNPLACED, np.int64)
    floors, climbs = np.zeros(len(parts)), np.ones(len(parts), bool)
    probes = Probes(starts, lengths, floors, climbs, firsts, lasts, parts.astype(np.int64))
    return probes, shared.ravel()
