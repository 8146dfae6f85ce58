"""Turns examples and counter-examples into the features that a model is fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.line import Runs
from ..model.match import Context
from ..model.pattern import NEAR_OWN_LENGTH
from ..model.series import Array, deviation
from ..sources.axis import Axis
from ..sources.blocks import as_stretch, averages_of
from .features import Describer

# An example's ends are placed by hand, so it is also seen in this many other framings.
COPIES = 24
# A copy's start, middle and end each move by about this share of the example's length.
COPY_JITTER = 0.04
# A counter-example is one however it is framed, so this many of its framings are kept.
KEPT_FRAMINGS = 4

# A framing is a start, a middle and an end, as shares of the example's own length.
_AS_GIVEN = np.array([[0.0, 0.5, 1.0]])
# These are the framings that a search would try. The middle one is `_AS_GIVEN`.
_SEARCHED_FRAMINGS = np.array(
    [
        0.5 + shift + stretch * (_AS_GIVEN[0] - 0.5)
        for shift in np.linspace(-0.375, 0.375, 13)
        for stretch in np.geomspace(*NEAR_OWN_LENGTH, 5)
    ]
)


class TrainingWindows(NamedTuple):
    """The windows that a model is to be learned from, each in its surroundings.

    A counter-example shows another kind of event, so whatever lies near it is to sink. A window
    that was rejected in a review lies at the very edge of the pattern's own kind, with true events
    beside it. So it only turns the discriminant.
    """

    like: Sequence[Context]
    unlike: Sequence[Context]
    rivals: Sequence[Context]  # The examples of other patterns that are sought at once.
    rejected: Sequence[Context]

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether the surroundings of any example are unknown."""
        return any(example.is_alone for example in self.like)


class TrainingSet(NamedTuple):
    """The features of the training windows."""

    copies: Array  # (examples, framings, features). The first framing is the example as given.
    unlike: Array  # (windows, features), with several framings of each counter-example.
    rivals: Array  # (windows, features), with several framings of each rival.
    rejected: Array  # (windows, features), with several framings of each rejected window.

    @property
    def like(self) -> Array:
        """The features of the examples as they were given."""
        return np.ascontiguousarray(self.copies[:, 0])

    def with_only(self, examples: Array) -> "TrainingSet":
        """The training set with just the examples of these numbers."""
        return self._replace(copies=self.copies[examples])


def training_set(windows: TrainingWindows, by_time: bool, describer: Describer) -> TrainingSet:
    """The features of the examples and their copies, and of the others in every framing."""

    def features(contexts: Sequence[Context], framings: Array) -> Array:
        every = [np.empty((len(describer.units.sizes), 0))]
        for context in contexts:
            averages = _averages(context, by_time, describer.bins, framings)
            if not describer.units.is_sized:  # Its units may be beyond float32's range.
                sizes = deviation(averages.T)
                averages *= (describer.units.sizes / np.where(sizes, sizes, 1))[:, None]
            every.append(averages)
        return describer.features(np.hstack(every))

    # Each move also comes reversed, so that the copies are centred on the example.
    moves = np.random.default_rng(0).normal(0, COPY_JITTER, size=(COPIES // 2, 3))
    framings = _AS_GIVEN + np.vstack([np.zeros(3), moves, -moves])
    copies = features(windows.like, framings)
    return TrainingSet(
        copies=copies.reshape(len(windows.like), len(framings), -1),
        unlike=features(windows.unlike, _SEARCHED_FRAMINGS),
        rivals=features(windows.rivals, _SEARCHED_FRAMINGS),
        rejected=features(windows.rejected, _SEARCHED_FRAMINGS),
    )


def most_deceptive(framed: Array, costs: Array) -> Array:
    """Of each counter-example's framings, its own and those that look most like the examples."""
    framings = len(_SEARCHED_FRAMINGS)
    costs = costs.reshape(-1, framings).copy()
    costs[:, framings // 2] = -1
    cheapest = np.argsort(costs, axis=1, kind="stable")[:, :KEPT_FRAMINGS]
    rows = cheapest + framings * np.arange(len(cheapest))[:, None]
    return np.asarray(framed[rows.ravel()])


def own_averages(examples: Sequence[Context], by_time: bool, bins: int) -> Array:
    """The bins of the examples as they were given, end to end."""
    return np.hstack([_averages(example, by_time, bins, _AS_GIVEN) for example in examples])


def _averages(example: Context, by_time: bool, bins: int, framings: Array) -> Array:
    """The bins of an example in each framing, end to end."""
    series, lead, size = example
    present = np.flatnonzero(series.is_present)
    if by_time and series.times is not None:
        positions = Axis.of_times(series.times).positions(present)
    else:
        positions = Axis(len(series)).positions(present)
    start, end = positions[(present >= lead) & (present < lead + size)][[0, -1]]
    stretch = as_stretch(np.ascontiguousarray(series.columns[present].T, float), positions)
    # Each framing is two runs of bins, one on each side of its middle.
    places = start + (end - start) * framings
    halves = 2 * len(framings)
    runs = Runs(
        np.zeros(halves, np.int64),
        places[:, 1].repeat(2),
        np.diff(places).ravel() * (2 / bins),
        np.resize(np.array([-bins, 0], np.int64), halves),
        np.full(halves, bins, np.int64),
        np.full(halves, positions[0]),
        np.full(halves, positions[-1]),
    )
    return averages_of(stretch, runs)
