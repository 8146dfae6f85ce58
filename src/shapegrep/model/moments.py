"""Times as people read them."""

from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta

import numpy as np

from .series import Moment, Series

TimeWriter = Callable[[Moment | None], str]


def in_utc(moment: Moment | None) -> Moment | None:
    """The moment as a series holds it: without its zone."""
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


def time_writer(parts: list[Series]) -> TimeWriter:
    """Writes dates alone if these parts of a series hold no other time of day than midnight."""
    zoned = any(part.timezone for part in parts)
    whole_days = not zoned and all(
        times is None or times.dtype.kind != "M" or (times == times.astype("M8[D]")).all()
        for times in (part.times for part in parts)
    )

    def write(moment: Moment | None) -> str:
        if isinstance(moment, datetime):
            return (
                moment.date().isoformat()
                if whole_days and moment.time() == time()
                else moment.isoformat(" ")
            )
        if isinstance(moment, np.datetime64):
            return str(moment).replace("T", " ") + ("Z" if zoned else "")
        if isinstance(moment, np.timedelta64):  # It has nanoseconds, which Python's lacks.
            seconds, fraction = divmod(int(moment / np.timedelta64(1, "ns")), 10**9)
            return f"{timedelta(seconds=seconds)}.{fraction:09}"
        if isinstance(moment, float):
            return f"{moment:.14g}"
        return str(moment if isinstance(moment, timedelta | int) else "")

    return write
