"""Measures what is normal for one profile, and how far beyond that a window lies.

Every profile has a highest peak, so a height means little in itself. It is compared with the peaks
of normal data. Peaks that stand well clear of all others are first set aside as *faults*, so that
they do not mask each other.
"""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...kernels.profiles import find_peaks
from ...model.series import Array
from .window_sets import Windows

# Two peaks are one if their windows start within this many lengths of each other.
PEAK_LENGTHS = 1.5
# However short the windows are, two peaks are one if they lie within this many samples.
PEAK_SAMPLES = 6

# A window's evidence is its mean lead over the normal peaks of these ranks, where 0 is the highest.
RIVAL_RANKS = np.array([2, 4, 8, 16, 32])
# Evidence is at most this many times the lead over a height that is known to be normal.
NOVELTY_WEIGHT = 4
# A profile's deviation is at least this, in its own units, so that rounding errors are not odd.
MIN_DEVIATION = 0.01

# Peaks are faults if they lie this many times as far from the median as all the lower ones.
FAULT_RATIO = 2
# In the test for faults, peaks count as at least this many interquartile ranges from the median.
MIN_PEAK_IQRS = 2
# The data must hold this many window lengths for each fault.
LENGTHS_PER_FAULT = 12
# This many faults at equal intervals are a schedule, such as a nightly backup, and that is normal.
MIN_ON_SCHEDULE = 6
# The intervals of a schedule may differ from their median by this share of it.
SCHEDULE_JITTER = 0.03

# The median and the deviation of a profile are taken from about this many of its windows.
_SAMPLE_SIZE = 4096


class Peaks(NamedTuple):
    """The highest peaks of a profile, highest first."""

    windows: Windows
    heights: Array

    @classmethod
    def of(cls, profile: Array, windows: Windows, count: int) -> "Peaks":
        """At most `count` peaks. A window that cannot be judged is none."""
        if windows.are_sliding:
            separation = max(int(PEAK_LENGTHS * windows.length), PEAK_SAMPLES)
        else:
            # Whole periods do not overlap, so each of them is a peak.
            separation = 1
        max_found = min((windows.firsts[-1] - windows.firsts[0]) // separation + 1, len(profile))
        peaks = np.empty(max_found, np.int64)
        found = find_peaks(profile, windows.firsts, separation, peaks)
        peaks = peaks[:found]
        peaks = peaks[profile[peaks] > -np.inf]
        if len(peaks) > count:
            highest = np.argpartition(-profile[peaks], count)[:count]
            peaks = np.sort(peaks[highest])
        peaks = peaks[np.argsort(-profile[peaks], kind="stable")]
        return cls(windows.take(peaks), profile[peaks].astype(float))


class NormalHeights(NamedTuple):
    """How high a profile reaches where nothing is wrong.

    Attributes:
        deviation: The profile's standard deviation, with any faults cut down to the highest normal
            peak.
        rivals: For each of the `RIVAL_RANKS`, the height that the peak of that rank leads one to
            expect of the highest.
        fault_count: How many peaks were set aside as faults.
        highest: The height of the highest peak that was not.
    """

    deviation: float
    rivals: Array
    fault_count: int
    highest: float

    @classmethod
    def of(
        cls, profile: Array, peaks: Peaks, max_faults: int, new_peaks: int = 0
    ) -> "NormalHeights":
        """Set up to `max_faults` peaks aside, and describe what is left.

        The highest `new_peaks` may be faults however often they recur, even on a schedule.
        """
        judged = profile[profile > -np.inf]
        # An odd stride is less likely to fall into step with a rhythm.
        stride = (len(judged) // _SAMPLE_SIZE) | 1
        sample = np.sort(judged[::stride])
        lower, median, upper = sample[len(sample) * np.arange(1, 4) // 4].tolist()
        iqr = upper - lower

        normal_ranks = _normal_ranks(peaks, median, iqr, max_faults, new_peaks)
        fault_count = normal_ranks.start
        heights = peaks.heights[normal_ranks].clip(min=median)

        # Faults must not widen the deviation, whichever end of the profile they lie at.
        normal_rise = max(heights[0] - median, iqr)
        clipped = sample.clip(median - 2 * normal_rise, median + normal_rise)
        deviation = float(clipped.std(dtype=float)) + MIN_DEVIATION

        # The faults together take the first rank, as a lone one would.
        ranks = RIVAL_RANKS - 1 if fault_count else RIVAL_RANKS
        rivals = heights.take(ranks, mode="clip")
        rivals += deviation * _leads_by_chance(len(profile))
        return cls(deviation, rivals, fault_count, float(heights[0]))

    def evidence(
        self, heights: Array, known_normal: float = -np.inf, allowance: float = 0
    ) -> Array:
        """How far beyond normal some heights lie, in deviations.

        Args:
            heights: Some values of the profile.
            known_normal: A height that is known to be normal, however rare it is.
            allowance: The number of deviations to add to each lead.
        """
        leads = (heights[:, None] - self.rivals) / self.deviation + allowance
        mean_leads = leads.clip(min=0).mean(axis=1)
        novelty = NOVELTY_WEIGHT * (heights - known_normal) / self.deviation
        return np.asarray(np.minimum(mean_leads, novelty))


def max_faults_in(samples: int, length: int) -> int:
    """How many faults of one kind and length some data may have. Any more are normal for it."""
    return int(min(math.sqrt(samples) / 2, samples / length / LENGTHS_PER_FAULT))


def peaks_needed(max_faults: int) -> int:
    """How many peaks of a profile `NormalHeights.of` can use."""
    return max_faults + int(RIVAL_RANKS[-1]) + 1


def expected_height(window_count: int, rank: int = 0) -> float:
    """The height of the peak of a rank among Gaussian windows, in deviations above the median."""
    # Neighbouring windows overlap, so only about half of them are independent.
    independent = max(window_count / 2, 4)
    quantile = 1 - (rank + 1) / (independent + 2)
    return NormalDist().inv_cdf(max(quantile, 0.5))


@lru_cache(maxsize=256)
def _leads_by_chance(window_count: int) -> Array:
    """How far the highest peak of noise leads those of the rival ranks, in deviations."""
    rivals = np.array([expected_height(window_count, rank) for rank in RIVAL_RANKS])
    return np.asarray(expected_height(window_count) - rivals)


def _normal_ranks(
    peaks: Peaks, median: float, iqr: float, max_faults: int, new_peaks: int
) -> slice:
    """The ranks of the peaks that show what is normal. The peaks before them are faults.

    As in the generalised ESD test, the lowest gap decides, so that faults cannot mask each other.
    If peaks keep to a schedule, then they alone say how high a normal one is.
    """
    rises = np.maximum(peaks.heights - median, MIN_PEAK_IQRS * iqr)
    rises += 3 * MIN_DEVIATION
    is_before_gap = rises[:-1] > FAULT_RATIO * rises[1:]
    fault_count = 0
    for count_above_gap in (1 + np.flatnonzero(is_before_gap)).tolist():
        above_gap = slice(count_above_gap)
        if count_above_gap > new_peaks and _is_schedule(peaks.windows.take(above_gap)):
            return slice(fault_count, count_above_gap)
        if count_above_gap <= max(max_faults, new_peaks):
            fault_count = count_above_gap
    return slice(fault_count, None)


def _is_schedule(windows: Windows) -> bool:
    """Whether most of the windows follow each other at one interval."""
    if len(windows.firsts) < MIN_ON_SCHEDULE:
        return False
    intervals = np.diff(np.sort(windows.firsts))
    period = np.median(intervals)
    is_on_time = np.abs(intervals - period) <= SCHEDULE_JITTER * period + windows.length
    return bool(is_on_time.mean() >= 2 / 3)
