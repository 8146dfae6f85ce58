"""Lets Polars hold times whose zone is a fixed offset like +05:30, as Arrow and Parquet allow.

Polars refuses such a zone unless an environment variable is set, and that variable also changes
the user's own Polars. So it is set only once such a zone has been met, and only until the
readings that are under way have ended.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


class _Leniency:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.readings = 0
        self.is_ours = False  # Whether the variable was set here, and not by the user.

    def end(self) -> None:
        if self.is_ours:
            os.environ.pop(_VARIABLE, None)
            self.is_ours = False


_leniency = _Leniency()


def _after_fork() -> None:
    global _leniency
    _leniency.end()
    _leniency = _Leniency()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def one_reading() -> Iterator[None]:
    """The block within which `allow_fixed_offsets` may be called."""
    leniency = _leniency
    with leniency.lock:
        leniency.readings += 1
    try:
        yield
    finally:
        with leniency.lock:
            leniency.readings -= 1
            if not leniency.readings:
                leniency.end()


def allow_fixed_offsets() -> None:
    with _leniency.lock:
        if _VARIABLE not in os.environ:
            os.environ[_VARIABLE] = "1"
            _leniency.is_ours = True
