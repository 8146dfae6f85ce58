"""What rescoring a window needs: its PAA, and shorter windows inside it."""

from ...constants import TOLERANCE
from ..jit import kernel
from ..line import part_around, position_of, sample_at_or_before
from ..records import Floats, Integers, Limits, Stretch
from ..windows import NO_WINDOW, window_end
from .noise import average_window


@kernel
def average_windows(
    stretch: Stretch,
    ample: int,
    firsts: Integers,
    lasts: Integers,
    count: int,
    bins: Floats,
    factors: Floats,
    addends: Floats,
) -> None:
    """Fill `bins` [channel, window, bin], flat, and what `average_window` charges each."""
    for index in range(firsts.size):
        out, first, last = bins[index * count :], firsts[index], lasts[index]
        factors[index], addends[index] = average_window(
            stretch, ample, first, last, 0, count, out, firsts.size * count, 1
        )


@kernel
def clip_windows(
    stretch: Stretch, limits: Limits, head: float, tail: float, firsts: Integers, lasts: Integers
) -> None:
    """Cut those shares off each window. Its last is NO_WINDOW if what is left does not count."""
    for index in range(firsts.size):
        part = part_around(stretch, firsts[index])
        start, end = position_of(part, firsts[index]), position_of(part, lasts[index])
        first = sample_at_or_before(part, start + head * (end - start) + TOLERANCE)
        last = sample_at_or_before(part, end - tail * (end - start) + TOLERANCE)
        length = position_of(part, last) - position_of(part, first)
        fits = (
            length >= limits.shortest - TOLERANCE and window_end(part, limits, first, last) == last
        )
        firsts[index], lasts[index] = first, last if fits else NO_WINDOW
