"""Chooses the score that parts a motif's occurrences from the rest.

A search's own cut keeps all that stands apart from noise, which may be a whole family of shapes.
A motif ends where its group does, or at the first gap in the scores after that.
"""

import math

import numpy as np

from .. import constants as K
from ..engine.cut import WIDEST_MARGIN, log_costs
from ..model.series import Array
from .groups import Group

# A held-out example's log cost is about this much above a match's, whose ends are fitted.
HELD_OUT_LOSS = 0.6


def motif_cut(
    group: Group, scores: Array, is_member: Array, held_out: Array, usual: float
) -> float:
    """The cut, to four decimals.

    Args:
        scores: Those of the best matches, in order.
        is_member: Which of them are windows of the group.
        held_out: The scores of the examples, each under a model of the others, if any.
        usual: The cut that a search would choose.
    """
    size = len(group.firsts)
    kept = int(np.argmax(is_member.cumsum() / (np.arange(len(scores)) + 1 + size))) + 1
    costs = log_costs(np.append(scores, K.LOWEST_CUT))
    # The examples themselves fit perfectly, which says nothing of the next occurrence.
    own = [np.median(log_costs(held_out)) - HELD_OUT_LOSS] if len(held_out) else []
    costs = np.maximum(costs, reach := max(costs[kept - 1], math.log(K.SAME_COST), *own))
    ends = np.diff(costs)[kept - 1 :] > math.log(K.MOTIF_GAP)
    ends |= costs[kept:] > min(reach + math.log(K.MOTIF_REACH), log_costs(np.array(usual)))
    more = int(ends.argmax())
    # A group of events is only a seed. Any other that grows so much has merged into the background.
    kept += more * (group.is_event or more < K.MOST_GROWTH * size)
    cost = min((costs[kept - 1] + costs[kept]) / 2, costs[kept - 1] + WIDEST_MARGIN)
    following = scores[kept] + 1e-4 if kept < len(scores) else K.LOWEST_CUT
    return math.floor(min(max(1 / (1 + math.exp(cost)), following), scores[kept - 1]) * 1e4) / 1e4
