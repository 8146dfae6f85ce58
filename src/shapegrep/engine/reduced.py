"""The default search: many lengths, each window averaged into a few points.

Probes (see `probes`) say roughly where to look, and `kernels.refine` turns them into candidates
whose ends lie on samples.
"""

import copy
import math
from dataclasses import replace

import numpy as np

from ..conditions import Tally
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..kernels.refine import (
    MEMO_SIZE,
    MOST_PER_PROBE,
    REACH_SHARE,
    UNPLACED,
    Judge,
    Probes,
    refine_probes,
)
from ..series import Array
from .chunks import BLOCK_ROWS, Band, Chunk, Loaded
from .ladder import in_bands, ladder, scored
from .plan import Plan
from .probes import Prober
from .scan import scan
from .scorer import Scorer
from .scratch import Scratch
from .selector import NO_CANDIDATES, candidates, joined
from .shape import BASE_RESOLUTION
from .tasks import Bar

BINS_PER_RUNG = 4  # How much longer each rung of the ladder is than the last.
MOST_BINS_PER_SAMPLE = 8
STEP_PENALTY = 0.125  # For each step of the path off the diagonal: free warping flatters noise.
GUESS_WINDOWS = 500  # For each match wanted.
PROBES_PER_CHUNK = 2_000_000
_BUFFER_SIZE = 64 * MOST_PER_PROBE


def auto_resolution(plan: Plan) -> int:
    """The pattern's own, unless that is far finer than the samples of the shortest window."""
    samples = max(plan.limits.shortest + 1, plan.limits.min_samples)
    return int(min(plan.shape.resolution, max(BASE_RESOLUTION, MOST_BINS_PER_SAMPLE * samples)))


class ReducedMatcher:
    def __init__(self, plan: Plan, points: int) -> None:
        self.limits, self._scratch = plan.limits, Scratch()
        self.scorer = Scorer.of(plan.shape.averaged(points), plan.method, STEP_PENALTY)
        fineness = max(points / BASE_RESOLUTION, 1)
        ratio = 1 + BINS_PER_RUNG / BASE_RESOLUTION / fineness
        lengths = ladder(plan, ratio)
        self.prober = Prober(plan, self.scorer, ratio if len(lengths) > 1 else 1.0)
        self.reach = max(REACH_SHARE, self.prober.rival_reach)
        self.own_rung = None
        if plan.own_length and lengths[0] < plan.own_length < lengths[-1]:
            self.own_rung = float(lengths[np.abs(lengths - plan.own_length).argmin()])
        self.bands = [
            Band(
                part,
                chunk_rows=PROBES_PER_CHUNK / fineness / float(np.sum(points / part)),
                uses_blocks=part[-1] / points > 4 * BLOCK_ROWS,
            )
            for part in in_bands(lengths)
        ]

    def guess(self, plan: Plan) -> float:
        """A bar to start from: what one length finds in the first part of a long series.

        Without it the first chunks, which have no bar, cost much and cannot share the cores.
        """
        band = self.bands[0]
        if plan.top is None or len(self.bands) > 1 or len(band.lengths) < 4:
            return -math.inf
        length = band.lengths[[len(band.lengths) // 2]]
        rows = int(GUESS_WINDOWS * plan.top * max(length[0], 1))
        if plan.axis.size < 2 * rows:
            return -math.inf
        one_length = copy.copy(self)
        one_length.bands = [replace(band, lengths=length, chunk_rows=4 * rows)]
        head = replace(plan, axis=replace(plan.axis, size=rows), tally=Tally())
        found, _ = scan(head, one_length, lambda done: None)
        return float(found["score"][-1]) if len(found) == plan.top else -math.inf

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        seen = self.prober.sight(
            chunk, loaded, self.own_rung, self.scorer.ceiling(bar.score), bar.stop
        )
        if seen is None:
            return NO_CANDIDATES
        probes = [seen.ordinary]

        # Warping forgives a shift of whole bins, so it has a false summit at each. A near-copy
        # is lined up without warping instead, and only the window where that ends is scored.
        # With one sharp feature, both ends at once can stall, so the own length is tried alone.
        own_length = self.limits._replace(
            shortest=self.own_rung or 0.0, longest=self.own_rung or 0.0
        )
        for copies, limits in ((seen.copies, self.limits), (seen.copies_of_own_length, own_length)):
            if copies is not None and len(copies.starts):
                self._refine(loaded, limits, copies, self.prober.rigid, Bar(1.0, bar.stop))
                copies.climbs[:] = False
                probes.append(copies)

        together = (
            probes[0]
            if len(probes) == 1
            else Probes(*map(np.concatenate, zip(*probes, strict=True)))
        )
        return self._refine(loaded, self.limits, together, self.scorer, bar)

    def _refine(
        self, loaded: Loaded, limits: Limits, probes: Probes, scorer: Scorer, bar: Bar
    ) -> Array:
        if not len(probes.starts):
            return NO_CANDIDATES
        trim = (self.scorer.points - scorer.points) // 2
        sizes = (MEMO_SIZE, DOUBLE_LANES, _BUFFER_SIZE)
        memo, batch, out = self._scratch.kept("buffers", lambda: [scored(size) for size in sizes])
        judge = Judge(scorer.template, scorer.scaling, trim, memo)
        judge.memo.firsts[:] = UNPLACED
        work, tables, resume = scorer.workspace(bar.stop), [], 0
        while resume < len(probes.starts):
            ceiling = scorer.ceiling(bar.score)
            resume, found = refine_probes(
                loaded.stretch, limits, judge, work, probes, resume, ceiling, batch, out
            )
            if not found:
                continue
            firsts, lasts, costs = (part[:found] for part in out)
            rows = loaded.rows(firsts), loaded.rows(lasts)
            tables.append(candidates(*rows, scorer.scores(costs), scorer.distances(costs)))
        return joined(tables)
