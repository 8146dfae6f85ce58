"""The latest samples of a stream: as many as windows that are still undecided need."""

import math

import numpy as np

from ..model.series import Array, Series, joined_series
from .axis import Axis
from .source import MemorySource

# The noise floor is fitted again after so many, and at each double before.
FIT_SAMPLES = 1 << 16


class LiveSource:
    """A series that grows at its end and is forgotten at its start."""

    def __init__(self, head: Series, usual: Axis) -> None:
        self.head, self.axis = head.between(0, -1), usual
        self.positions = np.empty(0)
        self.known = np.empty(0)  # When each sample was sure: a time, or a row if there are none.
        self.first = 0  # The number of the first sample that is still held.

    def append(self, more: Series, positions: Array, known: Array) -> None:
        self.head = joined_series(self.head, more)
        self.positions = np.append(self.positions, positions)
        self.known = np.append(self.known.astype(known.dtype, copy=False), known)

    def forget(self, position: float, sample: int) -> None:
        """Let go of the samples that lie before both of these, but never of the latest."""
        count = min(
            int(self.positions.searchsorted(position)), len(self.head) - 1, sample - self.first
        )
        self.head, self.first = self.head.between(count, len(self.head) - 1), self.first + count
        self.positions, self.known = self.positions[count:], self.known[count:]

    def held(self, whole_extent: float = math.inf) -> MemorySource:
        """All the samples that are held. The stream's extent is known only once it has ended."""
        positions, size, is_clock, step = (
            self.positions,
            len(self.head),
            self.axis.is_clock,
            self.axis.step,
        )
        if is_clock and not (positions[0].is_integer() and (np.diff(positions) == 1).all()):
            axis = Axis(size, True, step, positions, 1.0, self.first, np.zeros(1), whole_extent)
        else:
            axis = Axis(size, is_clock, step, first=int(positions[0]), whole_extent=whole_extent)
        return MemorySource(self.head, axis)


class History:
    """The latest values of a stream, on which its noise floor is fitted.

    Fits fall due at fixed numbers of samples, so how they were cut into blocks changes nothing.
    """

    def __init__(self) -> None:
        self.room = 1  # The samples until the next fit.
        self._values = np.empty((0, 0))
        self._count = 0

    def add(self, columns: Array) -> MemorySource | None:
        """Take up to `room` samples. If a fit is then due, returns what to fit it on."""
        first = self._count % FIT_SAMPLES
        if len(self._values) < first + self.room:
            self._values = np.resize(self._values, (first + self.room, columns.shape[1]))
        self._values[first : first + len(columns)] = columns
        self._count += len(columns)
        self.room -= len(columns)
        if self.room:
            return None
        self.room = min(self._count, FIT_SAMPLES)
        return MemorySource.of(Series(self._values[: self.room]))
