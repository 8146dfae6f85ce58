"""The progress bars of long work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .errors import ShapegrepError, quoted

Report = Callable[[float], None]

_QUIET_SECONDS = 0.7


@contextmanager
def reporting(progress: bool | Report | None, name: str = "searching") -> Iterator[Report]:
    """A function to call with the share done. The bar appears once the work has proved slow."""
    if callable(progress):
        yield progress
        return
    if progress not in (None, True, False):
        raise ShapegrepError(
            f"`progress` must be True, False or a function, not {quoted(progress)}"
        )
    wanted = progress or (progress is None and on_a_terminal())
    shown_from = time.monotonic() + (0 if progress else _QUIET_SECONDS)
    with ExitStack() as cleanup:
        update: Report | None = None

        def report(done: float) -> None:
            nonlocal update
            if update is None and wanted and time.monotonic() >= shown_from:
                update = cleanup.enter_context(task(name))
            if update:
                update(done)

        yield report


def part_of(report: Report, before: float, size: float) -> Report:
    """The report of one part of the work, which has that `size` and comes after so much."""
    return lambda done: report(before + size * done)


def on_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class _Display:
    """The bars of all tasks under way, on any thread. It shows while there is one."""

    lock = threading.Lock()
    bars: Any = None


@contextmanager
def task(name: str, total: float | None = 1.0) -> Iterator[Report]:
    """Shows a bar, and gives the function that moves it. With no `total`, it only pulses."""
    from rich.console import Console
    from rich.progress import Progress

    with _Display.lock:
        if _Display.bars is None:
            console = Console(stderr=True)
            _Display.bars = Progress(
                console=console, transient=console.is_terminal, redirect_stdout=False
            )
            _Display.bars.start()
        bars, own = _Display.bars, _Display.bars.add_task(name, total=total)
    try:
        yield lambda done: bars.update(own, completed=done)
    finally:
        with _Display.lock:
            if len(bars.tasks) > 1:
                bars.remove_task(own)
            else:
                _Display.bars = None
                bars.stop()


def quietly(done: float) -> None:
    """A `Report` for work whose progress nobody follows."""
