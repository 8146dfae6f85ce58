"""What is normal for one profile, and how far beyond that a window lies.

A *profile* has a number for each window of one length, such as its roughness. Every profile has a
highest peak, so a height means little in itself. It is compared with the peaks of normal data.
"""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...kernels.profiles import find_peaks
from ...model.series import Array
from .signals import Windows

# Peaks are one if they lie within so many lengths, or within so many samples.
PEAK_LENGTHS = 1.5
PEAK_SAMPLES = 6
# A window's evidence is its mean lead over the normal peaks of these ranks, where 0 is the highest.
RIVAL_RANKS = np.array([2, 4, 8, 16, 32])
# Peaks are set apart as faults if they lie so many times as far from the median as all the others.
FAULT_RATIO = 2
# Normal peaks are taken to lie at least so many interquartile ranges from the median.
LEAST_REACH = 2
# A profile's deviation is at least this, in its own units, so that rounding errors are not odd.
LEAST_DEVIATION = 0.01
# Evidence is at most so many times the lead over a height that is known to be normal.
NOVELTY_WEIGHT = 4
# The data must hold so many lengths for each fault.
LENGTHS_PER_FAULT = 12
# So many faults at equal intervals are a schedule, such as a nightly backup, and that is normal.
FEWEST_ON_SCHEDULE = 6
# The intervals of a schedule may differ by this share.
SCHEDULE_JITTER = 0.03

# The median and the deviation of a profile are taken from about so many of its windows.
_SAMPLE_SIZE = 4096


class Peaks(NamedTuple):
    """The highest peaks of a profile, highest first."""

    windows: Windows
    heights: Array

    @classmethod
    def of(cls, profile: Array, windows: Windows, count: int) -> "Peaks":
        """A window that cannot be judged has a height of minus infinity, and is no peak."""
        reach = max(int(PEAK_LENGTHS * windows.length), PEAK_SAMPLES) if windows.stride else 1
        room = min((windows.firsts[-1] - windows.firsts[0]) // reach + 1, len(profile))
        peaks = np.empty(room, np.int64)
        peaks = peaks[: find_peaks(profile, windows.firsts, reach, peaks)]
        peaks = peaks[profile[peaks] > -np.inf]
        if len(peaks) > count:
            peaks = np.sort(peaks[np.argpartition(-profile[peaks], count)[:count]])
        peaks = peaks[np.argsort(-profile[peaks], kind="stable")]
        return cls(windows.take(peaks), profile[peaks].astype(float))


class Normal(NamedTuple):
    """How high a profile reaches where nothing is wrong.

    Attributes:
        deviation: That of the profile, with any faults cut down to the highest normal peak.
        rivals: For each of the `RIVAL_RANKS`, the height that the peak of that rank leads one to
            expect of the highest.
        faults: How many peaks were set aside.
        highest: The height of the highest peak that was not.
    """

    deviation: float
    rivals: Array
    faults: int
    highest: float

    @classmethod
    def of(cls, profile: Array, peaks: Peaks, most_faults: int, new_peaks: int = 0) -> "Normal":
        """Set the faults aside, and describe what is left.

        The highest `new_peaks` may be faults however often they recur, even on a schedule.
        """
        judged = profile[profile > -np.inf]
        # An odd stride is less likely to fall into step with a rhythm.
        sample = np.sort(judged[:: (len(judged) // _SAMPLE_SIZE) | 1])
        low, median, high = sample[len(sample) * np.arange(1, 4) // 4].tolist()
        ranks = _normal_ranks(peaks, median, high - low, most_faults, new_peaks)
        faults = ranks.start
        heights = peaks.heights[ranks].clip(min=median)

        # Faults at the other end of the profile must not widen it either.
        reach = max(heights[0] - median, high - low)
        tamed = sample.clip(median - 2 * reach, median + reach)
        deviation = float(tamed.std(dtype=float)) + LEAST_DEVIATION

        # The faults together take the first rank, as a lone one would.
        rivals = heights.take(RIVAL_RANKS - bool(faults), mode="clip")
        rivals += deviation * _leads_by_chance(len(profile))
        return cls(deviation, rivals, faults, float(heights[0]))

    def evidence(self, heights: Array, seen: float = -np.inf, allowance: float = 0) -> Array:
        """How far beyond normal some heights lie, in deviations.

        Args:
            seen: A height that is known to be normal, however rare it is.
            allowance: So many deviations are added to each lead.
        """
        leads = (heights[:, None] - self.rivals) / self.deviation + allowance
        novelty = NOVELTY_WEIGHT * (heights - seen) / self.deviation
        return np.asarray(np.minimum(leads.clip(min=0).mean(axis=1), novelty))


def most_faults_in(samples: int, length: int) -> int:
    """Windows of one kind that are more frequent than this are a part of normal life."""
    return int(min(math.sqrt(samples) / 2, samples / length / LENGTHS_PER_FAULT))


def peaks_needed(most_faults: int) -> int:
    """How many peaks of a profile `Normal.of` can use."""
    return most_faults + int(RIVAL_RANKS[-1]) + 1


def expected_height(windows: int, rank: int = 0) -> float:
    """That of the peak of a rank among so many Gaussian windows, in deviations above the median."""
    independent = max(windows / 2, 4)  # Neighbouring windows overlap.
    return NormalDist().inv_cdf(max(1 - (rank + 1) / (independent + 2), 0.5))


@lru_cache(maxsize=256)
def _leads_by_chance(windows: int) -> Array:
    """How far the highest peak of noise leads those of the rival ranks."""
    rivals = np.array([expected_height(windows, rank) for rank in RIVAL_RANKS])
    return np.asarray(expected_height(windows) - rivals)


def _normal_ranks(
    peaks: Peaks, median: float, quartile_range: float, most_faults: int, new_peaks: int
) -> slice:
    """The peaks that show what is normal. Those before them stand clear of all others, as faults.

    As in the generalised ESD test, the lowest gap decides, so that faults cannot hide each other.
    If peaks keep to a schedule, then they alone say how high a normal one is.
    """
    reaches = np.maximum(peaks.heights - median, LEAST_REACH * quartile_range)
    reaches += 3 * LEAST_DEVIATION
    faults = 0
    for count in (1 + np.flatnonzero(reaches[:-1] > FAULT_RATIO * reaches[1:])).tolist():
        if count > new_peaks and _is_schedule(peaks.windows.take(slice(count))):
            return slice(faults, count)
        if count <= max(most_faults, new_peaks):
            faults = count
    return slice(faults, None)


def _is_schedule(windows: Windows) -> bool:
    """Whether most of the windows follow each other at one interval."""
    if len(windows.firsts) < FEWEST_ON_SCHEDULE:
        return False
    intervals = np.diff(np.sort(windows.firsts))
    period = np.median(intervals)
    is_on_time = np.abs(intervals - period) <= SCHEDULE_JITTER * period + windows.length
    return bool(is_on_time.mean() >= 2 / 3)
