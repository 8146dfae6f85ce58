"""Says which charges a window pays on top of the cost of its shape, and how they combine.

    cost = cost of the shape * factor + addend

A stretch has noise floors when all patterns are z-normalised sketches, and that decides which
charges apply:

    with noise floors   addend   for a lack of clarity, and for few samples       clarity.py
    without them        factor   for few samples                                  this module
                        factor   for the noise that averaging into bins hides     roughness.py

The default climb, the rescoring and the search by PIPs all take their charges from here, so a new
charge is one more line in `cost_factor` or in `cost_addend`. It must never lower a cost: the
probes' gates and the pruning assume that a window costs at least as much as its shape.
"""

import numpy as np

from ..jit import inlined
from ..records import Stretch
from .charged_window import Points, Window
from .clarity import clarity_charge, has_floors
from .roughness import roughness_factor


@inlined
def few_samples_factor(window: Window, ample_samples: int) -> float:
    """The factor for having under `ample_samples`, since a few samples match anything by chance."""
    return max(1.0, ample_samples / window.samples)


@inlined
def cost_factor(stretch: Stretch, window: Window, points: Points, ample_samples: int) -> float:
    """The product of the charges that multiply a window's cost. Each of them is at least 1."""
    factor = 1.0
    if not has_floors(stretch.noise_floors):
        factor *= few_samples_factor(window, ample_samples)
        if points.are_bins:
            factor *= roughness_factor(stretch, window, points)
    return factor


@inlined
def cost_addend(
    stretch: Stretch, window: Window, squared_clarity: float, cost_per_score: int
) -> float:
    """The sum of the charges that are added to a window's cost. Each of them is at least 0.

    Args:
        stretch: The samples.
        window: The window that is charged.
        squared_clarity: The square of the window's clarity. The caller measures it, because the
            default climb gets it almost for nothing while it normalises the window.
        cost_per_score: The cost that lowers a score by 1. Charges are in units of the score.
    """
    score_lost = 0.0
    if has_floors(stretch.noise_floors):
        samples = float(window.samples)
        score_lost += clarity_charge(squared_clarity, samples, window.length, np.float64)
    return cost_per_score * score_lost


@inlined
def with_charges(shape_cost: float, factor: float, addend: float) -> float:
    """A window's full cost."""
    return shape_cost * factor + addend
