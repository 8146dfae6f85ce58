"""The default search: what each example's `Finder` finds, as `Likeness` scores it."""

import copy
import math
from dataclasses import replace

import numpy as np

from ..conditions import Tally
from ..kernels.refine import REACH_SHARE
from ..series import Array
from .chunks import BLOCK_ROWS, Band, Chunk, Loaded
from .finder import Finder, fineness, merged
from .ladder import in_bands
from .likeness import Likeness
from .plan import Plan
from .scan import scan
from .selector import NO_CANDIDATES, candidates
from .shape import BASE_RESOLUTION
from .tasks import Bar

MOST_BINS_PER_SAMPLE = 8
GUESS_WINDOWS = 500  # For each match wanted.
FEWEST_GUESS_WINDOWS = 10
PROBES_PER_CHUNK = 2_000_000


def auto_resolution(plan: Plan) -> int:
    """The pattern's own, unless that is far finer than the samples of the shortest window."""
    samples = max(plan.limits.shortest + 1, plan.limits.min_samples)
    own = max(model.shape.resolution for model in plan.like)
    return int(min(own, max(BASE_RESOLUTION, MOST_BINS_PER_SAMPLE * samples)))


class ReducedMatcher:
    def __init__(self, plan: Plan, points: int) -> None:
        self.finders = [Finder(plan, model, points) for model in plan.like]
        self.reach = max(REACH_SHARE, self.finders[0].prober.rival_reach)
        self.likeness = None
        if plan.has_second_look:
            unlike = [Finder(plan, model, points) for model in plan.unlike]
            self.likeness = Likeness(plan, self.finders, unlike)
            self.reach += self.likeness.reach
        lengths = np.unique(np.concatenate([finder.lengths for finder in self.finders]))
        self.bands = [
            Band(
                part,
                chunk_rows=PROBES_PER_CHUNK / fineness(points) / float(np.sum(points / part)),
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
        middles = np.unique([f.lengths[len(f.lengths) // 2] for f in self.finders])
        rows = int(GUESS_WINDOWS * plan.top * max(middles[0], 1))
        one_length = copy.copy(self)
        if plan.axis.size < 2 * rows:
            if not self.likeness or plan.axis.size * GUESS_WINDOWS < FEWEST_GUESS_WINDOWS * rows:
                return -math.inf
            rows, one_length.finders = plan.axis.size, [copy.copy(f) for f in self.finders]
            for finder in one_length.finders:
                finder.climbs = False
        one_length.bands = [replace(band, lengths=middles, chunk_rows=4 * rows)]
        head = replace(plan, axis=replace(plan.axis, size=rows), tally=Tally())
        found, _ = scan(head, one_length, lambda done: None)
        return float(found["score"][-1]) if len(found) == plan.top else -math.inf

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        parts = []
        for finder in self.finders:
            own = chunk if len(self.finders) == 1 else _on_ladder_of(finder, chunk)
            if len(own.band.lengths) and (found := finder.find(own, loaded, bar)):
                again = self.likeness
                parts.append(again.rescored(finder, loaded, found, bar) if again else found.windows)
        if not parts:
            return NO_CANDIDATES
        (firsts, lasts, costs), scorer = merged(parts), self.finders[0].scorer
        rows = loaded.rows(firsts), loaded.rows(lasts)
        return candidates(*rows, scorer.scores(costs), scorer.distances(costs))


def _on_ladder_of(finder: Finder, chunk: Chunk) -> Chunk:
    lengths = np.intersect1d(chunk.band.lengths, finder.lengths)
    return replace(chunk, band=replace(chunk.band, lengths=lengths))
