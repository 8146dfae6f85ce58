"""From probes on a lattice to windows that start and end on samples."""

from typing import NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import DOUBLE_LANES
from .line import average_line, part_around, part_of, position_of, sample_at_or_before
from .noise import cost_factor, noise_share
from .records import Flags, Floats, Integers, Limits, Scaling, Stretch, Template, Workspace
from .score import score_lanes
from .windows import NO_WINDOW, window_end

REACH_SHARE = 0.25  # Of a probe's length: with one step more, how far a window's ends may move.
MAX_ROUNDS = 40
MOST_PER_PROBE = 1 + 8 * MAX_ROUNDS
MEMO_SIZE = 1 << 12
UNPLACED = -1


class Probes(NamedTuple):
    starts: Floats
    lengths: Floats
    floors: Floats  # A probe vouches only for windows that cost at least this.
    climbs: Flags
    firsts: Integers  # The window to try first; UNPLACED for the one nearest the probe.
    lasts: Integers
    parts: Integers


class Scored(NamedTuple):
    firsts: Integers
    lasts: Integers
    costs: Floats

    def take(self, which: Integers | Flags) -> "Scored":
        return Scored(self.firsts[which], self.lasts[which], self.costs[which])


class Judge(NamedTuple):
    """A window is averaged into the template's points and `trim` more, unused, at each end."""

    template: Template
    scaling: Scaling
    trim: int
    keeps_floors: bool  # False if the caller will raise the costs, and then see to the floors.
    memo: Scored  # Climbs from nearby probes meet, so recent costs are remembered.


@inlined
def _nearest_sample(stretch: Stretch, position: float) -> int:
    before = sample_at_or_before(stretch, position)
    if before + 1 < stretch.stop and (
        position_of(stretch, before + 1) - position < position - position_of(stretch, before)
    ):
        return before + 1
    return before


@inlined
def is_within(stretch: Stretch, sample: int, position: float, reach: float) -> bool:
    inside = stretch.start <= sample < stretch.stop
    return bool(inside and abs(position_of(stretch, sample) - position) <= reach)


@helper
def _score_batch(
    stretch: Stretch, limits: Limits, judge: Judge, work: Workspace, batch: Scored, size: int
) -> None:
    count, channels = judge.template.points.shape
    memo, used = judge.memo, 0
    for index in range(size):
        first, last = batch.firsts[index], batch.lasts[index]
        slot = (first * 67 + last) & (MEMO_SIZE - 1)
        if memo.firsts[slot] == first and memo.lasts[slot] == last:
            batch.costs[index] = memo.costs[slot]
            continue
        noise, stretch = 0.0, part_around(stretch, first)
        start = position_of(stretch, first)
        width = (position_of(stretch, last) - start) / (count + 2 * judge.trim)
        for channel in range(channels):
            lane = work.windows[channel * DOUBLE_LANES + used :]
            stride = channels * DOUBLE_LANES
            average_line(stretch, channel, start, width, judge.trim, count, lane, stride)
            if not judge.trim:
                noise += noise_share(stretch, channel, first, last, lane, count, stride) / channels
        factor = cost_factor(noise, last - first + 1, limits.ample_samples)
        batch.costs[index] = -factor  # Negative until scored.
        used += 1
    if not used:
        return
    score_lanes(judge.template, judge.scaling, work, used, np.inf)
    used = 0
    for index in range(size):
        if not batch.costs[index] >= 0.0:
            first, last = batch.firsts[index], batch.lasts[index]
            cost = work.row[used] * -batch.costs[index]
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
def refine_probes(
    stretch: Stretch,
    limits: Limits,
    judge: Judge,
    work: Workspace,
    probes: Probes,
    resume: int,
    ceiling: float,
    batch: Scored,
    out: Scored,
    out_floors: Floats,
) -> tuple[int, int]:
    """Write the candidates of the probes from `resume` on, until `out` is nearly full.

    After its first window, a probe that climbs tries the eight whose ends are a step away, and
    moves to the best, or halves the step if none is better. The step starts at one bin. Where it
    stops is left in `probes`. Every window tried is a candidate if its cost is between the
    probe's floor and `ceiling`. Returns the next probe and the number of candidates written.
    """
    bins = judge.template.points.shape[0] + 2 * judge.trim
    found = 0
    for probe in range(resume, probes.starts.size):
        if work.stop[0]:
            break
        if found + MOST_PER_PROBE > out.costs.size:
            return probe, found
        stretch = part_of(stretch, probes.parts[probe])
        start, length = probes.starts[probe], probes.lengths[probe]
        end, reach = start + length, REACH_SHARE * length + 1
        if probe % DOUBLE_LANES == 0:  # Scored together, into the memo.
            placed = _place(stretch, limits, probes, probe, batch)
            _score_batch(stretch, limits, judge, work, batch, placed)
        first, last = probes.firsts[probe], probes.lasts[probe]
        step, best = max(1, (last - first + bins // 2) // bins), np.inf
        floor = probes.floors[probe] if judge.keeps_floors else 0.0
        for turn in range(1 + MAX_ROUNDS * probes.climbs[probe]):
            size = 0
            for move in range(9) if turn else range(4, 5):
                new_first, new_last = first + (move // 3 - 1) * step, last + (move % 3 - 1) * step
                if (
                    (move != 4 or turn == 0)
                    and is_within(stretch, new_first, start, reach)
                    and is_within(stretch, new_last, end, reach)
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
                        and is_within(stretch, new_last, end, reach)
                    ):
                        batch.firsts[size], batch.lasts[size] = new_first, new_last
                        size += 1
            _score_batch(stretch, limits, judge, work, batch, size)
            moved = turn == 0
            for index in range(size):
                cost = batch.costs[index]
                if floor <= cost <= ceiling and cost < np.inf:
                    out.firsts[found], out.lasts[found] = batch.firsts[index], batch.lasts[index]
                    out.costs[found], out_floors[found] = cost, probes.floors[probe]
                    found += 1
                if cost < best:
                    first, last, best, moved = batch.firsts[index], batch.lasts[index], cost, True
            if not moved:
                if step == 1:
                    break
                step = (step + 1) // 2
        probes.firsts[probe], probes.lasts[probe] = first, last
    return probes.starts.size, found
