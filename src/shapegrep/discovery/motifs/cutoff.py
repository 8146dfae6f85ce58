"""Chooses the score that parts a motif's occurrences from the other matches of its pattern.

A search's automatic cut keeps all that stands apart from noise, which may be a whole family of
shapes. A motif ends where its motif set does, or at the first gap in the scores after that. Gaps
are measured in the logarithm of the *cost*, which is 1 / score - 1.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import math

import numpy as np

from ...fit.threshold import LOWEST_CUT, WIDEST_MARGIN, log_costs
from ...model.series import Array
from .motif_sets import MotifSet

# Past its motif set, a motif ends where a match costs this many times as much as the one before.
GAP_RATIO = 1.5
# Many occurrences leave no gap, so a motif also ends at this many times the worst cost in its set.
MAX_COST_RATIO = 3.0
# Matches that cost less than this are all equally good, so no gap among them ends a motif.
NEGLIGIBLE_COST = 0.01
# A motif must gain fewer than this many occurrences for each window of its motif set.
MAX_MOTIF_GROWTH = 3


def motif_cut(motif_set: MotifSet, scores: Array, is_member: Array, automatic_cut: float) -> float:
    """The lowest score of an occurrence, to four decimals.

    Args:
        motif_set: The windows from which the pattern was learned.
        scores: The scores of the pattern's best matches, best first.
        is_member: Which of those matches are windows of the motif set.
        automatic_cut: The cut that a search would choose.
    """
    set_size = len(motif_set.firsts)
    # The set's own matches end where the ranking has the best F1 score against the set.
    ranks = np.arange(len(scores)) + 1
    half_f1 = is_member.cumsum() / (ranks + set_size)
    kept = int(half_f1.argmax()) + 1

    # A last entry for the lowest possible cut gives every match one that follows it.
    costs = log_costs(np.append(scores, LOWEST_CUT))
    worst_in_set = max(costs[kept - 1], math.log(NEGLIGIBLE_COST))
    costs = np.maximum(costs, worst_in_set)

    follows_gap = np.diff(costs)[kept - 1 :] > math.log(GAP_RATIO)
    max_cost = min(worst_in_set + math.log(MAX_COST_RATIO), log_costs(np.array(automatic_cut)))
    is_past_end = follows_gap | (costs[kept:] > max_cost)
    gained = int(is_past_end.argmax())
    # A set that was meant to be complete, and yet grows so much, has merged into the background.
    if motif_set.is_seed or gained < MAX_MOTIF_GROWTH * set_size:
        kept += gained
    return _cut_after(kept, scores, costs)


def _cut_after(kept: int, scores: Array, costs: Array) -> float:
    """A score with four decimals that keeps the best `kept` matches, given their log `costs`."""
    halfway = (costs[kept - 1] + costs[kept]) / 2
    cost = min(halfway, costs[kept - 1] + WIDEST_MARGIN)
    cut = 1 / (1 + math.exp(cost))
    # Even after it is rounded down, the cut should lie above the first match that is dropped.
    lowest = scores[kept] + 1e-4 if kept < len(scores) else LOWEST_CUT
    cut = min(max(cut, lowest), scores[kept - 1])
    return math.floor(cut * 1e4) / 1e4
