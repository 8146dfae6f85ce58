"""The search with a model that was learned from examples.

Its candidates come from two searches:

- The model scores a lattice of probes (`learned_probes.py`), and the best of those are refined into
  windows (`refining.py`).
- The finders of the default search add the near-copies of each example, which are matches in any
  units (`scoring/learned_model/copies.py`).
"""

from functools import cached_property

import numpy as np

from ..kernels.climb.moves import REACH_SHARE
from ..kernels.climb.state import Scored
from ..model.series import Array
from ..scoring.learned_model.copies import CopyScorer
from ..scoring.learned_model.features import CONTEXT
from ..scoring.learned_model.scorer import ModelScorer
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..scoring.shape_cost import PatternScorer
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from .climbing import Climber
from .finder import Finder, resolution_of
from .grid import in_groups
from .learned_probes import PROBES_PER_LENGTH, ModelProber, PinnedModelProber, model_grid
from .matcher import Matcher, Sieve, Threshold
from .pinned import Ends
from .pinned_finder import pinned_finder
from .refining import CLIPS, PinnedRefiner, Refiner

# A chunk has about this many probes.
PROBES_PER_CHUNK = 100_000

_LONGEST_TAIL_CLIP = max(tail for _, tail in CLIPS)


class LearnedMatcher(Matcher):
    """Finds the windows that a model scores best, and near-copies of its examples. Thread-safe."""

    # A window may grow at both ends as it climbs, and then have its tail clipped.
    least_end = Matcher.least_end - (1 + 2 * REACH_SHARE) * _LONGEST_TAIL_CLIP

    def __init__(self, plan: Plan, is_thorough: bool = True) -> None:
        """Unless it `is_thorough`, it neither climbs nor seeks copies, which is enough to learn."""
        super().__init__(plan, can_pack=plan.fits_a_pack)
        self._is_thorough = is_thorough

    @cached_property
    def groups(self) -> list[LengthGroup]:
        return [
            LengthGroup(
                lengths,
                chunk_rows=PROBES_PER_CHUNK * lengths[0] / (3 * PROBES_PER_LENGTH),
                uses_blocks=self.plan.uses_blocks(lengths, BASE_RESOLUTION),
                context=2 * CONTEXT,
            )
            for lengths in in_groups(self._free_search.lengths, self.plan)
        ]

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        return self._free_search.candidates(chunk, block, threshold)

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        return self._pinned_search.candidates(ends, block, threshold)

    def horizon(self, longest: float) -> float:
        """A window may grow at both ends, as far as the limits allow, and then has its context."""
        grown = min(longest + 2 * self.lead(longest), self.plan.limits.longest)
        return super().horizon(longest) + CONTEXT * grown + 1

    @cached_property
    def _free_search(self) -> "_FreeSearch":
        return _FreeSearch(self.plan, self._is_thorough)

    @cached_property
    def _pinned_search(self) -> "_PinnedSearch":
        return _PinnedSearch(self.plan, self._is_thorough)


class _FreeSearch:
    """The search for windows that may end anywhere.

    Attributes:
        lengths: The lengths of the model's probes and of the probes for copies, in order.
    """

    def __init__(self, plan: Plan, is_thorough: bool) -> None:
        climbers = _climbers(plan, BASE_RESOLUTION)
        grid = model_grid(plan)
        self._scorer = ModelScorer(plan, [climber.scorer for climber in climbers], sees_ahead=True)
        self._prober = ModelProber(plan, self._scorer, grid, climbs=is_thorough)
        self._refiner = Refiner(plan, self._scorer, climbers)

        copy_climbers = _copy_climbers(plan, climbers) if is_thorough else []
        self._copy_finders = [Finder(plan, climber) for climber in copy_climbers]
        self._copy_scorer = CopyScorer(plan, self._scorer)

        copy_grids = [finder.lengths for finder in self._copy_finders]
        self.lengths = np.unique(np.concatenate([grid, *copy_grids]))

    def candidates(self, chunk: Chunk, block: Block, threshold: Threshold) -> Array:
        probes = self._prober.choose(chunk, block, threshold)
        found = self._refiner.windows(block, probes, threshold)

        copies_of_each_example = []
        for finder in self._copy_finders:
            dtw = finder.scorer.dtw
            max_dtw_cost = self._copy_scorer.max_dtw_cost(dtw, threshold.score)
            windows = finder.find_copies(chunk, block, max_dtw_cost, threshold.cancelled)
            copies_of_each_example.append(self._copy_scorer.rescored(dtw, block, windows))
        copies = Scored.joined(copies_of_each_example)
        found += [copies, *self._refiner.clipped(block, copies)]
        return self._scorer.table(block, Scored.joined(found))


class _PinnedSearch:
    """The search for windows with pinned ends, in which nothing after a window counts."""

    def __init__(self, plan: Plan, is_thorough: bool) -> None:
        climbers = _climbers(plan, BASE_RESOLUTION)
        self._scorer = ModelScorer(plan, [climber.scorer for climber in climbers], sees_ahead=False)
        self._prober = PinnedModelProber(plan, self._scorer)
        self._refiner = PinnedRefiner(plan, self._scorer, climbers)

        copy_climbers = _copy_climbers(plan, climbers) if is_thorough else []
        self._copy_finders = [pinned_finder(plan, climber) for climber in copy_climbers]
        self._copy_scorer = CopyScorer(plan, self._scorer)

    def candidates(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        probes = self._prober.choose(ends, self._scorer.max_cost(threshold.score))
        found = self._refiner.windows(block, probes, threshold)

        for finder in self._copy_finders:
            dtw = finder.scorer.dtw
            max_dtw_cost = self._copy_scorer.max_dtw_cost(dtw, threshold.score)
            windows = finder.find(ends, block, max_dtw_cost, threshold.cancelled).windows
            copies = self._copy_scorer.rescored(dtw, block, windows)
            found += [copies, *self._refiner.clipped(block, copies)]
        return self._scorer.table(block, Scored.joined(found))


def _climbers(plan: Plan, points: int) -> list[Climber]:
    """A climber for each example, whose PAA has so many bins."""
    return [Climber(PatternScorer(plan, example, points), plan.limits) for example in plan.like]


def _copy_climbers(plan: Plan, base_climbers: list[Climber]) -> list[Climber]:
    """The climbers for copies, which need the examples in all their detail."""
    points = resolution_of(plan)
    return base_climbers if points == BASE_RESOLUTION else _climbers(plan, points)
