"""The default search: DTW between the PAA of a pattern and of windows at many lengths."""

import copy
import math
from dataclasses import replace

import numpy as np

from ..kernels.climb.records import Scored
from ..model.methods import DTW
from ..model.series import Array
from ..model.windows import NO_CANDIDATES
from ..scoring.default import needs_rescoring
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import MemorySource
from .finder import Finder, fineness
from .grid import in_groups
from .matcher import Matcher, Sieve, Threshold, Trial
from .pinned import Ends
from .probes import probe_bins
from .rescoring import Rescorer

# Finer bins would only redraw the line between two samples.
MOST_BINS_PER_SAMPLE = 8

GUESS_WINDOWS = 500  # For each match wanted.
FEWEST_GUESS_WINDOWS = 10
PROBES_PER_CHUNK = 1_000_000


def resolution_of(plan: Plan) -> int:
    """The bins of the PAA: the pattern's own, unless those are far finer than any samples."""
    assert isinstance(plan.method, DTW)
    if plan.method.resolution != "auto":
        return int(plan.method.resolution or 0)
    samples = max(plan.limits.shortest + 1, plan.limits.min_samples)
    own = max(fitted.shape.resolution for fitted in plan.like)
    return int(min(own, max(BASE_RESOLUTION, MOST_BINS_PER_SAMPLE * samples)))


class DefaultMatcher(Matcher):
    """Probes and climbs for each pattern, and rescores what they find."""

    def __init__(self, plan: Plan) -> None:
        self.plan, points = plan, resolution_of(plan)
        self.finders = [Finder(plan, fitted, points) for fitted in plan.like]
        self.can_pack = plan.fits_a_pack
        self.rescorer = None
        if needs_rescoring(plan):
            unlike = [Finder(plan, fitted, points) for fitted in plan.unlike]
            self.rescorer = Rescorer(plan, self.finders, unlike)
        lengths = np.unique(np.concatenate([finder.lengths for finder in self.finders]))
        self.groups = [
            LengthGroup(
                part,
                chunk_rows=PROBES_PER_CHUNK
                / fineness(points)
                / float(np.sum(probe_bins(points) / part)),
                uses_blocks=plan.uses_blocks(part, points),
            )
            for part in in_groups(lengths, plan)
        ]

    def horizon(self, longest: float) -> float:
        own = max(super().horizon(longest), self.finders[0].prober.horizon(longest))
        return own + longest * (self.rescorer.reach if self.rescorer else 0)

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """The score that one length reaches in the first part of a long series.

        Without it the first chunks, which have no threshold, cost much and cannot share the cores.
        """
        group, size = self.groups[0], source.axis.size
        if len(self.groups) > 1 or len(group.lengths) < 4:
            return -math.inf
        middles = np.unique([f.lengths[len(f.lengths) // 2] for f in self.finders])
        rows, one_length = int(GUESS_WINDOWS * top * max(middles[0], 1)), copy.copy(self)
        if size < 2 * rows:
            if not self.rescorer or size * GUESS_WINDOWS < FEWEST_GUESS_WINDOWS * rows:
                return -math.inf
            rows, one_length.finders = size, [copy.copy(f) for f in self.finders]
            for finder in one_length.finders:
                finder.climbs = False
        one_length.groups = [replace(group, lengths=middles, chunk_rows=4 * rows)]
        found = trial(
            MemorySource(source.head, replace(source.axis, size=rows)), one_length, top, True
        )
        return float(found["score"][-1]) if len(found) == top else -math.inf

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        again = self.rescorer
        parts = [
            again.rescored(finder, block, found, threshold) if again else found.windows
            for finder in self.finders
            if (found := finder.find(chunk, block, threshold, passes))
        ]
        return self.finders[0].as_table(block, Scored.joined(parts)) if parts else NO_CANDIDATES

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        again, parts = self.rescorer, []
        for finder in self.finders:
            max_cost = finder.scorer.max_cost(threshold.score)
            found = finder.ending_at(ends, block, max_cost, threshold.cancelled)
            parts.append(
                again.rescored(finder, block, found, threshold) if again else found.windows
            )
        return self.finders[0].as_table(block, Scored.joined(parts))
