"""Lets Polars hold times whose zone is a fixed offset like +05:30, as Arrow and Parquet allow.

Polars refuses such a zone unless an environment variable is set, and that variable also changes
the user's own use of Polars. So it is set only once such a zone has been met, and only until the
reads that are under way have ended.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# While this environment variable is set, Polars accepts zones that it cannot parse.
_VARIABLE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


class _Override:
    """The state of our override of the environment variable, which all threads share."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open_scopes = 0
        self.is_active = False  # It stays False if the user has set the variable.

    def undo(self) -> None:
        if self.is_active:
            os.environ.pop(_VARIABLE, None)
            self.is_active = False


_override = _Override()


@contextmanager
def fixed_offset_scope() -> Iterator[None]:
    """Open a block within which `allow_fixed_offsets` may be called.

    The permission ends when no thread is in such a block any more.
    """
    # A fork within the block replaces the global, and the block must close on the one it opened.
    override = _override
    with override.lock:
        override.open_scopes += 1
    try:
        yield
    finally:
        with override.lock:
            override.open_scopes -= 1
            if override.open_scopes == 0:
                override.undo()


def allow_fixed_offsets() -> None:
    """Make Polars accept zones like +05:30 for the rest of the `fixed_offset_scope`."""
    with _override.lock:
        if _VARIABLE not in os.environ:
            os.environ[_VARIABLE] = "1"
            _override.is_active = True


def _after_fork() -> None:
    """Start afresh in a child, which inherits the lock but not the thread that may hold it."""
    global _override
    _override.undo()
    _override = _Override()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
