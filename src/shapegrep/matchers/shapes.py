"""The default search, which compares shapes by DTW between their PAAs, at many lengths.

Each pattern has a finder, which probes for it and climbs to its best windows. If the plan has
several patterns or any counter-example, those windows are then rescored against all of them.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..kernels.climb.state import Scored
from ..model.series import Array
from ..model.windows import NO_CANDIDATES
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..scoring.shape_cost import PatternScorer, needs_rescoring
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import MemorySource
from .climbing import Climber
from .finder import Finder, resolution_of
from .gates import probe_bins
from .grid import in_groups
from .matcher import Matcher, Sieve, Threshold, Trial
from .pinned import Ends
from .pinned_finder import PinnedFinder, pinned_finder
from .rescoring import Rescorer, ShiftingRescorer

# A chunk has about this many probes of the usual resolution.
PROBES_PER_CHUNK = 1_000_000
# The trial for a first guess searches room for this many windows, for each match that is wanted.
GUESS_WINDOWS = 500
# A series with room for fewer windows than this, for each match that is wanted, gets no trial.
FEWEST_GUESS_WINDOWS = 10


class DefaultMatcher(Matcher):
    """Probes and climbs for each pattern, and rescores what it finds. Thread-safe."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan, can_pack=plan.fits_a_pack)
        self._points = resolution_of(plan)
        self._scorers = [PatternScorer(plan, pattern, self._points) for pattern in plan.like]
        self._climbers = [Climber(scorer, plan.limits) for scorer in self._scorers]

    @cached_property
    def groups(self) -> list[LengthGroup]:
        all_lengths = np.unique(np.concatenate([finder.lengths for finder in self._finders]))
        groups = []
        for lengths in in_groups(all_lengths, self.plan):
            probes_per_row = float(np.sum(probe_bins(self._points) / lengths))
            fineness = max(self._points / BASE_RESOLUTION, 1)
            chunk_rows = PROBES_PER_CHUNK / fineness / probes_per_row
            uses_blocks = self.plan.uses_blocks(lengths, self._points)
            groups.append(LengthGroup(lengths, chunk_rows, uses_blocks))
        return groups

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        return self.candidates_of(self._finders, chunk, block, threshold, passes)

    def candidates_of(
        self,
        finders: list[Finder],
        chunk: Chunk,
        block: Block,
        threshold: Threshold,
        passes: Sieve | None,
    ) -> Array:
        """A table of the chunk's candidates, as some finders for the plan's patterns find them."""
        found = []
        for finder in finders:
            climbs = finder.find(chunk, block, threshold, passes)
            if climbs is None:
                continue
            if self._rescorer is None:
                found.append(climbs.windows)
            else:
                found.append(self._rescorer.rescored(block, climbs, finder.scorer, threshold))
        return self._table(block, found)

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        rescorer = self._pinned_rescorer
        found = []
        for finder in self._pinned_finders:
            max_cost = finder.scorer.max_cost(threshold.score)
            climbs = finder.find(ends, block, max_cost, threshold.cancelled)
            if rescorer is None:
                found.append(climbs.windows)
            else:
                found.append(rescorer.rescored(block, climbs, finder.scorer, threshold))
        return self._table(block, found)

    def horizon(self, longest: float) -> float:
        horizon = max(super().horizon(longest), self._finders[0].horizon(longest))
        if self._rescorer is not None:
            horizon += longest * self._rescorer.reach
        return horizon

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """The score that the middle length of each grid reaches in the first part of a long series.

        Without it the first chunks, which have no threshold, cost much and cannot share the cores.
        A shorter series gets a trial only if windows need rescoring, which costs most when there is
        no threshold. That trial covers the whole series, and saves its time by not climbing.
        """
        group = self.groups[0]
        if len(self.groups) > 1 or len(group.lengths) < 4:
            return -math.inf
        lengths = np.unique([finder.lengths[len(finder.lengths) // 2] for finder in self._finders])
        wanted_rows = int(GUESS_WINDOWS * top * max(lengths[0], 1))
        size = source.axis.size
        has_enough_windows = size * GUESS_WINDOWS >= FEWEST_GUESS_WINDOWS * wanted_rows

        if size >= 2 * wanted_rows:
            rows = wanted_rows
            finders = self._finders
        elif needs_rescoring(self.plan) and has_enough_windows:
            rows = size
            finders = [Finder(self.plan, climber, climbs=False) for climber in self._climbers]
        else:
            return -math.inf

        first_part = MemorySource(source.head, replace(source.axis, size=rows))
        matcher = _TrialMatcher(self, finders, replace(group, lengths=lengths, chunk_rows=4 * rows))
        matches = trial(first_part, matcher, top, True)
        return float(matches["score"][-1]) if len(matches) == top else -math.inf

    def _table(self, block: Block, found: list[Scored]) -> Array:
        if not found:
            return NO_CANDIDATES
        return self._scorers[0].table(block, Scored.joined(found))

    @cached_property
    def _finders(self) -> list[Finder]:
        return [Finder(self.plan, climber) for climber in self._climbers]

    @cached_property
    def _rescorer(self) -> ShiftingRescorer | None:
        return ShiftingRescorer(self.plan, self._scorers) if needs_rescoring(self.plan) else None

    @cached_property
    def _pinned_finders(self) -> list[PinnedFinder]:
        return [pinned_finder(self.plan, climber) for climber in self._climbers]

    @cached_property
    def _pinned_rescorer(self) -> Rescorer | None:
        return Rescorer(self.plan, self._scorers) if needs_rescoring(self.plan) else None


class _TrialMatcher(Matcher):
    """A default matcher that is cut down to one group of a few lengths, to guess a threshold."""

    def __init__(self, matcher: DefaultMatcher, finders: list[Finder], group: LengthGroup) -> None:
        super().__init__(matcher.plan, matcher.can_pack)
        self._matcher = matcher
        self._finders = finders
        self._group = group

    @property
    def groups(self) -> list[LengthGroup]:
        return [self._group]

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        return self._matcher.candidates_of(self._finders, chunk, block, threshold, passes)

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        return self._matcher.ending_at(ends, block, threshold)
