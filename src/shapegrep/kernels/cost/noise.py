"""A window's PAA, and what it is charged for the noise, size and samples that this hides."""

from ...constants import NOISE_SAMPLES, NOISE_WEIGHT
from ..jit import helper, inlined
from ..line import average_line, part_around, position_of
from ..records import Floats, Stretch
from .prominence import window_charge


@helper
def _noise_share(
    stretch: Stretch, channel: int, first: int, last: int, bins: Floats, count: int, stride: int
) -> float:
    """The share of a window's variation that is noise, given the means of its bins.

    Noise is how far samples lie from the line through their two neighbours. Absolute values
    stand in for squares, which could overflow.
    """
    values = stretch.values[channel]
    noise, tried = 0.0, 0
    for sample in range(first + 1, last, 1 + (last - first) // NOISE_SAMPLES):
        share = 0.5
        if stretch.positions.size:
            before = position_of(stretch, sample - 1)
            span = position_of(stretch, sample + 1) - before
            share = (position_of(stretch, sample) - before) / span if span > 0.0 else share
        rise = values[sample + 1] - values[sample - 1]
        noise += abs(values[sample] - values[sample - 1] - share * rise)
        tried += 1
    if noise == 0.0:
        return 0.0
    mean = spread = 0.0
    for i in range(count):
        mean += bins[i * stride] - bins[0]
    for i in range(count):
        spread += abs(bins[i * stride] - bins[0] - mean / count)
    ratio = (spread / count) / (noise / tried)
    return 1.0 / (1.0 + 1.5 * ratio * ratio)  # The neighbours' own noise adds half again.


@inlined
def average_window(
    stretch: Stretch,
    ample: int,
    first: int,
    last: int,
    trim: int,
    count: int,
    out: Floats,
    channel_stride: int,
    stride: int,
) -> tuple[float, float]:
    """Write `count` bins of each channel to `out`. Returns a factor on the cost, and an addend.

    With a background the window is charged for prominence, and otherwise for noise and for few
    samples. `trim` more bins at each end are left out. Such a window only guides a climb, so
    neither its prominence nor its noise is measured.
    """
    part, noise, channels = part_around(stretch, first), 0.0, stretch.values.shape[0]
    start = position_of(part, first)
    length = position_of(part, last) - start
    width = length / (count + 2 * trim)
    for channel in range(channels):
        bins = out[channel * channel_stride :]
        average_line(part, channel, start, width, trim, count, bins, stride)
        if not (trim or stretch.moves.size):
            noise += _noise_share(part, channel, first, last, bins, count, stride) / channels
    if stretch.moves.size and not trim:
        charge = window_charge(part, last - first + 1, length, out, count, channel_stride, stride)
        return 1.0, 2 * count * channels * charge
    return max(1.0, ample / (last - first + 1)) * (1 + NOISE_WEIGHT * noise), 0.0
