"""Chooses the score that parts a motif's occurrences from the rest.

A search's own cut keeps all that stands apart from noise, which may be a whole family of shapes.
A motif ends where its group does, or at the first gap in the scores after that.
"""

import math

import numpy as np

from ..engine.cut import LOWEST_CUT, WIDEST_MARGIN, log_costs
from ..model.series import Array
from .groups import Group

# Past its group, a motif ends where a match costs so many times the last.
MOTIF_GAP = 1.5
# Matches that cost less are all one motif.
SAME_COST = 0.01
# It may gain fewer than so many occurrences for each of its group.
MOST_GROWTH = 3

# Many occurrences leave no gap, so a motif also ends at so many times its group's worst cost.
MOTIF_REACH = 3.0


def motif_cut(group: Group, scores: Array, is_member: Array, usual: float) -> float:
    """The cut, to four decimals.

    Args:
        scores: Those of the best matches, in order.
        is_member: Which of them are windows of the group.
        usual: The cut that a search would choose.
    """
    size = len(group.firsts)
    kept = int(np.argmax(is_member.cumsum() / (np.arange(len(scores)) + 1 + size))) + 1
    costs = log_costs(np.append(scores, LOWEST_CUT))
    worst = max(costs[kept - 1], math.log(SAME_COST))
    costs = np.maximum(costs, worst)
    ends = np.diff(costs)[kept - 1 :] > math.log(MOTIF_GAP)
    ends |= costs[kept:] > min(worst + math.log(MOTIF_REACH), log_costs(np.array(usual)))
    more = int(ends.argmax())
    # A group that is no seed, and grows so much, has merged into the background.
    kept += more * (group.is_seed or more < MOST_GROWTH * size)
    cost = min((costs[kept - 1] + costs[kept]) / 2, costs[kept - 1] + WIDEST_MARGIN)
    following = scores[kept] + 1e-4 if kept < len(scores) else LOWEST_CUT
    return math.floor(min(max(1 / (1 + math.exp(cost)), following), scores[kept - 1]) * 1e4) / 1e4
