"""The windows that look like one shape, at many lengths, each averaged into a few points.

Probes (see `probes`) say roughly where to look, and `kernels.refine` turns them into windows whose
ends lie on samples.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Limits
from ..kernels.refine import (
    MEMO_SIZE,
    MOST_PER_PROBE,
    UNPLACED,
    Judge,
    Probes,
    Scored,
    refine_probes,
)
from ..series import Array
from .chunks import Chunk, Loaded
from .ladder import ladder, scored
from .plan import Model, Plan
from .probes import Prober
from .scorer import Scorer
from .scratch import Scratch
from .shape import BASE_RESOLUTION
from .tasks import Bar

BINS_PER_RUNG = 4  # How much longer each rung of the ladder is than the last.
STEP_PENALTY = 0.125  # For each step of the path off the diagonal: free warping flatters noise.
_BUFFER_SIZE = 64 * MOST_PER_PROBE


def fineness(points: int) -> float:
    return max(points / BASE_RESOLUTION, 1)


class Found(NamedTuple):
    windows: Scored  # Those that reach the bar, some more than once.
    floors: Array  # Of the probe that found each.
    probes: Probes  # Each where it came to rest.


class Finder:
    def __init__(self, plan: Plan, model: Model, points: int) -> None:
        self.model, self.limits, self._scratch = model, plan.limits, Scratch()
        bins, is_example = model.shape.averaged(points), plan.is_example(model)
        self.scorer = Scorer.of(bins, plan.method, STEP_PENALTY, is_example)
        self.scorer.saturates = plan.has_second_look and plan.method.normalize == "z"
        ratio = 1 + BINS_PER_RUNG / BASE_RESOLUTION / fineness(points)
        self.lengths = lengths = ladder(plan, ratio, model.own_length)
        self.prober = Prober(
            model.shape, plan.limits, self.scorer, ratio if len(lengths) > 1 else 1.0
        )
        self.has_second_look = plan.has_second_look
        self.climbs = True
        self.own_rung = None
        if model.own_length and lengths[0] < model.own_length < lengths[-1]:
            self.own_rung = float(lengths[np.abs(lengths - model.own_length).argmin()])

    def find(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Found | None:
        ceiling = self.scorer.ceiling
        seen = self.prober.sight(chunk, loaded, self.own_rung, ceiling(bar.score), bar.stop)
        if seen is None:
            return None
        every = [seen.ordinary]
        if not self.climbs:  # A first guess takes only the best probes, where they stand.
            every = [Probes(*(column[seen.ordinary.climbs] for column in seen.ordinary))]  # type: ignore[arg-type]
            every[0].climbs[:] = False

        # Warping forgives a shift of whole bins, so it has a false summit at each. A near-copy
        # is lined up without warping instead, and only the window where that ends is scored.
        # With one sharp feature, both ends at once can stall, so the own length is tried alone.
        own_length = self.limits._replace(
            shortest=self.own_rung or 0.0, longest=self.own_rung or 0.0
        )
        for copies, limits in ((seen.copies, self.limits), (seen.copies_of_own_length, own_length)):
            if copies is not None and len(copies.starts):
                self.refine(loaded, limits, copies, self.prober.rigid, lambda: -1.0, bar.stop)
                copies.climbs[:] = False
                every.append(copies)

        probes = (
            every[0] if len(every) == 1 else Probes(*map(np.concatenate, zip(*every, strict=True)))
        )
        found = self.refine(
            loaded, self.limits, probes, self.scorer, lambda: ceiling(bar.score), bar.stop
        )
        return found if len(found.floors) else None

    def refine(
        self,
        loaded: Loaded,
        limits: Limits,
        probes: Probes,
        scorer: Scorer,
        ceiling: Callable[[], float],
        stop: Array,
    ) -> Found:
        """The `ceiling` may fall while this works."""
        trim = (self.scorer.points - scorer.points) // 2
        sizes = (MEMO_SIZE, DOUBLE_LANES, _BUFFER_SIZE)
        memo, batch, out = self._scratch.kept("buffers", lambda: [scored(size) for size in sizes])
        judge = Judge(scorer.template, scorer.scaling, trim, not self.has_second_look, memo)
        judge.memo.firsts[:] = UNPLACED
        work, resume = scorer.workspace(stop), 0
        parts, floors, spare = [], [np.empty(0)], self._scratch.array("floors", _BUFFER_SIZE)
        while resume < len(probes.starts):
            resume, found = refine_probes(
                loaded.stretch,
                limits,
                judge,
                work,
                probes,
                resume,
                ceiling(),
                batch,
                out,
                spare,
            )
            if found:
                parts.append(out.take(np.arange(found)))
                floors.append(spare[:found].copy())
        return Found(merged(parts), np.concatenate(floors), probes)


def merged(parts: list[Scored]) -> Scored:
    if len(parts) < 2:
        return parts[0] if parts else scored(0)
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))
