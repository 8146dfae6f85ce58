"""The charge on a sketch's window for not standing clear of the noise.

A window's *clarity* is its standard deviation over its series' noise floor, which
`sources/noise_floor.py` fits. With several channels, the squared clarity is the mean of theirs.
For a window that spans `n` evenly spaced samples, the charge in units of the score is

    MOST_FOR_NOISE / (1 + steepness * clarity^8)  +  MOST_FOR_FEW / (1 + (n / FEW_SAMPLES)^4)

The power is high so that the charge decides what counts, but hardly changes the order of the
windows that do: at a clarity of 1.5, it is under 0.01.

`MOST_FOR_NOISE`, `MOST_FOR_FEW` and `FEW_SAMPLES` were chosen on the benchmarks' plain cases and
planted shapes, with seeds that the benchmarks do not report.
"""

from typing import Any

import numpy as np

from ..jit import helper, inlined
from ..lanes import DOUBLE_LANES
from ..records import Floats, NoiseFloors, Stretch
from .charged_window import Points, Window

# An occurrence scores at least this. It has been the lowest score of every name in the catalogue.
OCCURRENCE_SCORE = 0.85
# A window that is lost in the noise loses this much score, so that any clear likeness outranks it.
MOST_FOR_NOISE = 0.5
# A very short window loses this much score, because a few samples fit a sketch by chance, and the
# tip of a V is as good a V as the whole.
MOST_FOR_FEW = 0.045
# A window of this many samples loses half of `MOST_FOR_FEW`.
FEW_SAMPLES = 22.0

# With this steepness, a long and perfect shape with a clarity of 1 just scores as an occurrence.
_STEEPNESS = MOST_FOR_NOISE / (1 - OCCURRENCE_SCORE) - 1


@inlined
def has_floors(floors: NoiseFloors) -> bool:
    """The kernels' form of `NoiseFloors.are_fitted`, since Numba sees no properties."""
    return floors.deviations.size > 0


@inlined
def noise_floor(floors: NoiseFloors, part: int, channel: int, length: float) -> float:
    """The floor for a window of so many steps, interpolated between two of the fitted lengths."""
    even_samples = length + 1
    # The window has from `shorter_samples` to twice as many, and `column` is for the latter.
    shorter_samples = 1.0
    column = 0
    while column + 1 < floors.deviations.shape[2] and 2 * shorter_samples < even_samples:
        shorter_samples *= 2
        column += 1
    longer_floor = floors.deviations[part, channel, column]
    if column > 0:
        shorter_floor = floors.deviations[part, channel, column - 1]
    else:
        # One sample has no floor. A window within one step tends to the least jump instead.
        shorter_floor = floors.least_jumps[part, channel]
    share = min(even_samples / shorter_samples - 1, 1.0)
    return float(shorter_floor + (longer_floor - shorter_floor) * share)


@helper
def squared_clarity_of_points(stretch: Stretch, window: Window, points: Points) -> float:
    """The square of a window's clarity. It is infinite without noise floors."""
    if not has_floors(stretch.noise_floors):
        return np.inf
    channels = stretch.values.shape[0]
    count = points.per_channel
    squares = 0.0
    for channel in range(channels):
        heights = points.values[channel * points.channel_stride :]
        floor = noise_floor(stretch.noise_floors, window.part, channel, window.length)
        # Heights are measured from the first, so that a far level loses no precision.
        mean_rise = 0.0
        for i in range(count):
            mean_rise += heights[np.uintp(i * points.point_stride)] - heights[0]
        mean_rise /= count
        for i in range(count):
            rise = heights[np.uintp(i * points.point_stride)] - heights[0]
            squares += ((rise - mean_rise) / floor) ** 2
    return float(squares / (count * channels))


@inlined
def squared_clarity_of_lane(stretch: Stretch, window: Window, gains: Floats, lane: int) -> float:
    """The square of the clarity of a window that has been z-normalised in a lane.

    `gains` is `Workspace.gains`, which holds the inverse of each channel's standard deviation, or
    0 for a flat channel. The result is infinite without noise floors.
    """
    if not has_floors(stretch.noise_floors):
        return np.inf
    channels = stretch.values.shape[0]
    squared_clarity = 0.0
    for channel in range(channels):
        floor = noise_floor(stretch.noise_floors, window.part, channel, window.length)
        gain = gains[channel * DOUBLE_LANES + lane]
        if gain != 0.0:
            squared_clarity += 1 / (channels * (gain * floor) ** 2)
    return squared_clarity


@inlined
def clarity_charge(squared_clarity: Any, samples: Any, length: Any, real: Any) -> Any:
    """The score that a window of so many samples and steps loses, in the float type `real`."""
    unity = real(1)
    even_samples = length + unity
    # The floor is for a sample at every step. With fewer, less noise cancels. The root was chosen
    # on the planted shapes, whose true matches lose too much if the whole share counts.
    discounted = squared_clarity * np.sqrt(samples / even_samples)
    for_noise = real(MOST_FOR_NOISE) / (unity + real(_STEEPNESS) * discounted**4)
    for_few = real(MOST_FOR_FEW) / (unity + (even_samples / real(FEW_SAMPLES)) ** 4)
    return for_noise + for_few
