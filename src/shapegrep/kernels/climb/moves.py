"""The moves that every hill climb makes."""

from ..jit import inlined
from ..line import position_of
from ..records import Limits, Stretch
from ..windows import NO_WINDOW, window_end, window_start

# A climb moves each end by at most this share of the length, plus one step.
REACH_SHARE = 0.25

STAY = 4  # Moves are numbered 0 to 8: three for the first sample, times three for the last.


@inlined
def _is_within(stretch: Stretch, sample: int, low: float, high: float) -> bool:
    inside = stretch.start <= sample < stretch.stop
    return bool(inside and low <= position_of(stretch, sample) <= high)


@inlined
def moved_to(
    stretch: Stretch, limits: Limits, first: int, last: int, start: float, length: float
) -> int:
    """The last sample of the window that a climb tries, if it began at `start` with that `length`.

    It is NO_WINDOW if the window does not count, or if an end has strayed too far.
    """
    end, inward = start + length, REACH_SHARE * length + 1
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
