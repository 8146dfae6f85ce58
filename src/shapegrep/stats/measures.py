"""Measures each match by an expression of its corners, such as `t3 - t2` or `p3 - p2`."""

import ast
from typing import NamedTuple

import numpy as np

from ..model.conditions import corner_names, part_names
from ..model.expressions import Expression, Quantity, parse
from ..model.match import Match, MatchList
from ..model.schema import COLUMNS_BY_NAME, measure_columns
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted

# An expression may name these quantities of a match, besides its corners.
_MATCH_QUANTITIES = (*(column.name for column in measure_columns()), "duration", "score")

# With no match whose corners could be counted, an expression may name this many.
_CORNERS_IF_UNKNOWN = 1000


class Measured(NamedTuple):
    """The value of an expression for each match.

    Attributes:
        text: The expression.
        numbers: Its value for each match. It is NaN where a match lacks a corner that was named.
        is_in_seconds: Whether the numbers are lengths of clock time.
    """

    text: str
    numbers: Array
    is_in_seconds: bool


def measured(matches: MatchList, text: str) -> Measured:
    """Parse an expression, and evaluate it on each match."""
    has_parts = not matches or any(match.parts for match in matches)
    expression = _parse_measure(text, _corner_count(matches), has_parts)

    def column(quantity: Quantity) -> Array:
        return np.array([_quantity_of(match, quantity) for match in matches], float)

    # An expression that names no quantity gives a single number, which is repeated.
    numbers = np.full(len(matches), expression(column), float)
    has_clock = all(match.window.has_clock for match in matches)
    return Measured(text, numbers, is_in_seconds=has_clock and _is_a_duration(expression))


def _corner_count(matches: MatchList) -> int:
    """How many corners an expression may name, which is the most that any match has."""
    return max((len(match.corner_samples) for match in matches), default=_CORNERS_IF_UNKNOWN)


def _parse_measure(text: object, corner_count: int, has_parts: bool) -> Expression:
    if not isinstance(text, str):
        raise ShapegrepError(f"`measure` must be text like 't3 - t2', not {quoted(text)}")
    names = [*_MATCH_QUANTITIES, *corner_names(corner_count), *part_names(has_parts)]

    last = corner_count - 1
    corner_hint = f"p0 to p{last}, t0 to t{last}, " if corner_count else ""
    hint = f"a measure knows {corner_hint}{', '.join(_MATCH_QUANTITIES)}"

    expression = parse("measure", text, names, hint, is_condition=False)
    if any(quantity.column for quantity in expression.quantities):
        raise ShapegrepError(f"`measure` {quoted(text)} names a column: {hint}")
    return expression


def _quantity_of(match: Match, quantity: Quantity) -> float:
    """One quantity of a match.

    As in rules, values are those of the first channel, and times run from the match's start.
    """
    if quantity.part is not None:
        if quantity.part > len(match.parts):
            return np.nan
        match = match.parts[quantity.part - 1]
    window = match.window
    if quantity.name == "duration":
        return float(window.elapsed[-1])
    if not quantity.needs_corners:
        by_channel = np.ravel(COLUMNS_BY_NAME[quantity.name].value_of(match))
        return float(by_channel[0])
    corner = int(quantity.name[1:])
    if corner >= len(match.corner_samples):
        return np.nan
    sample = match.corner_samples[corner]
    if quantity.is_of_values:
        return float(window.columns[sample, 0])
    return float(window.elapsed[sample])


def _is_a_duration(expression: Expression) -> bool:
    """Whether an expression only adds and subtracts times, and so is a time itself."""
    changes_units = ast.Mult | ast.Div | ast.Pow | ast.Call
    if any(isinstance(node, changes_units) for node in ast.walk(expression.tree)):
        return False
    names = [quantity.name for quantity in expression.quantities]
    return bool(names) and all(name == "duration" or name.startswith("t") for name in names)
