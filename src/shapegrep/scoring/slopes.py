"""What a window is charged for rising and falling otherwise than an example does.

Two windows can be near each other throughout while one is smooth where the other jolts.
"""

import numpy as np

from ..constants import MOST_FOR_SLOPES, SLOPE_SPANS, SLOPE_WEIGHT
from ..kernels.cost.slopes import pack_slopes, score_slopes
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import AS_IS, Scaling
from ..model.arrays import read_only
from ..model.series import Array
from .dtw import DtwScorer


class Slopes:
    """Charges windows for the DTW cost between their slopes and an example's."""

    def __init__(self, shape: DtwScorer) -> None:
        template, self.weights = shape.template, shape.scaling.gains
        self.span = max(shape.points // SLOPE_SPANS, 1)
        lanes = np.empty((shape.points - self.span, shape.channels, DOUBLE_LANES))
        own, start = read_only(template.points.T), np.zeros(1, np.int64)
        pack_slopes(own, start, self.span, self.weights, lanes.reshape(-1), np.empty(DOUBLE_LANES))
        as_is = Scaling.plain(AS_IS, np.zeros(shape.channels), np.ones(shape.channels))
        self.scorer = DtwScorer(lanes[:, :, 0].T, as_is, template.band, template.penalty)

    def factors(self, values: Array, offsets: Array, cancelled: Array) -> Array:
        """The charge for each run of `values` at `offsets`, as a factor."""
        costs, scorer = np.zeros(len(offsets)), self.scorer
        work = scorer.workspace(cancelled)
        score_slopes(values, offsets, self.span, self.weights, scorer.template, work, costs)
        return np.asarray(
            1 + np.minimum(SLOPE_WEIGHT * (costs / scorer.size) ** 2, MOST_FOR_SLOPES)
        )
