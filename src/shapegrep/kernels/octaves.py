"""Measures series octave by octave, for the fit of their noise floors.

Octave k is the means of blocks of 2^k samples. Each octave's means overwrite those of the last, so
a series is read once and needs one buffer. A block that lacks a sample has NaN for its mean, and
whatever is measured from it is left out.
"""

from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel
from .records import Floats, Integers

# A quick rhythm, such as a week in daily data, is as rough as noise. Periods of up to this many
# samples are tested for one. It was chosen on the benchmarks' plain cases and planted shapes.
LONGEST_RHYTHM = 24

# A period is tested only if the series holds this many cycles of it.
_FEWEST_CYCLES = 4
# Each period is tested at up to this many places.
_REPEAT_PLACES = 128
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Octaves(NamedTuple):
    """What is measured of each series, in one channel. NaN marks what could not be measured.

    Attributes:
        ripples: The absolute third differences of each octave, as (series, octaves, places).
        swings: The largest step within a pair of blocks in each segment of the series, as
            (series, octaves, segments).
        far_moves: Absolute differences between samples that lie far apart, as (series, places).
        repeat_errors: For each series, the mean absolute difference between samples that lie a
            period apart, at the period for which it is least. It is infinite if it is unknown.
    """

    ripples: Floats
    swings: Floats
    far_moves: Floats
    repeat_errors: Floats


@inlined
def _scattered(index: int) -> float:
    """Term `index` of a sequence that fills 0 to 1 evenly, and keeps time with no rhythm."""
    return float(index * _GOLDEN_RATIO % 1)


@inlined
def _fill_ripples(means: Floats, size: int, ripples: Floats) -> None:
    """Take third differences at evenly spread places. Smooth shapes hardly show in them."""
    places = max(size - 3, 0)
    taken = min(places, ripples.size)
    ripples[taken:] = np.nan
    for index in range(taken):
        at = index * places // taken
        ripples[index] = abs((means[at + 3] - means[at]) - 3 * (means[at + 2] - means[at + 1]))


@inlined
def _fill_far_moves(samples: Floats, size: int, far_moves: Floats) -> None:
    """Take differences over lags that run from a quarter to a half of the series."""
    for index in range(far_moves.size):
        lag = int(size * (1 + _scattered(index)) / 4)
        at = index * (size - lag) // far_moves.size
        far_moves[index] = abs(samples[at + lag] - samples[at]) if lag > 0 else np.nan


@inlined
def _repeat_error(samples: Floats, size: int, totals: Floats) -> float:
    """The least mean distance between samples a period apart, over all short periods."""
    longest_period = min(LONGEST_RHYTHM, size // _FEWEST_CYCLES)
    starts = size - longest_period
    for period in range(longest_period + 1):
        totals[period] = 0.0

    # A place counts only if no sample is missing there, so that all periods see the same places.
    places = 0
    for index in range(min(starts, _REPEAT_PLACES)):
        cycle = samples[int(starts * _scattered(index)) :]
        missing = 0
        for period in range(longest_period + 1):
            missing += np.isnan(cycle[period])
        if missing == 0:
            places += 1
            for period in range(longest_period + 1):
                totals[period] += abs(cycle[period] - cycle[0])

    least = np.inf
    if places >= longest_period:
        for period in range(2, longest_period + 1):
            least = min(least, totals[period] / places)
    return least


@inlined
def _halve(means: Floats, size: int, swings: Floats) -> None:
    """Replace each pair of means with its own mean, and fill `swings` with the steps in pairs."""
    pairs = size // 2
    segments = swings.size
    for segment in range(segments):
        largest = 0.0
        for pair in range(segment * pairs // segments, (segment + 1) * pairs // segments):
            first = means[np.uintp(2 * pair)]
            step = means[np.uintp(2 * pair + 1)] - first
            # Written this way, the comparison passes over NaN.
            largest = abs(step) if abs(step) > largest else largest
            means[np.uintp(pair)] = first + step / 2
        swings[segment] = largest


@kernel
def measure_octaves(
    values: Floats, bounds: Integers, means: Floats, totals: Floats, out: Octaves
) -> None:
    """Fill `out` for the series that lie end to end in `values`, between `bounds`.

    `means` is scratch space for the longest series, and `totals` for each period from 0 to
    `LONGEST_RHYTHM`.
    """
    for series in range(bounds.size - 1):
        samples = values[bounds[series] : bounds[series + 1]]
        size = samples.size
        for i in range(size):
            is_finite = abs(samples[i]) < np.inf
            means[i] = samples[i] if is_finite else np.nan
        _fill_far_moves(means, size, out.far_moves[series])
        out.repeat_errors[series] = _repeat_error(means, size, totals)
        for octave in range(out.swings.shape[1]):
            if octave < out.ripples.shape[1]:
                _fill_ripples(means, size, out.ripples[series, octave])
            _halve(means, size, out.swings[series, octave])
            size //= 2
