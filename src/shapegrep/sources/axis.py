"""Where samples lie along the dimension in which durations are measured."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ..model.series import Array, Stored, rises, tick_size, ticks_between
from ..support.pool import Pool
from ..support.rounding import JITTER

# If fewer steps than this are the median one, that is only an estimate,
REGULAR_SHARE = 0.1
# and is rounded, so that like series get the same.
STEPS_PER_DECADE = 20

_STEP_SAMPLES = 100_000
_PIECE = 1 << 15
_MARK_STRIDE = 1024


@dataclass(frozen=True)
class Axis:
    """Positions count usual steps from the first sample, so those of even data are its rows."""

    size: int
    is_clock: bool = False  # False when lengths are counted in rows.
    step: float = 1.0  # In seconds, or in the units of numeric times.
    uneven_times: Array | None = None
    step_ticks: float = 1.0
    # For a piece of a longer series: its first sample's number, and the whole's start and extent.
    first: int = 0
    origin: Array | None = None
    whole_extent: float | None = None

    @classmethod
    def of_times(cls, times: Array) -> "Axis":
        size = len(times)
        if size < 2:
            return cls(size, is_clock=True)
        mean = _mean_step(times[[0, -1]], size)
        if _is_even(times, times[:1], 0, mean):
            return cls(size, True, mean * tick_size(times))
        places = _scattered(size)
        usual = _usual(ticks_between(times[places], times[places + 1]), tick_size(times))
        return cls(size, True, usual * tick_size(times), times, usual)

    @cached_property
    def extent(self) -> float:
        return self.position(self.size - 1)

    @property
    def slack(self) -> int:
        """How many more samples than `samples_before` says there may be."""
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
        if self.uneven_times is None:
            return math.ceil(min(max(position - self.first, 0), self.size))
        return bisect_left(range(self.size), position, key=self.position)

    def chunk_end(self, first: int, rows: float, least_position: float) -> int:
        """The sample after a chunk of about so many rows, which reaches at least that position."""
        after = min(first + max(1, int(rows)), self.size)
        if after < self.size and self.position(after) < least_position:
            after = max(after, self.samples_before(least_position))
        return after

    def piece(self, first: int, stop: int) -> "Axis":
        """The axis of those samples alone, at the same positions."""
        times = self.uneven_times
        return Axis(
            stop - first,
            self.is_clock,
            self.step,
            None if times is None else times[first:stop],
            self.step_ticks,
            first,
            None if times is None else times[:1],
            self.extent,
        )


@dataclass(frozen=True)
class MarkedAxis(Axis):
    """The axis of uneven times on disk. `uneven_times` holds one in so many, and the last."""

    @staticmethod
    def of_stored(stored: Stored, piece_rows: int, pool: Pool) -> Axis | None:
        """The axis that `Axis.of_times` would give, or None unless the times rise throughout."""
        size = stored.size
        if size < 2:
            return Axis(size, is_clock=True)
        ends = np.concatenate([stored.times(0, 1), stored.times(size - 1, size)])
        if not rises(ends):
            return None
        mean, places = _mean_step(ends, size), np.sort(_scattered(size))
        firsts = range(0, size - 1, piece_rows)
        spans = zip(firsts, np.split(places, places.searchsorted(firsts[1:])), strict=True)
        survey = partial(_survey, stored, piece_rows, _MARK_STRIDE, ends[:1], mean)
        even, in_order, gaps, marks = zip(*pool.each(survey, spans), strict=True)
        if all(even):
            return Axis(size, True, mean * tick_size(ends))
        usual, times = (
            _usual(np.concatenate(gaps), tick_size(ends)),
            np.concatenate([*marks, ends[1:]]),
        )
        return (
            MarkedAxis(size, True, usual * tick_size(ends), times, usual) if all(in_order) else None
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


@dataclass(frozen=True)
class PackAxis(Axis):
    """The axis of short series end to end. Any `uneven_times` are each one's own positions."""

    starts: Array = field(kw_only=True)  # Each one's first sample, and then the total.
    extents: Array = field(kw_only=True)

    @cached_property
    def extent(self) -> float:
        return float(self.extents.max())

    def positions(self, samples: slice | Array) -> Array:
        if self.uneven_times is not None:
            return self.uneven_times[samples]
        numbers = super().positions(samples)
        return np.asarray(numbers - self.starts[self.starts.searchsorted(numbers, "right") - 1])

    def chunk_end(self, first: int, rows: float, least_position: float) -> int:
        return int(self.starts.take(self.starts.searchsorted(first + rows), mode="clip"))

    def piece(self, first: int, stop: int) -> "PackAxis":
        times = None if self.uneven_times is None else self.uneven_times[first:stop]
        return replace(self, size=stop - first, uneven_times=times, first=first)


def _survey(
    stored: Stored, rows: int, stride: int, origin: Array, mean: float, span: tuple[int, Array]
) -> tuple[bool, bool, Array, Array]:
    """Whether one piece is even and whether it rises, with some of its gaps and its marks."""
    first, places = span
    times = stored.times(first, min(first + rows + 1, stored.size))
    is_even, places = _is_even(times, origin, first, mean), places - first
    marks = times[:-1][-first % stride :: stride].copy()
    return is_even, is_even or rises(times), ticks_between(times[places], times[places + 1]), marks


def _mean_step(ends: Array, size: int) -> float:
    return float(ticks_between(ends[:1], ends[1:])[0]) / (size - 1)


def _scattered(size: int) -> Array:
    """Places to measure the step at. A fixed stride could keep time with the sampling's rhythm."""
    if size <= _STEP_SAMPLES:
        return np.arange(size - 1)
    return np.random.default_rng(0).integers(size - 1, size=_STEP_SAMPLES)


def _usual(gaps: Array, tick: float) -> float:
    """The usual step in ticks: the median, which is rounded unless many steps are just that."""
    middle = (len(gaps) - 1) // 2
    median = float(np.partition(gaps, middle)[middle])
    if np.count_nonzero(np.abs(gaps - median) <= JITTER * median) >= REGULAR_SHARE * len(gaps):
        return median
    decades = round(STEPS_PER_DECADE * math.log10(median * tick)) / STEPS_PER_DECADE
    return math.pow(10, decades) / tick


def _is_even(times: Array, origin: Array, first: int, step: float) -> bool:
    """Whether times that start at sample `first` all lie on the lattice of `step`."""
    for start in range(0, len(times), _PIECE):
        piece = times[start : start + _PIECE]
        ticks = piece.view(np.int64) if times.dtype.kind in "Mm" else piece
        if step.is_integer() and (ticks[1:] - ticks[:-1] == int(step)).all():
            piece = piece[:1]  # Then the first speaks for all.
        steps = ticks_between(origin, piece)
        steps *= 1 / step
        steps -= np.arange(first + start, first + start + len(steps), dtype=float)
        if not (steps.max() <= JITTER and steps.min() >= -JITTER):
            return False
    return True
