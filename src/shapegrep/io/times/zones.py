"""Time zones: by name, or as a file's own offsets show them."""

import re
from bisect import bisect_right
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted

# In hours. Where a name has several meanings, this is the one that goes with a summer time.
_STANDARD_TIMES = {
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
SHARED_ZONE_NAMES = {
    "AST",
    "BST",
    "CST",
    "IST",
}  # Arabia, Bangladesh, China and India use them too.
ZONE_MINUTES = {"UTC": 0, "Z": 0} | {
    name: int(60 * (hours + is_summer))
    for names, hours in _STANDARD_TIMES.items()
    for is_summer, name in enumerate(names)
}


def is_zone_column(cells: pl.Series) -> bool:
    """Whether the cells are the names of one zone's winter and summer time, like EST and EDT."""
    names = set(cells.head(1000).drop_nulls()) if cells.dtype == pl.String else set()
    return bool(names := names - {""}) and any(names <= set(pair) for pair in _STANDARD_TIMES)


def as_zone(zone: str | tzinfo) -> tzinfo:
    if isinstance(zone, tzinfo):
        return zone
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?", zone):
            sign = -1 if offset[1] == "-" else 1
            return timezone(sign * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
        return ZoneInfo("UTC" if zone == "utc" else zone)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise ShapegrepError(
            f"`timezone` {quoted(zone)} is unknown: write it like Europe/Berlin, UTC or +05:30"
        ) from None


def zone_name(zone: tzinfo) -> str:
    """A zone's name in Polars, which has names only for offsets of whole hours."""
    hours = (zone.utcoffset(None) or timedelta(0)) / timedelta(hours=1)
    if hours and hours.is_integer() and -12 <= hours <= 14:
        return f"Etc/GMT{-hours:+.0f}"
    return str(getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC")


def zone_of_offsets(instants: Array, minutes: Array) -> tzinfo:
    if (minutes == minutes[0]).all():
        return timezone(timedelta(minutes=int(minutes[0]))) if minutes[0] else ZoneInfo("UTC")
    order = np.argsort(instants, kind="stable")
    changes = order[np.flatnonzero(np.diff(minutes[order], prepend=np.inf))]
    return WrittenOffsets(instants[changes].astype("M8[us]").tolist(), minutes[changes].tolist())


class WrittenOffsets(tzinfo):
    """A zone in which each offset holds from the first time that is written with it."""

    def __init__(self, starts: list[datetime], minutes: list[int]) -> None:
        self._starts, self._minutes = starts, minutes

    def __reduce__(self) -> tuple[type, tuple[list[datetime], list[int]]]:
        return WrittenOffsets, (self._starts, self._minutes)

    def _offset(self, instant: datetime) -> timedelta:
        place = bisect_right(self._starts, instant.replace(tzinfo=None))
        return timedelta(minutes=self._minutes[max(place - 1, 0)])

    def fromutc(self, dt: datetime, /) -> datetime:
        return dt.replace(tzinfo=UTC).astimezone(timezone(self._offset(dt)))

    def utcoffset(self, dt: datetime | None, /) -> timedelta | None:
        if dt is None:
            return None
        local = dt.replace(tzinfo=None)
        return self._offset(local - max(self._offset(local + timedelta(1)), self._offset(local)))

    def dst(self, dt: datetime | None, /) -> None:
        return None

    def tzname(self, dt: datetime | None, /) -> None:
        return None


def from_local(times: Array, zone: tzinfo, keys: pl.Series | None) -> Array:
    """Local times in UTC. The order of the rows tells apart the passes of a repeated hour."""
    times = times.astype("M8[ns]" if times.dtype == "M8[ns]" else "M8[us]")
    if (offset := zone.utcoffset(None)) is not None:
        return times - np.timedelta64(offset)
    if zone_name(zone) == "UTC":
        raise ShapegrepError("`timezone` must have a name, like Europe/Berlin")
    first, second = (
        pl.Series(times)
        .dt.replace_time_zone(zone_name(zone), ambiguous=which, non_existent="null")
        .to_numpy()
        .copy()
        for which in ("earliest", "latest")
    )
    if len(skipped := np.flatnonzero(np.isnat(first) & ~np.isnat(times))):
        raise ShapegrepError(
            f"row {skipped[0]} is at {times[skipped[0]].astype('M8[s]')}, which the clocks of "
            f"{zone} skipped: if this clock ignores daylight saving, give `timezone` like +01:00"
        )
    twice = np.flatnonzero(first < second)
    if np.sum(times[1:] < times[:-1]) > len(times) / 2:
        twice = twice[::-1]
    hours = pl.DataFrame({"time": times[twice], "key": 0 if keys is None else keys[twice]})
    time, one_hour = pl.col("time"), [pl.col("time").dt.date(), "key"]
    again = hours.select((time <= time.cum_max().shift()).fill_null(False).cum_max().over(one_hour))
    later = twice[again.to_series().to_numpy()]
    first[later] = second[later]
    return np.asarray(first)
