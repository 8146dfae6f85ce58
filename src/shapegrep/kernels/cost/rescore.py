"""What rescoring a window needs: its ends, its PAA, and shorter windows inside it."""

from ...support.rounding import TOLERANCE
from ..jit import kernel
from ..line import average_line, part_around, part_of, position_of, sample_at_or_before
from ..records import Floats, Integers, Limits, Stretch
from ..windows import NO_WINDOW, window_end
from .clarity import window_charge
from .noise import noise_factor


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
    """Fill `bins` [channel, window, bin], flat, and each window's charges.

    With a noise floor it is charged by its clarity, and otherwise for roughness and few samples.
    """
    channels, apart = stretch.values.shape[0], firsts.size * count
    for index in range(firsts.size):
        out, first, last = bins[index * count :], firsts[index], lasts[index]
        part, samples = part_around(stretch, first), last - first + 1
        start = position_of(part, first)
        length = position_of(part, last) - start
        for channel in range(channels):
            average_line(part, channel, start, length / count, 0, count, out[channel * apart :], 1)
        factors[index], addends[index] = 1.0, 0.0
        if stretch.noise_floors.size:
            charge = window_charge(part, samples, length, out, count, apart)
            addends[index] = 2 * count * channels * charge
        else:
            noise = noise_factor(part, first, last, out, count, apart, 1)
            factors[index] = max(1.0, ample / samples) * noise


@kernel
def settle_windows(stretch: Stretch, limits: Limits, firsts: Integers, lasts: Integers) -> None:
    """Move each last sample to the nearest that makes a window, or to NO_WINDOW if none does."""
    for index in range(firsts.size):
        if 0 <= firsts[index] <= lasts[index]:
            part = part_around(stretch, firsts[index])
            lasts[index] = window_end(part, limits, firsts[index], lasts[index])
        else:
            lasts[index] = NO_WINDOW


@kernel
def samples_within(
    stretch: Stretch, parts: Integers, lows: Floats, highs: Floats, out: Integers
) -> None:
    """Fill `out` (2, ranges) with each part's first and last sample between two positions."""
    for index in range(parts.size):
        part = part_of(stretch, parts[index])
        first = sample_at_or_before(part, lows[index])
        out[0, index] = first + (position_of(part, first) < lows[index])
        out[1, index] = sample_at_or_before(part, highs[index])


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
