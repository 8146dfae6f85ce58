"""What each open page has asked. Pages share the data, and never disturb each other."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from ..support.errors import ShapegrepError
from ..support.progress import Report
from .results import Result

# Any work for a page is stopped after this many seconds.
MOST_SECONDS = 120
# This many results are kept, since the page may still show one while a newer is on its way.
_KEPT_RESULTS = 3

Outcome = TypeVar("Outcome")


class Superseded(Exception):
    """A newer request has taken this one's place."""


class Tab:
    """One open page. Its requests are numbered, so that a newer one can stop an older.

    Attributes:
        shares_done: How far the latest work of each kind has come, from 0 to 1.
    """

    def __init__(self) -> None:
        self.shares_done: dict[str, float] = {}
        self._results: dict[int, Result] = {}
        self._numbers = itertools.count(1)
        self._latest: dict[str, int] = {}  # The number of the latest request of each kind.
        self._working = defaultdict[str, threading.Lock](threading.Lock)

    @property
    def last_result(self) -> Result | None:
        return next(reversed(self._results.values()), None)

    def keep(self, result: Result) -> int:
        """Keep a result, and give the number by which the page may refer to it."""
        number = next(self._numbers)
        results = [*self._results.items(), (number, result)]
        self._results = dict(results[-_KEPT_RESULTS:])
        return number

    def result(self, number: int) -> Result:
        if number not in self._results:
            raise ShapegrepError("those matches are no longer kept: reload the page")
        return self._results[number]

    def in_turn(self, kind: str, work: Callable[[Report], Outcome]) -> Outcome:
        """Do some work, which is stopped at its next report of progress if it is superseded.

        A search supersedes whatever is older, and any other request only its own kind.
        """
        number = next(self._numbers)
        deadline = time.monotonic() + MOST_SECONDS
        self._latest[kind] = number

        def check(share_done: float) -> None:
            if max(self._latest[kind], self._latest.get("search", 0)) > number:
                raise Superseded
            if time.monotonic() > deadline:
                raise ShapegrepError(
                    f"stopped after {MOST_SECONDS} s: ask for less, or use the command line"
                )
            self.shares_done[kind] = share_done

        with self._working[kind]:
            check(0)
            return work(check)

    def cancel(self, kind: str = "search") -> None:
        """Stop the work of one kind or, by default, all."""
        self._latest[kind] = next(self._numbers)
