"""Evaluates a checked expression on whole columns.

A truth is 1, 0 or, where it is undefined, NaN. A quantity that is not known yet, as in a pattern
that is still forming, is an `Interval`. A condition then holds unless no value in that could pass.
"""

import ast
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..support.rounding import TIE_ROUNDING
from .series import Array


class Interval(NamedTuple):
    """The least and the most that something may turn out to be."""

    low: Any = -np.inf
    high: Any = np.inf


Columns = Callable[[Any], Array | Interval]  # Gives a `Quantity` of each window.


def _monotone(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Extends to intervals an operation whose extremes lie at their ends."""

    def extended(*values: Any) -> Any:
        if not any(isinstance(value, Interval) for value in values):
            return operation(*values)
        ends = (value if isinstance(value, Interval) else [value] for value in values)
        results = [operation(*some) for some in product(*ends)]
        return Interval(reduce(np.fmin, results), reduce(np.fmax, results))

    return extended


def _unbounded(operation: Callable[..., Any], anything: Interval) -> Callable[..., Any]:
    """Extends any other operation: of an interval, it may give `anything`."""
    return lambda *values: (
        anything if any(isinstance(value, Interval) for value in values) else operation(*values)
    )


def _absolute(value: Any) -> Any:
    if not isinstance(value, Interval):
        return np.abs(value)
    return Interval(np.abs(np.clip(0, *value)), np.maximum(-value.low, value.high))


def _divided(left: Any, right: Any) -> Any:
    if isinstance(right, Interval):
        return Interval()
    return _monotone(np.divide)(left, np.where(right == 0, np.nan, right))


def _compared(comparison: np.ufunc, left: Any, right: Any) -> Any:
    """Numbers that differ by rounding alone are equal, so that units cannot decide a tie."""
    is_tie = np.abs(left - right) < TIE_ROUNDING * np.abs(right)
    found = comparison(np.where(is_tie, right, left), right)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, found)


ARITHMETIC: dict[type, Any] = {
    ast.Add: _monotone(np.add),
    ast.Sub: _monotone(np.subtract),
    ast.Mult: _monotone(np.multiply),
    ast.Div: _divided,
    ast.Pow: _unbounded(np.power, Interval()),
}
COMPARISONS: dict[type, Any] = {
    ast.Lt: _monotone(partial(_compared, np.less)),
    ast.LtE: _monotone(partial(_compared, np.less_equal)),
    ast.Gt: _monotone(partial(_compared, np.greater)),
    ast.GtE: _monotone(partial(_compared, np.greater_equal)),
    ast.Eq: _unbounded(partial(_compared, np.equal), Interval(0.0, 1.0)),
    ast.NotEq: _unbounded(partial(_compared, np.not_equal), Interval(0.0, 1.0)),
}
OF_ONE: dict[str, Any] = {
    "abs": _absolute,
    "sqrt": _unbounded(np.sqrt, Interval(0.0)),
    "log": _unbounded(np.log, Interval()),
}
OF_SEVERAL: dict[str, Any] = {"min": _monotone(np.minimum), "max": _monotone(np.maximum)}
_SIGNS: dict[type, Any] = {
    ast.Not: _monotone(lambda truth: 1 - truth),
    ast.USub: _monotone(np.negative),
    ast.UAdd: lambda value: value,
}
# As in Python, the right side matters only where the left leaves it open.
_AND = _monotone(lambda left, right: np.where(left == 1, right, left))
_OR = _monotone(lambda left, right: np.where(left == 0, right, left))


def verdicts(tree: ast.expr, columns: Columns) -> Array:
    """Whether the condition holds, or still may, for each window."""
    found = _value(tree, columns)
    return np.asarray(found.high if isinstance(found, Interval) else found)


def _value(node: ast.expr, columns: Columns) -> Any:
    def each(parts: list[ast.expr]) -> list[Any]:
        return [_value(part, columns) for part in parts]

    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.Constant(value=quantity):
            return columns(quantity)
        case ast.BoolOp():
            return reduce(_AND if isinstance(node.op, ast.And) else _OR, each(node.values))
        case ast.UnaryOp():
            return _SIGNS[type(node.op)](_value(node.operand, columns))
        case ast.BinOp():
            return ARITHMETIC[type(node.op)](*each([node.left, node.right]))
        case ast.Compare():
            sides = each([node.left, *node.comparators])
            pairs = zip(node.ops, sides, sides[1:], strict=False)
            return reduce(_AND, (COMPARISONS[type(op)](left, right) for op, left, right in pairs))
        case ast.Call(func=ast.Name(id=name)):
            values = each(node.args)
            return OF_ONE[name](*values) if name in OF_ONE else reduce(OF_SEVERAL[name], values)
    raise AssertionError(ast.dump(node))
