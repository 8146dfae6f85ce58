"""Where samples lie along the dimension in which durations are measured."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from ..series import Array, tick_size, ticks_between

_STEP_SAMPLES = 100_000
_PIECE = 1 << 20
_JITTER = 1e-3  # In steps. Times this near to even are even, and were rounded when stored.


@dataclass(frozen=True)
class Axis:
    """Positions count usual steps from the first sample, so those of even data are its rows."""

    size: int
    is_clock: bool = False  # False when lengths are counted in rows.
    step: float = 1.0  # In seconds, or in the units of numeric times.
    uneven_times: Array | None = None
    step_ticks: float = 1.0

    @classmethod
    def of_times(cls, times: Array) -> "Axis":
        size = len(times)
        if size < 2:
            return cls(size, is_clock=True)
        # Scattered, since a fixed stride could keep time with the sampling's own rhythm.
        places = (
            np.arange(size - 1)
            if size <= _STEP_SAMPLES
            else np.random.default_rng(0).integers(size - 1, size=_STEP_SAMPLES)
        )
        gaps = ticks_between(times[places], times[places + 1])
        usual = float(np.quantile(gaps, 0.5, method="lower"))
        mean = float(ticks_between(times[:1], times[-1:])[0]) / (size - 1)
        if abs(mean - usual) < 2 * _JITTER * mean and _is_even(times, mean):
            return cls(size, True, mean * tick_size(times))
        return cls(size, True, usual * tick_size(times), times, usual)

    @property
    def extent(self) -> float:
        return self.position(self.size - 1)

    def positions(self, samples: slice | Array) -> Array:
        if self.uneven_times is not None:
            return (
                ticks_between(self.uneven_times[:1], self.uneven_times[samples]) / self.step_ticks
            )
        if isinstance(samples, slice):
            return np.arange(*samples.indices(self.size), dtype=float)
        return samples.astype(float)

    def position(self, sample: int) -> float:
        if self.uneven_times is None:
            return float(sample)
        return float(self.positions(slice(sample, sample + 1))[0])

    def samples_before(self, position: float) -> int:
        if self.uneven_times is None:
            return math.ceil(min(max(position, 0), self.size))
        return bisect_left(range(self.size), position, key=self.position)


def _is_even(times: Array, step: float) -> bool:
    for start in range(0, len(times), _PIECE):
        steps = ticks_between(times[:1], times[start : start + _PIECE]) / step
        if np.abs(steps - np.arange(start, start + len(steps))).max() > _JITTER:
            return False
    return True
