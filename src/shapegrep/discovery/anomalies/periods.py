"""Cuts the data into whole days, weeks or other periods, among which the odd ones are sought."""

from datetime import UTC

import numpy as np

from ...model.durations import DAY, MONTH, Length
from ...model.series import Array, Series
from ...support.errors import ShapegrepError, count
from ...support.rounding import ROUNDING
from ..concatenation import Concatenation
from ..length_grid import MIN_SHAPE_SAMPLES

# A whole period has at least this share of the usual number of samples.
MIN_SAMPLE_SHARE = 0.7
# The samples of a whole period span at least this share of the usual time.
MIN_SPAN_SHARE = 0.9

# No time zone changes its offset between two quarter hours, so one look-up serves this many
# seconds.
_SECONDS_PER_OFFSET = 900
# Periods are counted from a Monday, so that weeks start on one. 1970 began on a Thursday.
_A_MONDAY = np.datetime64(-int(3 * DAY), "s")


def whole_periods(data: Concatenation, period: Length, min_count: int) -> tuple[Array, Array, int]:
    """The first and last samples of the whole periods, and the number of incomplete periods.

    Raises if a period has too few samples, or if fewer than `min_count` periods are whole.
    """
    firsts, lasts = _all_periods(data, period)
    sizes = lasts + 1 - firsts
    # This is the size of the period that holds the median sample, so scraps count for little.
    usual_size = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    if usual_size < MIN_SHAPE_SAMPLES:
        raise ShapegrepError(
            f"a period of {period} holds {count(int(usual_size), 'sample')}, too few to have a "
            "shape: raise `every`"
        )

    # However short a period is, it may lack one sample.
    is_whole = sizes >= min(MIN_SAMPLE_SHARE * usual_size, usual_size - 1)
    spans = data.block.positions(lasts) + 1 - data.block.positions(firsts)
    is_whole &= spans >= MIN_SPAN_SHARE * np.median(spans[is_whole]) - 1
    whole_count = int(is_whole.sum())
    if whole_count < min_count:
        raise ShapegrepError(
            f"the series is too short: it holds {count(whole_count, 'whole period')} of "
            f"{period}, and {min_count} are needed. Give more data, or lower `every`"
        )
    return firsts[is_whole], lasts[is_whole], len(firsts) - whole_count


def _all_periods(data: Concatenation, period: Length) -> tuple[Array, Array]:
    """The first and last samples of every period of every series, whole or not."""
    block = data.block
    by_row = np.concatenate([_period_numbers(member.head, period) for member in data.members])
    by_sample = by_row[block.rows(np.arange(len(block)))]
    period_starts = 1 + np.flatnonzero(np.diff(by_sample))
    series_starts = block.stretch.bounds[:-1]
    firsts = np.union1d(period_starts, series_starts)
    lasts = np.append(firsts[1:], len(block)) - 1
    return firsts, lasts


def _period_numbers(series: Series, period: Length) -> Array:
    """The number of each row's period. Dates go by the calendar and their own zone's clock."""
    if not period.is_time("every", series):
        rows = np.arange(len(series)) if series.rows is None else series.rows
        return np.asarray(rows // period.amount)
    assert series.times is not None
    if not series.has_clock:
        return np.floor(series.times / period.in_units_of(series.time_unit).amount + ROUNDING)

    elapsed = series.times
    if series.is_dated:
        local_times = _local_times(series)
        # Only months and years have slack, since their lengths vary.
        if period.slack:
            months = local_times.astype("M8[M]").astype(np.int64)
            return np.asarray(months // round(period.amount / MONTH))
        elapsed = local_times - _A_MONDAY
    microseconds = max(round(period.amount * 1e6), 1)
    return np.asarray(elapsed // np.timedelta64(microseconds, "us"))


def _local_times(series: Series) -> Array:
    """The times of a dated series, as the clocks in its time zone show them."""
    assert series.times is not None
    zone = series.timezone
    if not zone:
        return series.times
    quarter_hours = series.times.astype("M8[s]").astype(np.int64) // _SECONDS_PER_OFFSET
    distinct, index_of_row = np.unique(quarter_hours, return_inverse=True)
    # NumPy makes the datetimes, because `datetime.fromtimestamp` fails before 1970 on Windows.
    instants = (distinct * _SECONDS_PER_OFFSET).astype("M8[s]").tolist()
    offsets = [instant.replace(tzinfo=UTC).astimezone(zone).utcoffset() for instant in instants]
    return np.asarray(series.times + np.array(offsets, "m8[s]")[index_of_row])
