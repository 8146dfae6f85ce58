"""The error that bad input raises, phrases for its messages, and checks of plain arguments.

A message puts an argument's name in backticks, and the command line replaces it with its option.
"""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real

from .addresses import without_password


class ShapegrepError(ValueError):
    """The error for bad input. Its message is one line that names the cause and the remedy.

    Example:
        >>> import shapegrep as sg
        >>> try:
        ...     sg.read("absent.csv")
        ... except sg.ShapegrepError as error:
        ...     print(error)
        cannot read 'absent.csv': No such file or directory
    """


class SeveralSeries(ShapegrepError):
    """A table was read as one series, but holds several. Its `columns` tell them apart."""

    def __init__(self, message: str, columns: list[str] | None = None) -> None:
        super().__init__(message)
        self.columns = columns or []


def quoted(value: object) -> str:
    """Write a user's value for a message: short, with no password and no control characters."""
    text = repr(without_password(value)) if type(value) is str else without_password(repr(value))
    text = text.replace("\n", " ")
    if len(text) <= 80:
        return text
    return f"{text[:38]}…{text[-38:]}"


def in_file(name: str, error: ShapegrepError, path: str | None = None) -> str:
    """Put a file's name before an error's message, unless that already names the `path` read."""
    message = str(error)
    if quoted(path or name) in message:
        return message
    return f"{quoted(name)}: {message}"


def listed(values: Iterable[object]) -> str:
    """Quote the first dozen values, and say how many more there are."""
    texts = [quoted(value) for value in values]
    shown = texts[:12]
    listing = ", ".join(shown)
    if len(shown) < len(texts):
        listing += f" and {len(texts) - len(shown)} more"
    return listing


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 row" and "1,200 rows"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return " (did you mean ...?)" if a choice is spelled much like `name`, or else ""."""
    closest = get_close_matches(name, list(choices), n=1)
    if not closest:
        return ""
    return f" (did you mean {quoted(closest[0])}?)"


def whole_number(name: str, value: object, least: int) -> int:
    """Return the argument called `name` as an int. Raises unless it is one of `least` or more."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ShapegrepError(
            f"`{name}` must be a whole number, {least} or more, not {quoted(value)}"
        )
    return int(value)


def number_within(name: str, value: object, least: float, most: float) -> float:
    """Return the argument called `name` as a float. Raises unless it is in the closed range."""
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        allowed = f"up to {most:g}" if math.isinf(least) else f"from {least:g} to {most:g}"
        raise ShapegrepError(f"`{name}` must be a number {allowed}, not {quoted(value)}")
    return float(value)


def one_of(name: str, value: object, choices: Iterable[str]) -> None:
    """Raise unless the argument called `name` is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ShapegrepError(f"`{name}` must be one of {listed(choices)}, not {quoted(value)}")


def known_keywords(
    given: Iterable[str], known: Collection[str], others: Iterable[str] = ()
) -> None:
    """Raise if a given keyword is not `known`.

    The `others` are keywords that the caller has already taken out. They only serve to suggest
    what a misspelling meant.
    """
    for name in given:
        if name not in known:
            hint = suggestion(name, [*known, *others])
            raise ShapegrepError(f"there is no keyword {quoted(name)}{hint}")
