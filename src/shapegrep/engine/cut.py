"""Chooses the score that parts a pattern's occurrences from everything else.

Scores are compared as log costs, `log(1 / score - 1)`. Occurrences pile up at a low cost, and the
rest at a high one, so the cut belongs in the valley between. Some windows of pure noise fit any
pattern too, so the cut is never so low that noise would give more than a share of the matches.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..model.series import Array

_GRID = np.arange(-6, 1.5, 0.05)
_LEAST_COST = 1e-3  # Below this, all are copies.


class Hints(NamedTuple):
    """What is known of a cut, besides the scores."""

    examples: int
    held_out: tuple[float, ...] = ()  # The examples' scores, each under a model of the others.
    usual: float | None = None  # The cut in another recording.


def log_costs(scores: Array) -> Array:
    return np.asarray(np.log(1 / np.maximum(scores, 1e-9) - 1 + _LEAST_COST))


def beyond_noise(scores: Array, noise: Array, ratio: float) -> int:
    """How many of the `scores` can be kept before noise would give too many of them.

    Both are best first. The `noise` was found in less data, by that `ratio`. Its best few are too
    few to count, so an exponential tail is fitted to them.
    """
    costs, theirs = log_costs(scores), log_costs(noise)
    expected = theirs.searchsorted(costs, "right").astype(float)
    if len(tail := theirs[: K.NOISE_TAIL]) > 2:
        width = max(float(np.mean(tail[-1] - tail[:-1])), 1e-3)
        fitted = len(tail) * np.exp(np.minimum(costs - tail[-1], 0) / width)
        expected = np.where(costs < tail[-1], fitted, expected)
    expected += K.NOISE_DOUBT * np.sqrt(expected)
    passing = np.flatnonzero(ratio * expected <= K.MOST_NOISE * np.arange(1, len(costs) + 1))
    return int(passing.max(initial=-1)) + 1


def automatic_cut(scores: Array, most: int, floor: float, hints: Hints) -> float:
    """The cut, to four decimals.

    Args:
        scores: All that reach the `floor`, best first, but for those of the examples themselves.
        most: How many of them noise allows.
    """
    if most:
        last, following = log_costs(np.append(scores, floor)[most - 1 : most + 1])
        cut = max(_valley(scores, floor, hints), _between(last, following))
    else:  # Well clear of the best, since other data will hold more such windows.
        cut = 1 / (1 + (1 / max([floor, *scores[:1]]) - 1) / 4)
    return math.floor(cut * 1e4 + 1e-6) / 1e4 if most else math.ceil(cut * 1e4) / 1e4


def _valley(scores: Array, floor: float, hints: Hints) -> float:
    """The cut with the best F1 against every other that might be the true one.

    One is likely if few scores lie near it for how many lie above, if it is in the usual place,
    and if the held-out examples could be drawn at random from what it keeps.
    """
    examples, held_out = hints.examples, np.array(hints.held_out)
    costs, step = log_costs(scores), _GRID[1] - _GRID[0]
    counts = np.maximum(costs.searchsorted(_GRID, "right") + examples, 1)
    nearness = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / K.VALLEY_WIDTH) ** 2)
    seen = log_costs(np.array(floor)) >= _GRID  # Past the floor, nothing is known.
    found = np.histogram(costs, np.append(_GRID, _GRID[-1] + step) - step / 2)[0]
    density = nearness @ found / np.maximum(step * nearness @ seen, 1e-9)
    narrowness = K.LONE_EXAMPLE / (examples or 2)  # A sketch lies between one example and many.
    usual = K.USUAL_CUT + np.median(costs[: K.BEST_FEW]) / 2 + narrowness
    usual = usual if hints.usual is None else log_costs(np.array(hints.usual))
    logs = K.COUNT_POWER * np.log(counts) - K.DENSITY_POWER * np.log(density + 1)
    logs -= ((_GRID - usual) / K.CUT_SPREAD) ** 2
    for cost in (own := log_costs(held_out) - K.HELD_OUT_LOSS):
        is_kept = 1 / (1 + np.exp(np.minimum((cost - _GRID) / K.VALLEY_WIDTH, 50)))
        rank = np.maximum(costs.searchsorted(cost) + examples, counts)
        logs += K.HELD_OUT_POWER * np.log(is_kept / counts + K.ODD_EXAMPLES * (1 - is_kept) / rank)
    # It keeps nothing only if every example is more like the others than any match is.
    least = min(costs[0], own.max() if len(own) else math.inf)
    if len(own) > 2:  # Of several, the best is an ordinary occurrence, which it has to keep.
        least = max(least, log_costs(held_out).min())
    if not (is_possible := seen & (least <= _GRID)).any():
        return floor
    weights = np.exp(np.where(is_possible, logs - logs[is_possible].max(), -np.inf))
    agreement = np.minimum(counts[:, None], counts) / (counts[:, None] + counts)
    gains = is_possible * (agreement @ weights)
    best = np.flatnonzero(gains >= gains.max() * (1 - 1e-9))
    return _between(_GRID[best[0]], _GRID[best[-1]])


def _between(low: float, high: float) -> float:
    """The score in a gap between two log costs. Other recordings' matches may score less."""
    return 1 / (1 + math.exp(min((low + high) / 2, low + K.WIDEST_MARGIN)) - _LEAST_COST)
