"""Exact mode: every offset of every whole length, at full resolution."""

import math

import numpy as np

from ..kernels.cost.exact import score_starts
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..kernels.windows import GAP_FLOOR, GAP_SHARE, NO_WINDOW
from ..model.arrays import read_only
from ..model.series import Array, Series
from ..model.windows import candidates, joined
from ..scoring.dtw import DtwScorer
from ..scoring.plan import FittedPattern, Plan
from ..scoring.shape import Shape
from ..sources.axis import PackAxis
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import MemorySource
from ..support.errors import ShapegrepError
from ..support.rounding import TOLERANCE
from .matcher import Matcher, Sieve, Threshold, Trial
from .pinned import Ends

COARSE_POINTS, LEAST_FACTOR = 16, 8
MAX_LENGTHS = 1000
MAX_POINTS = 200_000
WINDOWS_PER_CHUNK = 1 << 18


class ExactMatcher(Matcher):
    """Screens every window with lower bounds, and scores those that are left."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.can_pack = plan, plan.fits_a_pack
        longest = plan.longest
        whole = range(
            math.ceil(plan.limits.shortest - TOLERANCE), math.floor(longest + TOLERANCE) + 1
        )
        if len(whole) > MAX_LENGTHS or longest >= MAX_POINTS:
            raise ShapegrepError(
                f"exact mode is limited to {MAX_LENGTHS:,} different lengths of up to "
                f"{MAX_POINTS:,} rows: give a narrower `duration`, or use the default search"
            )
        lengths = np.array(whole or [longest], dtype=float)
        self.scorers = [
            DtwScorer.of(
                plan.shape.sampled(max(math.floor(length + TOLERANCE), 1) + 1), plan.method
            )
            for length in lengths
        ]
        self.groups = [LengthGroup(lengths, chunk_rows=WINDOWS_PER_CHUNK / len(lengths))]

    def lead(self, longest: float) -> float:
        return 0.0

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """The scores near the best places in a much coarser copy of the series."""
        scorer, length, axis = self.scorers[-1], float(self.groups[0].lengths[-1]), source.axis
        factor = scorer.points // COARSE_POINTS
        if isinstance(axis, PackAxis) or factor < LEAST_FACTOR or axis.size < 4 * top * length:
            return -math.inf
        scores, coarse = [], self._coarser(source, factor, scorer.points // factor)
        for place in trial(*coarse, 2 * top + 1, False)["first"]:
            rows = np.linspace(place - 1, place + 1, DOUBLE_LANES) * factor
            starts = axis.positions(rows.clip(0, axis.size - 1).astype(np.int64))
            block = source.block(
                Chunk(self.groups[0], starts[0], starts[-1], 0.0), self.plan.limits
            )
            firsts = block.samples_before(starts)
            near = self._score(
                block, firsts[firsts < len(block)], length, scorer, Threshold(-math.inf)
            )
            scores.append(near["score"].max(initial=-math.inf))
        return float(sorted(scores)[-top]) if len(scores) >= top else -math.inf

    def _coarser(
        self, source: MemorySource, factor: int, points: int
    ) -> tuple[MemorySource, Matcher]:
        """The means of every `factor` rows, and the matcher for windows of `points` of them."""
        columns = source.head.columns
        runs = columns[: len(columns) // factor * factor].reshape(-1, factor, columns.shape[1])
        with np.errstate(invalid="ignore", over="ignore"):
            means = np.einsum("ijk->ik", runs, dtype=float) / factor
        shape = Shape(np.arange(float(points)), self.plan.shape.averaged(points), False)
        limits = Limits(points - 1.0, points - 1.0, False, GAP_SHARE, GAP_FLOOR, 2, 0)
        plan = Plan(
            self.plan.query, (FittedPattern(shape, None),), (), limits, 1.0, len(means) - 1.0
        )
        return MemorySource.of(Series(means)), ExactMatcher(plan)

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        first, stop = 0, len(block)
        if chunk.rows is None:
            first, stop = block.samples_before(np.array([chunk.start, chunk.stop]))
        tables = []
        for length, scorer in zip(chunk.group.lengths, self.scorers, strict=True):
            firsts = _screened(block, first, stop, scorer, threshold)
            tables.append(self._score(block, firsts, float(length), scorer, threshold))
        return joined(tables)

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        tables, every = [], np.arange(len(ends.samples))
        for length, scorer in zip(self.groups[0].lengths.tolist(), self.scorers, strict=True):
            limits = self.plan.limits._replace(shortest=length, longest=length)
            firsts, lasts = ends.windows(limits, every, np.full(len(every), length))
            firsts, lasts = firsts[firsts != NO_WINDOW], lasts[firsts != NO_WINDOW]
            if len(firsts) and 4 * len(firsts) > firsts[-1] - firsts[0]:  # Most samples start one.
                is_left = np.isin(
                    firsts, _screened(block, firsts[0], firsts[-1] + 1, scorer, threshold)
                )
                is_left |= lasts - firsts + 1 != scorer.points
                firsts, lasts = firsts[is_left], lasts[is_left]
            tables.append(self._score(block, firsts, length, scorer, threshold, lasts))
        return joined(tables)

    def _score(
        self,
        block: Block,
        firsts: Array,
        length: float,
        scorer: DtwScorer,
        threshold: Threshold,
        lasts: Array | None = None,
    ) -> Array:
        """The candidates among the windows that start at the samples `firsts`."""
        lasts = np.full_like(firsts, NO_WINDOW) if lasts is None else lasts
        costs = np.empty(len(firsts))
        found = score_starts(
            block.stretch,
            self.plan.limits._replace(shortest=length, longest=length),
            scorer.template,
            scorer.scaling,
            scorer.workspace(threshold.cancelled),
            scorer.max_cost(threshold.score),
            firsts,
            lasts,
            costs,
        )
        good = np.flatnonzero(costs[:found] < math.inf)
        return candidates(
            block.rows(firsts[good]),
            block.rows(lasts[good]),
            scorer.scores(costs[good]),
            scorer.distances(costs[good]),
        )


def _screened(
    block: Block, first: int, stop: int, scorer: DtwScorer, threshold: Threshold
) -> Array:
    """The samples from `first` up to `stop` at which the lower bounds leave a window a chance."""
    values = read_only(block.stretch.values[:, first : stop + scorer.points - 1])
    firsts = first + scorer.screen(values, scorer.max_cost(threshold.score), threshold.cancelled)
    if block.stretch.positions.size:
        firsts = np.union1d(firsts, _uneven_windows(block, first, stop, scorer.points))
    return firsts


def _uneven_windows(block: Block, first: int, stop: int, points: int) -> Array:
    """The starts for which the screen, which takes samples to be a step apart, says nothing."""
    steps = np.diff(block.stretch.positions)
    odd_before = np.concatenate([[0], np.cumsum(steps != 1), np.full(points + 1, len(steps) + 1)])
    starts = np.arange(first, stop)
    # A short step just after the window could bring one more sample into it.
    return np.asarray(starts[odd_before[starts + points] > odd_before[starts]])
