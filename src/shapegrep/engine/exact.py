"""Exact mode: every offset of every whole length, at full resolution."""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Tests
from ..errors import ShapegrepError
from ..kernels.exact import score_starts
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..kernels.windows import GAP_FLOOR, GAP_SHARE, TOLERANCE
from ..series import Array, Series
from .axis import Axis, PackAxis
from .chunks import Band, Chunk, Loaded, load, read_only
from .plan import Plan
from .scan import scan
from .scorer import Scorer
from .selector import candidates, joined
from .shape import Shape
from .tasks import Bar

COARSE_POINTS = 16
MAX_LENGTHS = 1000
MAX_POINTS = 200_000
WINDOWS_PER_CHUNK = 1 << 18


class ExactMatcher:
    def __init__(self, plan: Plan) -> None:
        self.limits, self.reach = plan.limits, 0.0
        longest = min(plan.limits.longest, plan.axis.extent)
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
            Scorer.of(plan.shape.sampled(max(math.floor(length + TOLERANCE), 1) + 1), plan.method)
            for length in lengths
        ]
        self.bands = [Band(lengths, chunk_rows=WINDOWS_PER_CHUNK / len(lengths))]

    def guess(self, plan: Plan) -> float:
        """A bar to start from: the scores near the best places in a much coarser copy."""
        scorer, length = self.scorers[-1], float(self.bands[0].lengths[-1])
        factor = scorer.points // COARSE_POINTS
        if isinstance(plan.axis, PackAxis):
            return -math.inf
        if plan.top is None or factor < 12 or plan.axis.size < 4 * plan.top * length:
            return -math.inf
        coarse = _coarser(plan, factor, scorer.points // factor, top=2 * plan.top + 1)
        scores = []
        for place in scan(coarse, ExactMatcher(coarse), lambda done: None)[0]["first"]:
            rows = np.linspace(place - 1, place + 1, DOUBLE_LANES) * factor
            starts = plan.axis.positions(rows.clip(0, plan.axis.size - 1).astype(np.int64))
            chunk = Chunk(self.bands[0], starts[0], starts[-1], 0.0)
            loaded = load(plan.series.columns, plan.axis, self.limits, chunk)
            firsts = loaded.samples_before(starts)
            near = self._score(loaded, firsts[firsts < len(loaded)], length, scorer, Bar(-math.inf))
            scores.append(near["score"].max(initial=-math.inf))
        return float(sorted(scores)[-plan.top]) if len(scores) >= plan.top else -math.inf

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        first, stop = 0, len(loaded)
        if chunk.rows is None:
            first, stop = loaded.samples_before(np.array([chunk.start, chunk.stop]))
        tables = []
        for length, scorer in zip(chunk.band.lengths, self.scorers, strict=True):
            values = read_only(loaded.stretch.values[:, first : stop + scorer.points - 1])
            firsts = first + scorer.screen(values, scorer.ceiling(bar.score), bar.stop)
            if loaded.stretch.positions.size:
                firsts = np.union1d(firsts, _uneven_windows(loaded, first, stop, scorer.points))
            tables.append(self._score(loaded, firsts, float(length), scorer, bar))
        return joined(tables)

    def _score(
        self, loaded: Loaded, firsts: Array, length: float, scorer: Scorer, bar: Bar
    ) -> Array:
        """The candidates among the windows that start at the samples `firsts`."""
        lasts, costs = np.empty_like(firsts), np.empty(len(firsts))
        found = score_starts(
            loaded.stretch,
            self.limits._replace(shortest=length, longest=length),
            scorer.template,
            scorer.scaling,
            scorer.workspace(bar.stop),
            scorer.ceiling(bar.score),
            firsts,
            lasts,
            costs,
        )
        good = np.flatnonzero(costs[:found] < math.inf)
        return candidates(
            loaded.rows(firsts[good]),
            loaded.rows(lasts[good]),
            scorer.scores(costs[good]),
            scorer.distances(costs[good]),
        )


def _coarser(plan: Plan, factor: int, points: int, top: int) -> Plan:
    """The search for `points` means of `factor` rows each."""
    columns = plan.series.columns
    groups = columns[: len(columns) // factor * factor].reshape(-1, factor, columns.shape[1])
    with np.errstate(invalid="ignore", over="ignore"):
        means = np.einsum("ijk->ik", groups, dtype=float) / factor
    return replace(
        plan,
        series=Series(means),
        axis=Axis(len(means)),
        like=(
            plan.like[0]._replace(
                shape=Shape(np.arange(float(points)), plan.shape.averaged(points), False),
                own_length=None,
            ),
        ),
        limits=Limits(points - 1.0, points - 1.0, False, GAP_SHARE, GAP_FLOOR, 2, 0),
        top=top,
        min_score=-math.inf,
        prefilters=Tests(),
        rules=Tests(),
    )


def _uneven_windows(loaded: Loaded, first: int, stop: int, points: int) -> Array:
    """The starts for which the screen, which takes samples to be a step apart, says nothing."""
    steps = np.diff(loaded.stretch.positions)
    odd_before = np.concatenate([[0], np.cumsum(steps != 1), np.full(points + 1, len(steps) + 1)])
    starts = np.arange(first, stop)
    # A short step just after the window could bring one more sample into it.
    return np.asarray(starts[odd_before[starts + points] > odd_before[starts]])
