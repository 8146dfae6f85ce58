"""Exact mode: every offset of every whole length, at full resolution."""

import math

import numpy as np

from ..errors import ShapegrepError
from ..kernels.exact import score_starts
from ..kernels.windows import TOLERANCE
from ..series import Array
from .chunks import Band, Chunk, Loaded, read_only
from .plan import Plan
from .scan import Bar
from .scorer import Scorer
from .selector import candidates, joined

MAX_LENGTHS = 1000
MAX_POINTS = 200_000
WINDOWS_PER_CHUNK = 1 << 17


class ExactMatcher:
    def __init__(self, plan: Plan) -> None:
        self.limits = plan.limits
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
            Scorer(plan.shape.sampled(max(math.floor(length + TOLERANCE), 1) + 1), plan.method)
            for length in lengths
        ]
        self.bands = [Band(lengths, chunk_rows=WINDOWS_PER_CHUNK / len(lengths))]

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        first, stop = loaded.samples_before(np.array([chunk.start, chunk.stop]))
        tables = []
        for length, scorer in zip(chunk.band.lengths, self.scorers, strict=True):
            values = read_only(loaded.stretch.values[:, first : stop + scorer.points - 1])
            firsts = first + scorer.screen(values, scorer.ceiling(bar.score), bar.stop)
            if loaded.stretch.positions.size:
                firsts = np.union1d(firsts, _uneven_windows(loaded, first, stop, scorer.points))
            tables.append(self.score(loaded, firsts, float(length), scorer, bar))
        return joined(tables)

    def score(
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


def _uneven_windows(loaded: Loaded, first: int, stop: int, points: int) -> Array:
    """The starts for which the screen, which takes samples to be a step apart, says nothing."""
    steps = np.diff(loaded.stretch.positions)
    odd_before = np.concatenate([[0], np.cumsum(steps != 1), np.full(points + 1, len(steps) + 1)])
    starts = np.arange(first, stop)
    # A short step just after the window could bring one more sample into it.
    return np.asarray(starts[odd_before[starts + points] > odd_before[starts]])
