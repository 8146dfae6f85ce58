"""The ranked search by PIPs: a window must pass rho, and its PIPs give the score.

Windows start at the probes of the default search, whose coarse gate is far looser here. Each that
passes rho climbs.
"""

from collections.abc import Iterator

import numpy as np

from ..kernels.climb.pips import MOST_PER_START, STARTS_PER_LENGTH, climb_pips
from ..kernels.climb.records import CLIMBS, TRIED, Scored
from ..kernels.cost.rescore import clip_windows
from ..kernels.pips import Line
from ..kernels.windows import NO_WINDOW
from ..model.methods import DTW, PIP
from ..model.series import Array
from ..model.windows import candidates, distinct
from ..scoring.dtw import STEP_PENALTY, DtwScorer
from ..scoring.peaks import Field
from ..scoring.pips import (
    PipFit,
    as_line,
    fit_pips,
    line_of_block,
    pip_samples,
    pip_template,
    pip_work,
)
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import Excerpt
from ..support.rounding import SCORE_DECIMALS, TOLERANCE
from .grid import in_groups, length_grid
from .matcher import Matcher, Sieve, Threshold
from .pinned import Ends
from .probes import PROBE_SHARE, Prober

# From one length of the grid to the next, as in the default search.
PIP_SCALE_RATIO = 1.125
# Of the probes' gate. PIPs forgive more than DTW does.
PIP_WARP = 0.15
PIP_GATE_GAIN = 4.0

ROWS_PER_CHUNK = 500_000  # Over the number of lengths, as each takes the same time for a row.


class PipMatcher(Matcher):
    """Climbs from a lattice of windows whose PIPs pass rho. Thread-safe."""

    def __init__(self, plan: Plan) -> None:
        assert isinstance(plan.method, PIP)
        self.plan, self.template = plan, pip_template(plan.shape, plan.method)
        bins = round(STARTS_PER_LENGTH / PROBE_SHARE)
        dtw = DtwScorer.of(plan.shape.averaged(bins), DTW(PIP_WARP), STEP_PENALTY)
        self._prober = Prober(plan.shape, plan.limits, dtw, PIP_SCALE_RATIO)
        self.can_pack = plan.fits_a_pack and plan.shape.is_sketch
        self.groups = [
            LengthGroup(part, ROWS_PER_CHUNK / len(part), plan.uses_blocks(part, BASE_RESOLUTION))
            for part in in_groups(length_grid(plan, PIP_SCALE_RATIO, plan.like[0].own_length), plan)
        ]
        self._pips, self._own_group = pip_samples(plan.shape, plan.method.distance), None
        if not plan.shape.is_sketch:
            own = plan.like[0].own_length
            self._own_group = next(
                (g for g in self.groups if g.lengths[-1] >= own), self.groups[-1]
            )

    def horizon(self, longest: float) -> float:
        return max(super().horizon(longest), self._prober.horizon(longest))

    def pip_fit(self, excerpt: Excerpt) -> PipFit | None:
        source, _, firsts, lasts, _ = excerpt
        sizes = lasts - firsts + 1
        stops = sizes.cumsum()
        samples = np.arange(stops[-1]) + np.repeat(lasts + 1 - stops, sizes)  # Window after window.
        present = np.flatnonzero(np.isfinite(source.head.values[samples]))
        samples, ends = (
            samples[present],
            (present.searchsorted(x) for x in (stops - sizes, stops - 1)),
        )
        line = as_line(source.axis.positions(samples), source.head.values[samples], self.plan.step)
        fit = fit_pips(line, self.template, *ends)
        return fit._replace(pips=samples[fit.pips])

    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        line, grid = line_of_block(block, self.plan.step), chunk.group.lengths
        probes, firsts = self._starts(chunk, block, threshold)
        found = list(self._climbed(block, line, firsts, probes, threshold))
        if self._own_group and grid[0] == self._own_group.lengths[0]:
            first, stop = block.samples_before(np.array([chunk.start, chunk.stop])).tolist()
            found.append(self._copies(chunk, block, line, first, stop))
        return _as_table(block, Scored.joined(found))

    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        probes = self._prober.behind(ends, self.plan.longest_tried, *self._gate(threshold))
        probes, line = probes.take(probes.efforts == CLIMBS), line_of_block(block, self.plan.step)
        lengths = block.positions(probes.lasts) - block.positions(probes.firsts) + TOLERANCE
        field = Field(lengths, probes.parts, probes.starts, probes.min_costs)
        found = self._climbed(block, line, probes.firsts, field, threshold)
        return _as_table(block, Scored.joined(list(found)))

    def _gate(self, threshold: Threshold) -> tuple[float, float, float, Array]:
        """The gate's gain and slack, the most that a window may cost, and the flag to cancel."""
        # An example's matches may lie as far from the line through their PIPs as it does.
        slack = PIP_GATE_GAIN * self.template.misfit
        max_cost = 1 - threshold.score + 10.0**-SCORE_DECIMALS
        return PIP_GATE_GAIN, slack, max_cost, threshold.cancelled

    def _starts(self, chunk: Chunk, block: Block, threshold: Threshold) -> tuple[Field, Array]:
        """The probes, whose costs are the least that their gates let through, and their samples."""
        probes = self._prober.every(chunk, block, *self._gate(threshold))
        firsts = block.samples_within(probes.parts, probes.starts, probes.starts)[0]
        places = chunk.group.lengths.searchsorted(probes.lengths) * len(block) + firsts
        once = distinct(places, places, probes.costs)  # A short length has several to a sample.
        starts = block.positions(firsts[once])
        once = once[(starts >= chunk.start) & (starts < chunk.stop)]
        return probes.take(once), firsts[once]

    def _climbed(
        self, block: Block, line: Line, firsts: Array, probes: Field, threshold: Threshold
    ) -> Iterator[Scored]:
        """The windows that the climbs stand on, as far as their gates let them through."""
        work, out = pip_work(len(self.template.ranks)), np.empty(512 * MOST_PER_START, TRIED)
        fit, done = (block.stretch, self.plan.limits, line, self.template, work), 0
        while done < len(firsts):
            lengths, gates = probes.lengths[done:], probes.costs[done:]
            more, count = climb_pips(*fit, firsts[done:], lengths, threshold.cancelled, out)
            found = out[:count].compress(out["cost"][:count] >= gates[out["probe"][:count]])
            yield Scored(found["first"], found["last"], found["cost"])
            done += more

    def _copies(self, chunk: Chunk, block: Block, line: Line, first: int, stop: int) -> Scored:
        """The windows that have the example's own values at its PIPs. The lattice may miss them."""
        own = self.plan.shape.values[0]
        firsts = np.arange(first, min(stop, len(block) - len(own) + 1))
        for sample in self._pips:
            firsts = firsts[line.values[firsts + sample] == own[sample]]
        lasts = firsts + len(own) - 1
        clip_windows(block.stretch, self.plan.limits, 0.0, 0.0, firsts, lasts)
        is_seen = line.times[lasts] - line.times[firsts] <= chunk.group.lengths[-1] + 1
        firsts, lasts = (ends[is_seen & (lasts != NO_WINDOW)] for ends in (firsts, lasts))
        costs = fit_pips(line, self.template, firsts, lasts).costs
        return Scored(firsts, lasts, costs).take(costs < np.inf)


def _as_table(block: Block, windows: Scored) -> Array:
    firsts, lasts, costs = windows
    scores = np.round(1 - costs, SCORE_DECIMALS)
    return candidates(block.rows(firsts), block.rows(lasts), scores, np.sqrt(costs))
