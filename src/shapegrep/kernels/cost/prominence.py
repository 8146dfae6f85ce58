"""What a sketch's window is charged for not standing out from its series.

Its *prominence* is its standard deviation over the series' usual move (`sources/background.py`).
The charge is in units of the score:

    MOST_FOR_FAINT / (1 + (prominence / FAINT_PROMINENCE)^2)
    + MOST_FOR_FEW / (1 + (samples / FEW_SAMPLES)^2 * (1 + (prominence / LEAP_PROMINENCE)^2))

It is added to the cost of the shape, since a flicker or three samples can fit a sketch perfectly.
"""

from typing import Any

import numpy as np

from ...constants import (
    FAINT_PROMINENCE,
    FEW_SAMPLES,
    LEAP_PROMINENCE,
    MOST_FOR_FAINT,
    MOST_FOR_FEW,
    MOVE_SAMPLES,
)
from ..jit import helper, inlined
from ..line import count_below
from ..records import Floats, Stretch

_FAINT, _LEAP = FAINT_PROMINENCE**2, LEAP_PROMINENCE**2


@inlined
def prominence_charge(squared: Any, samples: Any, real: Any) -> Any:
    """The charge for a window, given the square of its prominence, in the precision `real`."""
    few = (real(FEW_SAMPLES) / samples) ** 2 * real(_LEAP)
    for_faint = real(MOST_FOR_FAINT * _FAINT) / (real(_FAINT) + squared)
    return for_faint + real(MOST_FOR_FEW) * few / (few + real(_LEAP) + squared)


@inlined
def usual_move(moves: Floats, part: int, channel: int, length: float) -> float:
    """The usual move for windows of that length, between the two nearest that were fitted."""
    lag, column = float(MOVE_SAMPLES), 0
    while column + 2 < moves.shape[2] and 2 * lag < length + MOVE_SAMPLES:
        lag *= 2
        column += 1
    low, high = moves[part, channel, column], moves[part, channel, column + 1]
    return float(low + (high - low) * min((length + MOVE_SAMPLES) / lag - 1, 1.0))


@helper
def window_charge(
    stretch: Stretch, samples: int, length: float, points: Floats, count: int, channel_stride: int
) -> float:
    """The charge for a window of one part. `points` has `count` bins or samples a channel."""
    part, channels = count_below(stretch.bounds, stretch.start + 1) - 1, stretch.values.shape[0]
    squared = 0.0
    for channel in range(channels):
        own, mean = points[channel * channel_stride :], 0.0
        gain = 1 / usual_move(stretch.moves, part, channel, length)
        for i in range(count):
            mean += own[i] - own[0]
        mean /= count
        for i in range(count):
            squared += ((own[i] - own[0] - mean) * gain) ** 2
    return float(prominence_charge(squared / (count * channels), float(samples), np.float64))
