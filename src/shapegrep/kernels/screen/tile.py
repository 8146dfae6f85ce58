"""A cache-sized run of samples in float32, with what normalises each window that starts in it."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..lanes import SINGLE_LANES, add, load, load_one, maximum, minimum, store
from ..records import AS_IS, Z_NORMALIZE, Floats, Scaling

SINGLE_EPSILON = float(np.finfo(np.float32).eps)
# float32 is trusted for a window only if these hold; `DtwScorer._widen` allows for the rest.
MAX_SHIFT = 500.0  # How far its level may be from the tile's, in its own spread.
MAX_SPREAD_ERROR = 1e-6
_DOUBLE_EPSILON = float(np.finfo(np.float64).eps)


class Tile(NamedTuple):
    """The first six are (channels, room). A normalised point is `sample * gain + shift`."""

    samples: Floats
    gains: Floats
    shifts: Floats
    totals: Floats  # Of the group of samples that starts at each.
    lower: Floats  # Such totals of the samples' envelope.
    upper: Floats
    spare: Floats  # (2, room)
    handicaps: Floats  # Per window: 0, or infinity where float32 cannot be trusted.
    sums: Floats  # float64 running totals
    squares: Floats


@helper
def fill_tile(
    values: Floats, start: int, size: int, count: int, scaling: Scaling, tile: Tile
) -> None:
    """Prepare the `size` windows of `count` points that begin at `start`.

    Running totals restart in every tile, from a local level. Windows for which they have still
    lost too much, as after a spike, are marked in `handicaps` and left to float64.
    """
    sums, squares, handicaps = tile.sums, tile.squares, tile.handicaps
    for i in range(size):
        handicaps[i] = 0.0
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
        weight = np.float32(scaling.gains[channel])
        for i in range(size):
            mean = (sums_after[i] - sums[i]) * share
            variance = (squares_after[i] - squares[i]) * share - mean * mean
            gain = weight / np.sqrt(np.float32(variance)) if scaled else weight
            shift = np.float32(-mean) * gain if centred else np.float32(0)
            trusted = (
                (abs(shift) < np.float32(MAX_SHIFT))
                & (gain < np.float32(1e15))
                & (gain > np.float32(1e-15))
                & ((variance > noise * squares_after[i]) | (not centred))
            )
            gains[i], shifts[i] = gain, shift
            handicaps[i] += np.float32(0) if trusted else np.float32(np.inf)


@helper
def add_up_groups(source: Floats, totals: Floats, length: int, group: int) -> None:
    """totals[i] = sum(source[i : i + group]), by doubling."""
    for i in range(0, length, SINGLE_LANES):
        first = load(source, i)
        store(totals, i, add(first, load(source, i + 1)) if group > 1 else first)
    covered = 2
    while covered < group:
        for i in range(0, length - covered, SINGLE_LANES):
            store(totals, i, add(load(totals, i), load(totals, i + covered)))
        covered *= 2


@helper
def fill_envelope(tile: Tile, length: int, band: int, group: int) -> None:
    """Group totals of the least and greatest samples within `band` of each of the first `length`.

    Each pass doubles the reach. Passes alternate between two rows: in place, LLVM would use
    masked stores, which are ten times slower on AMD processors.
    """
    for channel in range(tile.samples.shape[0]):
        samples = tile.samples[channel]
        for side in range(2):
            source, target = tile.spare[0], tile.spare[1]
            for i in range(0, band, SINGLE_LANES):
                store(source, i, load_one(samples, 0))
            for i in range(0, length, SINGLE_LANES):
                store(source, band + i, load(samples, i))
            for i in range(0, band, SINGLE_LANES):
                store(source, band + length + i, load_one(samples, length - 1))
            covered = 1
            while covered < 2 * band + 1:
                step = min(covered, 2 * band + 1 - covered)
                covered += step
                for i in range(0, length + 2 * band + 1 - covered, SINGLE_LANES):
                    here, there = load(source, i), load(source, i + step)
                    store(target, i, maximum(here, there) if side else minimum(here, there))
                source, target = target, source
            add_up_groups(
                source, tile.upper[channel] if side else tile.lower[channel], length, group
            )
