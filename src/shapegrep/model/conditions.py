"""A search's prefilters and rules."""

import math
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .expressions import BEFORE, TRUTHS, Expression, Quantity, parse
from .series import Series

Prefilter: TypeAlias = str | Callable[[Series], Any]
Rule: TypeAlias = str | Callable[[Series, Series], Any]
Prefilters: TypeAlias = Prefilter | Sequence[Prefilter] | None
Rules: TypeAlias = Rule | Sequence[Rule] | None

QUANTITIES = (
    *("var", "std", "mean", "min", "max", "height", "first", "last", "slope", "duration", "count"),
    *TRUTHS,
)
_NAMES = (*QUANTITIES, *(BEFORE + name for name in QUANTITIES))
_LISTED = (
    f"{', '.join(QUANTITIES)}, and those of the stretch before or of a column, "
    f"like {BEFORE}slope and Volume.mean"
)


@dataclass(frozen=True)
class Tests:
    """Expressions and functions that must all hold. The cheaper expressions are tried first."""

    expressions: tuple[Expression, ...] = ()
    functions: tuple[Callable[..., Any], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.expressions or self.functions)

    @property
    def quantities(self) -> frozenset[Quantity]:
        return frozenset().union(*(one.quantities for one in self.expressions))


def parse_prefilters(given: object) -> Tests:
    hint = f"a prefilter knows {_LISTED}; PIPs and scores are for `rules`"
    return _parse("prefilter", as_list(given), _NAMES, hint)


def parse_rules(given: object, pips: int) -> Tests:
    names = [*_NAMES, "score", "rho", *(f"{kind}{i}" for kind in "pt" for i in range(pips))]
    hint = f"a rule knows p0 to p{pips - 1}, t0 to t{pips - 1}, score, rho, {_LISTED}"
    return _parse("rules", as_list(given), names, hint)


def quantities_in(tests: Iterable[object]) -> frozenset[Quantity]:
    """What some prefilters and rules ask for, before the pattern is known.

    A faulty one asks for nothing. It is refused once the message can name the pattern's corners.
    """
    found: frozenset[Quantity] = frozenset()
    for text in (test for test in tests if isinstance(test, str)):
        with suppress(ShapegrepError):
            corners = re.findall(r"\b[pt]\d+\b", text)
            found |= parse("", text, [*_NAMES, "score", "rho", *corners], "").quantities
    return found


def check_quantities(quantities: Iterable[Quantity], series: Series) -> None:
    """Raise unless a series has the columns and the times that they need."""
    for one in sorted(quantities, key=str):
        if one.column:
            series.column(one.column)
        if one.unit == "clock" and not (series.has_clock or series.time_unit):
            raise ShapegrepError(
                f"a rule compares {quoted(one.name)} with clock time, but the data has no clock: "
                "give `rate` or `step`, or a length like 20rows"
            )


def as_list(given: object) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _parse(argument: str, tests: list[Any], names: Sequence[str], hint: str) -> Tests:
    for test in tests:
        if not isinstance(test, str) and not callable(test):
            raise ShapegrepError(
                f"`{argument}` must be an expression, a function or a list of them, "
                f"not {quoted(test)}"
            )
    expressions = (parse(argument, test, names, hint) for test in tests if isinstance(test, str))
    return Tests(tuple(expressions), tuple(test for test in tests if callable(test)))


class _Turns:
    """A lock that another process receives as a new one."""

    def __init__(self) -> None:
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Turns, ()


def _in_turn(turns: _Turns, function: Callable[..., Any], *arguments: Series) -> Any:
    with turns.lock:
        return function(*arguments)


def one_at_a_time(*groups: object) -> list[list[Any]]:
    """Each group of tests as a list, in which no two functions ever run at once."""
    turns = _Turns()
    return [
        [partial(_in_turn, turns, test) if callable(test) else test for test in as_list(group)]
        for group in groups
    ]


def truth(verdict: Any) -> float:
    """What a user's function returned, as 1, 0 or NaN."""
    undefined = verdict is None or (
        isinstance(verdict, float | np.floating) and math.isnan(verdict)
    )
    return math.nan if undefined else float(bool(verdict))


@dataclass
class Tally:
    """How the tests fared. A prefilter that fails on a window means no match, as published."""

    tried: int = 0
    rejected: int = 0
    failed: int = 0
    first_failure: str = ""
    # The most expressions that any window has passed, and the one that it failed next.
    nearest: tuple[int, str] = (-1, "")

    def add(self, other: "Tally") -> None:
        self.tried += other.tried
        self.rejected += other.rejected
        self.nearest = max(self.nearest, other.nearest)
        self.fail(other.failed, other.first_failure)

    def fail(self, count: int, why: str) -> None:
        self.failed += count
        self.first_failure = self.first_failure or why

    def conclude(self, stacklevel: int) -> dict[str, int]:
        """The entries for `Matches.skipped`. Warns of failures, or raises if there is no other."""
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
