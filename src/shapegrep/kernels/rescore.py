"""What the second look at a window needs: its bins, and shorter windows inside it."""

from .jit import kernel
from .line import average_line, part_around, position_of, sample_at_or_before
from .noise import cost_factor, noise_share
from .records import Floats, Integers, Limits, Stretch
from .windows import NO_WINDOW, TOLERANCE, window_end


@kernel
def average_windows(
    stretch: Stretch, ample: int, firsts: Integers, lasts: Integers, bins: Floats, factors: Floats
) -> None:
    """Fill `bins` (channels, windows, points), and the `factors` for noise and few samples."""
    channels, _, count = bins.shape
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        part, noise = part_around(stretch, first), 0.0
        start = position_of(part, first)
        width = (position_of(part, last) - start) / count
        for channel in range(channels):
            means = bins[channel, index]
            average_line(part, channel, start, width, 0, count, means, 1)
            noise += noise_share(part, channel, first, last, means, count, 1) / channels
        factors[index] = cost_factor(noise, last - first + 1, ample)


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
        fits = length >= limits.shortest and window_end(part, limits, first, last) == last
        firsts[index], lasts[index] = first, last if fits else NO_WINDOW
