"""The ranked search by PIPs: rho is the gate, and the PIPs' heights and times give the score."""

import numpy as np

from ..constants import PIP_SCALE_RATIO, REACH_SHARE, SCORE_DECIMALS, STARTS_PER_LENGTH
from ..kernels.climb.pips import MOST_PER_START, climb_pips
from ..kernels.climb.probes import Scored
from ..kernels.cost.rescore import clip_windows
from ..kernels.pips import Line
from ..kernels.windows import NO_WINDOW
from ..model.methods import PIP
from ..model.series import Array
from ..model.windows import candidates, joined
from ..scoring.pips import as_line, fit_pips, line_of_block, pip_samples, pip_template, pip_work
from ..scoring.plan import Plan
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import Excerpt
from .grid import in_groups, length_grid
from .matcher import Matcher, Threshold

ROWS_PER_CHUNK = 500_000  # Over the number of lengths, as each takes the same time for a row.


class PipMatcher(Matcher):
    """Climbs from a lattice of windows whose PIPs pass rho. It prunes nothing."""

    def __init__(self, plan: Plan) -> None:
        assert isinstance(plan.method, PIP)
        self.plan, self.template = plan, pip_template(plan.shape, plan.method)
        self.reach = REACH_SHARE
        self.groups = [
            LengthGroup(part, ROWS_PER_CHUNK / len(part))
            for part in in_groups(length_grid(plan, PIP_SCALE_RATIO, plan.like[0].own_length))
        ]
        self._pips, self._own_group = pip_samples(plan.shape, plan.method.distance), None
        if not plan.shape.is_sketch:
            own = plan.like[0].own_length
            self._own_group = next(
                (g for g in self.groups if g.lengths[-1] >= own), self.groups[-1]
            )

    def rho_and_pips(self, excerpt: Excerpt) -> tuple[float | None, list[int] | None]:
        source, first, last, _ = excerpt
        samples = first + np.flatnonzero(np.isfinite(source.values(first, last + 1)))
        line = as_line(source.axis.positions(samples), source.head.values[samples], self.plan.step)
        fit = fit_pips(line, self.template, np.array([0]), np.array([len(samples) - 1]))
        return float(fit.rhos[0]), samples[fit.pips[0]].tolist()

    def candidates(self, chunk: Chunk, block: Block, threshold: Threshold) -> Array:
        line = line_of_block(block, self.plan.step)
        first, stop = block.samples_before(np.array([chunk.start, chunk.stop]))
        work, out = pip_work(len(self.template.ranks)), Scored.empty(512 * MOST_PER_START)
        tables = []
        if self._own_group and chunk.group.lengths[0] == self._own_group.lengths[0]:
            tables.append(_as_table(block, self._copies(chunk, block, line, int(first), int(stop))))
        for length in chunk.group.lengths.tolist():
            # The first sample in each cell of a lattice, whichever chunk the cell began in.
            cells = np.floor(line.times[max(first - 1, 0) : stop] * (STARTS_PER_LENGTH / length))
            opens_a_cell = np.diff(cells, prepend=[] if first else [-1]) > 0
            starts = first + np.flatnonzero(opens_a_cell)
            while len(starts):
                done, found = climb_pips(
                    block.stretch,
                    self.plan.limits,
                    line,
                    self.template,
                    work,
                    starts,
                    length,
                    threshold.cancelled,
                    out,
                )
                starts = starts[done:]
                tables.append(_as_table(block, out.take(np.arange(found))))
        return joined(tables)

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
