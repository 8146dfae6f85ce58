"""What a window is charged for the noise that its PAA hides."""

from ..jit import helper, inlined
from ..line import position_of
from ..records import Floats, Stretch

# Pure noise costs this share more, since the PAA hides it.
NOISE_WEIGHT = 0.5
# About so many samples of a window measure its noise.
NOISE_SAMPLES = 64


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
def noise_factor(
    stretch: Stretch,
    first: int,
    last: int,
    bins: Floats,
    count: int,
    channel_stride: int,
    stride: int,
) -> float:
    """The factor on a window's cost, given `count` bins of each channel."""
    noise, channels = 0.0, stretch.values.shape[0]
    for channel in range(channels):
        own = bins[channel * channel_stride :]
        noise += _noise_share(stretch, channel, first, last, own, count, stride) / channels
    return 1 + NOISE_WEIGHT * noise
