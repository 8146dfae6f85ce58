"""Writes a measured value with as many digits as are worth reading."""

import math


def format_to_scale_of(number: float, height: float) -> str:
    """Write a number with as many decimals as would show three significant digits of `height`."""
    if not 0 < height < math.inf:
        return f"{number:g}"
    decimals = 2 - math.floor(math.log10(height))
    if abs(decimals) > 8:  # Fixed notation would be mostly zeros.
        return f"{round(number, decimals):.15g}"
    return f"{number:z.{max(decimals, 0)}f}"
