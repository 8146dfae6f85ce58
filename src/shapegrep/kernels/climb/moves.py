"""The moves that every hill climb makes, and how far they may take it.

A move shifts each end of a window back by a step, not at all, or forward by a step. The nine
windows that the moves lead to are the window's *ring*.
"""

from ..jit import inlined
from ..positions import position_of
from ..records import Limits, Stretch
from ..window_limits import NO_WINDOW, window_end, window_start

# A climb moves each end by at most this share of the length, plus one usual step.
REACH_SHARE = 0.25

# Moves are numbered from 0 up to this: three for the first sample, times three for the last.
RING_MOVES = 9
# The move in the middle of the ring leaves both ends where they are.
STAY = RING_MOVES // 2


@inlined
def directions_of(move: int) -> tuple[int, int]:
    """Which way a move shifts the first sample and the last, each as -1, 0 or 1."""
    return move // 3 - 1, move % 3 - 1


@inlined
def climb_reach(length: float) -> float:
    """How far a climb may move an end of a window that began with this length."""
    return REACH_SHARE * length + 1


@inlined
def _is_within(stretch: Stretch, sample: int, low: float, high: float) -> bool:
    """Whether a sample exists, and lies between two positions."""
    exists = stretch.start <= sample < stretch.stop
    return bool(exists and low <= position_of(stretch, sample) <= high)


@inlined
def allowed_last(
    stretch: Stretch, limits: Limits, first: int, last: int, start: float, length: float
) -> int:
    """The last sample of the window that a climb gets when it asks for `first` to `last`.

    The climb began at the position `start`, with that `length`. The result is NO_WINDOW if no such
    window counts, or if an end has strayed too far from where it began.
    """
    end = start + length
    inward = climb_reach(length)
    outward = min(inward, limits.leeway)
    if not _is_within(stretch, first, start - outward, start + inward):
        return NO_WINDOW
    if limits.is_pinned:
        return last if window_start(stretch, limits, first, last) == first else NO_WINDOW
    if not _is_within(stretch, last, end - inward, end + outward):
        return NO_WINDOW
    last = window_end(stretch, limits, first, last)
    is_near = last != NO_WINDOW and _is_within(stretch, last, end - inward, end + outward)
    return last if is_near else NO_WINDOW
