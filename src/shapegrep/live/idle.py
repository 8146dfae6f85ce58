"""Holds back single samples while they cannot decide any match, so that a push costs little.

How a stream is cut into blocks changes nothing, so they are searched later, all at once.
"""

import math
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

# At most this many samples are held back, which bounds the memory of each series.
_MOST_SAMPLES = 4096
_NUMBERS = (float, int, np.floating, np.integer)
_SECOND = np.timedelta64(1, "s")


class IdlePeriod(NamedTuple):
    """No match can be decided until there have been this many samples, or this much time."""

    samples: float
    span: float  # In seconds, or in the units of numeric times.


class IdleBuffer:
    """The samples that have come, in an idle period, since the last one that was searched.

    It takes only samples that look just like that one, as those need no further checks.
    """

    def __init__(self, period: IdlePeriod, last_value: Any, last_time: Any) -> None:
        self.values: list[Any] = []
        self.times: list[Any] = []
        self._room = math.floor(min(period.samples, _MOST_SAMPLES))
        self._span = period.span
        self._value_shape = np.shape(last_value)
        self._time_type = type(last_time)
        self._elapsed_until = _stopwatch(last_time)
        self._latest_elapsed = 0.0

    @classmethod
    def closed(cls) -> "IdleBuffer":
        """A buffer that takes nothing."""
        return cls(IdlePeriod(0, 0), 0, None)

    def takes(self, value: Any, time: Any, is_last: bool = False) -> bool:
        """Hold a sample, unless it is irregular or the period is over.

        A sample that `is_last` may come after the period, as the buffer is searched right away.
        """
        if type(time) is not self._time_type:
            return False
        if len(self.values) >= self._room and not (is_last and self.values):
            return False
        if self._value_shape:
            value = self._as_channels(value)
            if value is None:
                return False
        elif not isinstance(value, _NUMBERS):
            return False
        if time is not None:
            elapsed = self._elapsed_until(time)
            limit = math.inf if is_last else self._span
            if not self._latest_elapsed < elapsed < limit:
                return False
            self._latest_elapsed = elapsed
            self.times.append(time)
        self.values.append(value)
        return True

    def _as_channels(self, value: Any) -> tuple[Any, ...] | None:
        """A copy of a sample that has a number for each channel. None for anything else."""
        if type(value) is np.ndarray:
            value = value.tolist()
        if not isinstance(value, list | tuple) or (len(value),) != self._value_shape:
            return None
        if not all(isinstance(channel, _NUMBERS) for channel in value):
            return None
        return tuple(value)


def _stopwatch(first: Any) -> Callable[[Any], float]:
    """A function that tells how long after `first` a time of its type is, or NaN if unclear."""
    if isinstance(first, datetime) and first.tzinfo:
        start = first.timestamp()  # Subtracting two such times would go by the wall clock.
        return lambda time: time.timestamp() - start if time.tzinfo == first.tzinfo else math.nan
    if isinstance(first, datetime):
        return lambda time: math.nan if time.tzinfo else (time - first).total_seconds()
    if isinstance(first, date | timedelta):
        return lambda time: (time - first).total_seconds()
    if isinstance(first, np.datetime64 | np.timedelta64):
        unit, _ = np.datetime_data(first.dtype)
        if unit in ("Y", "M"):  # Years and months have no fixed number of seconds.
            return lambda _: math.nan
        return lambda time: (time - first) / _SECOND if time.dtype == first.dtype else math.nan
    if isinstance(first, _NUMBERS):
        return lambda time: time - first if time > first else math.nan
    return lambda _: math.nan
