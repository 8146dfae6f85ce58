"""Candidates of the ranked search by PIPs."""

import math

from ..cost.clarity import window_charge
from ..jit import inlined, kernel
from ..line import part_around, position_of, sample_at_or_before
from ..pips import Line, PipTemplate, PipWork, fit_window
from ..records import Array, Floats, Integers, Limits, Stretch
from ..windows import NO_WINDOW
from .moves import STAY, moved_to
from .records import MAX_ROUNDS

# Windows that are tried within one window's length, before any climbs.
STARTS_PER_LENGTH = 20

MOST_PER_START = MAX_ROUNDS + 1


@inlined
def _charged(stretch: Stretch, limits: Limits, first: int, last: int, cost: float) -> float:
    """The cost with the charge for noise or, without a noise floor, for few samples."""
    count = last - first + 1
    if not stretch.noise_floors.size:
        return cost * max(1.0, limits.ample_samples / count)
    length = position_of(stretch, last) - position_of(stretch, first)
    return cost + window_charge(stretch, count, length, stretch.values[0][first:], count, 0)


@kernel
def climb_pips(
    stretch: Stretch,
    limits: Limits,
    line: Line,
    template: PipTemplate,
    work: PipWork,
    starts: Integers,
    lengths: Floats,
    cancelled: Integers,
    out: Array,
) -> tuple[int, int]:
    """Write the candidates of windows of `lengths` at `starts`, until `out` is nearly full.

    One that passes rho moves one end at a time, or both together, while its cost falls, and halves
    the step when it cannot. Each window that it moves to is a candidate too.
    Returns how many starts are done, and how many candidates were written.
    """
    found = 0
    for index in range(starts.size):
        if cancelled[0]:
            break
        if found + MOST_PER_START > out.size:
            return index, found
        first, length = starts[index], lengths[index]
        stretch = part_around(stretch, first)
        start = position_of(stretch, first)
        last = sample_at_or_before(stretch, start + length)
        step, best = max(1, (last - first) // STARTS_PER_LENGTH), math.inf
        for turn in range(MOST_PER_START):
            from_first, from_last, before = first, last, best
            for move in range(9) if turn else range(STAY, STAY + 1):
                if turn and move // 3 + move % 3 == 2:  # It would stay, or only grow or shrink.
                    continue
                if limits.is_pinned and move % 3 != 1:
                    continue
                new_first = from_first + (move // 3 - 1) * step
                new_last = from_last + (move % 3 - 1) * step
                new_last = moved_to(stretch, limits, new_first, new_last, start, length)
                if new_last != NO_WINDOW:
                    cost = fit_window(line, new_first, new_last, template, work)[1]
                    if cost < best:  # A charge only raises it, and takes a pass over the window.
                        cost = _charged(stretch, limits, new_first, new_last, cost)
                    if cost < best:
                        first, last, best = new_first, new_last, cost
            if best < before:
                out[found].first, out[found].last = first, last
                out[found].cost, out[found].probe = best, index
                found += 1
            elif step == 1 or best == math.inf:
                break
            else:
                step = (step + 1) // 2
    return starts.size, found
