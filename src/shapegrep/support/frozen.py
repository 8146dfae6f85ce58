"""Quick copies of frozen dataclasses, for values that are made by the thousand."""

from collections.abc import Iterable
from typing import Any, TypeVar

Frozen = TypeVar("Frozen")


def changed(value: Frozen, pairs: Iterable[tuple[str, Any]] = (), **fields: Any) -> Frozen:
    """As `dataclasses.replace`, in a fifth of the time. The value must have cached nothing."""
    copy = object.__new__(type(value))
    own = vars(value).copy()
    own.update(pairs, **fields)
    object.__setattr__(copy, "__dict__", own)
    return copy
