"""The charge on a window for the noise that averaging it into bins hides.

Without it, a shape that is lost in noise would score as well as a clean one.
"""

from ..jit import helper, inlined
from ..positions import position_of
from ..records import Stretch
from .charged_window import Points, Window

# A window of pure noise has its cost raised by this share.
NOISE_WEIGHT = 0.5
# A window's noise is measured on about this many of its samples, which are evenly spread.
NOISE_SAMPLES = 64


@inlined
def _share_of_way(stretch: Stretch, sample: int) -> float:
    """How far a sample lies along the way from the sample before it to the one after it."""
    if not stretch.positions.size:
        return 0.5
    before = position_of(stretch, sample - 1)
    span = position_of(stretch, sample + 1) - before
    return (position_of(stretch, sample) - before) / span if span > 0.0 else 0.5


@inlined
def _mean_deviation(bins: Points, channel: int) -> float:
    """The mean absolute deviation of one channel's bins from their mean."""
    heights = bins.values[channel * bins.channel_stride :]
    count = bins.per_channel
    total_rise = 0.0
    for i in range(count):
        total_rise += heights[i * bins.point_stride] - heights[0]
    total_deviation = 0.0
    for i in range(count):
        total_deviation += abs(heights[i * bins.point_stride] - heights[0] - total_rise / count)
    return total_deviation / count


@helper
def _noise_share(stretch: Stretch, channel: int, window: Window, bins: Points) -> float:
    """The share of a window's variation in one channel that is noise.

    Noise is how far samples lie from the line through their two neighbours. Absolute values
    stand in for squares, which could overflow.
    """
    values = stretch.values[channel]
    stride = 1 + (window.last - window.first) // NOISE_SAMPLES
    total_noise = 0.0
    measured = 0
    for sample in range(window.first + 1, window.last, stride):
        expected_rise = _share_of_way(stretch, sample) * (values[sample + 1] - values[sample - 1])
        total_noise += abs(values[sample] - values[sample - 1] - expected_rise)
        measured += 1
    if total_noise == 0.0:
        return 0.0
    signal_to_noise = _mean_deviation(bins, channel) / (total_noise / measured)
    # The two neighbours have noise too, which adds half again to the variance that was measured.
    return 1.0 / (1.0 + 1.5 * signal_to_noise * signal_to_noise)


@inlined
def roughness_factor(stretch: Stretch, window: Window, bins: Points) -> float:
    """The factor on a window's cost: 1 if it is smooth, and 1 + NOISE_WEIGHT if it is all noise."""
    channels = stretch.values.shape[0]
    mean_share = 0.0
    for channel in range(channels):
        mean_share += _noise_share(stretch, channel, window, bins) / channels
    return 1 + NOISE_WEIGHT * mean_share
