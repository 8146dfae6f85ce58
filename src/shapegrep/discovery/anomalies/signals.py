"""The samples in the form in which anomalies are sought, and the windows over them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...kernels.profiles import average_bins
from ...model.series import Array
from ...support.rounding import ROUNDING
from ..units import tame_means

# The number of windows that start within one length of each other.
STARTS_PER_LENGTH = 4
# A step of more than so many usual steps has lost a sample.
LONGEST_PLAIN_STEP = 1.5
# Values are clipped at so many spreads, so that a wild one cannot swamp the running totals.
FURTHEST_VALUE = 1e4


def stride_for(length: int, starts: int) -> int:
    """How far apart windows start, if there are so many `starts` to a length."""
    return max(length // starts, 1)


class Windows(NamedTuple):
    """Windows of about one length, in order. Each ends just before its stop.

    Attributes:
        length: The number of samples in the shortest.
        stride: How far each starts after the last. Whole periods do not slide, and have None.
    """

    firsts: Array
    stops: Array
    length: int
    stride: int | None

    @classmethod
    def within(cls, firsts: Array, stops: Array, length: int, starts: int) -> "Windows":
        """So many `starts` to a length, within each of some pieces."""
        stride = stride_for(length, starts)
        counts = ((stops - firsts - length) // stride + 1).clip(min=0)
        window_firsts = np.arange(0, stride * counts.sum(), stride)
        window_firsts += np.repeat(firsts - stride * (counts.cumsum() - counts), counts)
        return cls(window_firsts, window_firsts + length, length, stride)

    def take(self, chosen: Array | slice) -> "Windows":
        firsts = np.ascontiguousarray(self.firsts[chosen])
        stops = np.ascontiguousarray(self.stops[chosen])
        return Windows(firsts, stops, self.length, self.stride)

    def overlap(self, firsts: Array, stops: Array) -> Array:
        """Which windows overlap any of some stretches, in any order."""
        started = np.sort(firsts).searchsorted(self.stops)
        ended = np.sort(stops).searchsorted(self.firsts, "right")
        return np.asarray(started > ended)

    def at_most(self, count: int) -> "Windows":
        """All of them or, if they are too many, a sample in their order."""
        if len(self.firsts) <= count:
            return self
        # The jitter keeps the sample from falling into step with a rhythm.
        jitter = np.random.default_rng(0).random(count)
        return self.take(((np.arange(count) + jitter) * (len(self.firsts) / count)).astype(int))


@dataclass(frozen=True)
class Signal:
    """One channel, in units of its own spread.

    Attributes:
        values: Its samples.
        roughness: The size of each sample's second difference, over the usual one.
        pieces: For each sample, the number of the gapless piece that it lies in.
    """

    values: Array
    roughness: Array
    pieces: Array

    @cached_property
    def stillness(self) -> float:
        """The share of samples with no bend at all. It is high for counts and rounded values."""
        return float(np.mean(self.roughness <= ROUNDING))

    @cached_property
    def value_totals(self) -> Array:
        return _running_totals(self.values)

    @cached_property
    def roughness_totals(self) -> Array:
        return _running_totals(self.roughness)


def _running_totals(amounts: Array) -> Array:
    totals = np.zeros(len(amounts) + 1)
    np.cumsum(amounts, out=totals[1:])
    return totals


def bin_means(totals: Array, windows: Windows, count: int) -> Array:
    """The means of so many equal parts of each window, as (windows, count)."""
    bins = np.empty((len(windows.firsts), count), np.float32)
    average_bins(totals, windows.firsts, windows.stops, bins)
    return bins


def usual_roughness(bends: Array) -> float:
    """The unit of a signal's roughness."""
    usual = float(tame_means(bends[None])[0])
    return usual if usual > ROUNDING else 1.0


def second_differences(values: Array, steps: Array) -> Array:
    """The size of the bend that ends at each sample, given the `steps` between the samples.

    A bend across a gap would say nothing of the noise, so the last one that is known stands for it.
    """
    bends = np.zeros(len(values))
    bends[2:] = np.abs(np.diff(values, 2))
    is_plain = steps <= LONGEST_PLAIN_STEP
    is_known = np.zeros(len(values), bool)
    is_known[2:] = is_plain[1:] & is_plain[:-1]
    if is_known[2:].all() and len(values) > 2:
        bends[:2] = bends[2]
        return bends
    if not is_known.any():
        return np.zeros(len(values))
    latest_known = np.maximum.accumulate(
        np.where(is_known, np.arange(len(values)), is_known.argmax())
    )
    return np.asarray(bends[latest_known])
