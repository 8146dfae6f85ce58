"""Quick copies of frozen dataclasses, for values that are made by the thousand."""

from collections.abc import Iterable
from typing import Any, TypeVar

Frozen = TypeVar("Frozen")


def changed(value: Frozen, pairs: Iterable[tuple[str, Any]] = (), **fields: Any) -> Frozen:
    """Copy a dataclass with new values for some fields, given as `pairs` or as keywords.

    This takes a fifth of the time of `dataclasses.replace`, because it skips the constructor. The
    original must have no cached properties, since the copy would inherit their stale values.
    """
    attributes = vars(value).copy()
    attributes.update(pairs, **fields)
    copy = object.__new__(type(value))
    object.__setattr__(copy, "__dict__", attributes)
    return copy
