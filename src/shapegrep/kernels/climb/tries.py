"""Lists the windows that a cohort of climbs tries in one round.

At each stage of a climb, the windows that it could try are numbered, and a number is a *move*.
"""

from typing import Any

import numpy as np

from ...support.rounding import TOLERANCE
from ..jit import inlined
from ..positions import part_of, position_of, sample_at_or_before
from ..records import Limits, Stretch
from ..window_limits import NO_WINDOW
from .moves import RING_MOVES, STAY, allowed_last, directions_of
from .state import (
    COHORT,
    DONE,
    INSETS,
    MORE_INSETS,
    MOST_TRIES,
    SIDES,
    TRIES_INSETS,
    TRIES_START,
    VARIANTS,
    Cohort,
    Probes,
)

_ALL_INSETS = np.array(INSETS + MORE_INSETS)
# A variant moves each end by one of these shares of the length. The middle one is 0.
_SHIFTS = np.sort([0, *VARIANTS, *np.negative(VARIANTS)])

# An inset cuts one of these `SIDES`. The last two sides both cut both ends. If the window is then
# too short, the one that is named here starts earlier, and the other ends later.
_HEAD = 0
_TAIL = 1
_BOTH_THEN_EARLIER_START = 2


@inlined
def _moves_at(step: int, is_good: bool, is_pinned: bool) -> range:
    """The moves of a climber's next round. If pinned, they are those that keep the last sample."""
    if step == TRIES_START:
        return range(STAY, STAY + 1)
    if step > 0:
        return range(1, RING_MOVES, 3) if is_pinned else range(RING_MOVES)
    if step == TRIES_INSETS:
        insets = _ALL_INSETS.size if is_good else len(INSETS)
        return range(_HEAD, SIDES * insets, SIDES) if is_pinned else range(SIDES * insets)
    return range(_SHIFTS.size // 2, MOST_TRIES, _SHIFTS.size) if is_pinned else range(MOST_TRIES)


@inlined
def _was_in_last_ring(climber: Any, first: int, last: int) -> bool:
    """Whether each end of a window lies on the last ring's middle, or exactly a step from it."""
    first_shift = abs(first - climber.ring_first)
    last_shift = abs(last - climber.ring_last)
    first_was_tried = (first_shift == 0) | (first_shift == climber.step)
    last_was_tried = (last_shift == 0) | (last_shift == climber.step)
    return bool(first_was_tried and last_was_tried)


@inlined
def _inset(stretch: Stretch, limits: Limits, first: int, last: int, move: int) -> tuple[int, int]:
    """The ends of a window that has a share cut off its head, its tail or both.

    A window that this would leave too short shifts instead of shrinking. Either its start is moved
    back here, or `allowed_last` moves its end on afterwards.
    """
    start = position_of(stretch, first)
    end = position_of(stretch, last)
    cut = _ALL_INSETS[move // SIDES] * (end - start)
    side = move % SIDES
    if side != _TAIL:
        first = max(sample_at_or_before(stretch, start + cut + TOLERANCE), first + 1)
    if side != _HEAD:
        last = min(sample_at_or_before(stretch, end - cut + TOLERANCE), last - 1)
    if side in (_TAIL, _BOTH_THEN_EARLIER_START):
        latest_start = position_of(stretch, max(last, stretch.start)) - limits.shortest + TOLERANCE
        first = min(first, sample_at_or_before(stretch, latest_start))
    return first, last


@inlined
def _variant(first: int, last: int, move: int) -> tuple[int, int]:
    """The ends of a window that has each of them moved by one of the `_SHIFTS`."""
    first_shift = _SHIFTS[move // _SHIFTS.size] * (last - first)
    last_shift = _SHIFTS[move % _SHIFTS.size] * (last - first)
    return first + int(np.rint(first_shift)), last + int(np.rint(last_shift))


@inlined
def list_tries(
    stretch: Stretch,
    limits: Limits,
    probes: Probes,
    members: range,
    good_cost: float,
    cohort: Cohort,
) -> int:
    """Write the next windows of the probes `members` to `cohort.tries`, and return how many.

    A climber whose window costs at most `good_cost` tries more insets.
    """
    tries = cohort.tries
    count = 0
    for probe in members:
        climber = cohort.climbers[probe % COHORT]
        step = climber.step
        if step == DONE:
            continue
        part = part_of(stretch, probes.parts[probe])
        start = probes.starts[probe]
        length = probes.lengths[probe]
        old_first = probes.firsts[probe]
        old_last = probes.lasts[probe]
        first_try = count

        for move in _moves_at(step, climber.cost <= good_cost, limits.is_pinned):
            if step > 0:
                first_direction, last_direction = directions_of(move)
                first = old_first + first_direction * step
                last = old_last + last_direction * step
                if _was_in_last_ring(climber, first, last):
                    continue
            elif step == TRIES_START:
                first = old_first
                last = old_last
            elif step == TRIES_INSETS:
                first, last = _inset(part, limits, old_first, old_last, move)
            else:
                first, last = _variant(old_first, old_last, move)
            last = allowed_last(part, limits, first, last, start, length)

            is_unscored = step == TRIES_START or first != old_first or last != old_last
            is_new = last != NO_WINDOW and is_unscored
            # Several moves can lead to one window, so the climber's latest tries are checked.
            for earlier in range(max(first_try, count - _SHIFTS.size), count):
                is_new &= (tries[earlier].first != first) | (tries[earlier].last != last)
            if is_new:
                tries[count].first = first
                tries[count].last = last
                tries[count].probe = probe
                count += 1

        climber.ring_first = old_first
        climber.ring_last = old_last
    return count
