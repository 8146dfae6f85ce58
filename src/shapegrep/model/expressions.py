"""Conditions like `p3 > p1 and height > 2`, checked against a small grammar and never executed.

They are evaluated on whole columns. A truth is 1, 0 or, where it is undefined, NaN.
"""

import ast
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..constants import TIE_ROUNDING
from ..support.errors import ShapegrepError, quoted, suggestion
from .series import Array

MAX_LENGTH = 2000
MAX_DEPTH = 40
MAX_POWER = 10

_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: lambda a, b: np.where(b == 0, np.nan, np.divide(a, b)),
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_OF_ONE: dict[str, Any] = {"abs": np.abs, "sqrt": np.sqrt, "log": np.log}
_OF_SEVERAL: dict[str, Any] = {"min": np.minimum, "max": np.maximum}
TRUTHS = ("rising", "falling")
BEFORE = "before."  # Starts the name of a quantity of the stretch before the window.

Columns = Callable[[str], Array]


class _Refused(Exception):
    """Why an expression is outside the grammar."""


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr

    @property
    def looks_back(self) -> bool:
        return any(isinstance(node, ast.Attribute) for node in ast.walk(self.tree))

    def __call__(self, columns: Columns) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(_evaluate(self.tree, columns))


def parse(argument: str, text: str, names: Collection[str], hint: str) -> Expression:
    """Parse an expression, and refuse anything in it that is not arithmetic or logic.

    `names` are the quantities that it may use, and `hint` tells a user what they are.
    """
    try:
        if len(text) > MAX_LENGTH:
            raise _Refused(f"is longer than {MAX_LENGTH} characters: split it into several")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise _Refused(
                "is not an expression: write it like 'last > first and var > 2'"
            ) from None
        _Checker(names, hint).expect(True, tree, 0)
    except _Refused as refusal:
        raise ShapegrepError(f"`{argument}` {quoted(text)} {refusal}") from None
    return Expression(text, tree)


@dataclass(frozen=True)
class _Checker:
    names: Collection[str]
    hint: str

    def expect(self, truth: bool, node: ast.expr, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _Refused(f"is nested more than {MAX_DEPTH} deep: split it into several")
        if self._is_truth(node, depth + 1) != truth:
            found, wanted = ("number", "comparison") if truth else ("comparison", "number")
            raise _Refused(f"has the {found} {quoted(ast.unparse(node))} where a {wanted} belongs")

    def _is_truth(self, node: ast.expr, depth: int) -> bool:
        parts: list[ast.expr]
        match node:
            case ast.Constant(value=bool()):
                return True
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return False
            case ast.Name() | ast.Attribute(value=ast.Name(id="before")):
                if (name := _name_of(node)) not in self.names:
                    close = suggestion(name, self.names)
                    raise _Refused(f"uses the unknown name {quoted(name)}{close}: {self.hint}")
                return name.removeprefix(BEFORE) in TRUTHS
            case ast.BoolOp(values=parts):
                takes = gives = True
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd() as sign, operand=operand):
                parts = [operand]
                takes = gives = isinstance(sign, ast.Not)
            case ast.BinOp(op=operator) if type(operator) in _ARITHMETIC:
                if isinstance(operator, ast.Pow) and not _is_small_number(node.right):
                    raise _Refused(f"has a power that is not a plain number up to {MAX_POWER}")
                parts, takes, gives = [node.left, node.right], False, False
            case ast.Compare(ops=operators) if all(type(op) in _COMPARISONS for op in operators):
                parts, takes, gives = [node.left, *node.comparators], False, True
            case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]) if (
                name in _OF_ONE and len(parts) == 1
            ) or (name in _OF_SEVERAL and len(parts) > 1):
                takes = gives = False
            case ast.Call():
                raise _Refused("may call only abs(a), sqrt(a), log(a), min(a, b) and max(a, b)")
            case _:
                raise _Refused(
                    "may hold only names, numbers, + - * / **, comparisons, and, or, not"
                )
        for part in parts:
            self.expect(takes, part, depth)
        return gives


def _is_small_number(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    value = node.value if isinstance(node, ast.Constant) else None
    return isinstance(value, int | float) and value <= MAX_POWER


def _name_of(node: ast.Name | ast.Attribute) -> str:
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def _compared(operator: ast.cmpop, left: Any, right: Any) -> Any:
    """Numbers that differ by rounding alone are equal, so that units cannot decide a tie."""
    is_tie = np.abs(left - right) < TIE_ROUNDING * np.abs(right)
    verdicts = _COMPARISONS[type(operator)](np.where(is_tie, right, left), right)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, verdicts)


def _and(left: Any, right: Any) -> Any:
    """Logical and. As in Python, the right side matters only where the left is true."""
    return np.where(left == 1, right, left)


def _or(left: Any, right: Any) -> Any:
    return np.where(left == 0, right, left)


def _evaluate(node: ast.expr, columns: Columns) -> Any:
    def each(parts: list[ast.expr]) -> list[Any]:
        return [_evaluate(part, columns) for part in parts]

    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.Name() | ast.Attribute():
            return columns(_name_of(node))
        case ast.BoolOp():
            return reduce(_and if isinstance(node.op, ast.And) else _or, each(node.values))
        case ast.UnaryOp():
            value = _evaluate(node.operand, columns)
            return {ast.Not: 1 - value, ast.USub: -value}.get(type(node.op), value)
        case ast.BinOp():
            return _ARITHMETIC[type(node.op)](*each([node.left, node.right]))
        case ast.Compare():
            sides = each([node.left, *node.comparators])
            return reduce(_and, map(_compared, node.ops, sides, sides[1:]))
        case ast.Call(func=ast.Name(id=name)):
            values = each(node.args)
            return _OF_ONE[name](*values) if name in _OF_ONE else reduce(_OF_SEVERAL[name], values)
    raise AssertionError(ast.dump(node))
