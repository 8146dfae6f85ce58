"""Computes the features of windows, and how near they lie to those of a learned model.

`scoring/learned_model/features.py` says what each feature means, and which form each *view*.

A window comes as `2 * bins` averages: its own `bins`, and half as many of context on each side.
Windows are worked on in *tiles* of 32, one in each lane, so features are laid out as
[tile, channel, feature, lane], and a *row* is one feature of a whole tile. Lanes never exchange
values, so a window's features do not depend on the windows beside it.
"""

from typing import NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
    Lanes,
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

# A tile has this many windows.
LANES = SINGLE_LANES
# A band's energy is averaged over this many cells: each quarter of the window and of its context.
CELLS = 8

# A window is averaged into sixteenths for its slopes, shape, heights, level and size.
_SIXTEENTHS = 16
# The shape and the heights take in a quarter of the window's length on each side of it.
_MARGIN_SIXTEENTHS = _SIXTEENTHS // 4
_SLOPE_ROWS = _SIXTEENTHS - 1
_HEIGHT_ROWS = (_SIXTEENTHS + 2 * _MARGIN_SIXTEENTHS) // 2

# These are the first rows of the views. The energy, texture, spectrum and contrast come last, in
# that order, and have rows for each band.
SLOPES = 0
SHAPE = SLOPES + _SLOPE_ROWS
HEIGHTS = SHAPE + _HEIGHT_ROWS
LEVEL = HEIGHTS + _HEIGHT_ROWS
SIZE = LEVEL + 1
ENERGY = SIZE + 1

# Amounts are clipped to this size, so that float32 can hold their squares.
_LARGEST = 1e15
# This is added to a divisor that may be 0. float32 can still hold its square.
_TINY = 1e-18


class Units(NamedTuple):
    """What is usual in a recording, for each channel.

    Attributes:
        levels: The usual mean of a window.
        level_spreads: How much the means of windows vary.
        sizes: The usual standard deviation of a window.
        energies: The usual energy in each band, as (channels, bands), in float32.
        floor: Anything under this share of what is usual counts as nothing.
        is_sized: Whether size counts. If not, each window is first divided by its own size.
    """

    levels: Floats
    level_spreads: Floats
    sizes: Floats
    energies: Floats
    floor: float
    is_sized: bool


class FeatureScratch(NamedTuple):
    """Scratch space for one tile, in float32.

    Attributes:
        rises: The rises from bin to bin, as [bin within a stride, stride].
        line: Each window's bins less its middle one, as [bin, lane].
        smooth: Coarser averages of `line`, as [bin, lane].
    """

    rises: Floats
    line: Floats
    smooth: Floats


@inlined
def _load_row(rows: Floats, row: int) -> Lanes:
    return load(rows, row * LANES)


@inlined
def _store_row(rows: Floats, row: int, lanes: Lanes) -> None:
    store(rows, row * LANES, lanes)


@inlined
def _mean_of_rows(rows: Floats, first: int, count: int) -> Lanes:
    total = _load_row(rows, first)
    for row in range(first + 1, first + count):
        total = add(total, _load_row(rows, row))
    return multiply(total, splat(rows, 1 / count))


@inlined
def _log(like: Floats, x: Lanes) -> Lanes:
    """The natural logarithm of positive float32 lanes, to a millionth.

    With x = f * 2^p and t = (f - 1) / (f + 1), it is p log 2 + 2 artanh t, by a short series.
    """
    factor, power = binary_parts(x)
    unity = splat(like, 1.0)
    t = divide(subtract(factor, unity), add(factor, unity))
    t_squared = multiply(t, t)
    series = multiply_add(t_squared, splat(like, 0.41), splat(like, 2 / 3))
    series = multiply_add(t_squared, series, splat(like, 2.0))
    return multiply_add(power, splat(like, np.log(2.0)), multiply(t, series))


@helper
def _fill_line(source: Floats, stride: int, bins: int, gain: float, bench: FeatureScratch) -> None:
    """Put each window's averages, less the middle one and times a `gain`, in `bench.line`.

    Only the rises from bin to bin are rounded to float32, so a far level loses no precision. They
    are transposed first, so that the same bin of neighbouring windows is one load.
    """
    rises = bench.rises
    line = bench.line
    columns = LANES + 2 * bins // stride - 1
    for column in range(columns):
        for row in range(stride):
            at = np.uintp(min(column * stride + row, source.size - 2))
            rise = (source[at + np.uintp(1)] - source[at]) * gain
            rises[np.uintp(row * columns + column)] = min(max(rise, -_LARGEST), _LARGEST)

    # The stride is a power of two, so a mask and a shift give the row and the column of a rise.
    row_mask = stride - 1
    column_shift = 0
    while stride >> column_shift > 1:
        column_shift += 1

    # The rises are added up outwards from the middle bin.
    later = splat(line, 0.0)
    earlier = splat(line, 0.0)
    _store_row(line, bins, later)
    for step in range(bins):
        forward = bins + step
        backward = bins - 1 - step
        forward_rise = load(rises, (forward & row_mask) * columns + (forward >> column_shift))
        backward_rise = load(rises, (backward & row_mask) * columns + (backward >> column_shift))
        later = add(later, forward_rise)
        earlier = subtract(earlier, backward_rise)
        _store_row(line, forward + 1, later)
        _store_row(line, backward, earlier)


@helper
def _fill_energies(bins: int, bands: int, bench: FeatureScratch, out: Floats) -> None:
    """Write the mean absolute detail in each octave and cell, finest first, as [band, cell, lane].

    The details come from a Laplacian pyramid, which overwrites `bench.line`. Each level but the
    first keeps twice the points that it needs, so that a shift changes little.
    """
    source = bench.line
    target = bench.smooth
    points = 2 * bins
    reach = 1
    half = splat(source, 0.5)
    quarter = splat(source, 0.25)
    for band in range(bands):
        cell_size = points // CELLS
        for cell in range(CELLS):
            total = splat(source, 0.0)
            for i in range(cell * cell_size, (cell + 1) * cell_size):
                middle = _load_row(source, i)
                left = _load_row(source, max(i - reach, 0))
                right = _load_row(source, min(i + reach, points - 1))
                smooth = multiply_add(add(left, right), quarter, multiply(middle, half))
                total = add(total, absolute(subtract(middle, smooth)))
                # The next level keeps every point if `reach` is 1, and every other if it is 2.
                if not i & (reach - 1):
                    _store_row(target, i >> (reach - 1), smooth)
            _store_row(out, band * CELLS + cell, multiply(total, splat(source, 1 / cell_size)))
        source, target = target, source
        points //= reach
        reach = 2


@inlined
def _measure_outline(bins: int, is_sized: bool, bench: FeatureScratch, out: Floats) -> Lanes:
    """Write the slopes, heights, size and mean of `bench.line`, and return the gain they got."""
    sixteenths = bench.smooth
    width = bins // _SIXTEENTHS
    for row in range(_SIXTEENTHS + 2 * _MARGIN_SIXTEENTHS):
        _store_row(sixteenths, row, _mean_of_rows(bench.line, bins // 4 + row * width, width))

    mean = _mean_of_rows(sixteenths, _MARGIN_SIXTEENTHS, _SIXTEENTHS)
    squares = splat(out, 0.0)
    for row in range(_MARGIN_SIXTEENTHS, _MARGIN_SIXTEENTHS + _SIXTEENTHS):
        height = subtract(_load_row(sixteenths, row), mean)
        squares = multiply_add(height, height, squares)
    deviation = square_root(multiply(squares, splat(out, 1 / _SIXTEENTHS)))
    gain = splat(out, 1.0)
    if not is_sized:
        gain = divide(gain, add(deviation, splat(out, _TINY)))

    for row in range(_SLOPE_ROWS):
        before = _load_row(sixteenths, _MARGIN_SIXTEENTHS + row)
        after = _load_row(sixteenths, _MARGIN_SIXTEENTHS + row + 1)
        _store_row(out, SLOPES + row, multiply(subtract(after, before), gain))
    for row in range(_HEIGHT_ROWS):
        eighth = _mean_of_rows(sixteenths, 2 * row, 2)
        _store_row(out, HEIGHTS + row, multiply(subtract(eighth, mean), gain))
    _store_row(out, SIZE, multiply(deviation, gain))
    _store_row(out, LEVEL, mean)
    return gain


@helper
def _measure(
    source: Floats,
    stride: int,
    bins: int,
    units: Units,
    channel: int,
    bench: FeatureScratch,
    out: Floats,
) -> None:
    """Write one channel's features as plain amounts, before any ratio or logarithm is taken."""
    _fill_line(source, stride, bins, 1 / units.sizes[channel], bench)
    gain = _measure_outline(bins, units.is_sized, bench, out)

    # So far the level is measured from each window's middle bin, which is added back in float64.
    for lane in range(LANES):
        middle = source[min(lane * stride + bins, source.size - 1)] - units.levels[channel]
        level = middle + out[LEVEL * LANES + lane] * units.sizes[channel]
        level /= units.level_spreads[channel]
        out[LEVEL * LANES + lane] = min(max(level, -_LARGEST), _LARGEST)

    bands = units.energies.shape[1]
    _fill_energies(bins, bands, bench, out[ENERGY * LANES :])
    for row in range(CELLS * bands):
        band_gain = divide(gain, splat(out, units.energies[channel, row // CELLS]))
        _store_row(out, ENERGY + row, multiply(_load_row(out, ENERGY + row), band_gain))


@helper
def _take_logarithms(bands: int, floor: float, out: Floats) -> None:
    """Take the logarithms of one channel's amounts, and derive the views that compare energies."""
    texture = ENERGY + CELLS * bands
    spectrum = texture + CELLS * bands
    contrast = spectrum + bands

    # The shape, the heights and the level have signs, which they keep.
    for row in range(SHAPE, SIZE):
        signed = _load_row(out, row)
        amount = _log(out, add(absolute(signed), splat(out, 1.0)))
        _store_row(out, row, with_sign(amount, signed))
    for row in range(SIZE, texture):
        _store_row(out, row, _log(out, add(_load_row(out, row), splat(out, floor))))

    for band in range(bands):
        first_cell = ENERGY + band * CELLS
        in_window = _mean_of_rows(out, first_cell + CELLS // 4, CELLS // 2)
        with_context = _mean_of_rows(out, first_cell, CELLS)
        _store_row(out, spectrum + band, in_window)
        _store_row(out, contrast + band, subtract(in_window, with_context))
    loudness = _mean_of_rows(out, spectrum, bands)
    for row in range(CELLS * bands):
        _store_row(out, texture + row, subtract(_load_row(out, ENERGY + row), loudness))
    for row in range(spectrum, contrast):
        _store_row(out, row, subtract(_load_row(out, row), loudness))


@kernel
def describe_windows(
    averages: Floats,
    first: int,
    stride: int,
    bins: int,
    units: Units,
    bench: FeatureScratch,
    out: Floats,
) -> None:
    """Fill `out` (tiles, channels, features * lanes) from `averages` (channels, bins).

    Window w starts at the bin `w * stride`, where `stride` is a power of two. The windows from
    `first` on are described.
    """
    channels = averages.shape[0]
    like = bench.line
    for tile in range(out.shape[0]):
        squared_sizes = splat(like, 0.0)
        squared_slopes = splat(like, 0.0)
        for channel in range(channels):
            features = out[tile, channel]
            source = averages[channel, (first + tile * LANES) * stride :]
            _measure(source, stride, bins, units, channel, bench, features)
            size = _load_row(features, SIZE)
            squared_sizes = multiply_add(size, size, squared_sizes)
            for row in range(SLOPES, SHAPE):
                slope = _load_row(features, row)
                squared_slopes = multiply_add(slope, slope, squared_slopes)

        # All channels share one scale, so that a channel that only jitters stays small.
        size_scale = square_root(multiply(squared_sizes, splat(like, 1 / channels)))
        size_scale = add(size_scale, splat(like, units.floor))
        per_slope = splat(like, 1 / (channels * _SLOPE_ROWS))
        slope_scale = square_root(multiply(squared_slopes, per_slope))
        slope_scale = add(slope_scale, multiply(size_scale, splat(like, 1e-3)))

        for channel in range(channels):
            features = out[tile, channel]
            for row in range(SLOPES, SHAPE):
                _store_row(features, row, divide(_load_row(features, row), slope_scale))
            for row in range(_HEIGHT_ROWS):
                height = _load_row(features, HEIGHTS + row)
                _store_row(features, SHAPE + row, divide(height, size_scale))
            _take_logarithms(units.energies.shape[1], units.floor, features)


@kernel
def compare_features(
    features: Floats, direction: Floats, weights: Floats, caps: Floats, centres: Floats, out: Floats
) -> None:
    """Fill `out` (1 + centres, windows) for `features` (tiles, features * lanes).

    The first row is each window's dot product with `direction`. The others are its distances from
    the `centres`: sums of squared differences, each held to its cap and then weighted.
    """
    for tile in range(features.shape[0]):
        rows = features[tile]
        projection = splat(rows, 0.0)
        for row in range(weights.size):
            projection = multiply_add(_load_row(rows, row), load_one(direction, row), projection)
        store(out[0], tile * LANES, projection)

        for index in range(centres.shape[0]):
            centre = centres[index]
            distance = splat(rows, 0.0)
            for row in range(weights.size):
                difference = subtract(_load_row(rows, row), load_one(centre, row))
                square = minimum(multiply(difference, difference), load_one(caps, row))
                distance = multiply_add(square, load_one(weights, row), distance)
            store(out[1 + index], tile * LANES, distance)
