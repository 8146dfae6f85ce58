"""Takes values from the page's requests, and words messages as the page names its fields."""

import re
from typing import Any, TypeAlias

from ..support.errors import ShapegrepError, quoted

# The JSON object of a request or of its answer.
Fields: TypeAlias = dict[str, Any]

# The label on the page of each option that has a field there.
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
    """A field that must be of some type. Nothing in a request is trusted to be so."""
    given = fields.get(name) if isinstance(fields, dict) else None
    if given is None:
        given = default
    if not isinstance(given, kind) or given is True:  # Python would take true for the number 1.
        raise ShapegrepError(f"`{name}` cannot be {quoted(given)}")
    return given


def text_in(fields: Any, name: str) -> str:
    """The text of a field, which is empty if the field is left out."""
    return str(field_of(fields, name, str, "").strip())


def number_in(fields: Any, name: str) -> float:
    number = field_of(fields, name, int | float)
    if not abs(number) < 1e300:  # JSON may also hold a whole number that is too large for a float.
        raise ShapegrepError(f"`{name}` must be a finite number")
    return float(number)


def ends_in(fields: Any) -> tuple[float, float]:
    """The places on the chart at which a stretch starts and stops."""
    return number_in(fields, "start"), number_in(fields, "stop")


def typed_number(fields: Any, name: str, kind: type[float] | type[int]) -> Any:
    """The number that a user has typed into a field, or None if it is empty."""
    text = text_in(fields, name)
    try:
        return kind(text) if text else None
    except ValueError:
        what = "a whole number" if kind is int else "a number"
        raise ShapegrepError(f"`{name}` must be {what}, not {quoted(text)}") from None


def for_the_page(message: str) -> str:
    """The message with each argument as its field's label, or as an option if it has no field."""

    def label(found: re.Match[str]) -> str:
        name = found[1]
        return f"“{_LABELS[name]}”" if name in _LABELS else f"--{name.replace('_', '-')}"

    return re.sub(r"`(\w+)`", label, message).replace("`", "")
