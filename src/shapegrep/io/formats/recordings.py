"""Chooses the adapter for an instrument's file."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ..options import Reading
from ..tables.table import Table

# This maps the name of a format in `signatures` to the function that reads it.
READERS: dict[str, Callable[[Path, Reading, ExitStack], Table]] = {}


def format_of(file: Path, start: bytes) -> str | None:
    """Return the key in `READERS` for a file with these first bytes, or None if it has none."""
    return None
