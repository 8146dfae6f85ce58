"""The mean and the variance of sliding windows of bins, and the normalised windows they give.

The search for motifs averages a series into overlapping bins once. A window is then every
`spacing`-th of those averages from some start.
"""

import numpy as np

from .jit import kernel
from .records import Floats, Integers

# This many windows are summed at a time, so that their sums stay in the first-level cache.
_TILE_WINDOWS = 256


@kernel
def slide(averages: Floats, bins: int, spacing: int, means: Floats, variances: Floats) -> None:
    """Fill `means` and `variances` for the window of so many `bins` at each start.

    Each window is summed afresh from its own first bin, so a spike or a far level harms no other.
    The inner loop runs over neighbouring windows, which lets LLVM vectorise it.
    """
    for first in range(0, means.size, _TILE_WINDOWS):
        levels = averages[first:]
        # The outputs hold the sums until the last loop turns them into moments.
        sums = means[first : first + _TILE_WINDOWS]
        squares = variances[first : first + _TILE_WINDOWS]
        for i in range(sums.size):
            sums[i] = 0.0
            squares[i] = 0.0
        for bin_index in range(1, bins):
            heights = averages[first + bin_index * spacing :]
            for i in range(sums.size):
                rise = heights[np.uintp(i)] - levels[np.uintp(i)]
                sums[np.uintp(i)] += rise
                squares[np.uintp(i)] += rise * rise
        for i in range(sums.size):
            mean_rise = sums[i] / bins
            mean = levels[i] + mean_rise
            variance = max(squares[i] / bins - mean_rise * mean_rise, 0.0)
            sums[i] = mean
            squares[i] = variance


@kernel
def scale(
    averages: Floats, starts: Integers, spacing: int, levels: Floats, gains: Floats, out: Floats
) -> None:
    """Fill `out` (windows, channels, bins) with each window's bins, less a level and times a gain.

    `levels` is (channels, windows), and `gains` has one element for each window.
    """
    for window in range(starts.size):
        for channel in range(averages.shape[0]):
            source = averages[channel, starts[window] :]
            target = out[window, channel]
            level = levels[channel, window]
            gain = gains[window]
            for i in range(target.size):
                target[np.uintp(i)] = (source[np.uintp(i * spacing)] - level) * gain
