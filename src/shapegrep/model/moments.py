"""Converts single points in time: to UTC, and to text for people to read."""

from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from typing import TypeAlias

import numpy as np

from .series import Moment, Series

TimeWriter: TypeAlias = Callable[[Moment | None], str]


def in_utc(moment: Moment | None) -> Moment | None:
    """The moment as a series holds it: in UTC, and without a time zone."""
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


def time_writer(parts: list[Series]) -> TimeWriter:
    """A function that writes the times of these parts of a series.

    It leaves out the time of day if the parts have no time zone, and no time but midnight.
    """
    has_zone = any(part.timezone for part in parts)
    writes_dates_alone = not has_zone and not any(_has_times_of_day(part) for part in parts)

    def write(moment: Moment | None) -> str:
        if isinstance(moment, datetime):
            if writes_dates_alone and moment.time() == time():
                return moment.date().isoformat()
            return moment.isoformat(" ")
        if isinstance(moment, np.datetime64):
            text = str(moment).replace("T", " ")
            return f"{text}Z" if has_zone else text
        if isinstance(moment, np.timedelta64):  # It has nanoseconds, which a timedelta lacks.
            seconds, nanoseconds = divmod(int(moment / np.timedelta64(1, "ns")), 10**9)
            return f"{timedelta(seconds=seconds)}.{nanoseconds:09}"
        if isinstance(moment, float):
            return f"{moment:.14g}"
        if isinstance(moment, timedelta | int):
            return str(moment)
        return ""

    return write


def _has_times_of_day(series: Series) -> bool:
    if series.times is None or not series.is_dated:
        return False
    return not (series.times == series.times.astype("M8[D]")).all()
