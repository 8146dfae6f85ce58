"""The ranked search by perceptually important points (PIPs).

A window must pass the method's rho, and its PIPs then give its score (`scoring/pips.py`). Windows
start at the probes of the default search, whose gates are far looser here and among which there is
no suppression. Each window that passes rho climbs to the ends at which its PIPs fit best.
"""

from functools import cached_property

import numpy as np

from ..kernels.climb.by_pips import MOST_PER_START, STARTS_PER_LENGTH, climb_pips
from ..kernels.climb.state import CLIMBS, TRIED, Scored
from ..kernels.cost.rescore import clip_windows
from ..kernels.pip_fit import Line
from ..kernels.window_limits import NO_WINDOW
from ..model.methods import DTW, PIP
from ..model.series import Array
from ..model.windows import distinct
from ..scoring.dtw import STEP_PENALTY, DtwScorer
from ..scoring.pips import PipFit, PipScorer, as_line, line_of_block, pip_samples, pip_work
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import Excerpt
from ..support.rounding import TOLERANCE
from .gates import PROBE_SHARE
from .grid import in_groups, length_grid, scale_ratio
from .matcher import Matcher, Sieve, Threshold
from .peaks import ProbeField
from .pinned import Ends
from .pinned_finder import PinnedProber
from .probes import Prober

# The lengths of the grid lie this ratio apart, as they do in the default search.
PIP_SCALE_RATIO = scale_ratio(BASE_RESOLUTION)
# A probe may warp by this share of its length, which is more than usual since PIPs forgive more.
PIP_WARP = 0.15
# The gate has this gain, which is more than usual since PIPs forgive more than DTW does.
PIP_GATE_GAIN = 4.0
# A chunk has this many rows divided by its number of lengths, as each length is equally dear.
ROWS_PER_CHUNK = 500_000


class PipMatcher(Matcher):
    """Climbs from a lattice of windows whose PIPs pass rho. Thread-safe."""

    def __init__(self, plan: Plan) -> None:
        assert isinstance(plan.method, PIP)
        super().__init__(plan, can_pack=plan.fits_a_pack and plan.shape.is_sketch)
        self._scorer = PipScorer(plan.shape, plan.method)
        self._pattern_pips = pip_samples(plan.shape, plan.method.distance)
        # An example's matches may lie as far from the line through their PIPs as it does itself.
        self._gate_slack = PIP_GATE_GAIN * self._scorer.template.misfit
        # At this resolution a probe has `STARTS_PER_LENGTH` bins, and one starts at each bin.
        bins = round(STARTS_PER_LENGTH / PROBE_SHARE)
        self._window_dtw = DtwScorer.of(plan.shape.averaged(bins), DTW(PIP_WARP), STEP_PENALTY)

    @cached_property
    def groups(self) -> list[LengthGroup]:
        grid = length_grid(self.plan, PIP_SCALE_RATIO, self.plan.like[0].own_length)
        return [
            LengthGroup(
                lengths,
                chunk_rows=ROWS_PER_CHUNK / len(lengths),
                uses_blocks=self.plan.uses_blocks(lengths, BASE_RESOLUTION),
            )
            for lengths in in_groups(grid, self.plan)
        ]

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        line = line_of_block(block, self.plan.step)
        probes, firsts = self._starts(chunk, block, threshold)
        found = self._climb(block, line, probes, firsts, threshold.cancelled)
        if self._seeks_copies_in(chunk.group):
            found.append(self._copies(chunk, block, line))
        return self._scorer.table(block, Scored.joined(found))

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        max_cost = self._scorer.max_cost(threshold.score)
        hopeful = self._pinned_prober.hopeful_climbs(ends, max_cost, threshold.cancelled)
        best = hopeful.take(hopeful.efforts == CLIMBS)
        # The kernel finds each window's last sample from its length, which must not fall short.
        lengths = block.positions(best.lasts) - block.positions(best.firsts) + TOLERANCE
        probes = ProbeField(lengths, best.parts, best.starts, best.min_costs)
        line = line_of_block(block, self.plan.step)
        found = self._climb(block, line, probes, best.firsts, threshold.cancelled)
        return self._scorer.table(block, Scored.joined(found))

    def horizon(self, longest: float) -> float:
        return max(super().horizon(longest), self._prober.horizon(longest))

    def pip_fit(self, excerpt: Excerpt) -> PipFit | None:
        source = excerpt.source
        # The samples of all the matches are laid end to end, and the missing ones are left out.
        sizes = excerpt.lasts - excerpt.firsts + 1
        stops = sizes.cumsum()
        all_samples = np.arange(stops[-1]) + np.repeat(excerpt.lasts + 1 - stops, sizes)
        present = np.flatnonzero(np.isfinite(source.head.values[all_samples]))
        samples = all_samples[present]
        line = as_line(source.axis.positions(samples), source.head.values[samples], self.plan.step)

        firsts = present.searchsorted(stops - sizes)
        lasts = present.searchsorted(stops - 1)
        fit = self._scorer.fit(line, firsts, lasts)
        return fit._replace(pips=samples[fit.pips])

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self.plan.shape, self._window_dtw, self.plan.limits, PIP_SCALE_RATIO)

    @cached_property
    def _pinned_prober(self) -> PinnedProber:
        shape = self.plan.shape
        return PinnedProber(self.plan, shape, self._window_dtw, PIP_GATE_GAIN, self._gate_slack)

    def _starts(self, chunk: Chunk, block: Block, threshold: Threshold) -> tuple[ProbeField, Array]:
        """The chunk's hopeful probes, and the first sample of each.

        A probe's cost here is the least that its gate lets through.
        """
        gate = self._prober.gate_for_scores(PIP_GATE_GAIN, self._gate_slack)
        max_cost = self._scorer.max_cost(threshold.score)
        probes = self._prober.all_hopeful(chunk, block, gate, max_cost, threshold.cancelled)
        firsts, _ = block.samples_within(probes.parts, probes.starts, probes.starts)

        # A short length has several probes to a sample, of which only the cheapest is needed.
        scales = chunk.group.lengths.searchsorted(probes.lengths)
        places = scales * len(block) + firsts
        kept = distinct(places, places, probes.costs)

        starts = block.positions(firsts[kept])
        kept = kept[(starts >= chunk.start) & (starts < chunk.stop)]
        return probes.take(kept), firsts[kept]

    def _climb(
        self, block: Block, line: Line, probes: ProbeField, firsts: Array, cancelled: Array
    ) -> list[Scored]:
        """The windows that the climbs from some probes stand on, if their gates let them through.

        A probe's cost here is the least that its gate lets through.
        """
        template = self._scorer.template
        work = pip_work(len(template.ranks))
        output = np.empty(512 * MOST_PER_START, TRIED)

        # The kernel returns whenever its output is nearly full, and is then given the probes left.
        found = []
        done = 0
        while done < len(firsts):
            probe_count, window_count = climb_pips(
                block.stretch,
                self.plan.limits,
                line,
                template,
                work,
                firsts[done:],
                probes.lengths[done:],
                cancelled,
                output,
            )
            tried = output[:window_count]
            min_costs = probes.costs[done:][tried["probe"]]
            passed = tried.compress(tried["cost"] >= min_costs)
            found.append(Scored(passed["first"], passed["last"], passed["cost"]))
            done += probe_count
        return found

    def _seeks_copies_in(self, group: LengthGroup) -> bool:
        """Whether the pattern is an example, and this is the group nearest to its own length."""
        if self.plan.shape.is_sketch:
            return False
        own_length = self.plan.like[0].own_length
        long_enough = (other for other in self.groups if other.lengths[-1] >= own_length)
        own_group = next(long_enough, self.groups[-1])
        return bool(group.lengths[0] == own_group.lengths[0])

    def _copies(self, chunk: Chunk, block: Block, line: Line) -> Scored:
        """The windows that have the example's own values at its PIPs. The lattice may miss them."""
        example = self.plan.shape.values[0]
        first, stop = block.samples_before(np.array([chunk.start, chunk.stop])).tolist()
        firsts = np.arange(first, min(stop, len(block) - len(example) + 1))
        for pip in self._pattern_pips:
            firsts = firsts[line.values[firsts + pip] == example[pip]]
        lasts = firsts + len(example) - 1

        # Nothing is clipped. The call only marks with `NO_WINDOW` those that break the limits.
        clip_windows(block.stretch, self.plan.limits, 0.0, 0.0, firsts, lasts)
        # A window that is longer than the group's might not be whole in another chunk's block.
        fits_group = line.times[lasts] - line.times[firsts] <= chunk.group.lengths[-1] + 1
        is_kept = fits_group & (lasts != NO_WINDOW)
        firsts = firsts[is_kept]
        lasts = lasts[is_kept]

        costs = self._scorer.fit(line, firsts, lasts).costs
        return Scored(firsts, lasts, costs).take(costs < np.inf)
