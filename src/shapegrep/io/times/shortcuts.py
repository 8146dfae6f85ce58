"""Reads one time at a time, in microseconds where the full parser takes milliseconds.

A shortcut serves only the texts that have their digits in the same places as one on which it agreed
with the full parser.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from ..options import Reading

_LAYOUT = str.maketrans("123456789", "0" * 9)
_MOST_LAYOUTS = 256
_AFTER_THE_HOUR = re.compile(r"(.*?\d:)([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6}))?)?(\D.*)?", re.ASCII)


class Shortcuts:
    """What the times that were parsed in full have shown of how to read the next."""

    def __init__(self, reading: Reading) -> None:
        self._by_layout: dict[str, Callable[[str], Any]] = {}
        self._latest: tuple[str, Any] = ("", None)
        self._ways: list[Callable[[str], Any]] = [self._in_the_same_hour]
        if reading.timezone is None and "%" not in (reading.time_format or ""):
            epochs = (partial(_since_1970, unit) for unit in ("s", "ms", "us", "ns"))
            self._ways[:0] = [_iso, float, *epochs]

    def time_of(self, text: str) -> Any:
        """The time, or None if it needs the full parser."""
        way = self._by_layout.get(text.translate(_LAYOUT))
        return way and _attempt(way, text)

    def learn(self, text: str, time: Any) -> None:
        """Take what the full parser made of a text."""
        for way in self._ways if text != self._latest[0] else ():
            own = _attempt(way, text)
            kind = "f" if time.dtype.kind in "iu" and abs(time) < 10**14 else time.dtype.kind
            is_alike = own is not None and np.asarray(own).dtype.kind == kind
            if is_alike and own == time and len(self._by_layout) < _MOST_LAYOUTS:
                self._by_layout[text.translate(_LAYOUT)] = way
                break
        self._latest = text, time

    def _in_the_same_hour(self, text: str) -> Any:
        """Whatever the form of the date and the zone, as long as they stay the same."""
        own, latest = map(_AFTER_THE_HOUR.fullmatch, (text, self._latest[0]))
        if not (own and latest and own.group(1, 5) == latest.group(1, 5)):
            return None
        time = self._latest[1] + np.timedelta64(_microseconds(own) - _microseconds(latest), "us")
        return None if np.isnat(time) else time


def _attempt(way: Callable[[str], Any], text: str) -> Any:
    with suppress(ValueError, OverflowError, TypeError):
        return way(text)
    return None


def _microseconds(clock: re.Match[str]) -> int:
    seconds = 60 * int(clock[2]) + int(clock[3] or 0)
    return 10**6 * seconds + int((clock[4] or "").ljust(6, "0"))


def _iso(text: str) -> Any:
    moment = datetime.fromisoformat(text)
    if re.search(r"[.,]\d{7}", text):  # Python would drop the rest.
        return None
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


def _since_1970(unit: Any, text: str) -> Any:
    return np.datetime64(int(text), unit)
