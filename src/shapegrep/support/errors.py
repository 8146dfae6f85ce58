"""The error that bad input raises, and checks of plain arguments.

Messages put an argument's name in backticks, which the command line turns into its option.
"""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class ShapegrepError(ValueError):
    """Bad input. The message is one line that names the cause and the way out."""


class SeveralSeries(ShapegrepError):
    """A table was read as one series, but its `columns` tell several apart."""

    def __init__(self, message: str, columns: list[str] | None = None) -> None:
        super().__init__(message)
        self.columns = columns or []


def quoted(value: object) -> str:
    """A user's value, short and with control characters spelled out."""
    text = repr(value).replace("\n", " ")
    return text if len(text) <= 80 else f"{text[:38]}…{text[-38:]}"


def in_file(name: str, error: ShapegrepError, path: str | None = None) -> str:
    """The error's message, after the file's name unless it already has the `path` that was read."""
    return str(error) if quoted(path or name) in str(error) else f"{quoted(name)}: {error}"


def listed(values: Iterable[object]) -> str:
    texts = [quoted(value) for value in values]
    return ", ".join(texts[:12]) + (f" and {len(texts) - 12} more" if len(texts) > 12 else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(name: str, choices: Iterable[str]) -> str:
    close = get_close_matches(name, list(choices), n=1)
    return f" (did you mean {quoted(close[0])}?)" if close else ""


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ShapegrepError(
            f"`{name}` must be a whole number, {least} or more, not {quoted(value)}"
        )
    return int(value)


def number_within(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"up to {most:g}" if math.isinf(least) else f"from {least:g} to {most:g}"
        raise ShapegrepError(f"`{name}` must be a number {span}, not {quoted(value)}")
    return float(value)


def one_of(name: str, value: object, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ShapegrepError(f"`{name}` must be one of {listed(choices)}, not {quoted(value)}")


def known_keywords(
    given: Iterable[str], known: Collection[str], others: Iterable[str] = ()
) -> None:
    """Refuse a keyword that is not `known`. It may be a misspelling of one of the `others`."""
    for name in given:
        if name not in known:
            raise ShapegrepError(
                f"there is no keyword {quoted(name)}{suggestion(name, [*known, *others])}"
            )
