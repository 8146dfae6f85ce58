"""Makes the column of times for some channels, from their rate or from the times in the file."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ....model.series import Array, tick_size
from ....support.extras import require
from ...times.timing import even_times
from .channels import OWN_TIME, Channel, EvenClock, is_date_unit

# Dates in nanoseconds can lie only in these years.
_NANOSECOND_YEARS = range(1679, 2261)


class TimeColumn(NamedTuple):
    """A column of times.

    Attributes:
        cells: The times.
        labels: Their name, and then any unit of plain numbers.
        notes: What was assumed in reading them.
        is_rising: Whether each is known to be later than the one before.
    """

    cells: pl.Series
    labels: list[str]
    notes: Sequence[str] = ()
    is_rising: bool = False


def even_column(clock: EvenClock, size: int) -> TimeColumn:
    """Return the times of `size` samples: dates if the clock has a start, or else from 0."""
    times = _elapsed_times(clock, size)
    start = clock.start
    unit = _unit_of(times)
    if start is not None and (unit == "us" or start.year in _NANOSECOND_YEARS):
        ticks = times.view(np.int64)
        ticks += np.datetime64(start.replace(tzinfo=None), unit).astype(np.int64)
        times = ticks.view(f"M8[{unit}]")
    cells = _as_cells(times, is_utc=start is not None and start.tzinfo is not None)
    return TimeColumn(cells, [OWN_TIME], is_rising=not clock.block_starts)


def _elapsed_times(clock: EvenClock, size: int) -> Array:
    if not clock.block_starts:
        return even_times(0, size, clock.period)
    within_block = even_times(0, size // len(clock.block_starts), clock.period)
    start_ticks = np.rint(np.array(clock.block_starts) / tick_size(within_block))
    return np.ravel(np.add.outer(start_ticks.astype(within_block.dtype), within_block))


def stamped_column(channel: Channel, stamps: Array) -> TimeColumn:
    """Return the times that a channel holds. Plain numbers are left for the table to read."""
    notes: list[str] = []
    if is_date_unit(channel.unit):
        require("reading its calendar", "formats", "cftime")
        from .calendars import decoded

        stamps, notes = decoded(stamps, channel.unit, channel.calendar)
    if stamps.dtype.kind not in "Mm":
        return TimeColumn(pl.Series(stamps), [channel.name, channel.unit], notes)
    # CF's dates are in UTC, and so are those of TDMS, which alone has a type for them.
    cells = _as_cells(stamps, is_utc=True)
    is_missing = np.isnat(stamps)
    if is_missing.any():
        cells = cells.scatter(np.flatnonzero(is_missing), None)
    return TimeColumn(cells, [channel.name], notes)


def _unit_of(times: Array) -> Literal["ns", "us"]:
    return "ns" if np.datetime_data(times.dtype)[0] == "ns" else "us"


def _as_cells(times: Array, is_utc: bool) -> pl.Series:
    """Convert dates or durations. Polars copies NumPy's times, but not integers that it casts."""
    unit = _unit_of(times)
    ticks = pl.Series(times.view(np.int64))
    if times.dtype.kind == "m":
        return ticks.cast(pl.Duration(unit))
    return ticks.cast(pl.Datetime(unit, "UTC" if is_utc else None))
