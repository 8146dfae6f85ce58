"""Parses expressions like `p3 > p1 and t1 < 20min`, which are checked and never executed.

Python's parser reads the text. A checker then copies the tree, refuses whatever is outside a small
grammar, and replaces each name by a `Quantity`. `operators.py` evaluates the copy.
"""

import ast
import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..support.errors import ShapegrepError, quoted, suggestion
from .durations import ROW_UNITS, Length, unit_seconds
from .operators import (
    ARITHMETIC,
    COMPARISONS,
    UNARY_FUNCTIONS,
    VARIADIC_FUNCTIONS,
    QuantityLookup,
    verdicts,
)
from .series import Array

# An expression may have this many characters, which bounds the parser's work.
MAX_LENGTH = 2000
# An expression may be nested this deep, which bounds the recursion of checking and evaluating.
MAX_DEPTH = 40
# An exponent must be a plain number of at most this size.
MAX_POWER = 10

# These quantities are true or false. All others are numbers.
BOOLEAN_QUANTITIES = ("rising", "falling")
# These quantities are read off the calendar, at the window's main feature.
CALENDAR_QUANTITIES = ("hour", "weekday")
# These prefixes name a quantity of the stretch on one side of the window.
BEFORE = "before"
AFTER = "after"
SIDES = (BEFORE, AFTER)

# A prefix like "part2" names a quantity of one part of a sequence's match. It does so only where
# `ANY_PART` is among the known names, since elsewhere a column may have that name.
ANY_PART = "part<number>."
_PART = re.compile(r"part(?P<number>[1-9][0-9]{0,5})")

_OUTSIDE_GRAMMAR = "may hold only names, numbers, + - * / **, comparisons, and, or, not"


class Quantity(NamedTuple):
    """Something that an expression asks of a window.

    Attributes:
        name: A statistic like "mean", a corner's value or time like "p2" or "t2", or a score.
        column: The column that it is taken from, or None for the values that are searched.
        side: One of `SIDES` if it is taken from the stretch beside the window, or else None.
        part: Of a sequence's match, the part that it is taken from, counted from 1.
        unit: How it measures time: "clock", "rows", or None for the unit of the search's lengths.
    """

    name: str
    column: str | None = None
    side: str | None = None
    unit: str | None = None
    part: int | None = None

    @property
    def needs_corners(self) -> bool:
        is_of_a_corner = self.name[1:].isdigit()
        return is_of_a_corner or self.name == "rho"

    @property
    def is_of_calendar(self) -> bool:
        return self.name in CALENDAR_QUANTITIES

    @property
    def needs_times(self) -> bool:
        """Whether it needs the data's own times or rows, and not just positions on the axis."""
        return self.unit is not None or self.is_of_calendar

    @property
    def is_of_values(self) -> bool:
        """Whether the quantity differs from channel to channel."""
        is_corner_time = self.name[0] == "t"
        is_of_window = self.name in ("duration", "count", "score", "rho")
        return not (is_corner_time or is_of_window or self.is_of_calendar)


def sides_of(quantities: Iterable[Quantity]) -> set[str]:
    """The sides of a window on which some quantities need the stretch beside it."""
    return {quantity.side for quantity in quantities if quantity.side}


@dataclass(frozen=True)
class Expression:
    """A checked expression. Each leaf of its `tree` is a constant: a number or a `Quantity`."""

    text: str
    tree: ast.expr

    @cached_property
    def quantities(self) -> frozenset[Quantity]:
        nodes = ast.walk(self.tree)
        leaves: list[Any] = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return frozenset(leaf for leaf in leaves if isinstance(leaf, Quantity))

    def __call__(self, lookup: QuantityLookup) -> Array:
        """The expression's value for each window, given a way to look up their quantities."""
        with np.errstate(all="ignore"):
            return verdicts(self.tree, lookup)


class _GrammarError(Exception):
    """Says why an expression is refused, in words that follow its text."""


def parse(
    argument: str, text: str, names: Collection[str], hint: str, is_condition: bool = True
) -> Expression:
    """Parse an expression, and refuse anything in it that is not arithmetic or logic.

    Args:
        argument: The argument that gave the text, which an error names.
        text: The expression as the user wrote it.
        names: The quantities that it may use.
        hint: What to tell a user who has used another name.
        is_condition: Whether it must give a truth value. Otherwise it must give a number.
    """
    example = "last > first and var > 2" if is_condition else "t3 - t2"
    try:
        tree = _parse_as_python(text, example)
        checked = _Checker(names, hint).expect(tree, is_condition, depth=0, unit=None)
    except _GrammarError as error:
        raise ShapegrepError(f"`{argument}` {quoted(text)} {error}") from None
    return Expression(text, checked)


def parse_condition(text: str) -> Expression:
    """Parse a condition on single samples, like "(Light > 300)", whose names are columns.

    Each becomes a `Quantity` with its `column`. That is None for "value", the values searched.
    """
    try:
        tree = _parse_as_python(text, "(temperature > 80)")
        checked = _ConditionChecker((), "").expect(tree, is_boolean=True, depth=0, unit=None)
        condition = Expression(text, checked)
        if not condition.quantities:
            raise _GrammarError("names no column: write it like '(value > 80)'")
    except _GrammarError as error:
        raise ShapegrepError(f"{quoted(text)} {error}") from None
    return condition


def _parse_as_python(text: str, example: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise _GrammarError(f"is longer than {MAX_LENGTH} characters: split it into several")
    try:
        with warnings.catch_warnings(action="ignore"):
            source = _QUOTED_TEXT_OR_LENGTH.sub(_length_as_pair, text.strip())
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _GrammarError(f"is not an expression: write it like '{example}'") from None


# Python has no literal like 20min, so a length passes through its parser as (20.0, b'min').
# Quoted text is matched too, so that what looks like a length in a column's name is left alone.
_QUOTED_TEXT_OR_LENGTH = re.compile(
    r"""
    "[^"]*" | '[^']*'
    | (?<![\w.]) (?P<amount> (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d+)? ) \s* (?P<unit> [^\W\d_]+ ) \b
    """,
    re.VERBOSE,
)


def _length_as_pair(found: re.Match[str]) -> str:
    """Rewrite a length as a Python tuple, and leave any other text as it is."""
    amount = found["amount"]
    unit = found["unit"]
    if unit == "M":
        raise _GrammarError(f"has {amount}M, which could be minutes or months: write min or mo")
    if unit and (unit_seconds(unit) or unit in ROW_UNITS):
        return f"({float(amount)!r}, {unit.encode()!r})"
    return found[0]


def _pair_as_length(node: ast.AST) -> Length | None:
    """The length that a node stands for, if it is one of the tuples of `_length_as_pair`."""
    match node:
        case ast.Tuple(elts=[ast.Constant(float() as amount), ast.Constant(bytes() as encoded)]):
            if amount >= 1e299:  # Its seconds could overflow.
                return None
            unit = encoded.decode(errors="replace")
            seconds = unit_seconds(unit)
            if seconds:
                return Length(amount * seconds, "clock")
            if unit in ROW_UNITS:
                return Length(amount, "rows")
    return None


def _as_written(node: ast.expr) -> str:
    """The text of a node for an error, with each length spelled as a user would write it."""
    return re.sub(r"\(([\d.e+-]+?)(?:\.0)?, b'(\w+)'\)", r"\1\2", ast.unparse(node))


class _Checked(NamedTuple):
    """A node as it will be evaluated, and whether it gives a truth value or else a number."""

    node: ast.expr
    is_boolean: bool


@dataclass(frozen=True)
class _Checker:
    """Copies a Python syntax tree, with constants for its leaves, if it keeps to the grammar.

    Its methods pass down a `unit`: that of the lengths in the enclosing comparison, in which the
    comparison's other times are measured.
    """

    names: Collection[str]
    hint: str

    def expect(self, node: ast.expr, is_boolean: bool, depth: int, unit: str | None) -> ast.expr:
        """Check a node that must give a truth value if `is_boolean`, and otherwise a number."""
        if depth > MAX_DEPTH:
            raise _GrammarError(f"is nested more than {MAX_DEPTH} deep: split it into several")
        checked = self._check(node, depth + 1, unit)
        if checked.is_boolean != is_boolean:
            found = "comparison" if checked.is_boolean else "number"
            wanted = "comparison" if is_boolean else "number"
            written = quoted(_as_written(node))
            raise _GrammarError(f"has the {found} {written} where a {wanted} belongs")
        return checked.node

    def _check(self, node: ast.expr, depth: int, unit: str | None) -> _Checked:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return _Checked(node, is_boolean=isinstance(number, bool))
            case ast.Tuple() if length := _pair_as_length(node):
                return _Checked(ast.Constant(length.amount), is_boolean=False)
            case ast.Name() | ast.Attribute():
                quantity: Any = self._quantity(node, unit)
                return _Checked(ast.Constant(quantity), quantity.name in BOOLEAN_QUANTITIES)
            case ast.BoolOp():
                operands = [self.expect(operand, True, depth, unit) for operand in node.values]
                return _Checked(ast.BoolOp(node.op, operands), is_boolean=True)
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd()):
                is_boolean = isinstance(node.op, ast.Not)
                operand = self.expect(node.operand, is_boolean, depth, unit)
                return _Checked(ast.UnaryOp(node.op, operand), is_boolean)
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                if isinstance(node.op, ast.Pow) and not _is_allowed_exponent(node.right):
                    raise _GrammarError(f"has a power that is not a plain number up to {MAX_POWER}")
                left, right = self._numbers([node.left, node.right], depth, unit)
                return _Checked(ast.BinOp(left, node.op, right), is_boolean=False)
            case ast.Compare() if all(type(operator) in COMPARISONS for operator in node.ops):
                sides = self._numbers([node.left, *node.comparators], depth, _unit_of(node))
                return _Checked(ast.Compare(sides[0], node.ops, sides[1:]), is_boolean=True)
            case ast.Call():
                if not _is_allowed_call(node):
                    raise _GrammarError(
                        "may call only abs(a), sqrt(a), log(a), min(a, b) and max(a, b)"
                    )
                arguments = self._numbers(node.args, depth, unit)
                return _Checked(ast.Call(node.func, arguments, []), is_boolean=False)
        raise _GrammarError(_OUTSIDE_GRAMMAR)

    def _numbers(self, nodes: list[ast.expr], depth: int, unit: str | None) -> list[ast.expr]:
        """Check nodes that must each give a number."""
        return [self.expect(node, False, depth, unit) for node in nodes]

    def _quantity(self, node: ast.expr, unit: str | None) -> Quantity:
        """The quantity that a name like `mean`, `before.mean` or `Volume.after.mean` means."""
        *prefixes, name = _dotted_parts(node)
        # A word in quotes is always a column, even if that is named like a side.
        unquoted = prefixes[1:] if _starts_in_quotes(node) else prefixes
        side = next((prefix for prefix in unquoted if prefix in SIDES), None)
        if side:
            prefixes.remove(side)
        part = None
        numbered = _PART.fullmatch(prefixes[-1]) if prefixes else None
        if numbered and ANY_PART in self.names:
            part = int(numbered["number"])
            prefixes.pop()
        if len(prefixes) > 1 or "" in prefixes:
            raise _GrammarError(_OUTSIDE_GRAMMAR)
        column = prefixes[0] if prefixes else None

        full_name = f"{side}.{name}" if side else name
        if full_name not in self.names:
            close = suggestion(full_name, self.names)
            raise _GrammarError(f"uses the unknown name {quoted(full_name)}{close}: {self.hint}")
        measures_time = name in ("duration", "slope") or name[0] == "t"
        return Quantity(name, column, side, unit if measures_time else None, part)


class _ConditionChecker(_Checker):
    """Takes each name for a column. One in quotes may hold anything."""

    def _check(self, node: ast.expr, depth: int, unit: str | None) -> _Checked:
        match node:
            case ast.Constant(value=bool() as flag):  # A column of flags is read as 1 and 0.
                return _Checked(ast.Constant(int(flag)), is_boolean=False)
            case ast.Name() | ast.Attribute() | ast.Constant(value=str()):
                name = ".".join(_dotted_parts(node))
                column: Any = Quantity("value", None if name == "value" else name)
                return _Checked(ast.Constant(column), is_boolean=False)
        return super()._check(node, depth, unit)


def _dotted_parts(node: ast.expr) -> list[str]:
    """The parts of a dotted name. The first may be in quotes, as a column's name may need."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    match node:
        case ast.Name(id=first) | ast.Constant(value=str() as first):
            return [first, *attributes]
    raise _GrammarError(_OUTSIDE_GRAMMAR)


def _starts_in_quotes(node: ast.expr) -> bool:
    return any(isinstance(inner, ast.Constant) for inner in ast.walk(node))


def _unit_of(comparison: ast.Compare) -> str | None:
    """The kind of the lengths in a comparison, "clock" or "rows", or None if it has none."""
    lengths = [_pair_as_length(node) for node in ast.walk(comparison)]
    kinds = {length.kind for length in lengths if length is not None}
    if len(kinds) > 1:
        raise _GrammarError("compares clock time with rows: use one of them")
    return kinds.pop() if kinds else None


def _is_allowed_call(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Name) or call.keywords:
        return False
    if call.func.id in UNARY_FUNCTIONS:
        return len(call.args) == 1
    return call.func.id in VARIADIC_FUNCTIONS and len(call.args) > 1


def _is_allowed_exponent(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    if not isinstance(node, ast.Constant):
        return False
    return isinstance(node.value, int | float) and node.value <= MAX_POWER
