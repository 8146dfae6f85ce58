"""Chooses the score that parts a motif's occurrences from the rest.

A search's own cut keeps all that stands apart from noise, which may be a whole family of shapes.
A motif ends where its group does, or at the first gap in the scores after that.
"""

import math

import numpy as np

from .. import constants as K
from ..engine.cut import log_costs
from ..model.series import Array


def motif_cut(scores: Array, is_member: Array, size: int, held_out: Array, usual: float) -> float:
    """The cut, to four decimals.

    Args:
        scores: Those of the best matches, in order.
        is_member: Which of them are windows of the group, which has `size` in all.
        held_out: The scores of the examples, each under a model of the others.
        usual: The cut that a search would choose.
    """
    counts = np.arange(1, len(scores) + 1)
    kept = int(np.argmax(is_member.cumsum() / (counts + size))) + 1
    costs = log_costs(np.append(scores, K.LOWEST_CUT))
    # The examples themselves fit perfectly, which says nothing of the next occurrence.
    reach = max(costs[kept - 1], float(np.median(log_costs(held_out))) - K.HELD_OUT_LOSS)
    costs = np.maximum(costs, reach)
    ends = (np.diff(costs)[kept - 1 :] > math.log(K.MOTIF_GAP)) | (
        np.append(scores, 0)[kept:] < usual
    )
    kept += int(ends.argmax())
    cost = min((costs[kept - 1] + costs[kept]) / 2, costs[kept - 1] + K.WIDEST_MARGIN)
    return math.floor(min(1 / (1 + math.exp(cost)), scores[kept - 1]) * 1e4) / 1e4
