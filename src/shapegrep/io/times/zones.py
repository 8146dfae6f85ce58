"""Time zones: those that are named, and those that a file's own offsets from UTC show."""

import re
from bisect import bisect_right
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..tables.table import HEAD_ROWS

# For the names of a zone's standard time and summer time, this gives the hours by which standard
# time is ahead of UTC. An ambiguous name is taken to mean the zone that has a summer time.
_STANDARD_HOURS = {
    ("NST", "NDT"): -3.5,
    ("AST", "ADT"): -4,
    ("EST", "EDT"): -5,
    ("CST", "CDT"): -6,
    ("MST", "MDT"): -7,
    ("PST", "PDT"): -8,
    ("AKST", "AKDT"): -9,
    ("GMT", "BST"): 0,
    ("GMT", "IST"): 0,
    ("WET", "WEST"): 0,
    ("CET", "CEST"): 1,
    ("MEZ", "MESZ"): 1,
    ("EET", "EEST"): 2,
    ("ACST", "ACDT"): 9.5,
    ("AEST", "AEDT"): 10,
    ("NZST", "NZDT"): 12,
}
# Arabia, Bangladesh, China and India use these names too.
AMBIGUOUS_ZONE_NAMES = {"AST", "BST", "CST", "IST"}
# For each name, this gives the minutes by which its time is ahead of UTC.
ZONE_MINUTES = {
    "UTC": 0,
    "Z": 0,
    **{standard: int(60 * hours) for (standard, _), hours in _STANDARD_HOURS.items()},
    **{summer: int(60 * (hours + 1)) for (_, summer), hours in _STANDARD_HOURS.items()},
}

# This matches a zone like +05:30, -0800 or UTC+1.
_FIXED_OFFSET = re.compile(r"(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?")


def is_zone_column(cells: pl.Series) -> bool:
    """Tell whether the cells name one zone's standard and summer time, like EST and EDT."""
    if cells.dtype != pl.String:
        return False
    names = set(cells.head(HEAD_ROWS).drop_nulls()) - {""}
    return bool(names) and any(names.issubset(pair) for pair in _STANDARD_HOURS)


def as_zone(zone: str | tzinfo) -> tzinfo:
    """Convert a `timezone` argument like "Europe/Berlin" or "+05:30". Raises if it is unknown."""
    if isinstance(zone, tzinfo):
        return zone
    try:
        if written := _FIXED_OFFSET.fullmatch(zone):
            offset = timedelta(hours=int(written["hours"]), minutes=int(written["minutes"] or 0))
            return timezone(-offset if written["sign"] == "-" else offset)
        return ZoneInfo("UTC" if zone == "utc" else zone)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise ShapegrepError(
            f"`timezone` {quoted(zone)} is unknown: write it like Europe/Berlin, UTC or +05:30"
        ) from None


def zone_name(zone: tzinfo) -> str:
    """Return a zone's name in Polars, or "UTC" if it has none there.

    Of the fixed offsets, only whole hours have names, and those names have the opposite sign.
    """
    fixed_offset = zone.utcoffset(None)
    if fixed_offset:
        hours = fixed_offset / timedelta(hours=1)
        if hours.is_integer() and -12 <= hours <= 14:
            return f"Etc/GMT{-hours:+.0f}"
    # The name is in `key` for the standard library's zones, and in `zone` for those of pytz.
    return str(getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC")


def zone_of_offsets(instants: Array, offset_minutes: Array) -> tzinfo:
    """Make a zone in which each instant is shown with the offset that it was written with."""
    first_offset = int(offset_minutes[0])
    if (offset_minutes == first_offset).all():
        return timezone(timedelta(minutes=first_offset)) if first_offset else ZoneInfo("UTC")
    order = np.argsort(instants, kind="stable")
    offset_changes = np.diff(offset_minutes[order], prepend=np.inf) != 0
    rows = order[offset_changes]
    return WrittenOffsets(instants[rows].astype("M8[us]").tolist(), offset_minutes[rows].tolist())


class WrittenOffsets(tzinfo):
    """A zone in which each offset holds from the first time that is written with it.

    The `starts` are those times in UTC, in rising order, and the `minutes` are their offsets.
    """

    def __init__(self, starts: list[datetime], minutes: list[int]) -> None:
        self._starts = starts
        self._minutes = minutes

    def __reduce__(self) -> tuple[type, tuple[list[datetime], list[int]]]:
        return WrittenOffsets, (self._starts, self._minutes)

    def _offset_at(self, instant: datetime) -> timedelta:
        """Return the offset at a time in UTC. Before the first start, the first offset holds."""
        started = bisect_right(self._starts, instant.replace(tzinfo=None))
        return timedelta(minutes=self._minutes[max(started - 1, 0)])

    def fromutc(self, dt: datetime, /) -> datetime:
        return dt.replace(tzinfo=UTC).astimezone(timezone(self._offset_at(dt)))

    def utcoffset(self, dt: datetime | None, /) -> timedelta | None:
        if dt is None:
            return None
        # The offset depends on the time in UTC, which depends on the offset. So the larger of the
        # offsets nearby serves to estimate that time.
        local = dt.replace(tzinfo=None)
        estimate = max(self._offset_at(local + timedelta(days=1)), self._offset_at(local))
        return self._offset_at(local - estimate)

    def dst(self, dt: datetime | None, /) -> None:
        return None

    def tzname(self, dt: datetime | None, /) -> None:
        return None


def local_to_utc(local_times: Array, zone: tzinfo, keys: pl.Series | None) -> Array:
    """Convert a zone's local times to UTC.

    When summer time ends, the clock passes through one hour twice. The order of the rows tells the
    two passes apart, within each of the series that the `keys` name.
    """
    local_times = local_times.astype("M8[ns]" if local_times.dtype == "M8[ns]" else "M8[us]")
    fixed_offset = zone.utcoffset(None)
    if fixed_offset is not None:
        return local_times - np.timedelta64(fixed_offset)
    if zone_name(zone) == "UTC":
        raise ShapegrepError("`timezone` must have a name, like Europe/Berlin")

    instants = _in_utc(local_times, zone, "earliest").copy()
    latest_instants = _in_utc(local_times, zone, "latest")
    skipped_rows = np.flatnonzero(np.isnat(instants) & ~np.isnat(local_times))
    if len(skipped_rows):
        row = skipped_rows[0]
        raise ShapegrepError(
            f"row {row} is at {local_times[row].astype('M8[s]')}, which the clocks of "
            f"{zone} skipped: if this clock ignores daylight saving, give `timezone` like +01:00"
        )
    ambiguous_rows = np.flatnonzero(instants < latest_instants)
    second_pass = _rows_of_second_pass(local_times, ambiguous_rows, keys)
    instants[second_pass] = latest_instants[second_pass]
    return instants


def _in_utc(local_times: Array, zone: tzinfo, ambiguous: Literal["earliest", "latest"]) -> Array:
    """Convert local times, taking one pass for all ambiguous ones. Skipped times become NaT."""
    zoned = pl.Series(local_times).dt.replace_time_zone(
        zone_name(zone), ambiguous=ambiguous, non_existent="null"
    )
    return zoned.to_numpy()


def _rows_of_second_pass(
    local_times: Array, ambiguous_rows: Array, keys: pl.Series | None
) -> Array:
    """Pick the ambiguous rows from the point where their series' clock first fails to advance."""
    is_newest_first = np.sum(local_times[1:] < local_times[:-1]) > len(local_times) / 2
    rows = ambiguous_rows[::-1] if is_newest_first else ambiguous_rows
    frame = pl.DataFrame({"time": local_times[rows], "key": 0 if keys is None else keys[rows]})

    time = pl.col("time")
    repeats = (time <= time.cum_max().shift()).fill_null(False)
    has_repeated = repeats.cum_max().over([time.dt.date(), "key"])
    return np.asarray(rows[frame.select(has_repeated).to_series().to_numpy()])
