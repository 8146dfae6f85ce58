"""What a window is charged for differing from an example in height and in level.

Both charges are capped, so an example in other units is still sought by its shape.
"""

from typing import Any

import numpy as np

from ...constants import HEIGHT_WEIGHT, LEVEL_WEIGHT, MOST_FOR_HEIGHT, MOST_FOR_LEVEL
from ..jit import inlined


@inlined
def height_charge(ratio: Any) -> Any:
    """The charge for a ratio of heights. r + 1/r - 2 is nearly its squared log, and quicker."""
    charge = np.float32(HEIGHT_WEIGHT) * (ratio + np.float32(1) / ratio - np.float32(2))
    return charge if charge < np.float32(MOST_FOR_HEIGHT) else np.float32(MOST_FOR_HEIGHT)


@inlined
def level_charge(offset: Any) -> Any:
    """The charge for an offset in level, given in the example's standard deviations."""
    charge = np.float32(LEVEL_WEIGHT) * offset * offset
    return charge if charge < np.float32(MOST_FOR_LEVEL) else np.float32(MOST_FOR_LEVEL)
