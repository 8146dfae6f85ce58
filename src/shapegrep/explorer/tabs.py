"""What each open page has asked. Pages share the data, and never disturb each other."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..api.matches import Matches
from ..model.series import Array
from ..support.errors import ShapegrepError
from ..support.progress import Report
from .question import Question

MOST_SECONDS = 120
_KEPT_ANSWERS = 3  # The page may still show an answer while a newer one is on its way.

Result = TypeVar("Result")


class Superseded(Exception):
    """A newer request has taken this one's place."""


@dataclass
class Answer:
    question: Question
    matches: Matches
    chance: Array | None = None


class Tab:
    def __init__(self) -> None:
        self._answers: dict[int, Answer] = {}
        self._numbers, self._latest = itertools.count(1), dict[str, int]()
        self._working = defaultdict[str, threading.Lock](threading.Lock)

    def keep(self, answer: Answer) -> int:
        number = next(self._numbers)
        self._answers = dict([*self._answers.items(), (number, answer)][-_KEPT_ANSWERS:])
        return number

    def answer(self, number: int) -> Answer:
        if number not in self._answers:
            raise ShapegrepError("those matches are no longer kept: reload the page")
        return self._answers[number]

    def in_turn(self, kind: str, work: Callable[[Report], Result]) -> Result:
        """A search cancels whatever is older, and anything else only its own kind."""
        number, deadline = next(self._numbers), time.monotonic() + MOST_SECONDS
        self._latest[kind] = number

        def check(_: float) -> None:
            if max(self._latest[kind], self._latest.get("search", 0)) > number:
                raise Superseded
            if time.monotonic() > deadline:
                raise ShapegrepError(
                    f"stopped after {MOST_SECONDS} s: ask for less, or use the command line"
                )

        with self._working[kind]:
            check(0)
            return work(check)

    def cancel(self) -> None:
        self._latest["search"] = next(self._numbers)
