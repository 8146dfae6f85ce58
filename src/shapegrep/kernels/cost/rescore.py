"""Prepares given windows for scoring: it settles or clips their ends, and averages their bins."""

from ...support.rounding import TOLERANCE
from ..jit import kernel
from ..line import average_line
from ..positions import (
    length_between,
    part_around,
    part_index,
    part_of,
    position_of,
    sample_at_or_after,
    sample_at_or_before,
)
from ..records import Floats, Integers, Limits, Stretch
from ..window_limits import NO_WINDOW, window_end
from .charged_window import Points, window_between
from .charges import cost_addend, cost_factor
from .clarity import squared_clarity_of_points


@kernel
def average_windows(
    stretch: Stretch,
    ample_samples: int,
    firsts: Integers,
    lasts: Integers,
    count: int,
    bins: Floats,
    factors: Floats,
    addends: Floats,
) -> None:
    """Average each window into `count` bins, and work out its charges.

    `bins` is laid out as [channel, window, bin], so that each channel reads as one series in which
    the windows lie end to end. `charges.py` says what `factors` and `addends` hold.
    """
    channels = stretch.values.shape[0]
    channel_stride = firsts.size * count
    for index in range(firsts.size):
        part_number = part_index(stretch.bounds, firsts[index])
        part = part_of(stretch, part_number)
        window = window_between(part, part_number, firsts[index], lasts[index])

        start = position_of(part, window.first)
        width = window.length / count
        target = bins[index * count :]
        for channel in range(channels):
            channel_bins = target[channel * channel_stride :]
            average_line(part, channel, start, width, 0, count, channel_bins, 1)

        points = Points(target, count, channel_stride, point_stride=1, are_bins=True)
        squared_clarity = squared_clarity_of_points(part, window, points)
        factors[index] = cost_factor(part, window, points, ample_samples)
        addends[index] = cost_addend(part, window, squared_clarity, 2 * count * channels)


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
    """Fill `out` (2, ranges) with the first and last sample of a part between two positions."""
    for index in range(parts.size):
        part = part_of(stretch, parts[index])
        out[0, index] = sample_at_or_after(part, lows[index])
        out[1, index] = sample_at_or_before(part, highs[index])


@kernel
def clip_windows(
    stretch: Stretch, limits: Limits, head: float, tail: float, firsts: Integers, lasts: Integers
) -> None:
    """Cut the shares `head` and `tail` of its length off the two ends of each window, in place.

    The last sample becomes NO_WINDOW if what is left does not count as a window.
    """
    for index in range(firsts.size):
        part = part_around(stretch, firsts[index])
        start = position_of(part, firsts[index])
        end = position_of(part, lasts[index])
        first = sample_at_or_before(part, start + head * (end - start) + TOLERANCE)
        last = sample_at_or_before(part, end - tail * (end - start) + TOLERANCE)
        is_long_enough = length_between(part, first, last) >= limits.shortest - TOLERANCE
        is_window = is_long_enough and window_end(part, limits, first, last) == last
        firsts[index] = first
        lasts[index] = last if is_window else NO_WINDOW
