"""What a window is charged for rising and falling otherwise than an example does.

Two windows can be near each other throughout while one is smooth where the other jolts.
"""

import numpy as np

from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import AS_IS, Scaling
from ..kernels.slopes import pack_slopes, score_slopes
from ..series import Array
from .chunks import read_only
from .scorer import Scorer

SPANS = 15  # A slope is taken across about this share of the window.
WEIGHT, MOST = 3.0, 5.0


class Slopes:
    def __init__(self, shape: Scorer) -> None:
        template, self.weights = shape.template, shape.scaling.gains
        self.span = max(shape.points // SPANS, 1)
        lanes = np.empty((shape.points - self.span, shape.channels, DOUBLE_LANES))
        own, start = read_only(template.points.T), np.zeros(1, np.int64)
        pack_slopes(own, start, self.span, self.weights, lanes.reshape(-1), np.empty(DOUBLE_LANES))
        as_is = Scaling.plain(AS_IS, np.zeros(shape.channels), np.ones(shape.channels))
        self.scorer = Scorer(lanes[:, :, 0].T, as_is, template.band, template.penalty)

    def factors(self, values: Array, offsets: Array, stop: Array) -> Array:
        """For the runs of `values` at `offsets`."""
        costs, scorer = np.zeros(len(offsets)), self.scorer
        work = scorer.workspace(stop)
        score_slopes(values, offsets, self.span, self.weights, scorer.template, work, costs)
        return np.asarray(1 + np.minimum(WEIGHT * (costs / scorer.size) ** 2, MOST))
