"""Where a series' samples lie along the dimension in which durations are measured.

A *position* counts usual steps from the first sample. Evenly sampled data therefore has positions
0, 1, 2 and so on, which need not be stored, and so does any data that is measured in rows.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..model.series import Array, Stored, rises, tick_size, ticks_between
from ..support.pool import Pool
from ..support.rounding import JITTER


@dataclass(frozen=True)
class Axis:
    """The positions of a series' samples, or of a piece of them.

    Attributes:
        size: The number of samples.
        is_clock: Whether lengths are measured along the times, rather than counted in rows.
        step: The usual step, in seconds or in the units of numeric times.
        uneven_times: The time of each sample, or None if they are evenly spaced.
        step_ticks: The usual step, in the ticks of `uneven_times`.
        first: For a piece of a longer series, the number of its first sample.
        origin: For a piece with uneven times, the whole series' first time, as an array of one.
        whole_extent: For a piece, the position of the whole series' last sample.
    """

    size: int
    is_clock: bool = False
    step: float = 1.0
    uneven_times: Array | None = None
    step_ticks: float = 1.0
    first: int = 0
    origin: Array | None = None
    whole_extent: float | None = None

    @classmethod
    def of_times(cls, times: Array) -> "Axis":
        """The axis along some rising times."""
        size = len(times)
        if size < 2:
            return cls(size, is_clock=True)
        tick = tick_size(times)
        mean_step = _mean_step(times[[0, -1]], size)
        if _is_even(times, origin=times[:1], first=0, step=mean_step):
            return cls(size, is_clock=True, step=mean_step * tick)
        usual = _usual_step(_steps_after(times, _samples_to_measure(size)), tick)
        return cls(size, is_clock=True, step=usual * tick, uneven_times=times, step_ticks=usual)

    @cached_property
    def extent(self) -> float:
        """The position of the last sample."""
        return self.position(self.size - 1)

    @property
    def slack(self) -> int:
        """By how many samples `samples_before` may fall short."""
        return 0

    def positions(self, samples: slice | Array) -> Array:
        if self.uneven_times is not None:
            origin = self.uneven_times[:1] if self.origin is None else self.origin
            return ticks_between(origin, self.uneven_times[samples]) / self.step_ticks
        if isinstance(samples, slice):
            samples = np.arange(*samples.indices(self.size))
        return samples + float(self.first)

    def position(self, sample: int) -> float:
        if self.uneven_times is None:
            return float(self.first + sample)
        return float(self.positions(slice(sample, sample + 1))[0])

    def samples_before(self, position: float) -> int:
        """How many samples lie before a position."""
        if self.uneven_times is None:
            return math.ceil(min(max(position - self.first, 0), self.size))
        return bisect_left(range(self.size), position, key=self.position)

    def chunk_end(self, first: int, rows: float, least_position: float) -> int:
        """The sample after a chunk of about `rows` samples that reaches `least_position`."""
        stop = min(first + max(1, int(rows)), self.size)
        if stop < self.size and self.position(stop) < least_position:
            stop = max(stop, self.samples_before(least_position))
        return stop

    def piece(self, first: int, stop: int) -> "Axis":
        """The axis of the samples from `first` up to `stop`, which keep their positions."""
        times = self.uneven_times
        return Axis(
            size=stop - first,
            is_clock=self.is_clock,
            step=self.step,
            uneven_times=None if times is None else times[first:stop],
            step_ticks=self.step_ticks,
            first=first,
            origin=None if times is None else times[:1],
            whole_extent=self.extent,
        )


@dataclass(frozen=True)
class PackAxis(Axis):
    """The axis of short series that lie end to end. Positions start again in each series.

    Attributes:
        uneven_times: Each sample's position in its own series, unless all are 0, 1, 2 and so on.
        starts: The first sample of each series, and then the total number of samples.
        extents: The extent of each series.
    """

    starts: Array = field(kw_only=True)
    extents: Array = field(kw_only=True)

    @cached_property
    def extent(self) -> float:
        """The extent of the longest series."""
        return float(self.extents.max())

    def positions(self, samples: slice | Array) -> Array:
        if self.uneven_times is not None:
            return self.uneven_times[samples]
        samples_in_pack = super().positions(samples)
        members = self.starts.searchsorted(samples_in_pack, "right") - 1
        return np.asarray(samples_in_pack - self.starts[members])

    def chunk_end(self, first: int, rows: float, least_position: float) -> int:
        """A chunk of a pack ends where a series does."""
        next_member = self.starts.searchsorted(first + rows)
        return int(self.starts.take(next_member, mode="clip"))

    def piece(self, first: int, stop: int) -> "PackAxis":
        times = None if self.uneven_times is None else self.uneven_times[first:stop]
        return replace(self, size=stop - first, uneven_times=times, first=first)


# Of uneven times on disk, one in this many is kept in memory as a mark.
_MARK_STRIDE = 1024


@dataclass(frozen=True)
class MarkedAxis(Axis):
    """The axis of uneven times that stay on disk.

    Its `uneven_times` are only *marks*: the time of one sample in `_MARK_STRIDE`, and of the last.
    So it places samples only roughly, to within its `slack`.
    """

    @staticmethod
    def of_stored(stored: Stored, piece_rows: int, pool: Pool) -> Axis | None:
        """The axis that `Axis.of_times` would give, or None unless the times rise throughout.

        The pool's workers read the times in pieces of `piece_rows`.
        """
        size = stored.size
        if size < 2:
            return Axis(size, is_clock=True)
        first_time = stored.times(0, 1)
        last_time = stored.times(size - 1, size)
        ends = np.concatenate([first_time, last_time])
        if not rises(ends):
            return None

        mean_step = _mean_step(ends, size)
        survey = partial(_survey_piece, stored, _MARK_STRIDE, ends[:1], mean_step)
        surveys = pool.each(survey, _pieces_to_survey(size, piece_rows))
        tick = tick_size(ends)
        if all(piece.is_even for piece in surveys):
            return Axis(size, is_clock=True, step=mean_step * tick)
        if not all(piece.is_rising for piece in surveys):
            return None

        usual = _usual_step(np.concatenate([piece.steps for piece in surveys]), tick)
        marks = np.concatenate([*(piece.marks for piece in surveys), ends[1:]])
        return MarkedAxis(
            size, is_clock=True, step=usual * tick, uneven_times=marks, step_ticks=usual
        )

    @property
    def slack(self) -> int:
        return _MARK_STRIDE

    def position(self, sample: int) -> float:
        """The position of the last mark that is not after the sample."""
        mark = -1 if sample == self.size - 1 else sample // _MARK_STRIDE
        return float(self.positions(np.array([mark]))[0])

    def samples_before(self, position: float) -> int:
        return max(super().samples_before(position) - _MARK_STRIDE, 0)


class _Piece(NamedTuple):
    """A range of stored times that one worker reads."""

    first: int
    stop: int  # Pieces overlap by one sample, so that every step lies in one of them.
    measured: Array  # The step is measured after each of these samples of the whole series.


class _PieceSurvey(NamedTuple):
    """What one piece of stored times contributes to their axis."""

    is_even: bool
    is_rising: bool
    steps: Array
    marks: Array


def _pieces_to_survey(size: int, piece_rows: int) -> list[_Piece]:
    firsts = range(0, size - 1, piece_rows)
    measured = np.sort(_samples_to_measure(size))
    measured_by_piece = np.split(measured, measured.searchsorted(firsts[1:]))
    return [
        _Piece(first, min(first + piece_rows + 1, size), samples)
        for first, samples in zip(firsts, measured_by_piece, strict=True)
    ]


def _survey_piece(
    stored: Stored, mark_stride: int, origin: Array, mean_step: float, piece: _Piece
) -> _PieceSurvey:
    times = stored.times(piece.first, piece.stop)
    is_even = _is_even(times, origin, piece.first, mean_step)
    first_mark = -piece.first % mark_stride
    return _PieceSurvey(
        is_even=is_even,
        is_rising=is_even or rises(times),
        steps=_steps_after(times, piece.measured - piece.first),
        marks=times[:-1][first_mark::mark_stride].copy(),  # A view would keep all times alive.
    )


# Finding the usual step

# The usual step is the median of at most this many steps.
_MEASURED_STEPS = 100_000
# If a smaller share of the steps than this equals their median, that median is only an estimate.
REGULAR_SHARE = 0.1
# An estimated step is rounded to one of this many values in a decade, so that like series get the
# same step.
STEPS_PER_DECADE = 20
# Times are tested for evenness this many at a time, so that uneven ones fail early.
_TIMES_AT_ONCE = 1 << 15


def _mean_step(ends: Array, size: int) -> float:
    """The mean step in ticks, given the first and the last of `size` times."""
    return float(ticks_between(ends[:1], ends[1:])[0]) / (size - 1)


def _samples_to_measure(size: int) -> Array:
    """The samples after which to measure the step.

    They are random, since a fixed stride could keep time with a rhythm in the sampling.
    """
    if size <= _MEASURED_STEPS:
        return np.arange(size - 1)
    return np.random.default_rng(0).integers(size - 1, size=_MEASURED_STEPS)


def _steps_after(times: Array, samples: Array) -> Array:
    return ticks_between(times[samples], times[samples + 1])


def _usual_step(steps: Array, tick: float) -> float:
    """The usual step in ticks: the median, which is rounded unless many steps are just that."""
    middle = (len(steps) - 1) // 2
    median = float(np.partition(steps, middle)[middle])
    regular_steps = np.count_nonzero(np.abs(steps - median) <= JITTER * median)
    if regular_steps >= REGULAR_SHARE * len(steps):
        return median
    decades = round(STEPS_PER_DECADE * math.log10(median * tick)) / STEPS_PER_DECADE
    return math.pow(10, decades) / tick


def _is_even(times: Array, origin: Array, first: int, step: float) -> bool:
    """Whether times that start at sample `first` all lie on the grid of `step` from `origin`."""
    for start in range(0, len(times), _TIMES_AT_ONCE):
        batch = times[start : start + _TIMES_AT_ONCE]
        ticks = batch.view(np.int64) if times.dtype.kind in "Mm" else batch
        if step.is_integer() and (ticks[1:] - ticks[:-1] == int(step)).all():
            batch = batch[:1]  # With exact steps, all are on the grid if the first is.
        # Each time's distance from the grid, in steps, is worked out in place for speed.
        errors = ticks_between(origin, batch)
        errors *= 1 / step
        errors -= np.arange(first + start, first + start + len(errors), dtype=float)
        if not (errors.max() <= JITTER and errors.min() >= -JITTER):
            return False
    return True
