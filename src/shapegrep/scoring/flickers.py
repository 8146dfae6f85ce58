"""Tells a faint copy of an example from a flicker of a rounded sensor's last digit.

A copy of an example's shape is a match at any size. But noise that is rounded to a few values
draws the simplest shapes exactly, such as a spike, and those are no events.
"""

import numpy as np

from ..kernels.summaries import EXTREMES
from ..model.series import Array
from .summaries import summaries_of_values

# A flicker is under this share of the example's height, where a person would no longer see it.
FAINT_SHARE = 1 / 8


def are_flickers(values: Array, firsts: Array, lasts: Array, example_heights: Array) -> Array:
    """Which windows are faint beside the example, and no taller than their own least step.

    `values` is (channels, samples), and `example_heights` has a height for each channel.
    """
    is_flicker = np.ones(len(firsts), bool)
    for channel, example_height in zip(values, example_heights, strict=True):
        lowest, highest = summaries_of_values(channel, firsts, lasts, EXTREMES)
        heights = highest - lowest
        is_flicker &= heights <= FAINT_SHARE * example_height
        if not is_flicker.any():
            break
        steps = np.abs(np.diff(channel))
        steps[steps == 0] = np.inf
        least_steps, _ = summaries_of_values(steps, firsts, lasts - 1, EXTREMES)
        # Heights are whole numbers of steps, but for rounding error.
        is_flicker &= heights < 1.5 * least_steps
    return is_flicker
