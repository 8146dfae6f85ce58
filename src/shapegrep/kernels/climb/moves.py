"""The moves that every hill climb makes."""

from ...constants import REACH_SHARE
from ..jit import inlined
from ..line import position_of
from ..records import Limits, Stretch
from ..windows import NO_WINDOW, window_end

STAY = 4  # Moves are numbered 0 to 8: three for the first sample, times three for the last.


@inlined
def _is_within(stretch: Stretch, sample: int, position: float, reach: float) -> bool:
    inside = stretch.start <= sample < stretch.stop
    return bool(inside and abs(position_of(stretch, sample) - position) <= reach)


@inlined
def moved_to(
    stretch: Stretch, limits: Limits, first: int, last: int, start: float, length: float
) -> int:
    """The last sample of the window that a climb tries, if it began at `start` with that `length`.

    It is NO_WINDOW if the window does not count, or if an end has strayed too far.
    """
    end, reach = start + length, REACH_SHARE * length + 1
    if not (_is_within(stretch, first, start, reach) and _is_within(stretch, last, end, reach)):
        return NO_WINDOW
    last = window_end(stretch, limits, first, last)
    return last if last != NO_WINDOW and _is_within(stretch, last, end, reach) else NO_WINDOW
