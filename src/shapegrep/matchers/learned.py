"""The search with a learned model.

Probes lie on a lattice at each length of a coarse grid. Those that cost less than their neighbours
are moved onto samples, and the best of neighbouring lengths also climb to where DTW fits best. A
window costs at least a fixed share of its probe, so a poor probe can be dropped unseen.

Finders add the near-copies of the examples, which may be in any units.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..kernels.climb.moves import REACH_SHARE
from ..kernels.climb.records import CLIMBS, STANDS, Probes, Scored
from ..kernels.cost.rescore import clip_windows, settle_windows
from ..kernels.line import Runs
from ..kernels.windows import NO_WINDOW
from ..model.series import Array
from ..model.windows import candidates
from ..scoring.features import CONTEXT, window_averages
from ..scoring.flickers import are_flickers
from ..scoring.learned import (
    LearnedScorer,
    copy_costs,
    furthest_copy,
    length_factors,
    max_cost_of,
    scores_of,
    with_warping,
    without_sequel,
)
from ..scoring.peaks import Field, nearby
from ..scoring.pips import ALL_POINTS_UP_TO
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..sources.blocks import Block, averages_of
from ..sources.chunks import Chunk, LengthGroup
from .default import resolution_of
from .finder import Finder
from .grid import in_groups, length_grid
from .matcher import Matcher, Sieve, Threshold
from .pinned import Ends, Layout, scales_of

# An example's margins are arbitrary, so these shares may be clipped off its head and its tail.
CLIPS = ((0.1, 0.0), (0.0, 0.1), (0.1, 0.1), (0.2, 0.0), (0.0, 0.2))
# For clipping a whole window, so that it stays second best.
CLIP_FACTOR = 1.5
CLIP_COST = 0.015
# Features are coarse enough to bridge these.
PROBES_PER_LENGTH = 8
PROBE_SCALE_RATIO = 1.2
# Probes compete if their middles are within this share of their length.
PEAK_SHARE = 0.19
# A window costs at least its probe's cost over this.
PROBE_GAIN = 4.0
# A probe that costs more is no match, wherever its ends lie.
CLIMBING_COST = 5.0

PROBES_PER_CHUNK = 100_000
_BINS_AT_ONCE = 1 << 18


class LearnedMatcher(Matcher):
    """Scores a lattice of probes by a model, and refines the best. Thread-safe."""

    least_end = Matcher.least_end - (1 + 2 * REACH_SHARE) * max(tail for _, tail in CLIPS)

    def __init__(self, plan: Plan, is_thorough: bool = True) -> None:
        """Unless it `is_thorough`, it neither climbs nor seeks copies, which is enough to learn."""
        assert plan.query.model
        model = without_sequel(plan.query.model) if plan.query.is_pinned else plan.query.model
        self.plan, self.scorer = plan, LearnedScorer(model)
        self._finders = [Finder(plan, fitted, BASE_RESOLUTION) for fitted in plan.like]
        # A copy's cost ignores the discriminant, so for copies a rejection is a counter-example.
        avoided = np.concatenate([model.unlike, model.rejected])
        self._copy_scorer = LearnedScorer(replace(model, unlike=avoided))
        self._heights = np.min([np.ptp(shape.values, axis=1) for shape, _ in plan.like], axis=0)
        own = plan.own_lengths
        self._own_lengths = own[:0] if plan.query.lengths else own
        self._clips = [clip for clip in CLIPS if not (clip[1] and plan.query.is_pinned)]
        self._copiers = []
        if is_thorough:
            self._copiers = [Finder(plan, fitted, resolution_of(plan)) for fitted in plan.like]
        self.can_pack = plan.fits_a_pack
        self._scales = length_grid(plan, PROBE_SCALE_RATIO, float(np.median(own)))
        lengths = [finder.lengths for finder in self._copiers]
        self.groups = [
            LengthGroup(
                part,
                chunk_rows=PROBES_PER_CHUNK * part[0] / (3 * PROBES_PER_LENGTH),
                uses_blocks=plan.uses_blocks(part, BASE_RESOLUTION),
                context=2 * CONTEXT,
            )
            for part in in_groups(np.unique(np.concatenate([self._scales, *lengths])), plan)
        ]

    def horizon(self, longest: float) -> float:
        """A window may grow at both ends, as far as the limits allow, and then has its context."""
        grown = min(longest + 2 * self.lead(longest), self.plan.limits.longest)
        return super().horizon(longest) + CONTEXT * grown + 1

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        parts = list(self._refined(block, self._probes(chunk, block, threshold), threshold))
        copies = Scored.joined(
            [self._copies(one, chunk, block, threshold) for one in self._copiers]
        )
        return self._as_table(block, [*parts, copies, *self._clipped(block, copies)])

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        cancelled, max_cost = threshold.cancelled, min(max_cost_of(threshold.score), 1e300)
        probes = self._behind(ends, max_cost)
        parts = list(self._refined(block, probes.take(probes.efforts == CLIMBS), threshold))
        for finder in self._copiers:
            most = 2 * finder.scorer.size * furthest_copy(max_cost)
            copies = finder.ending_at(ends, block, most, cancelled).windows
            copies = self._as_copies(finder, block, copies)
            parts += [copies, *self._clipped(block, copies)]
        return self._as_table(block, parts)

    def _behind(self, ends: Ends, max_cost: float) -> Probes:
        """The pinned climbs whose gate lets `max_cost` through. A probe's sequel is its mirror."""
        bins = self.scorer.model.bins
        size = bins + int(CONTEXT * bins)
        lattice = ends.lattice(Layout(bins, size, bins // PROBES_PER_LENGTH, 0.0))
        span = lattice.span_of(scales_of(self.plan.limits.shortest, self.plan.longest_tried))
        offsets, channels = lattice.offsets(*span), len(lattice.values)
        mirrored, costs = np.r_[:size, size - 1 : bins - 1 : -1], np.empty(len(offsets))
        batch = 1 + _BINS_AT_ONCE // (2 * bins * channels)
        for at in range(0, len(offsets), batch):
            averages = lattice.values.take((offsets[at : at + batch, None] + mirrored).ravel(), 1)
            costs[at : at + batch] = self.scorer.costs(averages, 2 * bins, contrasts=False)
        hopeful = (gates := costs / PROBE_GAIN) <= max_cost
        return ends.behind(self.plan.limits, lattice, offsets[hopeful], gates[hopeful])

    def _as_table(self, block: Block, parts: list[Scored]) -> Array:
        firsts, lasts, costs = Scored.joined(parts)
        scores, size = scores_of(costs), self._finders[0].scorer.size
        distances = np.sqrt(2 * size * np.maximum(1 - scores, 0))
        return candidates(block.rows(firsts), block.rows(lasts), scores, distances)

    def _copies(self, finder: Finder, chunk: Chunk, block: Block, threshold: Threshold) -> Scored:
        """The near-copies of one example."""
        max_cost = 2 * finder.scorer.size * furthest_copy(max_cost_of(threshold.score))
        found = finder.copies(chunk, block, max_cost, threshold.cancelled)
        return self._as_copies(finder, block, found)

    def _as_copies(self, finder: Finder, block: Block, windows: Scored) -> Scored:
        """The windows, whose DTW costs become those of near-copies."""
        firsts, lasts, costs = windows
        costs = copy_costs(costs / (2 * finder.scorer.size))
        model = self.scorer.model
        # Heights can be compared only if the model has seen that the data has the examples' units.
        if model.has_background and model.is_sized:
            costs[are_flickers(block.stretch.values, firsts, lasts, self._heights)] = math.inf
        if len(self._copy_scorer.model.unlike):
            costs *= self._copy_scorer.rival_factors(self._averages(block, firsts, lasts))
        return Scored(firsts, lasts, costs).take(costs < math.inf)

    def _probes(self, chunk: Chunk, block: Block, threshold: Threshold) -> Probes:
        """The chunk's probes that beat their neighbours, and whose gate lets the threshold pass."""
        grid = np.intersect1d(chunk.group.lengths, self._scales)
        loosest = PROBE_GAIN * max_cost_of(threshold.score)
        lengths, parts, starts, costs = self._screened(chunk, block, grid, loosest, threshold)
        field = Field(lengths, parts, starts, costs)
        is_own = (starts >= chunk.start) & (starts < chunk.stop)
        peaks = field.peaks(grid, nearby(grid, PEAK_SHARE, 0), is_own)
        hopeful = peaks & (costs < CLIMBING_COST) & bool(self._copiers)
        kept = np.flatnonzero(peaks)
        climbs = field.peaks(grid, nearby(grid, PEAK_SHARE, 1), hopeful)[kept]
        min_costs = costs[kept] / PROBE_GAIN
        return Probes.unplaced(starts[kept], lengths[kept], min_costs, CLIMBS * climbs, parts[kept])

    def _screened(
        self, chunk: Chunk, block: Block, grid: Array, max_cost: float, threshold: Threshold
    ) -> list[Array]:
        """The length, part, start and cost of the probes that cost at most `max_cost`, in order."""
        bins, per_length = self.scorer.model.bins, PROBES_PER_LENGTH
        lengths, firsts, lasts = block.unbroken_pieces(self.plan.limits, grid)
        lows, highs, steps = block.positions(firsts), block.positions(lasts), lengths / per_length
        margin = per_length * (PEAK_SHARE + (PROBE_SCALE_RATIO - 1) / 2) + 1  # For neighbours.
        cells = np.ceil(np.maximum(lows / steps - 0.5, chunk.start / steps - margin))
        stops = np.minimum((highs - lengths) / steps + 0.5, chunk.stop / steps + margin)
        counts = (np.floor(stops) + 1 - cells) * (highs - lows >= 0.75 * lengths)
        usable = np.flatnonzero(counts > 0)
        found: list[list[Array]] = [[np.empty(0), np.empty(0, np.int64), np.empty(0), np.empty(0)]]
        batches = (
            np.cumsum(counts[usable] * len(block.stretch.values) * bins // per_length)
            // _BINS_AT_ONCE
        )
        for some in np.split(usable, 1 + np.flatnonzero(np.diff(batches))):
            if threshold.cancelled[0]:
                break
            own, stride = cells[some].astype(np.int64), bins // per_length
            spans = counts[some].astype(np.int64) + 2 * per_length - 1
            runs = Runs(
                block.parts(firsts[some]),
                np.zeros(len(some)),
                lengths[some] / bins,
                own * stride - bins // 2,
                spans * stride,
                lows[some],
                highs[some],
            )
            costs = self.scorer.costs(averages_of(block.stretch, runs), stride, contrasts=False)
            offsets, ends = np.flatnonzero(costs <= min(max_cost, 1e300)), spans.cumsum()
            run = ends.searchsorted(offsets, "right")
            places = offsets - (ends - spans)[run]
            costs = costs[offsets] * length_factors(lengths[some], self._own_lengths)[run]
            good = (places < counts[some][run]) & (costs <= max_cost)
            run, starts = run[good], ((own[run] + places) * steps[some][run])[good]
            found.append([lengths[some][run], runs.parts[run], starts, costs[good]])
        return [np.concatenate(column) for column in zip(*found, strict=True)]

    def _refined(self, block: Block, probes: Probes, threshold: Threshold) -> Iterator[Scored]:
        """The probes' windows, where their climbs end, and those windows with clipped margins."""
        if not len(probes.starts):
            return
        cancelled, climbs = threshold.cancelled, probes.efforts == CLIMBS
        probes.efforts[:] = STANDS
        self._climb(self._finders[0], block, probes, cancelled)
        probes.efforts[climbs] = CLIMBS
        windows, nearest = self._scored(block, probes, cancelled)
        every = [windows]
        for index in np.unique(nearest[climbs]).tolist():
            own = probes.take(climbs & (nearest == index))
            self._climb(self._finders[index], block, own, cancelled)
            every.append(self._scored(block, own, cancelled)[0])
        max_cost = min(max_cost_of(threshold.score), 1e300)
        yield from (one.take(one.costs <= max_cost) for one in every)
        best = Scored.joined([windows.take(climbs), *every[1:]])
        best = best.take(best.costs <= max_cost)
        yield from self._clipped(block, best)

    def _clipped(self, block: Block, windows: Scored) -> Iterator[Scored]:
        """Each window with its margins clipped, since those of two occurrences may overlap."""
        limits = self.plan.limits
        if not self.plan.query.lengths:
            # Unless a duration was given, a clipped window need only keep a sample for each corner.
            limits = limits._replace(shortest=min(limits.shortest, float(ALL_POINTS_UP_TO)))
        for head, tail in self._clips if len(windows.costs) else ():
            firsts, lasts = windows.firsts.copy(), windows.lasts.copy()
            clip_windows(block.stretch, limits, head, tail, firsts, lasts)
            costs = windows.costs + (head + tail) * (CLIP_FACTOR * windows.costs + CLIP_COST)
            yield Scored(firsts, lasts, costs).take(lasts != NO_WINDOW)

    def _climb(self, finder: Finder, block: Block, probes: Probes, cancelled: Array) -> None:
        finder.move(block, self.plan.limits, probes, finder.scorer, cancelled)

    def _scored(self, block: Block, probes: Probes, cancelled: Array) -> tuple[Scored, Array]:
        """The windows on which the probes stand, and the example that DTW finds nearest to each."""
        firsts, lasts = probes.firsts.copy(), probes.lasts.copy()
        if not self.plan.limits.is_pinned:
            settle_windows(block.stretch, self.plan.limits, firsts, lasts)
        costs, nearest = np.full(len(firsts), math.inf), np.zeros(len(firsts), np.int64)
        first, bins = self._finders[0].full, self.scorer.model.bins
        for some in first.batches(np.flatnonzero(lasts != NO_WINDOW), cancelled):
            ends = firsts[some], lasts[some]
            warps = self.warps(block, *ends, cancelled)
            own = self.scorer.costs(self._averages(block, *ends), 2 * bins)
            lengths = block.positions(ends[1]) - block.positions(ends[0])
            own *= length_factors(lengths, self._own_lengths)
            costs[some] = with_warping(self.scorer.model, own, warps.min(axis=0))
            nearest[some] = warps.argmin(axis=0)
        return Scored(firsts, lasts, np.maximum(costs, probes.min_costs)), nearest

    def _averages(self, block: Block, firsts: Array, lasts: Array) -> Array:
        sees_ahead = not self.plan.query.is_pinned
        return window_averages(block, firsts, lasts, self.scorer.model.bins, sees_ahead)

    def warps(self, block: Block, firsts: Array, lasts: Array, cancelled: Array) -> Array:
        """The DTW costs of windows, as (examples, windows). Each is 1 less a correlation."""
        first = self._finders[0].full
        paa, which = first.paa(block, firsts, lasts), np.arange(len(firsts))
        costs = [finder.full.costs_of(paa, which, cancelled) for finder in self._finders]
        return np.asarray(np.array(costs) / (2 * first.dtw.size))
