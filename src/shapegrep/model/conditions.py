"""A search's prefilters and rules: how they are read, and how windows fared against them.

Each is either an expression, which `expressions.py` parses, or a user's function.
"""

import math
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .expressions import (
    ANY_PART,
    BOOLEAN_QUANTITIES,
    CALENDAR_QUANTITIES,
    SIDES,
    Expression,
    Quantity,
    parse,
)
from .series import Series

Prefilter: TypeAlias = str | Callable[[Series], Any]
Rule: TypeAlias = str | Callable[[Series, Series], Any]
Prefilters: TypeAlias = Prefilter | Sequence[Prefilter] | None
Rules: TypeAlias = Rule | Sequence[Rule] | None

# An expression may ask for these quantities of a window, or of the stretch on either side of it.
QUANTITIES = (
    "var",
    "std",
    "mean",
    "min",
    "max",
    "height",
    "first",
    "last",
    "slope",
    "duration",
    "count",
    *BOOLEAN_QUANTITIES,
)
# A prefilter runs before a window is scored, and so knows only these names.
_PREFILTER_NAMES = (*QUANTITIES, *(f"{side}.{name}" for side in SIDES for name in QUANTITIES))
# A rule knows these names, and also those of the pattern's corners.
_RULE_NAMES = (*_PREFILTER_NAMES, "score", "rho", *CALENDAR_QUANTITIES)
_QUANTITIES_HINT = (
    f"{', '.join(QUANTITIES)}, and those of a stretch beside it or of a column, "
    "like before.slope, after.max and Volume.mean"
)


@dataclass(frozen=True)
class Tests:
    """Expressions and functions that must all hold. Expressions are cheaper, and are run first."""

    expressions: tuple[Expression, ...] = ()
    functions: tuple[Callable[..., Any], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.expressions or self.functions)

    @property
    def quantities(self) -> frozenset[Quantity]:
        """All that the expressions ask of a window."""
        return frozenset().union(*(expression.quantities for expression in self.expressions))


def parse_prefilters(given: object, has_parts: bool = False) -> Tests:
    """Read the `prefilter` argument: None, one test or a list of tests."""
    hint = f"a prefilter knows {_QUANTITIES_HINT}; hours, weekdays, PIPs and scores are for `rules`"
    names = [*_PREFILTER_NAMES, *part_names(has_parts)]
    return _parse_tests("prefilter", as_list(given), names, hint)


def parse_rules(given: object, pips: int, has_parts: bool = False) -> Tests:
    """Read the `rules` argument, for a pattern that has `pips` corners."""
    names = [*_RULE_NAMES, *corner_names(pips), *part_names(has_parts)]
    hint = (
        f"a rule knows p0 to p{pips - 1}, t0 to t{pips - 1}, score, rho, hour, weekday, "
        f"{_QUANTITIES_HINT}"
    )
    return _parse_tests("rules", as_list(given), names, hint)


def part_names(has_parts: bool) -> list[str]:
    """What lets an expression name parts, if the pattern is a sequence and so has some."""
    return [ANY_PART] if has_parts else []


def corner_names(count: int) -> list[str]:
    """The names of the values of `count` corners, p0 and so on, and then those of their times."""
    values = [f"p{corner}" for corner in range(count)]
    times = [f"t{corner}" for corner in range(count)]
    return [*values, *times]


def _parse_tests(argument: str, tests: list[Any], names: Sequence[str], hint: str) -> Tests:
    for test in tests:
        if not isinstance(test, str) and not callable(test):
            raise ShapegrepError(
                f"`{argument}` must be an expression, a function or a list of them, "
                f"not {quoted(test)}"
            )
    expressions = [parse(argument, test, names, hint) for test in tests if isinstance(test, str)]
    functions = [test for test in tests if callable(test)]
    return Tests(tuple(expressions), tuple(functions))


def as_list(given: object) -> list[Any]:
    """An argument that may be None, one item or several, as a list."""
    if given is None:
        return []
    if isinstance(given, list | tuple):
        return list(given)
    return [given]


def quantities_in(tests: Iterable[object], has_parts: bool = False) -> frozenset[Quantity]:
    """The quantities that some prefilters and rules ask for, before the pattern is known.

    A faulty test asks for nothing. It is refused later, when the message can name the corners.
    """
    quantities: frozenset[Quantity] = frozenset()
    for test in tests:
        if isinstance(test, str):
            quantities |= _quantities_of(test, has_parts)
    return quantities


@lru_cache(maxsize=1024)
def _quantities_of(test: str, has_parts: bool) -> frozenset[Quantity]:
    corners = re.findall(r"\b[pt]\d+\b", test)
    names = [*_RULE_NAMES, *corners, *part_names(has_parts)]
    try:
        return parse("", test, names, "").quantities
    except ShapegrepError:
        return frozenset()


def check_quantities(quantities: Iterable[Quantity], series: Series) -> None:
    """Raise unless the series has the columns and the times that the quantities need."""
    for quantity in sorted(quantities, key=str):  # Sorted, so that the error is always the same.
        if quantity.column:
            series.column(quantity.column)  # This raises if there is no such column.
        if quantity.is_of_calendar and not series.is_dated:
            raise ShapegrepError(
                f"a rule names {quoted(quantity.name)}, but the data has no dates: "
                "give their column as `time`"
            )
        if quantity.unit == "clock" and not (series.has_clock or series.time_unit):
            raise ShapegrepError(
                f"a rule compares {quoted(quantity.name)} with clock time, but the data has no "
                "clock: give `rate` or `step`, or a length like 20rows"
            )


def with_shared_lock(*groups: object) -> list[list[Any]]:
    """Each group of tests as a list, with one lock around all the functions in any of them.

    Workers are threads, and a user's function need not be safe to call from several at once.
    """
    lock = _PicklableLock()

    def guarded(test: Any) -> Any:
        return partial(lock.call, test) if callable(test) else test

    return [list(map(guarded, as_list(group))) for group in groups]


class _PicklableLock:
    """A lock that can be sent to another process, which receives a new one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _PicklableLock, ()

    def call(self, function: Callable[..., Any], *arguments: Series) -> Any:
        with self._lock:
            return function(*arguments)


def truth(verdict: Any) -> float:
    """Turn what a user's function returned into 1, 0 or, if it is undefined, NaN."""
    if verdict is None:
        return math.nan
    if isinstance(verdict, float | np.floating) and math.isnan(verdict):
        return math.nan
    return float(bool(verdict))


@dataclass
class Tally:
    """Counts how windows fared against the prefilters and rules.

    As in TSPatternQuery, a window on which a prefilter fails is no match, and the search goes on.

    Attributes:
        tried: How many windows the prefilters were run on.
        rejected: How many of those they rejected.
        failed: On how many they failed to give a verdict.
        first_failure: Why they first failed.
        nearest: The most rules that any window has passed, and the text of the one that it then
            failed, which explains a search with no matches.
    """

    tried: int = 0
    rejected: int = 0
    failed: int = 0
    first_failure: str = ""
    nearest: tuple[int, str] = (-1, "")

    def add(self, other: "Tally") -> None:
        self.tried += other.tried
        self.rejected += other.rejected
        self.nearest = max(self.nearest, other.nearest)
        self.fail(other.failed, other.first_failure)

    def fail(self, count: int, why: str) -> None:
        """Record that a prefilter failed on `count` windows."""
        self.failed += count
        if not self.first_failure:
            self.first_failure = why

    def conclude(self, stacklevel: int) -> dict[str, int]:
        """The entries for `Matches.skipped`. Warns if any window failed, and raises if all did."""
        if self.failed and self.failed == self.tried:
            raise ShapegrepError(f"`prefilter` failed on every window; first, {self.first_failure}")
        if self.failed:
            warnings.warn(
                f"`prefilter` failed on {self.failed:,} windows, which were skipped; "
                f"first, {self.first_failure}",
                stacklevel=stacklevel + 1,
            )
        counts = {"prefilter": self.rejected, "prefilter failed": self.failed}
        return {reason: count for reason, count in counts.items() if count}
