"""The ranked search by PIPs: rho is the gate, and the PIPs' heights and times give the score."""

import math

import numpy as np

from ..kernels.pip_search import MOST_PER_START, STARTS_PER_LENGTH, climb_pips
from ..kernels.refine import REACH_SHARE
from ..series import Array
from .chunks import Band, Chunk, Loaded
from .ladder import in_bands, ladder, scored
from .pips import line_of_chunk, pip_work
from .plan import Plan
from .scorer import SCORE_DECIMALS
from .selector import candidates, joined
from .tasks import Bar

RUNG_RATIO = 1.125
ROWS_PER_CHUNK = 500_000  # Over the number of lengths, as each takes the same time for a row.


class PipMatcher:
    def __init__(self, plan: Plan) -> None:
        assert plan.template is not None
        self.limits, self.step, self.template = plan.limits, plan.axis.step, plan.template
        self.reach = REACH_SHARE
        self.bands = [
            Band(part, ROWS_PER_CHUNK / len(part))
            for part in in_bands(ladder(plan, RUNG_RATIO, plan.like[0].own_length))
        ]

    def guess(self, plan: Plan) -> float:
        """It prunes nothing, so a first bar would not help."""
        return -math.inf

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        line = line_of_chunk(loaded, self.step)
        first, stop = loaded.samples_before(np.array([chunk.start, chunk.stop]))
        work, out, tables = pip_work(len(self.template.ranks)), scored(512 * MOST_PER_START), []
        for length in chunk.band.lengths.tolist():
            # The first sample in each cell of a lattice, whichever chunk the cell began in.
            cells = np.floor(line.times[max(first - 1, 0) : stop] * (STARTS_PER_LENGTH / length))
            opens_a_cell = np.diff(cells, prepend=[] if first else [-1]) > 0
            starts = first + np.flatnonzero(opens_a_cell)
            while len(starts):
                done, found = climb_pips(
                    loaded.stretch,
                    self.limits,
                    line,
                    self.template,
                    work,
                    starts,
                    length,
                    bar.stop,
                    out,
                )
                starts = starts[done:]
                firsts, lasts, costs = (part[:found] for part in out)
                scores = np.round(1 - costs, SCORE_DECIMALS)
                tables.append(
                    candidates(loaded.rows(firsts), loaded.rows(lasts), scores, np.sqrt(costs))
                )
        return joined(tables)
