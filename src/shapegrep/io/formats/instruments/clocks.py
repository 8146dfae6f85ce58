"""Makes the column of times for some channels, from their rate or from the times in the file."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ....model.series import Array, tick_size
from ...times.timing import even_times
from .channels import Channel, EvenClock, is_date_unit
from .choosing import OWN_TIME

# Dates in nanoseconds can lie only in these years.
_NANOSECOND_YEARS = range(1679, 2261)


class TimeColumn(NamedTuple):
    """A column of times, its name and aliases, and what was assumed in making it."""

    cells: pl.Series
    labels: list[str]
    notes: Sequence[str] = ()


def even_column(clock: EvenClock, size: int) -> TimeColumn:
    """Return the times of `size` samples: dates if the clock has a start, or else from 0."""
    times = _elapsed_times(clock, size)
    unit: Literal["ns", "us"] = "ns" if times.dtype == "m8[ns]" else "us"
    ticks = times.view(np.int64)
    start = clock.start
    dtype: pl.DataType
    if start is None or (unit == "ns" and start.year not in _NANOSECOND_YEARS):
        dtype = pl.Duration(unit)
    else:
        ticks += np.datetime64(start.replace(tzinfo=None), unit).astype(np.int64)
        dtype = pl.Datetime(unit, "UTC" if start.tzinfo else None)
    # Polars copies NumPy's times, but not integers that are then cast.
    return TimeColumn(pl.Series(ticks).cast(dtype), [OWN_TIME])


def _elapsed_times(clock: EvenClock, size: int) -> Array:
    if not clock.block_starts:
        return even_times(0, size, clock.period)
    within_block = even_times(0, size // len(clock.block_starts), clock.period)
    start_ticks = np.rint(np.array(clock.block_starts) / tick_size(within_block))
    return np.ravel(np.add.outer(start_ticks.astype(within_block.dtype), within_block))


def stamped_column(channel: Channel, stamps: Array) -> TimeColumn:
    """Return the times that a channel holds. Plain numbers are left for the table to read."""
    if stamps.dtype.kind == "M":  # Only TDMS has a type for dates, and they are in UTC.
        return TimeColumn(pl.Series(stamps).dt.replace_time_zone("UTC"), [channel.name])
    if not is_date_unit(channel.unit):
        return TimeColumn(pl.Series(stamps), [channel.name, channel.unit])

    from .calendars import decoded  # Importing it loads cftime.

    cells, notes = decoded(stamps, channel.unit, channel.calendar)
    return TimeColumn(cells, [channel.name], notes)
