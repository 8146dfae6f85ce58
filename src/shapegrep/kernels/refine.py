"""From probes on a lattice to windows that start and end on samples."""

from typing import NamedTuple

import numpy as np

from .jit import helper, kernel
from .lanes import DOUBLE_LANES
from .line import average_line, position_of, sample_at_or_before
from .records import Floats, Integers, Limits, Scaling, Stretch, Template, Workspace
from .score import score_lanes
from .windows import NO_WINDOW, window_end

MAX_ROUNDS = 40
NEIGHBOURS = 8
MOST_PER_PROBE = 1 + NEIGHBOURS * MAX_ROUNDS
MEMO_SIZE = 1 << 12


class Probes(NamedTuple):
    """The probes of one length that passed the screen, in order."""

    cells: Integers  # A probe's window starts at position `cell * length / points`.
    floors: Floats  # A probe vouches only for windows that cost at least this.
    length: float
    reach: float  # How far either end of a window may be from its probe's.


class Scored(NamedTuple):
    firsts: Integers
    lasts: Integers
    costs: Floats


@helper
def _nearest_sample(stretch: Stretch, position: float) -> int:
    before = sample_at_or_before(stretch, position)
    if before + 1 < stretch.values.shape[1] and (
        position_of(stretch, before + 1) - position < position - position_of(stretch, before)
    ):
        return before + 1
    return before


@helper
def _within(stretch: Stretch, sample: int, position: float, reach: float) -> bool:
    inside = 0 <= sample < stretch.values.shape[1]
    return bool(inside and abs(position_of(stretch, sample) - position) <= reach)


@helper
def _score_batch(
    stretch: Stretch,
    limits: Limits,
    template: Template,
    scaling: Scaling,
    work: Workspace,
    memo: Scored,
    batch: Scored,
    size: int,
) -> None:
    """Fill `batch.costs`. Climbs from nearby probes meet, so recent costs are remembered."""
    count, channels = template.points.shape
    used = 0
    for index in range(size):
        first, last = batch.firsts[index], batch.lasts[index]
        slot = (first * 67 + last) & (MEMO_SIZE - 1)
        if memo.firsts[slot] == first and memo.lasts[slot] == last:
            batch.costs[index] = memo.costs[slot]
            continue
        batch.costs[index] = np.nan
        start = position_of(stretch, first)
        width = (position_of(stretch, last) - start) / count
        for channel in range(channels):
            lane = work.windows[channel * DOUBLE_LANES + used :]
            stride = channels * DOUBLE_LANES
            average_line(stretch, channel, start, width, np.intp(0), count, lane, stride)
        used += 1
    if not used:
        return
    score_lanes(template, scaling, work, used, np.inf)
    used = 0
    for index in range(size):
        if np.isnan(batch.costs[index]):
            first, last = batch.firsts[index], batch.lasts[index]
            cost = work.row[used] * max(1.0, limits.ample_samples / (last - first + 1))
            used += 1
            slot = (first * 67 + last) & (MEMO_SIZE - 1)
            memo.firsts[slot], memo.lasts[slot] = first, last
            batch.costs[index] = memo.costs[slot] = cost


@kernel
def refine_probes(
    stretch: Stretch,
    limits: Limits,
    template: Template,
    scaling: Scaling,
    work: Workspace,
    probes: Probes,
    climbs: Integers,
    resume: int,
    ceiling: float,
    memo: Scored,
    batch: Scored,
    out: Scored,
) -> tuple[int, int]:
    """Write the candidates of the probes from `resume` on, until `out` is nearly full.

    A probe first tries the window on the samples nearest its ends. If `climbs` says so, it goes
    on to the eight windows whose ends are a step away, and moves to the best, or halves the step
    if none is better. The step starts at one bin. Every window tried is a candidate if its cost
    is between the probe's floor and `ceiling`. Returns the next probe and the number written.
    """
    count = template.points.shape[0]
    found = 0
    for probe in range(resume, probes.cells.size):
        if work.stop[0]:
            break
        if found + MOST_PER_PROBE > out.costs.size:
            return probe, found
        start = probes.cells[probe] * (probes.length / count)
        end = start + probes.length
        first, last = _nearest_sample(stretch, start), _nearest_sample(stretch, end)
        step, best = max(1, (last - first + count // 2) // count), np.inf
        for turn in range(1 + MAX_ROUNDS * climbs[probe]):
            size = 0
            for move in range(9):
                new_first, new_last = first + (move // 3 - 1) * step, last + (move % 3 - 1) * step
                if (
                    (move == 4) == (turn == 0)
                    and _within(stretch, new_first, start, probes.reach)
                    and _within(stretch, new_last, end, probes.reach)
                ):
                    new_last = window_end(stretch, limits, new_first, new_last)
                    repeated = (
                        size > 0
                        and batch.firsts[size - 1] == new_first
                        and batch.lasts[size - 1] == new_last
                    )
                    if (
                        new_last != NO_WINDOW
                        and not repeated
                        and _within(stretch, new_last, end, probes.reach)
                    ):
                        batch.firsts[size], batch.lasts[size] = new_first, new_last
                        size += 1
            _score_batch(stretch, limits, template, scaling, work, memo, batch, size)
            moved = turn == 0
            for index in range(size):
                cost = batch.costs[index]
                if probes.floors[probe] <= cost <= ceiling and cost < np.inf:
                    out.firsts[found], out.lasts[found] = batch.firsts[index], batch.lasts[index]
                    out.costs[found] = cost
                    found += 1
                if cost < best:
                    first, last, best, moved = batch.firsts[index], batch.lasts[index], cost, True
            if not moved:
                if step == 1:
                    break
                step = (step + 1) // 2
    return probes.cells.size, found
