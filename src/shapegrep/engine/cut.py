"""Chooses the score that parts a pattern's occurrences from everything else.

Scores are compared as log costs, `log(1 / score - 1)`. Occurrences pile up at a low cost, and the
rest at a high one, so the cut belongs in the valley between.

Where the examples themselves rank plays no part. People choose the clearest events or the missed
ones, so their examples say nothing about how many events there are.

The constants were chosen on the "tune" and "more" splits of `benchmarks/examples.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from ..model.series import Array

# As scores.
LOWEST_CUT = 0.2
# So many windows under the cut are kept, to be checked.
RUNNERS_UP = 10

# The density of the log costs is smoothed by a normal curve of this width.
VALLEY_WIDTH = 0.25
# A cut's weight is the number of matches over the density at the cut, to this power.
VALLEY_POWER = 2
# The usual cut is at half of the median log cost of this many best matches, plus an offset.
BEST_FEW = 8
USUAL_OFFSET = -0.25
# Matches that cost less than this are as good as copies, and make the usual cut no stricter.
COPY_LOG_COST = math.log(0.01)
# In a gap, the cut lies halfway across, but at most this far in log cost from the last match.
WIDEST_MARGIN = 1.0
# At most this share of the matches may be windows that noise would have given.
MOST_NOISE = 0.5
# The count of those windows is first raised by this many standard errors.
NOISE_DOUBT = 2.0
# Self-training fits the model to the data and not to the noise, so noise gets this head start.
NOISE_HEAD_START = 0.5
# Examples resemble each other if noise gives fewer windows as good as theirs than this, per length.
CHANCE_LIKENESS = 0.25

_GRID_STEP = 0.05
_GRID = np.arange(-6, 1.5, _GRID_STEP)
_LEAST_COST = 1e-3  # Below this cost, all windows are copies.


class Ranked(NamedTuple):
    """The scores of one pattern's disjoint windows."""

    scores: Array  # Best first, and without those of the examples themselves.
    floor: float  # Nothing is known of the windows under this score.
    examples: int  # How many examples the pattern has.


def log_costs(scores: Array | float) -> Array:
    return np.asarray(np.log(1 / np.maximum(scores, 1e-9) - 1 + _LEAST_COST))


def likely_counts(ranked: Ranked) -> tuple[Array, Array]:
    """How many scores each possible cut keeps, and the probability that it is the true cut.

    A cut is likely if few scores lie near it for how many lie above it, and if it is near the usual
    place. More examples show more of their kind, which makes that place more certain.
    """
    costs = log_costs(ranked.scores)
    cuts = _GRID[: max(int(_GRID.searchsorted(log_costs(ranked.floor))), 1)]
    counts = costs.searchsorted(cuts, "right")

    edges = np.append(cuts, cuts[-1] + _GRID_STEP) - _GRID_STEP / 2
    histogram, _ = np.histogram(costs, edges)
    kernel = np.exp(-0.5 * ((cuts[:, None] - cuts) / VALLEY_WIDTH) ** 2)
    density = kernel @ histogram / (_GRID_STEP * kernel.sum(axis=1))
    log_weights = VALLEY_POWER * np.log((counts + ranked.examples) / (density + 1))

    best = np.median(costs[:BEST_FEW]) if len(costs) else cuts[-1]
    usual = max(best, COPY_LOG_COST) / 2 + USUAL_OFFSET
    certainty = math.sqrt(max(ranked.examples - 1, 1))
    log_weights -= certainty * np.abs(cuts - usual)

    weights = np.exp(log_weights - log_weights.max())
    return counts, weights / weights.sum()


def count_to_valley(ranked: Ranked) -> int:
    """How many scores to keep, for the best expected F1 against whichever cut is the true one."""
    counts, probabilities = likely_counts(ranked)
    sizes = counts + ranked.examples
    f1_scores = 2 * np.minimum(sizes[:, None], sizes) / (sizes[:, None] + sizes)
    return int(counts[np.argmax(f1_scores @ probabilities)])


def count_beyond_noise(scores: Array, noise_scores: Array, noise_share: float) -> int:
    """How many of the `scores` can be kept before noise would give too many of them.

    Both are best first. The noise was `noise_share` times as long as the data.
    """
    costs = log_costs(scores)
    in_noise = log_costs(noise_scores).searchsorted(costs + NOISE_HEAD_START, "right")
    expected = (in_noise + NOISE_DOUBT * np.sqrt(in_noise)) / noise_share
    counts = np.arange(1, len(costs) + 1)
    return int(counts[expected <= MOST_NOISE * counts].max(initial=0))


def examples_agree(held_out: Array, noise_scores: Array, noise_lengths: float) -> bool:
    """Whether the examples are too alike to be noise, which shows that their event recurs.

    Args:
        held_out: The score of each example under a model of the others.
        noise_scores: Those of all windows of noise that were listed.
        noise_lengths: How many windows would fit into that noise.
    """
    # Of two examples, one may have been chosen as the other's best match, which noise has too.
    if len(held_out) < 3 or np.median(held_out) < LOWEST_CUT:
        return False
    as_good = np.count_nonzero(noise_scores >= np.median(held_out))
    return bool(as_good < CHANCE_LIKENESS * noise_lengths)


def cut_after(ranked: Ranked, count: int) -> float:
    """A score, to four decimals, that keeps the first `count` windows."""
    costs = log_costs(np.append(ranked.scores, ranked.floor))
    if not count:
        # Other data will hold more windows like the best one, so the cut stays well clear of it.
        return math.ceil(1e4 / (1 + math.exp(costs[0] - WIDEST_MARGIN))) / 1e4
    last, following = costs[count - 1], costs[count]
    # The margin allows for other recordings, whose matches may score a little less.
    cost = min((last + following) / 2, last + WIDEST_MARGIN)
    return math.floor(1e4 / (1 + math.exp(cost) - _LEAST_COST) + 1e-6) / 1e4
