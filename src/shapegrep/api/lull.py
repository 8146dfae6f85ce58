"""Holds back single samples while they cannot settle any match, so that a push costs little.

How a stream is cut into blocks changes nothing, so they are searched later, all at once.
"""

import math
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

_MOST_SAMPLES = 4096
_NUMBERS = (float, int, np.floating, np.integer)
_SECOND = np.timedelta64(1, "s")


class Lull:
    """The samples that follow one that was searched, up to so many or for so long."""

    def __init__(
        self, samples: float = 0, span: float = 0, value: Any = 0, time: Any = None
    ) -> None:
        """`span` is in seconds or the times' own units. The rest must look like the first."""
        self.values: list[Any] = []
        self.times: list[Any] = []
        self._room, self._span, self._latest = math.floor(min(samples, _MOST_SAMPLES)), span, 0.0
        self._shape, self._kind, self._elapsed = np.shape(value), type(time), _stopwatch(time)

    def takes(self, value: Any, time: Any, is_last: bool = False) -> bool:
        """Hold the sample, unless it is irregular or ends the lull. One that `is_last` may."""
        if type(time) is not self._kind or (
            len(self.values) >= self._room and not (is_last and self.values)
        ):
            return False
        if self._shape:
            value = value.tolist() if type(value) is np.ndarray else value
            if not (isinstance(value, list | tuple) and (len(value),) == self._shape):
                return False
            if not all(isinstance(channel, _NUMBERS) for channel in value):
                return False
            value = tuple(value)
        elif not isinstance(value, _NUMBERS):
            return False
        if time is not None:
            if (
                not self._latest
                < (elapsed := self._elapsed(time))
                < (math.inf if is_last else self._span)
            ):
                return False
            self._latest = elapsed
            self.times.append(time)
        self.values.append(value)
        return True


def _stopwatch(first: Any) -> Callable[[Any], float]:
    """What tells how long after `first` a time of its type is. NaN if that is not plain."""
    if isinstance(first, datetime) and first.tzinfo:  # Subtraction would go by the wall clock.
        start = first.timestamp()
        return lambda time: time.timestamp() - start if time.tzinfo == first.tzinfo else math.nan
    if isinstance(first, datetime):
        return lambda time: math.nan if time.tzinfo else (time - first).total_seconds()
    if isinstance(first, date | timedelta):
        return lambda time: (time - first).total_seconds()
    if isinstance(first, np.datetime64 | np.timedelta64):
        if np.datetime_data(first.dtype)[0] in ("Y", "M"):  # They have no number of seconds.
            return lambda _: math.nan
        return lambda time: (time - first) / _SECOND if time.dtype == first.dtype else math.nan
    if isinstance(first, _NUMBERS):
        return lambda time: time - first if time > first else math.nan
    return lambda _: math.nan
