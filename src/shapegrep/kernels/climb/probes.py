"""The default search's climb: from probes on a lattice to windows that end on samples."""

from typing import NamedTuple

import numpy as np

from ...constants import MAX_ROUNDS
from ..cost.noise import average_window
from ..cost.score import score_lanes
from ..jit import helper, inlined, kernel
from ..lanes import DOUBLE_LANES
from ..line import part_of, position_of, sample_at_or_before
from ..records import Flags, Floats, Integers, Limits, Scaling, Stretch, Template, Workspace
from ..windows import NO_WINDOW, window_end
from .moves import STAY, moved

MOST_PER_PROBE = 1 + 8 * MAX_ROUNDS
MEMO_SIZE = 1 << 12
UNPLACED = -1


class Probes(NamedTuple):
    """The places that climbs start from."""

    starts: Floats
    lengths: Floats
    min_costs: Floats  # A probe's gate lets through only windows that cost at least this.
    climbs: Flags
    firsts: Integers  # The window to try first; UNPLACED for the one nearest the probe.
    lasts: Integers
    parts: Integers

    @classmethod
    def joined(cls, parts: list["Probes"]) -> "Probes":
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def take(self, which: Integers | Flags) -> "Probes":
        return Probes(*(column[which] for column in self))  # type: ignore[arg-type]


class Scored(NamedTuple):
    """Windows of a block, with their costs."""

    firsts: Integers
    lasts: Integers
    costs: Floats

    @classmethod
    def empty(cls, size: int) -> "Scored":
        return cls(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))

    @classmethod
    def joined(cls, parts: list["Scored"]) -> "Scored":
        if len(parts) < 2:
            return parts[0] if parts else cls.empty(0)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Integers | Flags) -> "Scored":
        return Scored(self.firsts[which], self.lasts[which], self.costs[which])


class ClimbCost(NamedTuple):
    """What a climb minimises. Windows get `trim` more bins at each end, which are not used."""

    template: Template
    scaling: Scaling
    trim: int
    applies_gate: bool  # False if the caller will raise the costs, and then apply the gate itself.
    memo: Scored  # Climbs from nearby probes meet, so recent costs are remembered.
    addends: Floats  # Scratch space, one for each lane.


@inlined
def _nearest_sample(stretch: Stretch, position: float) -> int:
    before = sample_at_or_before(stretch, position)
    if before + 1 < stretch.stop and (
        position_of(stretch, before + 1) - position < position - position_of(stretch, before)
    ):
        return before + 1
    return before


@helper
def _score_batch(
    stretch: Stretch, limits: Limits, cost_of: ClimbCost, work: Workspace, batch: Scored, size: int
) -> None:
    count, channels = cost_of.template.points.shape
    memo, used = cost_of.memo, 0
    for index in range(size):
        first, last = batch.firsts[index], batch.lasts[index]
        slot = (first * 67 + last) & (MEMO_SIZE - 1)
        if memo.firsts[slot] == first and memo.lasts[slot] == last:
            batch.costs[index] = memo.costs[slot]
            continue
        lanes, stride = work.windows[used:], channels * DOUBLE_LANES
        factor, cost_of.addends[used] = average_window(
            stretch,
            limits.ample_samples,
            first,
            last,
            cost_of.trim,
            count,
            lanes,
            DOUBLE_LANES,
            stride,
        )
        batch.costs[index] = -factor  # Negative until scored.
        used += 1
    if not used:
        return
    score_lanes(cost_of.template, cost_of.scaling, work, used, np.inf)
    used = 0
    for index in range(size):
        if not batch.costs[index] >= 0.0:
            first, last = batch.firsts[index], batch.lasts[index]
            cost = work.row[used] * -batch.costs[index] + cost_of.addends[used]
            used += 1
            slot = (first * 67 + last) & (MEMO_SIZE - 1)
            memo.firsts[slot], memo.lasts[slot] = first, last
            batch.costs[index] = memo.costs[slot] = cost


@helper
def _place(stretch: Stretch, limits: Limits, probes: Probes, head: int, batch: Scored) -> int:
    """Give a vector of probes their first windows, and list those that count in `batch`."""
    size = 0
    for probe in range(head, min(head + DOUBLE_LANES, probes.starts.size)):
        stretch = part_of(stretch, probes.parts[probe])
        if probes.firsts[probe] == UNPLACED:
            start = probes.starts[probe]
            probes.firsts[probe] = _nearest_sample(stretch, start)
            probes.lasts[probe] = _nearest_sample(stretch, start + probes.lengths[probe])
        first = probes.firsts[probe]
        last = window_end(stretch, limits, first, probes.lasts[probe])
        if last != NO_WINDOW:
            batch.firsts[size], batch.lasts[size] = first, last
            size += 1
    return size


@kernel
def climb_probes(
    stretch: Stretch,
    limits: Limits,
    cost_of: ClimbCost,
    work: Workspace,
    probes: Probes,
    resume: int,
    max_cost: float,
    batch: Scored,
    out: Scored,
    out_min_costs: Floats,
) -> tuple[int, int]:
    """Write the candidates of the probes from `resume` on, until `out` is nearly full.

    After its first window, a probe that climbs tries the eight whose ends are a step away, and
    moves to the best, or halves the step if none is better. The step starts at one bin. Where it
    stops is left in `probes`. Every window tried is a candidate if its cost is between the
    probe's gate and `max_cost`. Returns the next probe and the number of candidates written.
    """
    bins = cost_of.template.points.shape[0] + 2 * cost_of.trim
    found = 0
    for probe in range(resume, probes.starts.size):
        if work.cancelled[0]:
            break
        if found + MOST_PER_PROBE > out.costs.size:
            return probe, found
        stretch = part_of(stretch, probes.parts[probe])
        start, length = probes.starts[probe], probes.lengths[probe]
        if probe % DOUBLE_LANES == 0:  # Scored together, into the memo.
            placed = _place(stretch, limits, probes, probe, batch)
            _score_batch(stretch, limits, cost_of, work, batch, placed)
        first, last = probes.firsts[probe], probes.lasts[probe]
        step, best = max(1, (last - first + bins // 2) // bins), np.inf
        min_cost = probes.min_costs[probe] if cost_of.applies_gate else 0.0
        for turn in range(1 + MAX_ROUNDS * probes.climbs[probe]):
            size = 0
            for move in range(9) if turn else range(STAY, STAY + 1):
                if turn and move == STAY:
                    continue
                window = moved(stretch, limits, first, last, move, step, start, length)
                is_repeat = size > 0 and (batch.firsts[size - 1], batch.lasts[size - 1]) == window
                if window[1] != NO_WINDOW and not is_repeat:
                    batch.firsts[size], batch.lasts[size] = window
                    size += 1
            _score_batch(stretch, limits, cost_of, work, batch, size)
            is_better = turn == 0
            for index in range(size):
                cost = batch.costs[index]
                if min_cost <= cost <= max_cost and cost < np.inf:
                    out.firsts[found], out.lasts[found] = batch.firsts[index], batch.lasts[index]
                    out.costs[found], out_min_costs[found] = cost, probes.min_costs[probe]
                    found += 1
                if cost < best:
                    first, last, best, is_better = (
                        batch.firsts[index],
                        batch.lasts[index],
                        cost,
                        True,
                    )
            if not is_better:
                if step == 1:
                    break
                step = (step + 1) // 2
        probes.firsts[probe], probes.lasts[probe] = first, last
    return probes.starts.size, found
