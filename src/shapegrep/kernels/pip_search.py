"""Candidates of the ranked search by PIPs."""

import math

from .jit import kernel
from .line import position_of, sample_at_or_before
from .pips import Line, PipTemplate, PipWork, judge_window
from .records import Integers, Limits, Stretch
from .refine import MAX_ROUNDS, REACH_SHARE, Scored, is_within
from .windows import NO_WINDOW, window_end

MOST_PER_START = MAX_ROUNDS + 1
STARTS_PER_LENGTH = 24


@kernel
def climb_pips(
    stretch: Stretch,
    limits: Limits,
    line: Line,
    template: PipTemplate,
    work: PipWork,
    starts: Integers,
    length: float,
    stop: Integers,
    out: Scored,
) -> tuple[int, int]:
    """Write the candidates of windows of `length` at `starts`, until `out` is nearly full.

    One that passes rho moves one end at a time, or both together, while its cost falls, and halves
    the step when it cannot. Each window that it moves to is a candidate too.
    Returns how many starts are done, and how many candidates were written.
    """
    found, reach = 0, REACH_SHARE * length + 1
    for index in range(starts.size):
        if stop[0]:
            break
        if found + MOST_PER_START > out.costs.size:
            return index, found
        first = starts[index]
        start = position_of(stretch, first)
        last = sample_at_or_before(stretch, start + length)
        step, best = max(1, (last - first) // STARTS_PER_LENGTH), math.inf
        for turn in range(MOST_PER_START):
            from_first, from_last, before = first, last, best
            for move in range(9) if turn else range(4, 5):
                early, late = (move // 3 - 1) * step, (move % 3 - 1) * step
                new_first, new_last = from_first + early, from_last + late
                if (turn and early == -late) or not (
                    is_within(stretch, new_first, start, reach)
                    and is_within(stretch, new_last, start + length, reach)
                ):
                    continue
                new_last = window_end(stretch, limits, new_first, new_last)
                if new_last != NO_WINDOW and is_within(stretch, new_last, start + length, reach):
                    cost = judge_window(line, new_first, new_last, template, work)[1]
                    cost *= max(1.0, limits.ample_samples / (new_last - new_first + 1))
                    if cost < best:
                        first, last, best = new_first, new_last, cost
            if best < before:
                out.firsts[found], out.lasts[found], out.costs[found] = first, last, best
                found += 1
            elif step == 1 or best == math.inf:
                break
            else:
                step = (step + 1) // 2
    return starts.size, found
