"""Reads times by the CF conventions: as a count of some unit since a date, in some calendar."""

from datetime import datetime

import cftime
import numpy as np

from ....model.durations import MONTH, unit_seconds
from ....model.series import Array, tick_size
from ....support.errors import quoted

# In these calendars, each date from the reform of 1582 on is the same as in ours.
_GREGORIAN_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
# The reform came this many seconds after the start of 1970.
_REFORM_SECONDS = int(np.datetime64("1582-10-15", "s").astype(np.int64))


def decoded(counts: Array, units: str, calendar: str) -> tuple[Array, list[str]]:
    """Return the times that some counts stand for, and notes. CF's dates are in UTC."""
    unit, _, origin = units.partition(" since ")
    seconds = unit_seconds(unit.strip())
    if seconds is None or seconds >= MONTH:
        note = f"left the times as numbers of {quoted(units)}, since that unit has no fixed length"
        return counts, [note]

    elapsed = _as_durations(counts, seconds)
    calendar = calendar.strip().lower()
    try:
        return _as_dates(elapsed, origin, calendar), []
    except (ValueError, OverflowError):
        note = (
            f"counted the times from {quoted(origin)}, since they are not all real dates "
            f"(the calendar is {quoted(calendar)})"
        )
        return elapsed, [note]


def _as_durations(counts: Array, seconds: float) -> Array:
    """Convert counts of a unit of that many seconds. Whole numbers stay exact, and NaN is NaT."""
    tick, ticks_per_unit = ("ns", 1) if seconds < 1e-6 else ("us", round(seconds * 1e6))
    largest = max(-float(np.fmin.reduce(counts)), float(np.fmax.reduce(counts)))
    if largest * ticks_per_unit >= 2**63:
        raise EOFError(f"one of its times is {largest:g}, which is out of range")
    if counts.dtype.kind != "f":
        return np.asarray(counts.astype(np.int64) * ticks_per_unit).view(f"m8[{tick}]")
    ticks = np.multiply(counts, ticks_per_unit, dtype=float)
    return np.asarray(np.rint(ticks, out=ticks).astype(f"m8[{tick}]"))


def _as_dates(elapsed: Array, origin: str, calendar: str) -> Array:
    """Return the dates that a calendar names. Raises ValueError if ours lacks one of them."""
    units = f"microseconds since {origin}"
    if calendar in _GREGORIAN_CALENDARS:
        # The library makes an object for each date, which is slow, so it only places the origin.
        to_1970 = cftime.date2num(cftime.datetime(1970, 1, 1, calendar=calendar), units, calendar)
        dates = np.asarray(np.datetime64(-int(to_1970), "us") + elapsed)
        earliest = np.fmin.reduce(dates)
        if earliest.astype(np.int64) * tick_size(dates) >= _REFORM_SECONDS:
            return dates

    is_known = ~np.isnat(elapsed)
    microseconds = elapsed[is_known].astype("m8[us]").view(np.int64)
    dates = np.full(len(elapsed), "NaT", "M8[us]")
    dates[is_known] = [
        datetime(at.year, at.month, at.day, at.hour, at.minute, at.second, at.microsecond)
        for at in cftime.num2date(microseconds, units, calendar)
    ]
    return dates
