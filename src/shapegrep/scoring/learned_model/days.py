"""Recognises examples that are whole days of a series with a daily rhythm.

Days do not stretch. Such an example is sought at its own length, since three quarters of an
ordinary day may look more like a holiday than any other holiday does.
"""

import numpy as np

from ...model.durations import DAY, Length
from ...model.series import Series
from ...sources.sample import Sample
from ..plan import Plan

# A series has a daily rhythm if it changes this many times as much in half a day as in a whole one.
DAILY_RATIO = 1.5
# An example of more days than this shows a slower shape, whose length may well vary.
MOST_DAYS = 7


def whole_day_lengths(plan: Plan, sample: Sample) -> tuple[Length, Length] | None:
    """The shortest and the longest example's length, if all are whole days of a daily rhythm."""
    if not (plan.by_time and all(_has_clock(example) for example in plan.query.like)):
        return None
    samples_per_day = DAY / plan.step
    # A length runs from the first sample to the last, so it is one step short of what it covers.
    days = (plan.own_lengths + 1) / samples_per_day
    is_whole = np.abs(days - np.rint(days)) * samples_per_day < 0.5
    if not is_whole.all() or round(days.max()) > MOST_DAYS:
        return None
    if not _has_daily_rhythm(sample, samples_per_day):
        return None
    seconds = plan.own_lengths * plan.step
    return Length(float(seconds.min()), "clock"), Length(float(seconds.max()), "clock")


def _has_clock(example: object) -> bool:
    return isinstance(example, Series) and example.has_clock


def _has_daily_rhythm(sample: Sample, samples_per_day: float) -> bool:
    if samples_per_day < 2:
        return False
    in_half_a_day = _mean_change(sample, samples_per_day / 2)
    in_a_day = _mean_change(sample, samples_per_day)
    return in_half_a_day > DAILY_RATIO * in_a_day


def _mean_change(sample: Sample, lag: float) -> float:
    """The mean absolute change over `lag` steps, as a share of each channel's range."""
    changes = [np.empty(0)]
    for piece in sample.pieces:
        is_present = piece.head.is_present
        positions = piece.axis.positions(np.flatnonzero(is_present))
        for channel in piece.head.columns[is_present].T.astype(float):
            spread = np.ptp(channel) if len(channel) else 0
            if spread:
                later = np.interp(positions + lag, positions, channel, right=np.nan)
                changes.append(np.abs(later - channel) / spread)
    known = np.concatenate(changes)
    known = known[~np.isnan(known)]
    return float(known.mean()) if len(known) else np.nan
