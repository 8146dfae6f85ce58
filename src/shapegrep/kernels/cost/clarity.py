"""What a sketch's window is charged for not standing clear of the noise.

A window's *clarity* is its standard deviation over its series' noise floor, which
`sources/noise_floor.py` fits. For a window of `n` steps, the charge in units of the score is

    MOST_FOR_NOISE / (1 + steepness * clarity^8)  +  MOST_FOR_FEW / (1 + (n / FEW_SAMPLES)^4)

The steepness is such that at a clarity of 1, a long and perfect shape just reaches the score of an
occurrence. The power is high so that the charge decides what counts, but hardly changes the order
of the windows that do: at a clarity of 1.5, it is under 0.01.
"""

from typing import Any

import numpy as np

from ..jit import helper, inlined
from ..line import count_below
from ..records import Floats, Stretch

# An occurrence scores at least this. It has been the lowest score of every name in the catalogue.
OCCURRENCE_SCORE = 0.85
# A window that is lost in the noise loses this much, so that any clear likeness outranks it.
MOST_FOR_NOISE = 0.5
# A few samples fit a sketch by chance, and the tip of a V is as good a V as the whole. So a very
# short window loses this much,
MOST_FOR_FEW = 0.045
# and a window of this many samples loses half of `MOST_FOR_FEW`.
FEW_SAMPLES = 22.0

_STEEPNESS = MOST_FOR_NOISE / (1 - OCCURRENCE_SCORE) - 1


@inlined
def noise_charge(squared_clarity: Any, samples: Any, length: Any, real: Any) -> Any:
    """The charge for a window of so many samples and steps, in the precision `real`."""
    one = real(1)
    even_samples = length + one
    # The floor is for a sample at every step. With fewer, less noise cancels. The root was chosen
    # on the planted shapes, whose true matches lose too much if the whole share counts.
    squared = squared_clarity * np.sqrt(samples / even_samples)
    for_noise = real(MOST_FOR_NOISE) / (one + real(_STEEPNESS) * squared**4)
    for_few = real(MOST_FOR_FEW) / (one + (even_samples / real(FEW_SAMPLES)) ** 4)
    return for_noise + for_few


@inlined
def noise_floor(floors: Floats, part: int, channel: int, length: float) -> float:
    """The floor for a window of so many steps. Column k of `floors` is for 2^k samples."""
    samples = 1.0
    column = 0
    while column + 2 < floors.shape[2] and 2 * samples < length + 1:
        samples *= 2
        column += 1
    shorter = floors[part, channel, column]
    longer = floors[part, channel, column + 1]
    return float(shorter + (longer - shorter) * min((length + 1) / samples - 1, 1.0))


@helper
def window_charge(
    stretch: Stretch, samples: int, length: float, points: Floats, count: int, channel_stride: int
) -> float:
    """The charge for a window of one part. `points` has `count` bins or samples a channel."""
    part = count_below(stretch.bounds, stretch.start + 1) - 1
    channels = stretch.values.shape[0]
    squares = 0.0
    for channel in range(channels):
        heights = points[channel * channel_stride :]
        floor = noise_floor(stretch.noise_floors, part, channel, length)
        mean = 0.0
        for i in range(count):
            mean += heights[i] - heights[0]
        mean /= count
        for i in range(count):
            squares += ((heights[i] - heights[0] - mean) / floor) ** 2
    return float(noise_charge(squares / (count * channels), float(samples), length, np.float64))
