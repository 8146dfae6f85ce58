"""Averages the windows of a search for anomalies, and finds the peaks of their profiles.

A *profile* gives each window one number, which is the higher the odder the window is.

A window runs from sample `firsts[i]` up to, but not including, `stops[i]`. All sums over windows
are differences of running totals, so a long window costs no more than a short one.
"""

import math

import numpy as np

from .jit import inlined, kernel
from .records import Floats, Integers


@inlined
def _mean(totals: Floats, first: int, stop: int) -> float:
    """The mean of the samples from `first` up to `stop`, given their running totals."""
    return float((totals[np.uintp(stop)] - totals[np.uintp(first)]) / (stop - first))


@kernel
def average_bins(totals: Floats, firsts: Integers, stops: Integers, out: Floats) -> None:
    """Fill `out` (windows, bins) with the means of equal parts of each window.

    No window may have fewer samples than there are bins.
    """
    bins = out.shape[1]
    for window in range(firsts.size):
        first = firsts[window]
        width = (stops[window] - first) / bins
        start = first
        for i in range(bins):
            stop = first + int((i + 1) * width + 0.5)
            out[window, i] = _mean(totals, start, stop)
            start = stop


@kernel
def shape_bins(
    totals: Floats, firsts: Integers, stops: Integers, usual_size: float, floor: float, out: Floats
) -> None:
    """Fill `out` (windows, bins) with the bins less their mean, and with their size half removed.

    The bins are divided by the geometric mean of their own deviation, plus a `floor`, and of the
    `usual_size`. With the whole size removed, the noise in flat windows would look like shapes.
    """
    bins = out.shape[1]
    for window in range(firsts.size):
        first = firsts[window]
        width = (stops[window] - first) / bins
        level = _mean(totals, first, stops[window])
        start = first
        squares = 0.0
        for i in range(bins):
            stop = first + int((i + 1) * width + 0.5)
            rise = _mean(totals, start, stop) - level
            out[window, i] = rise
            squares += rise * rise
            start = stop
        deviation = math.sqrt(squares / bins)
        gain = 1 / math.sqrt((deviation + floor) * usual_size * bins)
        for i in range(bins):
            out[window, i] *= gain


@kernel
def find_peaks(profile: Floats, firsts: Integers, reach: int, out: Integers) -> int:
    """Fill `out` with the windows at the peaks of a profile, and return how many there are.

    The windows are cut into cells of `reach` samples, and the highest of each cell is a peak. Of
    two that start within `reach` of each other, only the higher counts. A long slope thus has many
    peaks, as it has many windows that do not overlap. `out` has room for one peak in each cell.
    """
    peaks = 0
    window = 0
    while window < profile.size:
        best = window
        end_of_cell = firsts[window] + reach
        while window < profile.size and firsts[window] < end_of_cell:
            if profile[window] > profile[best]:
                best = window
            window += 1
        is_clear_of_last_peak = peaks == 0 or firsts[best] - firsts[out[peaks - 1]] >= reach
        if is_clear_of_last_peak:
            out[peaks] = best
            peaks += 1
        elif profile[best] > profile[out[peaks - 1]]:
            out[peaks - 1] = best
    return peaks
