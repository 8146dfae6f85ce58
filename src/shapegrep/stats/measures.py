"""Measures each match by an expression of its corners, such as `t3 - t2` or `p3 - p2`."""

import ast
from typing import NamedTuple

import numpy as np

from ..model.expressions import Expression, Quantity, parse
from ..model.match import MEASURES, Match, MatchList
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted

_OF_A_MATCH = (*MEASURES, "duration", "score")
_ANY_CORNERS = 1000  # With no match to count them, the name of any corner is accepted.


class Measured(NamedTuple):
    """One number for each match. It is NaN where a match lacks a corner that was named."""

    text: str
    numbers: Array
    is_in_seconds: bool


def measured(matches: MatchList, text: str) -> Measured:
    """The value of an expression for each match."""
    if not isinstance(text, str):
        raise ShapegrepError(f"`measure` must be text like 't3 - t2', not {quoted(text)}")
    count = _corner_count(matches) if matches else _ANY_CORNERS
    names = [*_OF_A_MATCH, *(f"{kind}{number}" for kind in "pt" for number in range(count))]
    corners = f"p0 to p{count - 1}, t0 to t{count - 1}, " if count else ""
    hint = f"a measure knows {corners}{', '.join(_OF_A_MATCH)}"
    expression = parse("measure", text, names, hint, is_condition=False)
    if any(quantity.column for quantity in expression.quantities):
        raise ShapegrepError(f"`measure` {quoted(text)} names a column: {hint}")

    def column(quantity: Quantity) -> Array:
        return np.array([_quantity_of(match, quantity) for match in matches], float)

    numbers = np.full(len(matches), expression(column), float)
    has_clock = all(match.window.has_clock for match in matches)
    return Measured(text, numbers, has_clock and _is_a_length(expression))


def _corner_count(matches: MatchList) -> int:
    """The most corners that any match has."""
    return max((len(match.corner_samples) for match in matches), default=0)


def _quantity_of(match: Match, quantity: Quantity) -> float:
    """Values are those of the first channel, and times run from the match's start, as in rules."""
    window = match.window
    if quantity.name == "duration":
        return float(window.elapsed[-1])
    if not quantity.needs_corners:
        return float(np.ravel(getattr(match, quantity.name))[0])
    number = int(quantity.name[1:])
    if number >= len(match.corner_samples):
        return np.nan
    along = window.columns[:, 0] if quantity.is_of_values else window.elapsed
    return float(along[match.corner_samples[number]])


def _is_a_length(expression: Expression) -> bool:
    """Whether it only adds and subtracts times, so that it is a time itself."""
    changes_units = ast.Mult | ast.Div | ast.Pow | ast.Call
    if any(isinstance(node, changes_units) for node in ast.walk(expression.tree)):
        return False
    names = [quantity.name for quantity in expression.quantities]
    return bool(names) and all(name == "duration" or name[0] == "t" for name in names)
