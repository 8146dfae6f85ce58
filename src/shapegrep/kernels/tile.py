"""A cache-sized run of samples in float32, with what normalises each window that starts in it."""

import math
from typing import NamedTuple

import numpy as np

from .jit import helper
from .lanes import SINGLE_LANES, load, maximum, minimum, store
from .records import AS_IS, Z_NORMALIZE, Floats, Scaling

SINGLE_EPSILON = float(np.finfo(np.float32).eps)
# float32 is trusted for a window only if these hold; `screen.widen` allows for what they permit.
MAX_SHIFT = 500.0  # How far its level may be from the tile's, in its own spread.
MAX_SPREAD_ERROR = 1e-6
_DOUBLE_EPSILON = float(np.finfo(np.float64).eps)


class Tile(NamedTuple):
    """The first five are (channels, room). A normalised point is `sample * gain + shift`."""

    samples: Floats
    gains: Floats
    shifts: Floats
    lower: Floats  # The envelope of `samples`.
    upper: Floats
    doubt: Floats  # Per window: 0, or infinity where float32 cannot be trusted.
    sums: Floats  # float64 running totals
    squares: Floats


@helper
def fill_tile(
    values: Floats, start: int, size: int, count: int, scaling: Scaling, tile: Tile
) -> None:
    """Prepare the `size` windows of `count` points that begin at `start`.

    Running totals restart in every tile, from a local level. Windows for which they have still
    lost too much, as after a spike, are marked in `doubt` and left to float64.
    """
    sums, squares, doubt = tile.sums, tile.squares, tile.doubt
    for i in range(size):
        doubt[i] = 0.0
    share = 1.0 / count
    noise = 4 * _DOUBLE_EPSILON * math.sqrt(size + count) / MAX_SPREAD_ERROR
    for channel in range(values.shape[0]):
        source, samples = values[channel, start:], tile.samples[channel]
        gains, shifts = tile.gains[channel], tile.shifts[channel]
        level = scaling.level[channel] if scaling.mode == AS_IS else source[0]
        total = total_squares = 0.0
        sums[0] = squares[0] = 0.0
        sums_after, squares_after = sums[1:], squares[1:]
        for i in range(size + count - 1):
            rise = source[i] - level
            total += rise
            total_squares += rise * rise
            samples[i], sums_after[i], squares_after[i] = rise, total, total_squares
        sums_after, squares_after = sums[count:], squares[count:]
        centred, scaled = scaling.mode != AS_IS, scaling.mode == Z_NORMALIZE
        for i in range(size):
            mean = (sums_after[i] - sums[i]) * share
            variance = (squares_after[i] - squares[i]) * share - mean * mean
            gain = (
                np.float32(1) / np.sqrt(np.float32(variance))
                if scaled
                else np.float32(scaling.gain)
            )
            shift = np.float32(-mean) * gain if centred else np.float32(0)
            trusted = (
                (abs(shift) < np.float32(MAX_SHIFT))
                & (gain < np.float32(1e15))
                & (gain > np.float32(1e-15))
                & ((variance > noise * squares_after[i]) | (not centred))
            )
            gains[i], shifts[i] = gain, shift
            doubt[i] = doubt[i] if trusted else np.float32(np.inf)


@helper
def fill_envelope(tile: Tile, length: int, band: int) -> None:
    """The least and greatest of the first `length` samples within `band` of each.

    Each pass doubles the reach, so it takes log(band) vector passes.
    """
    for channel in range(tile.samples.shape[0]):
        samples, lower, upper = tile.samples[channel], tile.lower[channel], tile.upper[channel]
        for i in range(band):
            lower[i] = upper[i] = samples[0]
        for i in range(0, length, SINGLE_LANES):
            store(lower, band + i, load(samples, i))
            store(upper, band + i, load(samples, i))
        for i in range(band + length, 2 * band + length):
            lower[i] = upper[i] = samples[length - 1]
        covered = 1
        while covered < 2 * band + 1:
            step = min(covered, 2 * band + 1 - covered)
            covered += step
            for i in range(0, length + 2 * band + 1 - covered, SINGLE_LANES):
                store(lower, i, minimum(load(lower, i), load(lower, i + step)))
                store(upper, i, maximum(load(upper, i), load(upper, i + step)))
