"""The windows that a cohort of climbs tries in one round."""

import numpy as np

from ...support.rounding import TOLERANCE
from ..jit import inlined
from ..line import part_of, position_of, sample_at_or_before
from ..records import Limits, Stretch
from ..windows import NO_WINDOW
from .moves import STAY, moved_to
from .records import (
    COHORT,
    DONE,
    INSETS,
    MORE_INSETS,
    MOST_TRIES,
    SIDES,
    TRIES_INSETS,
    VARIANTS,
    Cohort,
    Probes,
)

_INSETS, _SHIFTS = np.array(INSETS + MORE_INSETS), np.sort([0, *VARIANTS, *np.negative(VARIANTS)])


@inlined
def _inset(stretch: Stretch, limits: Limits, first: int, last: int, move: int) -> tuple[int, int]:
    """A window less a share at its head, its tail or both.

    One that is too short shifts instead. With both ends cut, it may shift either way.
    """
    start, end = position_of(stretch, first), position_of(stretch, last)
    inset, side = _INSETS[move // SIDES] * (end - start), move % SIDES
    if side != 1:
        first = max(sample_at_or_before(stretch, start + inset + TOLERANCE), first + 1)
    if side != 0:
        last = min(sample_at_or_before(stretch, end - inset + TOLERANCE), last - 1)
    if 0 < side < 3:
        latest = position_of(stretch, max(last, stretch.start)) - limits.shortest + TOLERANCE
        first = min(first, sample_at_or_before(stretch, latest))
    return first, last


@inlined
def list_tries(
    stretch: Stretch,
    limits: Limits,
    probes: Probes,
    head: int,
    stop: int,
    is_first: bool,
    good: float,
    cohort: Cohort,
) -> int:
    """List the next windows of the probes from `head` up to `stop`, and return how many.

    A window that costs up to `good` has more insets.
    """
    tries, size = cohort.tries, 0
    for probe in range(head, stop):
        climber = cohort.climbers[probe % COHORT]
        if climber.step == DONE:
            continue
        part, step, own = part_of(stretch, probes.parts[probe]), climber.step, size
        first, last = probes.firsts[probe], probes.lasts[probe]
        start, length = probes.starts[probe], probes.lengths[probe]
        insets = _INSETS.size if climber.cost <= good else len(INSETS)
        moves = 9 if step > 0 else SIDES * insets if step == TRIES_INSETS else MOST_TRIES
        lowest, skip = 0, 1
        if limits.is_pinned:  # Just the moves that leave the last sample alone.
            skip = 3 if step > 0 else SIDES if step == TRIES_INSETS else _SHIFTS.size
            lowest = 0 if step == TRIES_INSETS else skip // 2
        for move in range(STAY, STAY + 1) if is_first else range(lowest, moves, skip):
            if step > 0:
                to_first, to_last = first + (move // 3 - 1) * step, last + (move % 3 - 1) * step
                early, late = abs(to_first - climber.ring_first), abs(to_last - climber.ring_last)
                if not is_first and early * (early - step) == 0 and late * (late - step) == 0:
                    continue  # It was in the last ring.
            elif step == TRIES_INSETS:
                to_first, to_last = _inset(part, limits, first, last, move)
            else:
                to_first = first + int(np.rint(_SHIFTS[move // _SHIFTS.size] * (last - first)))
                to_last = last + int(np.rint(_SHIFTS[move % _SHIFTS.size] * (last - first)))
            to_last = moved_to(part, limits, to_first, to_last, start, length)
            is_new = to_last != NO_WINDOW and (is_first or to_first != first or to_last != last)
            for other in range(max(own, size - _SHIFTS.size), size):
                is_new &= (tries[other].first != to_first) | (tries[other].last != to_last)
            if is_new:
                tries[size].first, tries[size].last, tries[size].probe = to_first, to_last, probe
                size += 1
        climber.ring_first, climber.ring_last = first, last
    return size
