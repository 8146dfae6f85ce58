"""The windows in which anomalies are sought, and the pieces of a signal that they lie in.

Throughout this package, a stretch runs from its *first* sample to just before its *stop*.
"""

from typing import NamedTuple

import numpy as np

from ...model.series import Array

# In a profile, this many windows start within one length of each other.
STARTS_PER_LENGTH = 4


class Pieces(NamedTuple):
    """Disjoint stretches of a signal, in order. A window lies wholly within one of them."""

    firsts: Array
    stops: Array

    @classmethod
    def up_to(cls, stop: int) -> "Pieces":
        """One piece, from the start of the signal."""
        return cls(np.array([0]), np.array([stop]))

    @classmethod
    def cut_at(cls, is_cut: Array) -> "Pieces":
        """The pieces of a whole signal, given whether each sample is parted from the next."""
        edges = np.concatenate([[0], 1 + np.flatnonzero(is_cut), [len(is_cut) + 1]])
        return cls(edges[:-1], edges[1:])

    @property
    def lengths(self) -> Array:
        return np.asarray(self.stops - self.firsts)

    def take(self, chosen: Array) -> "Pieces":
        return Pieces(self.firsts[chosen], self.stops[chosen])


def stride_for(length: int, starts_per_length: int) -> int:
    """The number of samples from one window's start to the next."""
    return max(length // starts_per_length, 1)


class Windows(NamedTuple):
    """Windows of about one length.

    Attributes:
        firsts: The first sample of each window.
        stops: The sample after its last.
        length: The number of samples in the shortest window.
        stride: How far each starts after the last. Whole periods do not slide, and have None.
    """

    firsts: Array
    stops: Array
    length: int
    stride: int | None

    @classmethod
    def single(cls, first: int, stop: int) -> "Windows":
        return cls(np.array([first]), np.array([stop]), stop - first, 1)

    @classmethod
    def within(cls, pieces: Pieces, length: int, starts_per_length: int) -> "Windows":
        """Windows that slide over each piece from its start."""
        return cls._strided(pieces, length, stride_for(length, starts_per_length))

    @classmethod
    def spread_over(cls, pieces: Pieces, length: int, rough_count: int) -> "Windows":
        """A window at every sample of the pieces or, if those are too many, an even selection."""
        counts = (pieces.lengths - length + 1).clip(min=0)
        # An odd stride is less likely to fall into step with a rhythm.
        stride = (int(counts.sum()) // rough_count) | 1
        # The stride carries over from piece to piece, so short pieces get only their share.
        counts_before = counts.cumsum() - counts
        skipped = -counts_before % stride
        return cls._strided(Pieces(pieces.firsts + skipped, pieces.stops), length, stride)

    @classmethod
    def _strided(cls, pieces: Pieces, length: int, stride: int) -> "Windows":
        counts = ((pieces.lengths - length) // stride + 1).clip(min=0)
        counts_before = counts.cumsum() - counts
        # All windows are first laid out in one row, and then those of each piece are moved to it.
        firsts = np.arange(0, stride * counts.sum(), stride)
        firsts += np.repeat(pieces.firsts - stride * counts_before, counts)
        return cls(firsts, firsts + length, length, stride)

    @property
    def are_sliding(self) -> bool:
        """Whether these are sliding windows, and not whole periods."""
        return self.stride is not None

    def take(self, chosen: Array | slice) -> "Windows":
        # The kernels need contiguous arrays.
        firsts = np.ascontiguousarray(self.firsts[chosen])
        stops = np.ascontiguousarray(self.stops[chosen])
        return Windows(firsts, stops, self.length, self.stride)

    def at_most(self, count: int) -> "Windows":
        """All the windows or, if they are too many, a sample that is spread over them in order."""
        if len(self.firsts) <= count:
            return self
        # The jitter keeps the sample from falling into step with a rhythm.
        jitter = np.random.default_rng(0).random(count)
        spacing = len(self.firsts) / count
        return self.take(((np.arange(count) + jitter) * spacing).astype(int))

    def overlap(self, others: "Windows") -> Array:
        """Which windows overlap any of some others, which may be in any order."""
        started_by_stop = np.sort(others.firsts).searchsorted(self.stops)
        ended_by_start = np.sort(others.stops).searchsorted(self.firsts, "right")
        return np.asarray(started_by_stop > ended_by_start)
