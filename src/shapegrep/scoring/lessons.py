"""Turns examples into the windows that a model learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..kernels.line import Runs
from ..model.match import Context
from ..model.series import Array, deviation
from ..sources.axis import Axis
from ..sources.blocks import as_stretch, averages_of
from .features import Describer
from .fitting import Lesson

_FRAME = np.array([[0.0, 0.5, 1.0]])
_EVERY_FRAME = np.array(  # As a search would try them. The middle one is `_FRAME`.
    [
        0.5 + shift + stretch * (_FRAME[0] - 0.5)
        for shift in np.linspace(-0.375, 0.375, 13)
        for stretch in np.geomspace(*K.NEAR_OWN_LENGTH, 5)
    ]
)


class Teaching(NamedTuple):
    """What a model is to be learned from, each in its surroundings."""

    like: Sequence[Context]
    unlike: Sequence[Context]
    rivals: Sequence[Context]  # The examples of other patterns that are sought at once.

    @property
    def is_from_elsewhere(self) -> bool:
        return any(one.is_alone for one in self.like)


def lesson_of(teaching: Teaching, by_time: bool, describer: Describer) -> Lesson:
    """The features of the examples, of copies of them, and of the others in every framing."""
    moves = np.random.default_rng(0).normal(size=(K.COPIES // 2, 3))
    shifts, stretches, warps = (np.vstack([np.zeros(3), moves, -moves]) * K.COPY_MOVES).T
    framings = _FRAME + np.column_stack(
        [shifts - stretches / 2, shifts + warps, shifts + stretches / 2]
    )

    def features(examples: Sequence[Context], framings: Array) -> Array:
        every = [np.empty((len(describer.units.sizes), 0))]
        for example in examples:
            averages = _averages(example, by_time, describer.bins, framings)
            if not describer.units.is_sized:  # Its units may be beyond float32's range.
                sizes = deviation(averages.T)
                averages *= (describer.units.sizes / np.where(sizes, sizes, 1))[:, None]
            every.append(averages)
        return describer.features(np.hstack(every))

    copies = features(teaching.like, framings)
    others = (features(side, _EVERY_FRAME) for side in (teaching.unlike, teaching.rivals))
    return Lesson(copies[:: len(framings)].copy(), copies, *others)


def most_deceptive(unlike: Array, costs: Array) -> Array:
    """Of each counter-example's framings, its own and those that look most like the examples."""
    costs = costs.reshape(-1, len(_EVERY_FRAME)).copy()
    costs[:, len(_EVERY_FRAME) // 2] = -1
    best = np.argsort(costs, axis=1, kind="stable")[:, : K.UNLIKE_FRAMINGS]
    return np.asarray(unlike[(best + len(_EVERY_FRAME) * np.arange(len(best))[:, None]).ravel()])


def _averages(example: Context, by_time: bool, bins: int, framings: Array) -> Array:
    """The bins of an example in each framing: a start, a middle and an end, as shares of it."""
    series, lead, size = example
    present = np.flatnonzero(series.is_present)
    axis = (
        Axis.of_times(series.times) if by_time and series.times is not None else Axis(len(series))
    )
    positions = axis.positions(present)
    start, end = positions[(present >= lead) & (present < lead + size)][[0, -1]]
    stretch = as_stretch(np.ascontiguousarray(series.columns[present].T, float), positions)
    places, halves = start + (end - start) * framings, 2 * len(framings)
    runs = Runs(
        np.zeros(halves, np.int64),
        places[:, 1].repeat(2),
        np.diff(places).ravel() * (2 / bins),
        np.resize(np.array([-bins, 0], np.int64), halves),
        np.full(halves, bins, np.int64),
        *(np.full(halves, position) for position in positions[[0, -1]]),
    )
    return averages_of(stretch, runs)


def own_averages(like: Sequence[Context], by_time: bool, bins: int) -> Array:
    """The bins of the examples as they were framed, end to end."""
    return np.hstack([_averages(one, by_time, bins, _FRAME) for one in like])
