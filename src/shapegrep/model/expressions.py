"""Conditions like `p3 > p1 and t1 < 20min`, checked against a small grammar and never executed."""

import ast
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..support.errors import ShapegrepError, quoted, suggestion
from .durations import unit_seconds
from .evaluation import ARITHMETIC, COMPARISONS, OF_ONE, OF_SEVERAL, Columns, verdicts
from .series import Array

MAX_LENGTH = 2000
MAX_DEPTH = 40
MAX_POWER = 10

TRUTHS = ("rising", "falling")
BEFORE = "before."  # Starts the name of a quantity of the stretch before the window.
_TEXT_OR_LENGTH = re.compile(
    r"""("[^"]*"|'[^']*')|(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d_]+)\b"""
)
_GRAMMAR = "may hold only names, numbers, + - * / **, comparisons, and, or, not"


class Quantity(NamedTuple):
    """Something that an expression asks of a window."""

    name: str
    column: str | None = None  # None for the values that are searched.
    is_before: bool = False
    unit: str | None = None  # Of time: "clock" or "rows". By default, that of the lengths.

    @property
    def needs_corners(self) -> bool:
        return self.name == "rho" or self.name[1:].isdigit()

    @property
    def is_of_values(self) -> bool:
        """Whether it differs from channel to channel."""
        return self.name not in ("duration", "count", "score", "rho") and self.name[0] != "t"


class _Refused(Exception):
    """Why an expression is outside the grammar."""


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr  # Each leaf is a constant: a number or a `Quantity`.

    @cached_property
    def quantities(self) -> frozenset[Quantity]:
        leaves: list[Any] = [n.value for n in ast.walk(self.tree) if isinstance(n, ast.Constant)]
        return frozenset(leaf for leaf in leaves if isinstance(leaf, Quantity))

    @property
    def looks_back(self) -> bool:
        return any(one.is_before for one in self.quantities)

    def __call__(self, columns: Columns) -> Array:
        with np.errstate(all="ignore"):
            return verdicts(self.tree, columns)


def parse(
    argument: str, text: str, names: Collection[str], hint: str, is_condition: bool = True
) -> Expression:
    """Parse an expression, and refuse anything in it that is not arithmetic or logic.

    `names` are the quantities that it may use, and `hint` tells a user what they are.
    Unless it `is_condition`, it must give a number.
    """
    example = "last > first and var > 2" if is_condition else "t3 - t2"
    try:
        if len(text) > MAX_LENGTH:
            raise _Refused(f"is longer than {MAX_LENGTH} characters: split it into several")
        try:
            with warnings.catch_warnings(action="ignore"):
                source = _TEXT_OR_LENGTH.sub(_as_python, text.strip())
                tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise _Refused(f"is not an expression: write it like '{example}'") from None
        return Expression(text, _Checker(names, hint).expect(is_condition, tree, 0, None))
    except _Refused as refusal:
        raise ShapegrepError(f"`{argument}` {quoted(text)} {refusal}") from None


def _as_python(found: re.Match[str]) -> str:
    """Python has no literal like 20min, so a length becomes the pair (20, b"min")."""
    _, amount, unit = found.groups()
    if unit == "M":
        raise _Refused(f"has {amount}M, which could be minutes or months: write min or mo")
    is_length = unit and (unit_seconds(unit) or unit in ("row", "rows"))
    return f"({float(amount)!r}, {unit.encode()!r})" if is_length else found[0]


def _length(node: ast.AST) -> tuple[float, str] | None:
    """The amount and the kind of a length, if the node is one. Clock time is in seconds."""
    match node:
        case ast.Tuple(elts=[ast.Constant(float() as amount), ast.Constant(bytes() as unit)]):
            seconds = unit_seconds(unit.decode(errors="replace"))
            if amount < 1e299 and (seconds or unit in (b"row", b"rows")):
                return (amount * seconds, "clock") if seconds else (amount, "rows")
    return None


@dataclass(frozen=True)
class _Checker:
    names: Collection[str]
    hint: str

    def expect(self, truth: bool, node: ast.expr, depth: int, unit: str | None) -> ast.expr:
        """The node, with constants for its leaves."""
        if depth > MAX_DEPTH:
            raise _Refused(f"is nested more than {MAX_DEPTH} deep: split it into several")
        is_truth, checked = self._checked(node, depth + 1, unit)
        if is_truth != truth:
            found, wanted = ("number", "comparison") if truth else ("comparison", "number")
            written = re.sub(r"\(([\d.e+-]+?)(?:\.0)?, b'(\w+)'\)", r"\1\2", ast.unparse(node))
            raise _Refused(f"has the {found} {quoted(written)} where a {wanted} belongs")
        return checked

    def _checked(self, node: ast.expr, depth: int, unit: str | None) -> tuple[bool, ast.expr]:
        """Whether it is a truth, and the node as it is evaluated."""

        def each(truth: bool, *parts: ast.expr) -> list[ast.expr]:
            return [self.expect(truth, part, depth, unit) for part in parts]

        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return isinstance(number, bool), node
            case ast.Tuple() if length := _length(node):
                return False, ast.Constant(length[0])
            case ast.Name() | ast.Attribute():
                quantity: Any = self._quantity(_words(node), unit)
                return quantity.name in TRUTHS, ast.Constant(quantity)
            case ast.BoolOp():
                return True, ast.BoolOp(node.op, each(True, *node.values))
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd() as sign):
                is_not = isinstance(sign, ast.Not)
                return is_not, ast.UnaryOp(sign, *each(is_not, node.operand))
            case ast.BinOp(op=operator) if type(operator) in ARITHMETIC:
                if isinstance(operator, ast.Pow) and not _is_small_number(node.right):
                    raise _Refused(f"has a power that is not a plain number up to {MAX_POWER}")
                left, right = each(False, node.left, node.right)
                return False, ast.BinOp(left, operator, right)
            case ast.Compare(ops=operators) if all(type(op) in COMPARISONS for op in operators):
                unit = _unit_of(node)
                left, *others = each(False, node.left, *node.comparators)
                return True, ast.Compare(left, operators, others)
            case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]) if (
                name in OF_ONE and len(parts) == 1
            ) or (name in OF_SEVERAL and len(parts) > 1):
                return False, ast.Call(node.func, each(False, *parts), [])
            case ast.Call():
                raise _Refused("may call only abs(a), sqrt(a), log(a), min(a, b) and max(a, b)")
        raise _Refused(_GRAMMAR)

    def _quantity(self, words: list[str], unit: str | None) -> Quantity:
        """What a name like `mean`, `before.mean` or `Volume.before.mean` stands for."""
        *owners, name = words
        if is_before := "before" in owners:
            owners.remove("before")
        if owners[1:] or not all(owners):
            raise _Refused(_GRAMMAR)
        if (own := BEFORE * is_before + name) not in self.names:
            self._refuse_unknown(own)
        is_timed = name in ("duration", "slope") or name[0] == "t"
        return Quantity(name, owners[0] if owners else None, is_before, unit if is_timed else None)

    def _refuse_unknown(self, name: str) -> NoReturn:
        close = suggestion(name, self.names)
        raise _Refused(f"uses the unknown name {quoted(name)}{close}: {self.hint}")


def _words(node: ast.expr) -> list[str]:
    """The parts of a dotted name. The first may be in quotes."""
    words: list[str] = []
    while isinstance(node, ast.Attribute):
        words, node = [node.attr, *words], node.value
    match node:
        case ast.Name(id=first) | ast.Constant(value=str() as first):
            return [first, *words]
    raise _Refused(_GRAMMAR)


def _unit_of(comparison: ast.Compare) -> str | None:
    """The kind of the lengths in a comparison, in which its other times are then measured."""
    kinds = {length[1] for node in ast.walk(comparison) if (length := _length(node))}
    if len(kinds) > 1:
        raise _Refused("compares clock time with rows: use one of them")
    return kinds.pop() if kinds else None


def _is_small_number(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node = node.operand
    value = node.value if isinstance(node, ast.Constant) else None
    return isinstance(value, int | float) and value <= MAX_POWER
