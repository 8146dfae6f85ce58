"""Numbers as people read them."""

import math


def to_digits_of(number: float, height: float) -> str:
    """A number with as many decimals as show three digits of a `height`."""
    if not 0 < height < math.inf:
        return f"{number:g}"
    decimals = 2 - math.floor(math.log10(height))
    if abs(decimals) > 8:
        return f"{round(number, decimals):.15g}"
    return f"{number:z.{max(decimals, 0)}f}"
