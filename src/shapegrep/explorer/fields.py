"""Takes values from the page's requests, and words messages as the page names its fields."""

import re
from typing import Any

from ..support.errors import ShapegrepError, quoted

Fields = dict[str, Any]

_LABELS = {
    "duration": "Shortest or Longest",
    "min_score": "Minimum score",
    "top": "At most",
    "rules": "Rules",
    "method": "Method",
    "since": "From",
    "until": "To",
    "ending": "Ending now",
    "log": "Log scale",
    "horizon": "The next",
    "percent": "in percent",
    "name": "name",
}


def field_of(fields: Any, name: str, kind: Any, default: Any = None) -> Any:
    given = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(given := default if given is None else given, kind) or given is True:
        raise ShapegrepError(f"`{name}` cannot be {quoted(given)}")
    return given


def text_in(fields: Any, name: str) -> str:
    return str(field_of(fields, name, str, "").strip())


def number_in(fields: Any, name: str) -> float:
    number = field_of(fields, name, int | float)
    if not abs(number) < 1e300:
        raise ShapegrepError(f"`{name}` must be a finite number")
    return float(number)


def typed_number(fields: Any, name: str, kind: type[float] | type[int]) -> Any:
    text = text_in(fields, name)
    try:
        return kind(text) if text else None
    except ValueError:
        what = "a whole number" if kind is int else "a number"
        raise ShapegrepError(f"`{name}` must be {what}, not {quoted(text)}") from None


def for_the_page(message: str) -> str:
    """The message with each argument as its field's label, or as an option if it has no field."""

    def label(name: re.Match[str]) -> str:
        return f"“{_LABELS[name[1]]}”" if name[1] in _LABELS else f"--{name[1].replace('_', '-')}"

    message = re.sub(r"pattern 'pattern-(\d)'", r"pattern \1", message)
    return re.sub(r"`(\w+)`", label, message).replace("`", "")
