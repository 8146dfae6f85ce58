"""Cuts a tape into whole days, weeks or other periods."""

from datetime import UTC

import numpy as np

from ..model.durations import DAY, MONTH, Length
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count
from ..support.rounding import ROUNDING
from .lengths import FEWEST_DISCOVERED
from .tape import Tape

# A whole period has this share of the usual number of samples.
FILLED_PERIOD = 0.7
# Its samples span this share of the usual time.
WHOLE_PERIOD = 0.9

_ZONE_SECONDS = 900  # No zone changes its offset between two quarter hours.
_TO_MONDAY = 3 * DAY  # 1970 began on a Thursday.


def whole_periods(tape: Tape, every: Length, fewest: int) -> tuple[Array, Array, int]:
    """The first and last sample of each whole period, and how many others lack samples."""
    block = tape.block
    numbers = np.concatenate([_periods_of(one.head, every) for one in tape.members])
    numbers = numbers[block.rows(np.arange(len(block)))]
    firsts = np.union1d(1 + np.flatnonzero(np.diff(numbers)), block.stretch.bounds[:-1])
    lasts = np.append(firsts[1:], len(block)) - 1
    sizes, lengths = lasts + 1 - firsts, block.positions(lasts) + 1 - block.positions(firsts)
    middle = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    if middle < FEWEST_DISCOVERED:
        raise ShapegrepError(
            f"a period of {every} holds {count(int(middle), 'sample')}, too few to have a shape: "
            "raise `every`"
        )
    is_whole = sizes >= min(FILLED_PERIOD * middle, middle - 1)
    is_whole &= lengths >= WHOLE_PERIOD * np.median(lengths[is_whole]) - 1
    if is_whole.sum() < fewest:
        raise ShapegrepError(
            f"the series is too short: it holds {count(int(is_whole.sum()), 'whole period')} of "
            f"{every}, and {fewest} are needed. Give more data, or lower `every`"
        )
    return firsts[is_whole], lasts[is_whole], int((~is_whole).sum())


def _periods_of(series: Series, every: Length) -> Array:
    """The number of each sample's period. Dates go by the calendar and their own zone's clock."""
    if not every.is_time("every", series):
        rows = np.arange(len(series)) if series.rows is None else series.rows
        return np.asarray(rows // every.amount)
    assert series.times is not None
    if not series.has_clock:
        return np.floor(series.times / every.in_units_of(series.time_unit).amount + ROUNDING)
    times = _local(series) if series.is_dated else series.times
    if series.is_dated and every.slack:
        return np.asarray(times.astype("M8[M]").astype(np.int64) // round(every.amount / MONTH))
    elapsed = times - np.datetime64(-int(_TO_MONDAY), "s") if series.is_dated else times
    return np.asarray(elapsed // np.timedelta64(max(round(every.amount * 1e6), 1), "us"))


def _local(series: Series) -> Array:
    assert series.times is not None
    if not (zone := series.timezone):
        return series.times
    slots = series.times.astype("M8[s]").astype(np.int64) // _ZONE_SECONDS
    slots, which = np.unique(slots, return_inverse=True)
    # `datetime.fromtimestamp` would fail before 1970 on Windows.
    instants = (slots * _ZONE_SECONDS).astype("M8[s]").tolist()
    offsets = [instant.replace(tzinfo=UTC).astimezone(zone).utcoffset() for instant in instants]
    return np.asarray(series.times + np.array(offsets, "m8[s]")[which])
