"""Reads a stream's times one at a time, in microseconds where the full parser takes milliseconds.

A shortcut is a simple parser, such as `float`. It is trusted only for texts with the same template
as a text on which it agreed with the full parser. A template is a text with its digits set to 0.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from ..options import TIME_UNITS, Reading

Shortcut = Callable[[str], Any]

# This table for `str.translate` turns a text into its template.
_DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")
# Shortcuts are remembered for at most this many templates.
_MAX_TEMPLATES = 256

# This splits a stamp around its minutes and seconds.
_STAMP_PARTS = re.compile(
    r"""
    (?P<up_to_hour> .*? \d : )
    (?P<minute> [0-5]\d )
    (?: : (?P<second> [0-5]\d ) (?: \. (?P<fraction> \d{1,6} ) )? )?
    (?P<suffix> \D .* )?    # This holds any zone, and any am or pm.
    """,
    re.ASCII | re.VERBOSE,
)
# This finds more decimals than Python's datetime can hold.
_FINER_THAN_MICROSECONDS = re.compile(r"[.,]\d{7}")


class Shortcuts:
    """Learns from the times that were parsed in full how to read the next ones quickly."""

    def __init__(self, reading: Reading) -> None:
        self._trusted: dict[str, Shortcut] = {}  # The keys are templates.
        self._latest_text = ""
        self._latest_time: Any = None

        self._candidates: list[Shortcut] = []
        # The general parsers know nothing of the user's zone or format.
        if reading.timezone is None and "%" not in (reading.time_format or ""):
            self._candidates += [_parse_iso, float]
            self._candidates += [partial(_parse_unix_time, unit) for unit in TIME_UNITS]
        self._candidates.append(self._parse_within_latest_hour)

    def time_of(self, text: str) -> Any:
        """Return the time that a text gives, or None if it needs the full parser."""
        shortcut = self._trusted.get(text.translate(_DIGITS_TO_ZERO))
        if shortcut is None:
            return None
        return _attempt(shortcut, text)

    def learn(self, text: str, time: Any) -> None:
        """Take note of the time that the full parser made of a text."""
        # A repeated text would trivially agree with the latest one, and so proves nothing.
        if text != self._latest_text and len(self._trusted) < _MAX_TEMPLATES:
            for shortcut in self._candidates:
                if _agrees(_attempt(shortcut, text), time):
                    self._trusted[text.translate(_DIGITS_TO_ZERO)] = shortcut
                    break
        self._latest_text = text
        self._latest_time = time

    def _parse_within_latest_hour(self, text: str) -> Any:
        """Count on from the latest time, if only the minutes and seconds differ from its text.

        This works whatever the form of the date and the zone.
        """
        stamp = _STAMP_PARTS.fullmatch(text)
        latest = _STAMP_PARTS.fullmatch(self._latest_text)
        if stamp is None or latest is None:
            return None
        if stamp.group("up_to_hour", "suffix") != latest.group("up_to_hour", "suffix"):
            return None
        elapsed = _microseconds_past_hour(stamp) - _microseconds_past_hour(latest)
        time = self._latest_time + np.timedelta64(elapsed, "us")
        return None if np.isnat(time) else time


def _attempt(shortcut: Shortcut, text: str) -> Any:
    try:
        return shortcut(text)
    except (ValueError, OverflowError, TypeError):
        return None


def _agrees(quick_time: Any, full_time: Any) -> bool:
    """Tell whether a shortcut's result has the kind and the value of the full parser's."""
    if quick_time is None:
        return False
    expected_kind = full_time.dtype.kind
    # A float may stand for an integer that is small enough to be exact, with digits to spare.
    if expected_kind in "iu" and abs(full_time) < 10**14:
        expected_kind = "f"
    return bool(np.asarray(quick_time).dtype.kind == expected_kind and quick_time == full_time)


def _microseconds_past_hour(stamp: re.Match[str]) -> int:
    seconds = 60 * int(stamp["minute"]) + int(stamp["second"] or 0)
    six_decimals = (stamp["fraction"] or "").ljust(6, "0")
    return 10**6 * seconds + int(six_decimals)


def _parse_iso(text: str) -> Any:
    moment = datetime.fromisoformat(text)
    if _FINER_THAN_MICROSECONDS.search(text):
        return None  # Python has dropped the further digits.
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return np.datetime64(moment)


def _parse_unix_time(unit: Any, text: str) -> Any:
    return np.datetime64(int(text), unit)
