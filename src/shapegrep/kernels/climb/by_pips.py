"""The hill climb of the ranked search by perceptually important points (PIPs).

Finding PIPs is full of branches, so these climbs run one at a time and use no vectors.
"""

import math

from ..cost.charged_window import Points, window_between
from ..cost.charges import cost_addend, cost_factor, with_charges
from ..cost.clarity import squared_clarity_of_points
from ..jit import inlined, kernel
from ..pip_fit import Line, PipTemplate, PipWork, fit_window
from ..positions import part_index, part_of, position_of, sample_at_or_before
from ..records import Array, Floats, Integers, Limits, Stretch
from ..window_limits import NO_WINDOW
from .moves import RING_MOVES, STAY, allowed_last, directions_of
from .state import MAX_ROUNDS

# This many windows are tried within one window's length, before any of them climbs.
STARTS_PER_LENGTH = 20

# A climb gives at most this many candidates: its first window, and one for each round.
MOST_PER_START = MAX_ROUNDS + 1


@inlined
def _full_cost(
    stretch: Stretch, limits: Limits, part: int, first: int, last: int, shape_cost: float
) -> float:
    """The cost of a window's PIPs with its charges, which are measured on its samples."""
    window = window_between(stretch, part, first, last)
    values = stretch.values[0][first:]
    samples = Points(values, window.samples, channel_stride=0, point_stride=1, are_bins=False)
    factor = cost_factor(stretch, window, samples, limits.ample_samples)
    squared_clarity = squared_clarity_of_points(stretch, window, samples)
    # The cost of PIPs is already in units of the score.
    addend = cost_addend(stretch, window, squared_clarity, 1)
    return with_charges(shape_cost, factor, addend)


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
    """Climb from the windows of `lengths` at the samples `starts`, until `out` is nearly full.

    A window that passes rho is a candidate. It then moves one end at a time, or both the same
    way, while its cost falls, and halves its step when no move helps. Each window that it moves to
    is a candidate too. Candidates are written to `out` as `TRIED` records.

    Returns:
        How many starts are done, and how many candidates were written.
    """
    written = 0
    for index in range(starts.size):
        if cancelled[0]:
            break
        if written + MOST_PER_START > out.size:
            return index, written
        best_first = starts[index]
        part_number = part_index(stretch.bounds, best_first)
        part = part_of(stretch, part_number)
        start = position_of(part, best_first)
        length = lengths[index]
        best_last = sample_at_or_before(part, start + length)
        best_cost = math.inf
        step = max(1, (best_last - best_first) // STARTS_PER_LENGTH)

        for round_number in range(MOST_PER_START):
            old_first = best_first
            old_last = best_last
            old_cost = best_cost
            moves = range(RING_MOVES) if round_number > 0 else range(STAY, STAY + 1)
            for move in moves:
                first_direction, last_direction = directions_of(move)
                keeps_middle = first_direction + last_direction == 0
                if round_number > 0 and keeps_middle:
                    continue
                if limits.is_pinned and last_direction != 0:
                    continue
                first = old_first + first_direction * step
                last = old_last + last_direction * step
                last = allowed_last(part, limits, first, last, start, length)
                if last == NO_WINDOW:
                    continue
                _, cost = fit_window(line, first, last, template, work)
                # Charges only raise a cost, and measuring them takes a pass over the window.
                if cost < best_cost:
                    cost = _full_cost(part, limits, part_number, first, last, cost)
                if cost < best_cost:
                    best_first = first
                    best_last = last
                    best_cost = cost

            if best_cost < old_cost:
                candidate = out[written]
                candidate.first = best_first
                candidate.last = best_last
                candidate.cost = best_cost
                candidate.probe = index
                written += 1
            elif step == 1 or best_cost == math.inf:
                break
            else:
                step = (step + 1) // 2
    return starts.size, written
