"""Chooses the series that a fit learns from, and draws its samples of them."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from ..model.pattern import check_channels
from ..model.query import QuerySet
from ..model.series import Series, are_same_kind
from ..scoring.lengths import choose_axis
from ..scoring.plan import Plan
from ..sources.axis import Axis
from ..sources.open_data import Member
from ..sources.sample import Sample, sample_of, spread_over

# A series is left out if its usual step differs from the median one by this ratio or more, since
# the same event would then have another length in it.
FITTING_STEP_RATIO = 1.25
# A sketch has no length of its own, so its sample is sized as for windows of this many steps.
SKETCH_SAMPLE_LENGTH = 32
# Of more series than this, only so many are considered, evenly spread, which bounds the time.
_MOST_SERIES = 1024


class Sampler:
    """The series that are like the first one, laid along the axis of some queries."""

    def __init__(self, queries: QuerySet, members: Sequence[Member]) -> None:
        _, first_source = members[0]
        for query in queries:
            check_channels(query.pattern, first_source.head)
        self._first_head = first_source.head
        self._by_time = choose_axis(queries, first_source.head).by_time
        self._given = members
        self._samples: dict[float, Sample] = {}

    def for_queries(self, queries: QuerySet) -> "Sampler":
        """This sampler, unless the queries have come to be measured along the other axis."""
        if choose_axis(queries, self._first_head).by_time == self._by_time:
            return self
        return Sampler(queries, self._given)

    @cached_property
    def members(self) -> list[Member]:
        alike: list[Member] = []
        previous = None
        for index in spread_over(len(self._given), _MOST_SERIES):
            key, source = self._given[index]
            if _are_alike(source.head, self._first_head):
                previous = source.along(self._by_time, previous)
                alike.append((key, previous))
        log_steps = np.log([source.axis.step for _, source in alike])
        from_median = np.abs(log_steps - np.quantile(log_steps, 0.5, method="lower"))
        return list(compress(alike, from_median < math.log(FITTING_STEP_RATIO)))

    @property
    def head(self) -> Series:
        """The first samples of a series, which show what kind of times all have."""
        _, source = self.members[0]
        return source.head

    @cached_property
    def longest_axis(self) -> Axis:
        return max((source.axis for _, source in self.members), key=lambda axis: axis.size)

    def sample(self, length: float) -> Sample:
        """A sample for windows of about that many steps. It is drawn only once."""
        if length not in self._samples:
            self._samples[length] = sample_of([source for _, source in self.members], length)
        return self._samples[length]


def usual_length(plan: Plan) -> float:
    """About how long the windows are that matter most, in steps."""
    lengths = plan.own_lengths.tolist() or [SKETCH_SAMPLE_LENGTH]
    return float(np.clip(np.median(lengths), plan.limits.shortest, plan.limits.longest))


def _are_alike(series: Series, other: Series) -> bool:
    """Whether two series have the same kind of times, and the same number of channels."""
    if series.times is None or other.times is None:
        have_like_times = series.times is other.times
    else:
        have_like_times = are_same_kind(series.times.dtype, other.times.dtype)
    return have_like_times and series.columns.shape[1] == other.columns.shape[1]
