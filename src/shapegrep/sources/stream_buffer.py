"""What a watch keeps of a stream: samples for its undecided windows, and for its noise floor."""

import math

import numpy as np

from ..model.series import Array, Series, joined_series
from .axis import Axis
from .source import MemorySource


class LiveSource:
    """A series that grows at its end and is forgotten at its start.

    Attributes:
        head: The samples that are held.
        axis: Whether the stream is measured in time, and its usual step.
        positions: The position of each sample that is held.
        known: When each sample became sure: a time, or a row if there are no times.
        first: The number in the whole stream of the first sample that is held.
    """

    def __init__(self, head: Series, usual: Axis) -> None:
        """Start empty, with the columns of `head` and the step of `usual`."""
        self.head = head.between(0, -1)
        self.axis = usual
        self.positions = np.empty(0)
        self.known = np.empty(0)
        self.first = 0

    def append(self, more: Series, positions: Array, known: Array) -> None:
        self.head = joined_series(self.head, more)
        self.positions = np.append(self.positions, positions)
        self.known = np.append(self.known.astype(known.dtype, copy=False), known)

    def forget(self, position: float, sample: int) -> None:
        """Drop the samples that lie before both a position and a sample, but never the latest."""
        latest = len(self.head) - 1
        before_position = int(self.positions.searchsorted(position))
        before_sample = sample - self.first
        count = min(before_position, before_sample, latest)
        self.head = self.head.between(count, latest)
        self.positions = self.positions[count:]
        self.known = self.known[count:]
        self.first += count

    def held(self, whole_extent: float = math.inf) -> MemorySource:
        """All the samples that are held. The stream's extent is known only once it has ended."""
        if self.axis.is_clock and not self._is_even():
            axis = Axis(
                size=len(self.head),
                is_clock=True,
                step=self.axis.step,
                uneven_times=self.positions,  # Positions are times whose step is 1, from 0.
                step_ticks=1.0,
                first=self.first,
                origin=np.zeros(1),
                whole_extent=whole_extent,
            )
        else:
            axis = Axis(
                size=len(self.head),
                is_clock=self.axis.is_clock,
                step=self.axis.step,
                first=int(self.positions[0]),
                whole_extent=whole_extent,
            )
        return MemorySource(self.head, axis)

    def _is_even(self) -> bool:
        """Whether the positions that are held are consecutive whole numbers."""
        return bool(self.positions[0].is_integer() and (np.diff(self.positions) == 1).all())


# A stream's noise floor is fitted again each time that its samples have doubled, up to this many,
# and from then on at every multiple of this many.
FIT_SAMPLES = 1 << 16


class History:
    """The latest values of a stream, on which its noise floor is fitted.

    Fits fall due at fixed numbers of samples, so how they were cut into blocks changes nothing.

    Attributes:
        room: How many more samples make the next fit due.
    """

    def __init__(self) -> None:
        self.room = 1
        self._values = np.empty((0, 0))
        self._count = 0

    def add(self, columns: Array) -> MemorySource | None:
        """Take up to `room` samples. If a fit is then due, return the samples to fit it on."""
        first = self._count % FIT_SAMPLES
        if len(self._values) < first + self.room:
            self._values = np.resize(self._values, (first + self.room, columns.shape[1]))
        self._values[first : first + len(columns)] = columns
        self._count += len(columns)
        self.room -= len(columns)
        if self.room:
            return None
        held = min(self._count, FIT_SAMPLES)
        self.room = held
        return MemorySource.of(Series(self._values[:held]))
