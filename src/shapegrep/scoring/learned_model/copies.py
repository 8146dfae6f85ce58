"""The cost of a *near-copy*: a window whose shape is almost exactly an example's.

A model's features depend on the data's units, but a copy of an example's shape is a match at any
size. So a near-copy gets a cost of its own, from its DTW cost alone. Two kinds of copy are dropped:

- A copy that is much nearer to a counter-example.
- A *flicker* of a rounded sensor's last digit. Noise that is rounded to a few values draws the
  simplest shapes exactly, such as a spike, and those are no events.
"""

import math
from dataclasses import replace

import numpy as np

from ...kernels.climb.state import Scored
from ...kernels.window_statistics import EXTREMES
from ...model.series import Array
from ...sources.blocks import Block
from ..dtw import DtwScorer
from ..plan import Plan
from ..summaries import summaries_of_values
from .scorer import ModelScorer
from .terms import FeatureScorer

# A very near copy costs this many times its DTW cost.
COPY_FACTOR = 10.0
# A window is a near-copy up to this DTW cost, in units of the shape score.
FURTHEST_COPY = 0.02
# A flicker is under this share of the example's height, where a person would no longer see it.
FAINT_SHARE = 1 / 8

# This stands in for 0 in a divisor.
_TINY = 1e-300


class CopyScorer:
    """Turns the DTW costs of near-copies into learned costs, and back. Thread-safe."""

    def __init__(self, plan: Plan, scorer: ModelScorer) -> None:
        self._scorer = scorer
        model = scorer.model

        # Heights can be compared only if the model has seen that the data has the examples' units.
        self._drops_flickers = model.has_background and model.is_sized
        heights = [np.ptp(example.shape.values, axis=1) for example in plan.like]
        self._least_heights = np.min(heights, axis=0)

        # A copy's cost ignores the discriminant, so for copies a rejection is a counter-example.
        avoided = np.concatenate([model.unlike, model.rejected])
        self._avoider = FeatureScorer(replace(model, unlike=avoided)) if len(avoided) else None

    def max_dtw_cost(self, dtw: DtwScorer, score: float) -> float:
        """A cost under `dtw` above which no copy reaches `score`."""
        max_cost = max(self._scorer.max_cost(score), _TINY)
        max_warp = 1 / (COPY_FACTOR / max_cost + 1 / FURTHEST_COPY)
        return dtw.score_unit * max_warp

    def rescored(self, dtw: DtwScorer, block: Block, copies: Scored) -> Scored:
        """The copies that count, with learned costs in the place of their costs under `dtw`."""
        firsts, lasts, dtw_costs = copies
        warps = dtw_costs / dtw.score_unit
        # The cost grows without limit as a copy nears `FURTHEST_COPY`.
        costs = COPY_FACTOR * warps / np.maximum(1 - warps / FURTHEST_COPY, _TINY)
        if self._drops_flickers:
            costs[_are_flickers(block, firsts, lasts, self._least_heights)] = math.inf
        if self._avoider is not None:
            averages = self._scorer.averages(block, firsts, lasts)
            costs *= self._avoider.counter_example_factors(averages)
        return Scored(firsts, lasts, costs).take(costs < math.inf)


def _are_flickers(block: Block, firsts: Array, lasts: Array, example_heights: Array) -> Array:
    """Which windows are faint beside the examples, and no taller than their own least step.

    A flicker is both in every channel. `example_heights` has a height for each channel.
    """
    is_flicker = np.ones(len(firsts), bool)
    for channel, example_height in zip(block.stretch.values, example_heights, strict=True):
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
