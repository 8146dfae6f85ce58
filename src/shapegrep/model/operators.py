"""Evaluates a checked expression for many windows at once, with NumPy.

A truth value is 1, 0 or, where it is undefined, NaN. A quantity that is not known yet, as in a
pattern that is still forming, is an `Interval`, and the operators do interval arithmetic on it. A
condition then holds unless no value in the interval could pass.
"""

import ast
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..support.rounding import TIE_ROUNDING
from .series import Array


class Interval(NamedTuple):
    """The least and the most that a value may turn out to be."""

    low: Any = -np.inf
    high: Any = np.inf


# Given a `Quantity`, a lookup returns its value for each window.
QuantityLookup: TypeAlias = Callable[[Any], Array | Interval]
# An operation takes and returns numbers, arrays or intervals.
Operation: TypeAlias = Callable[..., Any]


def verdicts(tree: ast.expr, lookup: QuantityLookup) -> Array:
    """The expression's value for each window. A condition gives 1 if it holds or still may."""
    result = _evaluate(tree, lookup)
    return np.asarray(result.high if isinstance(result, Interval) else result)


def _evaluate(node: ast.expr, lookup: QuantityLookup) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.Constant(value=quantity):
            return lookup(quantity)
        case ast.BoolOp():
            connective = _AND if isinstance(node.op, ast.And) else _OR
            return reduce(connective, [_evaluate(operand, lookup) for operand in node.values])
        case ast.UnaryOp():
            return _UNARY_OPERATORS[type(node.op)](_evaluate(node.operand, lookup))
        case ast.BinOp():
            left = _evaluate(node.left, lookup)
            right = _evaluate(node.right, lookup)
            return ARITHMETIC[type(node.op)](left, right)
        case ast.Compare():  # As in Python, a < b < c means a < b and b < c.
            sides = [_evaluate(side, lookup) for side in [node.left, *node.comparators]]
            links = zip(node.ops, pairwise(sides), strict=True)
            return reduce(_AND, (COMPARISONS[type(operator)](*pair) for operator, pair in links))
        case ast.Call(func=ast.Name(id=name)):
            arguments = [_evaluate(argument, lookup) for argument in node.args]
            if name in UNARY_FUNCTIONS:
                return UNARY_FUNCTIONS[name](*arguments)
            return reduce(VARIADIC_FUNCTIONS[name], arguments)
    raise AssertionError(ast.dump(node))


def _monotone(operation: Operation) -> Operation:
    """Extend to intervals an operation whose extremes lie at the ends of its operands."""

    def extended(*operands: Any) -> Any:
        if not any(isinstance(operand, Interval) for operand in operands):
            return operation(*operands)
        ends = [operand if isinstance(operand, Interval) else [operand] for operand in operands]
        results = [operation(*combination) for combination in product(*ends)]
        return Interval(reduce(np.fmin, results), reduce(np.fmax, results))

    return extended


def _with_range(operation: Operation, whole_range: Interval) -> Operation:
    """Extend any other operation to intervals, for which it gives its whole range of results."""

    def extended(*operands: Any) -> Any:
        if any(isinstance(operand, Interval) for operand in operands):
            return whole_range
        return operation(*operands)

    return extended


def _absolute(value: Any) -> Any:
    if not isinstance(value, Interval):
        return np.abs(value)
    nearest_to_zero = np.clip(0, value.low, value.high)
    return Interval(np.abs(nearest_to_zero), np.maximum(-value.low, value.high))


def _divide(dividend: Any, divisor: Any) -> Any:
    """Divide, with an undefined result where the divisor is 0."""
    if isinstance(divisor, Interval):
        return Interval()
    return _monotone(np.divide)(dividend, np.where(divisor == 0, np.nan, divisor))


def _compare(comparison: np.ufunc, left: Any, right: Any) -> Any:
    """Compare as equal any numbers that differ by rounding alone, so units cannot decide a tie."""
    holds = np.array(comparison(left, right), float)
    distance = np.abs(left - right)
    # Ties and undefined values are rare, and one test shows that there is neither.
    if np.all(distance >= TIE_ROUNDING * np.abs(right)):
        return holds
    holds = np.where(distance < TIE_ROUNDING * np.abs(right), comparison(right, right), holds)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, holds)


# These tables hold every operator and function that an expression may use.
ARITHMETIC: dict[type, Operation] = {
    ast.Add: _monotone(np.add),
    ast.Sub: _monotone(np.subtract),
    ast.Mult: _monotone(np.multiply),
    ast.Div: _divide,
    ast.Pow: _with_range(np.power, Interval()),
}
COMPARISONS: dict[type, Operation] = {
    ast.Lt: _monotone(partial(_compare, np.less)),
    ast.LtE: _monotone(partial(_compare, np.less_equal)),
    ast.Gt: _monotone(partial(_compare, np.greater)),
    ast.GtE: _monotone(partial(_compare, np.greater_equal)),
    ast.Eq: _with_range(partial(_compare, np.equal), Interval(0.0, 1.0)),
    ast.NotEq: _with_range(partial(_compare, np.not_equal), Interval(0.0, 1.0)),
}
UNARY_FUNCTIONS: dict[str, Operation] = {
    "abs": _absolute,
    "sqrt": _with_range(np.sqrt, Interval(low=0.0)),
    "log": _with_range(np.log, Interval()),
}
VARIADIC_FUNCTIONS: dict[str, Operation] = {
    "min": _monotone(np.minimum),
    "max": _monotone(np.maximum),
}
_UNARY_OPERATORS: dict[type, Operation] = {
    ast.Not: _monotone(lambda truth: 1 - truth),
    ast.USub: _monotone(np.negative),
    ast.UAdd: lambda value: value,
}
# As in Python, the right side of `and` and `or` matters only where the left leaves it open.
_AND = _monotone(lambda left, right: np.where(left == 1, right, left))
_OR = _monotone(lambda left, right: np.where(left == 0, right, left))
