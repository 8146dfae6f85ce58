"""Finds the windows that look like one pattern, wherever they end, at every length of its grid.

Probes (`probes.py`) say roughly where to look, and hill climbing (`climbing.py`) turns them into
windows whose ends lie on samples.
"""

from functools import cached_property, partial

import numpy as np

from ..kernels.climb.state import STANDS, Probes, Scored
from ..kernels.cost.rescore import settle_windows
from ..kernels.window_limits import NO_WINDOW
from ..model.methods import DTW
from ..model.series import Array
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..scoring.shape_cost import needs_rescoring
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from .climbing import Climber, Climbs
from .excerpts import FEWEST_SCREENED_BINS, ExcerptScreen
from .grid import length_grid, scale_ratio
from .matcher import Sieve, Threshold
from .peaks import ProbeField
from .probes import ChosenProbes, Prober

# A PAA has at most this many bins to a sample. More would only redraw the line between two samples.
MOST_BINS_PER_SAMPLE = 8


def resolution_of(plan: Plan) -> int:
    """The bins of a plan's PAA: as many as its patterns need, unless its samples are far fewer."""
    assert isinstance(plan.method, DTW)
    if plan.method.resolution != "auto":
        assert plan.method.resolution is not None, "exact mode has no PAA"
        return int(plan.method.resolution)
    needed = max(pattern.shape.resolution for pattern in plan.like)
    fewest_samples = max(plan.limits.shortest + 1, plan.limits.min_samples)
    useful = max(BASE_RESOLUTION, MOST_BINS_PER_SAMPLE * fewest_samples)
    return int(min(needed, useful))


class Finder:
    """Probes for one pattern, and climbs from the best probes. Thread-safe.

    Attributes:
        scorer: The scorer of its pattern.
        lengths: Its grid of lengths.
    """

    def __init__(self, plan: Plan, climber: Climber, climbs: bool = True) -> None:
        """Unless it `climbs`, it takes just its best probes where they stand, as a rough guess."""
        self.scorer = climber.scorer
        self._climber = climber
        self._climbs = climbs
        self._limits = plan.limits
        self._applies_gate = not needs_rescoring(plan)

        own_length = self.scorer.pattern.own_length
        self._ratio = scale_ratio(self.scorer.dtw.points)
        self.lengths = length_grid(plan, self._ratio, own_length)
        self._own_scale = _inner_scale_nearest(own_length, self.lengths)

    def horizon(self, longest: float) -> float:
        """How far past a probe's start its rivals look, in a group whose lengths go up to this."""
        return self._prober.horizon(longest)

    def find(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None
    ) -> Climbs | None:
        """The chunk's windows whose costs against this pattern reach the threshold, if any do."""
        own_chunk = chunk.with_only(self.lengths)
        if own_chunk is None:
            return None

        def max_cost() -> float:
            return self.scorer.max_cost(threshold.score)

        cancelled = threshold.cancelled
        fails_rules = partial(self._fails_rules, block, passes) if passes else None
        chosen = self._prober.choose(own_chunk, block, max_cost(), cancelled, fails_rules)

        starts = self._aligned_copies(block, chosen, cancelled)
        if chosen.ordinary is not None:
            ordinary = chosen.ordinary if self._climbs else _best_without_climbs(chosen.ordinary)
            starts.insert(0, ordinary)
        if not starts:
            return None
        probes = Probes.joined(starts)
        found = self._climber.climb(block, probes, max_cost, cancelled, self._applies_gate)
        return found if len(found.min_costs) else None

    def find_copies(self, chunk: Chunk, block: Block, max_cost: float, cancelled: Array) -> Scored:
        """Just the windows that fit the pattern without warping, and cost at most `max_cost`."""
        own_chunk = chunk.with_only(self.lengths)
        if own_chunk is None:
            return Scored.empty(0)
        places = self._screen.places(own_chunk, block, cancelled) if self._screen else None
        chosen = self._prober.choose_copies(own_chunk, block, max_cost, cancelled, places)
        starts = self._aligned_copies(block, chosen, cancelled)
        if not starts:
            return Scored.empty(0)
        probes = Probes.joined(starts)
        found = self._climber.climb(block, probes, lambda: max_cost, cancelled, applies_gate=True)
        return found.windows

    @cached_property
    def _prober(self) -> Prober:
        # With a single length, no probe is ever too long or too short.
        ratio = self._ratio if len(self.lengths) > 1 else 1.0
        shape = self.scorer.pattern.shape
        return Prober(shape, self.scorer.dtw, self._limits, ratio, self._own_scale)

    @cached_property
    def _screen(self) -> ExcerptScreen | None:
        points = self.scorer.dtw.points
        shape = self.scorer.pattern.shape
        if points < FEWEST_SCREENED_BINS or shape.is_flat:
            return None
        return ExcerptScreen(shape, points, self._limits)

    def _aligned_copies(self, block: Block, chosen: ChosenProbes, cancelled: Array) -> list[Probes]:
        """The probes that look like copies, each standing where it fits best without warping.

        Warping forgives a shift of whole bins, so it has a false minimum at each such shift. With
        one sharp feature, a climb that moves both ends can stall, so copies are also tried with
        their length held at the pattern's own.
        """
        aligned = []
        if chosen.copies is not None:
            self._climber.move_rigidly(block, self._limits, chosen.copies, cancelled)
            aligned.append(chosen.copies)
        if chosen.copies_of_own_length is not None:
            assert self._own_scale is not None
            limits = self._limits._replace(shortest=self._own_scale, longest=self._own_scale)
            self._climber.move_rigidly(block, limits, chosen.copies_of_own_length, cancelled)
            aligned.append(chosen.copies_of_own_length)
        for copies in aligned:
            copies.efforts[:] = STANDS
        return aligned

    def _fails_rules(self, block: Block, passes: Sieve, probes: ProbeField) -> Array:
        """A mask of the probes that lie on a window which the filters reject.

        The probes' costs are in units of the score.
        """
        ends = probes.starts + probes.lengths
        firsts, lasts = block.samples_within(probes.parts, probes.starts, ends)
        settle_windows(block.stretch, self._limits, firsts, lasts)
        on_a_window = np.flatnonzero(lasts != NO_WINDOW)
        costs = self.scorer.dtw.score_unit * probes.costs
        windows = Scored(firsts, lasts, costs).take(on_a_window)

        fails = np.zeros(len(lasts), bool)
        fails[on_a_window] = ~passes(self.scorer.table(block, windows))
        return fails


def _inner_scale_nearest(length: float | None, grid: Array) -> float | None:
    """The scale nearest to a length, if that length lies strictly inside the grid."""
    if not length or not grid[0] < length < grid[-1]:
        return None
    return float(grid[np.abs(grid - length).argmin()])


def _best_without_climbs(probes: Probes) -> Probes:
    """The probes that would climb, made to stand where they are."""
    best = probes.take(probes.efforts != STANDS)
    best.efforts[:] = STANDS
    return best
