"""The features of windows, and how near they lie to a learned model's.

A window comes as `2 * bins` averages: its own `bins`, and half as many of context on each side.
Windows are worked on in *tiles*, one in each lane, so features are laid out as
[tile, channel, feature, lane]. Lanes never exchange values, so a window's features do not depend on
the windows beside it. `scoring/features.py` says what each feature means.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
    absolute,
    add,
    binary_parts,
    divide,
    load,
    load_one,
    minimum,
    multiply,
    multiply_add,
    splat,
    square_root,
    store,
    subtract,
    with_sign,
)
from .records import Floats

LANES = SINGLE_LANES
CELLS = 8  # A band's energy is averaged over each quarter of the window and of its context.
# The first row of each view. The views of the bands follow, and have rows for each band.
SLOPES, SHAPE, HEIGHTS, LEVEL, SIZE, ENERGY = 0, 15, 27, 39, 40, 41
_LARGEST, _TINY = 1e15, 1e-18  # So that float32 can hold their squares.


class Units(NamedTuple):
    """What is usual in a recording, for each channel."""

    levels: Floats
    level_spreads: Floats
    sizes: Floats  # The standard deviation of a window.
    energies: Floats  # (channels, bands), in float32.
    floor: float  # Anything under this share of what is usual counts as nothing.
    is_sized: bool  # If not, each window is first divided by its own size.


class Bench(NamedTuple):
    """Scratch space for one tile, in float32."""

    rises: Floats  # [bin within a stride, stride]
    line: Floats  # [bin, lane]
    smooth: Floats  # [bin, lane]


@inlined
def _log(like: Floats, x: Any) -> Any:
    """The natural logarithm of positive float32 lanes, to a millionth, by the series of artanh."""
    (factor, power), one = binary_parts(x), splat(like, 1.0)
    t = divide(subtract(factor, one), add(factor, one))
    square = multiply(t, t)
    series = multiply_add(square, splat(like, 0.41), splat(like, 2 / 3))
    series = multiply_add(square, series, splat(like, 2.0))
    return multiply_add(power, splat(like, np.log(2.0)), multiply(t, series))


@inlined
def _mean(values: Floats, first: int, count: int) -> Any:
    total = load(values, first * LANES)
    for row in range(first + 1, first + count):
        total = add(total, load(values, row * LANES))
    return multiply(total, splat(values, 1 / count))


@helper
def _fill_line(source: Floats, stride: int, bins: int, unit: float, bench: Bench) -> None:
    """Put each window's averages, less the middle one, in `bench.line`.

    Only the rises from bin to bin are rounded to float32, so a far level loses no precision. They
    are transposed first, so that the same bin of neighbouring windows is one load.
    """
    rises, line, width = bench.rises, bench.line, LANES + 2 * bins // stride - 1
    for column in range(width):
        for row in range(stride):
            at = np.uintp(min(column * stride + row, source.size - 2))
            rise = (source[at + np.uintp(1)] - source[at]) * unit
            rises[np.uintp(row * width + column)] = min(max(rise, -_LARGEST), _LARGEST)
    last_row, shift = stride - 1, 0
    while stride >> shift > 1:
        shift += 1
    later = earlier = splat(line, 0.0)
    store(line, bins * LANES, later)
    for step in range(bins):
        up, down = bins + step, bins - 1 - step
        later = add(later, load(rises, (up & last_row) * width + (up >> shift)))
        earlier = subtract(earlier, load(rises, (down & last_row) * width + (down >> shift)))
        store(line, (up + 1) * LANES, later)
        store(line, down * LANES, earlier)


@helper
def _fill_energies(bins: int, bands: int, bench: Bench, out: Floats) -> None:
    """The mean absolute detail in each octave, finest first, by a Laplacian pyramid.

    Each level but the first keeps twice the points that it needs, so that a shift changes little.
    """
    source, target, count, reach = bench.line, bench.smooth, 2 * bins, 1
    half, quarter = splat(source, 0.5), splat(source, 0.25)
    for band in range(bands):
        size = count // CELLS
        for cell in range(CELLS):
            total = splat(source, 0.0)
            for at in range(cell * size, (cell + 1) * size):
                here = load(source, at * LANES)
                left = load(source, max(at - reach, 0) * LANES)
                right = load(source, min(at + reach, count - 1) * LANES)
                smooth = multiply_add(add(left, right), quarter, multiply(here, half))
                total = add(total, absolute(subtract(here, smooth)))
                if not at & (reach - 1):
                    store(target, (at >> (reach - 1)) * LANES, smooth)
            store(out, (band * CELLS + cell) * LANES, multiply(total, splat(source, 1 / size)))
        source, target, count, reach = target, source, count // reach, 2


@helper
def _measure(
    source: Floats, stride: int, bins: int, units: Units, channel: int, bench: Bench, out: Floats
) -> None:
    """One channel's features as plain amounts, before any ratio or logarithm is taken."""
    _fill_line(source, stride, bins, 1 / units.sizes[channel], bench)
    cells, size, bands = bench.smooth, bins // 16, units.energies.shape[1]
    for cell in range(24):  # Sixteenths of the window, from a quarter before it to a quarter after.
        store(cells, cell * LANES, _mean(bench.line, bins // 4 + cell * size, size))
    mean, squares = _mean(cells, 4, 16), splat(cells, 0.0)
    for cell in range(4, 20):
        rise = subtract(load(cells, cell * LANES), mean)
        squares = multiply_add(rise, rise, squares)
    deviation = square_root(multiply(squares, splat(cells, 1 / 16)))
    gain = splat(cells, 1.0)
    if not units.is_sized:
        gain = divide(gain, add(deviation, splat(cells, _TINY)))
    for row in range(SHAPE - SLOPES):
        rise = subtract(load(cells, (row + 5) * LANES), load(cells, (row + 4) * LANES))
        store(out, (SLOPES + row) * LANES, multiply(rise, gain))
    for row in range(LEVEL - HEIGHTS):
        store(
            out, (HEIGHTS + row) * LANES, multiply(subtract(_mean(cells, 2 * row, 2), mean), gain)
        )
    store(out, SIZE * LANES, multiply(deviation, gain))
    store(out, LEVEL * LANES, mean)
    for lane in range(LANES):
        middle = source[min(lane * stride + bins, source.size - 1)] - units.levels[channel]
        level = middle + out[LEVEL * LANES + lane] * units.sizes[channel]
        level /= units.level_spreads[channel]
        out[LEVEL * LANES + lane] = min(max(level, -_LARGEST), _LARGEST)
    _fill_energies(bins, bands, bench, out[ENERGY * LANES :])
    for row in range(CELLS * bands):
        usual = divide(gain, splat(cells, units.energies[channel, row // CELLS]))
        store(out, (ENERGY + row) * LANES, multiply(load(out, (ENERGY + row) * LANES), usual))


@helper
def _compress(bands: int, floor: float, out: Floats) -> None:
    """Take one channel's logarithms, and derive the views that compare its energies."""
    texture = ENERGY + CELLS * bands
    spectrum = texture + CELLS * bands
    for row in range(SHAPE, SIZE):
        signed = load(out, row * LANES)
        amount = _log(out, add(absolute(signed), splat(out, 1.0)))
        store(out, row * LANES, with_sign(amount, signed))
    for row in range(SIZE, texture):
        store(out, row * LANES, _log(out, add(load(out, row * LANES), splat(out, floor))))
    for band in range(bands):
        first = ENERGY + band * CELLS
        inside, whole = _mean(out, first + 2, 4), _mean(out, first, CELLS)
        store(out, (spectrum + band) * LANES, inside)
        store(out, (spectrum + bands + band) * LANES, subtract(inside, whole))
    loudness = _mean(out, spectrum, bands)
    for row in range(CELLS * bands):
        store(out, (texture + row) * LANES, subtract(load(out, (ENERGY + row) * LANES), loudness))
    for row in range(spectrum, spectrum + bands):
        store(out, row * LANES, subtract(load(out, row * LANES), loudness))


@kernel
def describe_windows(
    averages: Floats, first: int, stride: int, bins: int, units: Units, bench: Bench, out: Floats
) -> None:
    """Fill `out` (tiles, channels, features * lanes) from `averages` (channels, bins).

    Window w starts at bin `w * stride`, and the first wanted is `first`. `stride` is a power of 2.
    """
    channels = averages.shape[0]
    for tile in range(out.shape[0]):
        sizes = slopes = splat(bench.line, 0.0)
        for channel in range(channels):
            own = out[tile, channel]
            source = averages[channel, (first + tile * LANES) * stride :]
            _measure(source, stride, bins, units, channel, bench, own)
            sizes = multiply_add(load(own, SIZE * LANES), load(own, SIZE * LANES), sizes)
            for row in range(SLOPES, SHAPE):
                slopes = multiply_add(load(own, row * LANES), load(own, row * LANES), slopes)
        # One scale for all channels, so that one that only jitters stays small.
        sizes = square_root(multiply(sizes, splat(bench.line, 1 / channels)))
        sizes = add(sizes, splat(bench.line, units.floor))
        slopes = square_root(multiply(slopes, splat(bench.line, 1 / (channels * SHAPE))))
        slopes = add(slopes, multiply(sizes, splat(bench.line, 1e-3)))
        for channel in range(channels):
            own = out[tile, channel]
            for row in range(SLOPES, SHAPE):
                store(own, row * LANES, divide(load(own, row * LANES), slopes))
            for row in range(HEIGHTS - SHAPE):
                store(own, (SHAPE + row) * LANES, divide(load(own, (HEIGHTS + row) * LANES), sizes))
            _compress(units.energies.shape[1], units.floor, own)


@kernel
def compare_features(
    features: Floats, direction: Floats, weights: Floats, caps: Floats, centres: Floats, out: Floats
) -> None:
    """Fill `out` (1 + centres, windows) for `features` (tiles, features * lanes).

    The first row is each window's product with `direction`. The others are its distances from the
    `centres`: sums of squared differences, each held to its cap and then weighted.
    """
    for tile in range(features.shape[0]):
        own, total = features[tile], splat(features[tile], 0.0)
        for row in range(weights.size):
            total = multiply_add(load(own, row * LANES), load_one(direction, row), total)
        store(out[0], tile * LANES, total)
        for index in range(centres.shape[0]):
            centre, total = centres[index], splat(own, 0.0)
            for row in range(weights.size):
                step = subtract(load(own, row * LANES), load_one(centre, row))
                square = minimum(multiply(step, step), load_one(caps, row))
                total = multiply_add(square, load_one(weights, row), total)
            store(out[1 + index], tile * LANES, total)
