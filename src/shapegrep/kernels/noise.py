"""How noisy a window is. Averaging hides that, and would flatter a shape lost in noise."""

from .jit import helper, inlined
from .line import position_of
from .records import Floats, Stretch

NOISE_WEIGHT = 0.5  # A window of pure noise costs this share more than a clean one.
NOISE_SAMPLES = 64


@inlined
def cost_factor(noise: float, samples: int, ample: int) -> float:
    """What a window is charged for its share of noise, and for having few samples."""
    return max(1.0, ample / samples) * (1 + NOISE_WEIGHT * noise)


@helper
def noise_share(
    stretch: Stretch, channel: int, first: int, last: int, bins: Floats, count: int, stride: int
) -> float:
    """From 0 to 1: how much of a window's variation is noise, given the means of its bins.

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
