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

# Any work for a page is stopped after this many seconds.
MOST_SECONDS = 120
# This many answers are kept, since the page may still show one while a newer is on its way.
_KEPT_ANSWERS = 3

Result = TypeVar("Result")


class Superseded(Exception):
    """A newer request has taken this one's place."""


@dataclass
class Answer:
    """A question with its matches and, once the page has asked for them, their p-values."""

    question: Question
    matches: Matches
    chance: Array | None = None


class Tab:
    """One open page. Its requests are numbered, so that a newer one can stop an older."""

    def __init__(self) -> None:
        self._answers: dict[int, Answer] = {}
        self._numbers = itertools.count(1)
        self._latest: dict[str, int] = {}  # The number of the latest request of each kind.
        self._working = defaultdict[str, threading.Lock](threading.Lock)

    def keep(self, answer: Answer) -> int:
        """Keep an answer, and give the number by which the page may refer to it."""
        number = next(self._numbers)
        answers = [*self._answers.items(), (number, answer)]
        self._answers = dict(answers[-_KEPT_ANSWERS:])
        return number

    def answer(self, number: int) -> Answer:
        if number not in self._answers:
            raise ShapegrepError("those matches are no longer kept: reload the page")
        return self._answers[number]

    def in_turn(self, kind: str, work: Callable[[Report], Result]) -> Result:
        """Do some work, which is stopped at its next report of progress if it is superseded.

        A search supersedes whatever is older, and any other request only its own kind.
        """
        number = next(self._numbers)
        deadline = time.monotonic() + MOST_SECONDS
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
