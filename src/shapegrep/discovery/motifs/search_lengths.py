"""Gives the lengths of a motif in the series' own units, as `learn` and `search` take them."""

import math

import numpy as np

from ...model.durations import Length
from ...model.pattern import NEAR_OWN_LENGTH
from ...model.series import Array
from ..concatenation import Concatenation

# An occurrence of a rhythm takes at least this share of its period. The value was chosen on the
# "tune" splits of benchmarks/discovery_quality.py.
MIN_CYCLE_SHARE = 0.95


def duration_around(
    data: Concatenation, firsts: Array, lasts: Array
) -> tuple[Length, Length] | None:
    """The `duration` at which to seek windows like these, or None if the default does as well."""
    # A search goes by time if the series has times, where discovery may have gone by rows.
    is_default_axis = data.by_time or data.members[0].head.times is None
    if is_default_axis and not data.has_duration:
        return None
    spans = data.block.positions(lasts) - data.block.positions(firsts)
    widened = np.array([spans.min(), spans.max()]) * NEAR_OWN_LENGTH
    shortest, longest = widened.clip(data.limits.shortest, data.limits.longest).tolist()
    return _as_duration(data, shortest, longest)


def duration_of_cycles(data: Concatenation, period: float) -> tuple[Length, Length]:
    """The `duration` of a whole cycle. A cycle may be a little short, to leave the next room."""
    return _as_duration(data, MIN_CYCLE_SHARE * period - 2, int(period) - 1)


def period_of(data: Concatenation, steps: float) -> Length:
    """A period that is given in usual steps, in time or in rows."""
    if data.by_time:
        return _as_time(data, steps)
    return Length(round(steps, 2), "rows")


def _as_duration(data: Concatenation, shortest: float, longest: float) -> tuple[Length, Length]:
    """The `duration` of windows, given the steps from their first sample to their last."""
    if data.by_time:
        return _as_time(data, shortest), _as_time(data, longest)
    return Length(math.floor(shortest) + 1, "rows"), Length(math.ceil(longest) + 1, "rows")


def _as_time(data: Concatenation, steps: float) -> Length:
    series = data.members[0].head
    amount = steps * data.source.axis.step
    if series.time_unit:
        return Length(amount * series.time_unit, "clock")
    return Length(amount, "clock" if series.has_clock else "bare")
