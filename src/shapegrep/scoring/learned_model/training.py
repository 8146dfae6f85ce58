"""Turns examples and counter-examples into the features that a model is fitted to.

A window's ends are never exact, so each is seen in several *framings*. A framing is a start, a
middle and an end, as shares of the window's own length. Moving them shifts, stretches and warps it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.line import Runs
from ...model.match import Context
from ...model.pattern import NEAR_OWN_LENGTH
from ...model.series import Array, deviation
from ...sources.axis import Axis
from ...sources.blocks import as_stretch, averages_of
from .features import Describer

# An example's ends are placed by hand, so it is also seen in this many other framings.
COPIES = 24
# A copy's start, middle and end each move by about this share of the example's length.
COPY_JITTER = 0.04
# A counter-example is one however it is framed, so this many of its framings are kept.
KEPT_FRAMINGS = 4

# This framing leaves a window as it was given.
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
    beside it. So it only turns the discriminant. The rivals are the examples of other patterns
    that are sought at once.
    """

    like: Sequence[Context]
    unlike: Sequence[Context]
    rivals: Sequence[Context]
    rejected: Sequence[Context]

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether the surroundings of any example are unknown."""
        return any(example.is_alone for example in self.like)


class TrainingSet(NamedTuple):
    """The features of the training windows.

    Attributes:
        copies: The examples, as (examples, framings, features). The first framing is as given.
        unlike: Several framings of each counter-example, one in each row.
        rivals: Several framings of each rival, one in each row.
        rejected: Several framings of each rejected window, one in each row.
    """

    copies: Array
    unlike: Array
    rivals: Array
    rejected: Array

    @property
    def like(self) -> Array:
        """The features of the examples as they were given."""
        return np.ascontiguousarray(self.copies[:, 0])

    def with_only(self, examples: Array) -> "TrainingSet":
        """The training set with just the examples of these numbers."""
        return self._replace(copies=self.copies[examples])


def training_set(windows: TrainingWindows, by_time: bool, describer: Describer) -> TrainingSet:
    """The features of the examples and their copies, and of the others in every framing."""
    # Each move also comes reversed, so that the copies are centred on the example.
    moves = np.random.default_rng(0).normal(0, COPY_JITTER, size=(COPIES // 2, 3))
    copy_framings = _AS_GIVEN + np.vstack([np.zeros(3), moves, -moves])
    copies = _features(windows.like, copy_framings, by_time, describer)
    return TrainingSet(
        copies=copies.reshape(len(windows.like), len(copy_framings), -1),
        unlike=_features(windows.unlike, _SEARCHED_FRAMINGS, by_time, describer),
        rivals=_features(windows.rivals, _SEARCHED_FRAMINGS, by_time, describer),
        rejected=_features(windows.rejected, _SEARCHED_FRAMINGS, by_time, describer),
    )


def most_deceptive(framed: Array, costs: Array) -> Array:
    """Of each counter-example's framings, its own and those that look most like the examples.

    Args:
        framed: The features of every framing of each counter-example, one in each row.
        costs: The cost of each row under a model of the examples.
    """
    framing_count = len(_SEARCHED_FRAMINGS)
    costs = costs.reshape(-1, framing_count).copy()
    # The middle framing is the window as it was given, and a negative cost always keeps it.
    costs[:, framing_count // 2] = -1
    cheapest = np.argsort(costs, axis=1, kind="stable")[:, :KEPT_FRAMINGS]
    rows = cheapest + framing_count * np.arange(len(cheapest))[:, None]
    return np.asarray(framed[rows.ravel()])


def example_averages(examples: Sequence[Context], by_time: bool, bins: int) -> Array:
    """The averages of the examples as they were given, end to end."""
    return np.hstack([_averages(example, _AS_GIVEN, by_time, bins) for example in examples])


def _features(
    windows: Sequence[Context], framings: Array, by_time: bool, describer: Describer
) -> Array:
    """The features of each window in each framing, one in each row."""
    usual_sizes = describer.units.sizes
    all_averages = [np.empty((len(usual_sizes), 0))]
    for window in windows:
        averages = _averages(window, framings, by_time, describer.bins)
        if not describer.units.is_sized:
            # Its units may be beyond the range of float32, so it is brought to the usual size.
            sizes = deviation(averages.T)
            averages *= (usual_sizes / np.where(sizes, sizes, 1))[:, None]
        all_averages.append(averages)
    return describer.features(np.hstack(all_averages))


def _averages(window: Context, framings: Array, by_time: bool, bins: int) -> Array:
    """The averages of one window in each framing, end to end."""
    series, rows_before, size = window
    present = np.flatnonzero(series.is_present)
    if by_time and series.times is not None:
        positions = Axis.of_times(series.times).positions(present)
    else:
        positions = Axis(len(series)).positions(present)
    stretch = as_stretch(np.ascontiguousarray(series.columns[present].T, float), positions)

    is_inside = (present >= rows_before) & (present < rows_before + size)
    start, end = positions[is_inside][[0, -1]]
    places = start + (end - start) * framings

    # Each framing is two runs of bins, one on each side of its middle.
    run_count = 2 * len(framings)
    runs = Runs(
        parts=np.zeros(run_count, np.int64),
        anchors=places[:, 1].repeat(2),
        widths=np.diff(places).ravel() * (2 / bins),
        first_bins=np.resize(np.array([-bins, 0], np.int64), run_count),
        sizes=np.full(run_count, bins, np.int64),
        lows=np.full(run_count, positions[0]),
        highs=np.full(run_count, positions[-1]),
    )
    return averages_of(stretch, runs)
