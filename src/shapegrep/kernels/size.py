"""What a window is charged for differing from an example in height and in level.

Both charges are capped, so an example in other units is still sought by its shape.
"""

from typing import Any

import numpy as np

from .jit import inlined

HEIGHT_WEIGHT, MOST_FOR_HEIGHT = np.float32(2.0), np.float32(2.0)
LEVEL_WEIGHT, MOST_FOR_LEVEL = np.float32(0.25), np.float32(0.375)


@inlined
def height_charge(ratio: Any) -> Any:
    """`ratio + 1 / ratio - 2` is the square of its logarithm, nearly, and far quicker."""
    charge = HEIGHT_WEIGHT * (ratio + np.float32(1) / ratio - np.float32(2))
    return charge if charge < MOST_FOR_HEIGHT else MOST_FOR_HEIGHT


@inlined
def level_charge(offset: Any) -> Any:
    """`offset` is in the example's standard deviations."""
    charge = LEVEL_WEIGHT * offset * offset
    return charge if charge < MOST_FOR_LEVEL else MOST_FOR_LEVEL
