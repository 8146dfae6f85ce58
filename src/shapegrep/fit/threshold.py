"""Chooses the *cut*: the score that separates a pattern's occurrences from everything else.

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

# Windows that score less than this are not considered for the automatic cut.
LOWEST_CUT = 0.2

# This many windows under the cut are kept, so that a person can check them.
RUNNERS_UP = 10

# The density of the log costs is smoothed by a normal curve of this width.
VALLEY_WIDTH = 0.25

# A cut's weight is the number of matches over the density at the cut, to this power.
VALLEY_POWER = 2

# The usual cut is at half of the median log cost of this many best matches, plus `USUAL_OFFSET`.
BEST_FEW = 8

# This log cost is added to the usual cut that the best matches suggest.
USUAL_OFFSET = -0.25

# Matches under this log cost are as good as copies, and make the usual cut no stricter.
COPY_LOG_COST = math.log(0.01)

# In a gap, the cut lies halfway across, but at most this far in log cost from the last match.
WIDEST_MARGIN = 1.0

# At most this share of the matches may be windows that noise would have given.
MOST_NOISE = 0.5

# The count of the windows that noise gives is raised by this many standard errors, to be safe.
NOISE_STANDARD_ERRORS = 2.0

# Self-training fits the model to the data and not to the noise, so the windows of noise get this
# head start in log cost.
NOISE_HEAD_START = 0.5

# Examples resemble each other if, in each window's length of noise, fewer than this many windows
# score as well as they do.
CHANCE_LIKENESS = 0.25

# The possible cuts lie this far apart in log cost.
_GRID_STEP = 0.05

# These are the log costs of the possible cuts, from the strictest to the loosest.
_GRID = np.arange(-6, 1.5, _GRID_STEP)

# This is added to each cost before its logarithm is taken. All windows that cost less are copies.
_LEAST_COST = 1e-3


class Ranked(NamedTuple):
    """The scores of one pattern's disjoint windows.

    Attributes:
        scores: The scores, best first, and without those of the examples themselves.
        floor: The score under which nothing is known of the windows.
        examples: How many examples the pattern has.
    """

    scores: Array
    floor: float
    examples: int


def log_costs(scores: Array | float) -> Array:
    """Convert scores to log costs. They are finite even for a score of 0 or 1."""
    return np.asarray(np.log(1 / np.maximum(scores, 1e-9) - 1 + _LEAST_COST))


def likely_counts(ranked: Ranked) -> tuple[Array, Array]:
    """How many scores each possible cut keeps, and the probability that it is the true cut.

    A cut is likely if few scores lie near it for how many lie above it, and if it is near the usual
    place. More examples show more of their kind, which makes that place more certain.
    """
    costs = log_costs(ranked.scores)
    cuts_above_floor = int(_GRID.searchsorted(log_costs(ranked.floor)))
    cuts = _GRID[: max(cuts_above_floor, 1)]
    counts = costs.searchsorted(cuts, "right")

    density = _density_at(cuts, costs)
    log_weights = VALLEY_POWER * np.log((counts + ranked.examples) / (density + 1))

    best_cost = np.median(costs[:BEST_FEW]) if len(costs) else cuts[-1]
    usual_cut = max(best_cost, COPY_LOG_COST) / 2 + USUAL_OFFSET
    certainty = math.sqrt(max(ranked.examples - 1, 1))
    log_weights -= certainty * np.abs(cuts - usual_cut)

    weights = np.exp(log_weights - log_weights.max())
    return counts, weights / weights.sum()


def _density_at(cuts: Array, costs: Array) -> Array:
    """The smoothed number of windows per unit of log cost, at each of some cuts on the grid."""
    bin_edges = np.append(cuts, cuts[-1] + _GRID_STEP) - _GRID_STEP / 2
    histogram, _ = np.histogram(costs, bin_edges)
    kernel = np.exp(-0.5 * ((cuts[:, None] - cuts) / VALLEY_WIDTH) ** 2)
    return np.asarray(kernel @ histogram / (_GRID_STEP * kernel.sum(axis=1)))


def count_to_valley(ranked: Ranked) -> int:
    """How many scores to keep, for the best expected F1 against whichever cut is the true one."""
    counts, probabilities = likely_counts(ranked)
    true_sizes = counts + ranked.examples
    chosen_sizes = true_sizes[:, None]
    f1_scores = 2 * np.minimum(chosen_sizes, true_sizes) / (chosen_sizes + true_sizes)
    return int(counts[np.argmax(f1_scores @ probabilities)])


def count_beyond_noise(scores: Array, noise_scores: Array, noise_share: float) -> int:
    """How many of the `scores` can be kept before noise would give too many of them.

    Args:
        scores: The scores of the data's windows, best first.
        noise_scores: The scores of the windows of noise, best first.
        noise_share: The length of the noise, as a multiple of the length of the data.
    """
    costs = log_costs(scores)
    as_good_in_noise = log_costs(noise_scores).searchsorted(costs + NOISE_HEAD_START, "right")
    at_most_in_noise = as_good_in_noise + NOISE_STANDARD_ERRORS * np.sqrt(as_good_in_noise)
    expected_by_chance = at_most_in_noise / noise_share
    counts = np.arange(1, len(costs) + 1)
    return int(counts[expected_by_chance <= MOST_NOISE * counts].max(initial=0))


def examples_agree(held_out: Array, noise_scores: Array, noise_lengths: float) -> bool:
    """Whether the examples are too alike to be noise, which shows that their event recurs.

    Args:
        held_out: The score of each example under a model of the others.
        noise_scores: The scores of all the windows of noise that were listed.
        noise_lengths: How many windows would fit into that noise.
    """
    # Of two examples, one may have been chosen as the other's best match, which noise has too.
    if len(held_out) < 3:
        return False
    typical_score = np.median(held_out)
    if typical_score < LOWEST_CUT:
        return False
    as_good_in_noise = np.count_nonzero(noise_scores >= typical_score)
    return bool(as_good_in_noise < CHANCE_LIKENESS * noise_lengths)


def cut_after(ranked: Ranked, count: int) -> float:
    """A score, to four decimals, that keeps the first `count` windows."""
    costs = log_costs(np.append(ranked.scores, ranked.floor))
    if count == 0:
        # Other data will hold more windows like the best one, so the cut stays well clear of it.
        cut = costs[0] - WIDEST_MARGIN
        return math.ceil(1e4 / (1 + math.exp(cut))) / 1e4
    last_kept = costs[count - 1]
    first_dropped = costs[count]
    # The margin allows for other recordings, whose matches may score a little less.
    cut = min((last_kept + first_dropped) / 2, last_kept + WIDEST_MARGIN)
    # This inverts `log_costs`, and rounds down so that the last match is sure to be kept.
    return math.floor(1e4 / (1 + math.exp(cut) - _LEAST_COST) + 1e-6) / 1e4
