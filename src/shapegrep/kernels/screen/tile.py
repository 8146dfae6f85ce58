"""A *tile*: a cache-sized run of samples in float32, with what normalises each window in it.

Windows are not copied out. Each has a gain and a shift, stored at the index of its first sample,
so 32 neighbours are normalised by one multiply-add on plain loads.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import helper, inlined
from ..lanes import SINGLE_LANES, add, load, load_one, maximum, minimum, store
from ..records import AS_IS, Z_NORMALIZE, Floats, Scaling

SINGLE_EPSILON = float(np.finfo(np.float32).eps)
_DOUBLE_EPSILON = float(np.finfo(np.float64).eps)

# float32 is trusted for a window only if its level lies within this many of its own spreads from
# the tile's level. The caller widens its maximum cost by the error that this allows.
MAX_SHIFT = 500.0
# float32 is trusted for a window only if the running totals give its spread to within this share.
# The caller widens its maximum cost by the error that this allows.
MAX_SPREAD_ERROR = 1e-6


class Tile(NamedTuple):
    """Scratch space for a tile. A normalised point is `sample * gain + shift`.

    Attributes:
        samples: The samples less the tile's level, as (channels, room).
        gains: The gain of the window that starts at each sample, in the same shape.
        shifts: The shift of the window that starts at each sample, in the same shape.
        totals: The total of the group of samples that starts at each, in the same shape.
        lower: Such totals of the samples' lower envelope.
        upper: Such totals of the samples' upper envelope.
        spare: Two rows in which an envelope is worked out.
        handicaps: For each window, 0 if float32 can be trusted for it, and otherwise infinity.
        sums: The running total of one channel's samples, in float64.
        squares: The running total of their squares, in float64.
    """

    samples: Floats
    gains: Floats
    shifts: Floats
    totals: Floats
    lower: Floats
    upper: Floats
    spare: Floats
    handicaps: Floats
    sums: Floats
    squares: Floats


@inlined
def _fill_samples(source: Floats, count: int, level: float, channel: int, tile: Tile) -> None:
    """Fill one channel's first `count` samples less a `level`, and their running totals."""
    samples = tile.samples[channel]
    tile.sums[0] = 0.0
    tile.squares[0] = 0.0
    sums_after = tile.sums[1:]
    squares_after = tile.squares[1:]
    total = 0.0
    total_squares = 0.0
    for i in range(count):
        rise = source[i] - level
        total += rise
        total_squares += rise * rise
        samples[i] = rise
        sums_after[i] = total
        squares_after[i] = total_squares


@inlined
def _fill_gains_and_shifts(
    size: int, points: int, channel: int, scaling: Scaling, tile: Tile
) -> None:
    """Fill one channel's gains and shifts from its running totals, and add to the handicaps."""
    gains = tile.gains[channel]
    shifts = tile.shifts[channel]
    handicaps = tile.handicaps
    sums_before = tile.sums
    squares_before = tile.squares
    sums_after = tile.sums[points:]
    squares_after = tile.squares[points:]

    is_centred = scaling.mode != AS_IS
    is_scaled = scaling.mode == Z_NORMALIZE
    fixed_gain = np.float32(scaling.gains[channel])
    per_point = 1.0 / points
    # A variance under this share of the running total of squares is too much rounding error.
    least_share = 4 * _DOUBLE_EPSILON * math.sqrt(size + points) / MAX_SPREAD_ERROR
    for i in range(size):
        mean = (sums_after[i] - sums_before[i]) * per_point
        variance = (squares_after[i] - squares_before[i]) * per_point - mean * mean
        gain = fixed_gain / np.sqrt(np.float32(variance)) if is_scaled else fixed_gain
        shift = np.float32(-mean) * gain if is_centred else np.float32(0)
        has_near_level = abs(shift) < np.float32(MAX_SHIFT)
        has_usable_gain = (gain < np.float32(1e15)) & (gain > np.float32(1e-15))
        has_precise_spread = (variance > least_share * squares_after[i]) | (not is_centred)
        is_trusted = has_near_level & has_usable_gain & has_precise_spread
        gains[i] = gain
        shifts[i] = shift
        handicaps[i] += np.float32(0) if is_trusted else np.float32(np.inf)


@helper
def fill_tile(
    values: Floats, start: int, size: int, points: int, scaling: Scaling, tile: Tile
) -> None:
    """Prepare the `size` windows of so many `points` that begin at the sample `start`.

    Running totals restart in every tile, from a local level. Windows for which they have still
    lost too much, as after a spike, are marked in `handicaps` and left to float64.
    """
    for i in range(size):
        tile.handicaps[i] = 0.0
    for channel in range(values.shape[0]):
        source = values[channel, start:]
        level = scaling.level[channel] if scaling.mode == AS_IS else source[0]
        _fill_samples(source, size + points - 1, level, channel, tile)
        _fill_gains_and_shifts(size, points, channel, scaling, tile)


@helper
def add_up_groups(source: Floats, totals: Floats, length: int, group: int) -> None:
    """Set `totals[i]` to the sum of `source[i : i + group]`. Each pass doubles what it covers."""
    for i in range(0, length, SINGLE_LANES):
        first = load(source, i)
        store(totals, i, add(first, load(source, i + 1)) if group > 1 else first)
    covered = 2
    while covered < group:
        for i in range(0, length - covered, SINGLE_LANES):
            store(totals, i, add(load(totals, i), load(totals, i + covered)))
        covered *= 2


@inlined
def _fill_side(
    tile: Tile, channel: int, length: int, band: int, group: int, is_upper: bool
) -> None:
    """Fill one channel's group totals of the greatest, or the least, sample within `band` of each.

    Each pass doubles the reach. Passes alternate between two rows: in place, LLVM would use
    masked stores, which are ten times slower on AMD processors.
    """
    samples = tile.samples[channel]
    source = tile.spare[0]
    target = tile.spare[1]
    # The samples are padded at each end with copies of the sample there.
    for i in range(0, band, SINGLE_LANES):
        store(source, i, load_one(samples, 0))
    for i in range(0, length, SINGLE_LANES):
        store(source, band + i, load(samples, i))
    for i in range(0, band, SINGLE_LANES):
        store(source, band + length + i, load_one(samples, length - 1))

    width = 2 * band + 1
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        covered += step
        for i in range(0, length + width - covered, SINGLE_LANES):
            left = load(source, i)
            right = load(source, i + step)
            store(target, i, maximum(left, right) if is_upper else minimum(left, right))
        source, target = target, source
    totals = tile.upper[channel] if is_upper else tile.lower[channel]
    add_up_groups(source, totals, length, group)


@helper
def fill_envelope(tile: Tile, length: int, band: int, group: int) -> None:
    """Fill `tile.lower` and `tile.upper` for the first `length` samples, in groups of that size."""
    for channel in range(tile.samples.shape[0]):
        _fill_side(tile, channel, length, band, group, False)
        _fill_side(tile, channel, length, band, group, True)
