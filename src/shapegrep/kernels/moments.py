"""The mean and the spread of sliding windows of averages, and the features that they scale."""

import numpy as np

from .jit import kernel
from .records import Floats, Integers

_TILE = 256  # Windows at a time, so that their sums stay in the nearest cache.


@kernel
def slide(averages: Floats, bins: int, spacing: int, means: Floats, variances: Floats) -> None:
    """The moments of the window at each start, whose `bins` are `spacing` apart.

    Each is summed afresh about its own first bin, so a spike or a far level harms no other. The
    inner loop runs over windows, which makes it one of whole vectors.
    """
    for first in range(0, means.size, _TILE):
        levels, sums = averages[first:], means[first : first + _TILE]
        squares = variances[first : first + _TILE]
        for at in range(sums.size):
            sums[at] = squares[at] = 0.0
        for done in range(1, bins):
            later = averages[first + done * spacing :]
            for at in range(sums.size):
                rise = later[np.uintp(at)] - levels[np.uintp(at)]
                sums[np.uintp(at)] += rise
                squares[np.uintp(at)] += rise * rise
        for at in range(sums.size):
            mean = sums[at] / bins
            sums[at], squares[at] = levels[at] + mean, max(squares[at] / bins - mean * mean, 0.0)


@kernel
def scale(
    averages: Floats, starts: Integers, spacing: int, levels: Floats, gains: Floats, out: Floats
) -> None:
    """Fill `out` (windows, channels, bins) with their averages, less a level and times a gain.

    `levels` is (channels, windows), and `gains` has one for each window.
    """
    for window in range(starts.size):
        for channel in range(averages.shape[0]):
            own, target = averages[channel, starts[window] :], out[window, channel]
            level, gain = levels[channel, window], gains[window]
            for at in range(target.size):
                target[np.uintp(at)] = (own[np.uintp(at * spacing)] - level) * gain
