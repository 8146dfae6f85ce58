"""Exact mode, in which every start at every whole length is a candidate, at full resolution.

Lower bounds rule out most windows (`scoring/lower_bounds.py`), and DTW scores the rest. The bounds
take samples to lie one step apart, so windows on uneven samples always go on to DTW.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.climb.state import Scored
from ..kernels.cost.full_resolution import score_starts
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..kernels.window_limits import GAP_FLOOR, GAP_SHARE, NO_WINDOW
from ..model.arrays import read_only
from ..model.series import Array, Series
from ..model.windows import joined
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

# Exact mode refuses a duration that holds more whole lengths than this.
MAX_LENGTHS = 1000
# Exact mode refuses windows of this many rows or more.
MAX_POINTS = 200_000
# A chunk has about this many windows, of all lengths together.
WINDOWS_PER_CHUNK = 1 << 18
# A first guess comes from a copy of the series so coarse that a window has about this many points.
COARSE_POINTS = 16
# There is no first guess unless that copy is at least this many times as coarse as the series.
LEAST_COARSENING = 8


class _FixedLength(NamedTuple):
    """One length of window, with the limits that allow only it, and the pattern resampled to it."""

    limits: Limits
    scorer: DtwScorer

    @classmethod
    def of(cls, plan: Plan, length: float) -> "_FixedLength":
        points = max(math.floor(length + TOLERANCE), 1) + 1
        scorer = DtwScorer.of(plan.shape.sampled(points), plan.method)
        return cls(plan.limits._replace(shortest=length, longest=length), scorer)

    def screened(self, block: Block, first: int, stop: int, threshold: Threshold) -> Array:
        """The samples from `first` up to `stop` at which the bounds leave a window a chance."""
        points = self.scorer.points
        values = read_only(block.stretch.values[:, first : stop + points - 1])
        max_cost = self.scorer.max_cost(threshold.score)
        firsts = first + self.scorer.screen(values, max_cost, threshold.cancelled)
        if block.stretch.positions.size:
            firsts = np.union1d(firsts, _uneven_windows(block, first, stop, points))
        return firsts

    def scored(
        self, block: Block, firsts: Array, threshold: Threshold, lasts: Array | None = None
    ) -> Array:
        """A table of the candidates among the windows that start at `firsts`, which it overwrites.

        Unless their `lasts` are given, the kernel finds them.
        """
        if lasts is None:
            lasts = np.full_like(firsts, NO_WINDOW)
        costs = np.empty(len(firsts))
        usable_count = score_starts(
            block.stretch,
            self.limits,
            self.scorer.template,
            self.scorer.scaling,
            self.scorer.workspace(threshold.cancelled),
            self.scorer.max_cost(threshold.score),
            firsts,
            lasts,
            costs,
        )
        within_cutoff = np.flatnonzero(costs[:usable_count] < math.inf)
        return self.scorer.table(block, Scored(firsts, lasts, costs).take(within_cutoff))


class ExactMatcher(Matcher):
    """Screens every window with lower bounds, and scores those that are left. Thread-safe."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan, can_pack=plan.fits_a_pack)
        lengths = _whole_lengths(plan)
        self._group = LengthGroup(lengths, chunk_rows=WINDOWS_PER_CHUNK / len(lengths))
        self._fixed_lengths = [_FixedLength.of(plan, length) for length in lengths.tolist()]

    @property
    def groups(self) -> list[LengthGroup]:
        return [self._group]

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        if chunk.rows is None:
            first, stop = block.samples_before(np.array([chunk.start, chunk.stop]))
        else:
            # A chunk of a pack takes whole series, so all of its block belongs to it.
            first = 0
            stop = len(block)
        tables = []
        for fixed in self._fixed_lengths:
            firsts = fixed.screened(block, first, stop, threshold)
            tables.append(fixed.scored(block, firsts, threshold))
        return joined(tables)

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        all_ends = np.arange(len(ends.samples))
        tables = []
        for fixed in self._fixed_lengths:
            lengths = np.full(len(all_ends), fixed.limits.longest)
            firsts, lasts = ends.windows(fixed.limits, all_ends, lengths)
            is_window = firsts != NO_WINDOW
            firsts = firsts[is_window]
            lasts = lasts[is_window]

            # The bounds take every start in turn, so they pay only if many samples start a window.
            if len(firsts) and 4 * len(firsts) > firsts[-1] - firsts[0]:
                survivors = fixed.screened(block, firsts[0], firsts[-1] + 1, threshold)
                is_uneven = lasts - firsts + 1 != fixed.scorer.points
                has_a_chance = np.isin(firsts, survivors) | is_uneven
                firsts = firsts[has_a_chance]
                lasts = lasts[has_a_chance]
            tables.append(fixed.scored(block, firsts, threshold, lasts))
        return joined(tables)

    def lead(self, longest: float) -> float:
        """Nothing climbs here, so a window starts just where it is first tried."""
        return 0.0

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """A threshold from the exact scores near the best matches in a much coarser series."""
        longest = self._fixed_lengths[-1]
        factor = longest.scorer.points // COARSE_POINTS
        has_room = source.axis.size >= 4 * top * longest.limits.longest
        if isinstance(source.axis, PackAxis) or factor < LEAST_COARSENING or not has_room:
            return -math.inf

        coarse_source = _coarsened(source, factor)
        coarse_plan = _coarse_plan(self.plan, coarse_source, longest.scorer.points // factor)
        coarse_matches = trial(coarse_source, ExactMatcher(coarse_plan), 2 * top + 1, False)
        scores = [
            self._best_score_near(source, coarse_row, factor)
            for coarse_row in coarse_matches["first"]
        ]
        return float(sorted(scores)[-top]) if len(scores) >= top else -math.inf

    def _best_score_near(self, source: MemorySource, coarse_row: int, factor: int) -> float:
        """The best score of a vector's worth of the longest windows, around a coarse row."""
        axis = source.axis
        rows = np.linspace(coarse_row - 1, coarse_row + 1, DOUBLE_LANES) * factor
        starts = axis.positions(rows.clip(0, axis.size - 1).astype(np.int64))
        block = source.block(Chunk(self._group, starts[0], starts[-1], 0.0), self.plan.limits)
        firsts = block.samples_before(starts)
        firsts = firsts[firsts < len(block)]
        table = self._fixed_lengths[-1].scored(block, firsts, Threshold(-math.inf))
        return float(table["score"].max(initial=-math.inf))


def _whole_lengths(plan: Plan) -> Array:
    """The whole numbers of steps that a plan allows or, if there is none, just its longest."""
    shortest = math.ceil(plan.limits.shortest - TOLERANCE)
    longest = math.floor(plan.longest + TOLERANCE)
    lengths = range(shortest, longest + 1)
    if len(lengths) > MAX_LENGTHS or plan.longest >= MAX_POINTS:
        raise ShapegrepError(
            f"exact mode is limited to {MAX_LENGTHS:,} different lengths of up to "
            f"{MAX_POINTS:,} rows: give a narrower `duration`, or use the default search"
        )
    return np.array(lengths if lengths else [plan.longest], dtype=float)


def _uneven_windows(block: Block, first: int, stop: int, points: int) -> Array:
    """The samples from `first` up to `stop` that start a window with a step of unusual length."""
    steps = np.diff(block.stretch.positions)
    # Every step past the end of the block counts as uneven.
    past_the_end = np.full(points + 1, len(steps) + 1)
    uneven_steps_before = np.concatenate([[0], np.cumsum(steps != 1), past_the_end])
    starts = np.arange(first, stop)
    # The step after a window counts too, since a short one could bring one more sample into it.
    is_uneven = uneven_steps_before[starts + points] > uneven_steps_before[starts]
    return np.asarray(starts[is_uneven])


def _coarsened(source: MemorySource, factor: int) -> MemorySource:
    """The means of each `factor` rows of a source."""
    columns = source.head.columns
    whole_rows = len(columns) // factor * factor
    runs = columns[:whole_rows].reshape(-1, factor, columns.shape[1])
    with np.errstate(invalid="ignore", over="ignore"):
        means = np.einsum("ijk->ik", runs, dtype=float) / factor
    return MemorySource.of(Series(means))


def _coarse_plan(plan: Plan, coarse_source: MemorySource, points: int) -> Plan:
    """The plan that seeks the same pattern in a coarsened source, in windows of so many points."""
    shape = Shape(np.arange(float(points)), plan.shape.averaged(points), is_sketch=False)
    limits = Limits(
        shortest=points - 1.0,
        longest=points - 1.0,
        may_fall_short=False,
        gap_share=GAP_SHARE,
        gap_floor=GAP_FLOOR,
        min_samples=2,
        ample_samples=0,
    )
    return Plan(
        query=plan.query,
        like=(FittedPattern(shape, None),),
        unlike=(),
        limits=limits,
        step=1.0,
        extent=coarse_source.axis.size - 1.0,
    )
