"""Measures series octave by octave, from the means of blocks of 1, 2, 4, ... samples.

Each octave's means overwrite those of the last, so a series is read once and needs one buffer.
A block that lacks a sample has no mean, and whatever is measured from it is left out.
"""

from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel
from .records import Floats, Integers

# A quick rhythm, such as a week in daily data, is as rough as noise. It may last so many samples,
LONGEST_RHYTHM = 24

_GOLDEN_RATIO = (1 + 5**0.5) / 2
_REPEAT_PLACES = 128
_FEWEST_CYCLES = 4


class Octaves(NamedTuple):
    """What is measured of each series, in one channel."""

    ripples: Floats  # (series, octaves, places): sizes of third differences. NaN marks none.
    swings: Floats  # (series, octaves, segments): the largest step from a block to its partner.
    far_moves: Floats  # (series, places): distances between samples that lie far apart.
    repeat_errors: Floats  # [series]: the mean distance between samples a period apart, at best.


@inlined
def _fill_ripples(means: Floats, size: int, ripples: Floats) -> None:
    """Third differences, at evenly spread places. Smooth shapes hardly show in them."""
    places = max(size - 3, 0)
    taken = min(places, ripples.size)
    ripples[taken:] = np.nan
    for index in range(taken):
        at = index * places // taken
        ripples[index] = abs((means[at + 3] - means[at]) - 3 * (means[at + 2] - means[at + 1]))


@inlined
def _fill_far_moves(samples: Floats, size: int, far_moves: Floats) -> None:
    """The lags run from a quarter to a half of the series, and keep time with no rhythm in it."""
    for index in range(far_moves.size):
        lag = int(size * (1 + index * _GOLDEN_RATIO % 1) / 4)
        at = index * (size - lag) // far_moves.size
        far_moves[index] = abs(samples[at + lag] - samples[at]) if lag else np.nan


@inlined
def _repeat_error(samples: Floats, size: int, totals: Floats) -> float:
    """The least mean distance between samples a period apart, over all short periods."""
    longest = min(LONGEST_RHYTHM, size // _FEWEST_CYCLES)
    span = size - longest
    taken = min(span, _REPEAT_PLACES)
    for period in range(longest + 1):
        totals[period] = 0.0
    known = 0
    for index in range(taken):
        cycle = samples[int(span * (index * _GOLDEN_RATIO % 1)) :]
        missing = 0
        for period in range(longest + 1):
            missing += np.isnan(cycle[period])
        if not missing:
            known += 1
            for period in range(longest + 1):
                totals[period] += abs(cycle[period] - cycle[0])
    least = np.inf
    if known >= longest:
        for period in range(2, longest + 1):
            least = min(least, totals[period] / known)
    return least


@inlined
def _halve(means: Floats, size: int, swings: Floats) -> None:
    """Fill `swings`, and replace each pair of means with its own mean."""
    pairs = size // 2
    for segment in range(swings.size):
        largest = 0.0
        for pair in range(segment * pairs // swings.size, (segment + 1) * pairs // swings.size):
            first = means[np.uintp(2 * pair)]
            step = means[np.uintp(2 * pair + 1)] - first
            largest = abs(step) if abs(step) > largest else largest
            means[np.uintp(pair)] = first + step / 2
        swings[segment] = largest


@kernel
def measure_octaves(
    values: Floats, bounds: Integers, means: Floats, totals: Floats, out: Octaves
) -> None:
    """Fill `out` for the series that lie end to end in `values`.

    `means` and `totals` are scratch space, for each sample and for each period.
    """
    for series in range(bounds.size - 1):
        samples = values[bounds[series] : bounds[series + 1]]
        size = samples.size
        for index in range(size):
            means[index] = samples[index] if abs(samples[index]) < np.inf else np.nan
        _fill_far_moves(means, size, out.far_moves[series])
        out.repeat_errors[series] = _repeat_error(means, size, totals)
        for octave in range(out.swings.shape[1]):
            if octave < out.ripples.shape[1]:
                _fill_ripples(means, size, out.ripples[series, octave])
            _halve(means, size, out.swings[series, octave])
            size //= 2
