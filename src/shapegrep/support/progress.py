"""Reports the progress of long work, to a user's function or as bars on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .errors import ShapegrepError, quoted

# A report is a function that the work calls with the share that it has done, from 0 to 1.
Report = Callable[[float], None]

# A bar that nobody asked for appears only once the work has taken this many seconds.
_QUIET_SECONDS = 0.7


@contextmanager
def reporting(progress: bool | Report | None, name: str = "searching") -> Iterator[Report]:
    """Provide the report that a public function's `progress` argument asks for.

    True shows a bar labelled `name`, and False shows none. None shows one on a terminal, once the
    work has proved slow. A function is used as the report itself.
    """
    if callable(progress):
        yield progress
        return
    if progress not in (None, True, False):
        raise ShapegrepError(
            f"`progress` must be True, False or a function, not {quoted(progress)}"
        )
    wants_bar = on_a_terminal() if progress is None else progress
    if not wants_bar:
        yield quietly
        return

    delay = _QUIET_SECONDS if progress is None else 0
    shown_from = time.monotonic() + delay
    with ExitStack() as cleanup:
        move_bar: Report | None = None

        def report(done: float) -> None:
            nonlocal move_bar
            if move_bar is None and time.monotonic() >= shown_from:
                move_bar = cleanup.enter_context(task(name))
            if move_bar is not None:
                move_bar(done)

        yield report


def quietly(done: float) -> None:
    """Ignore the share done. This is the report of work whose progress nobody follows."""


def part_of(report: Report, before: float, size: float) -> Report:
    """Make the report for one part of the work.

    The part is the share `size` of the whole, and starts when the share `before` is done.
    """
    return lambda done: report(before + size * done)


def on_a_terminal() -> bool:
    """Tell whether standard error, where the bars go, is a terminal."""
    return sys.stderr is not None and sys.stderr.isatty()


class _Display:
    """The one display that the tasks of all threads share. `bars` is None while there are none."""

    lock = threading.Lock()
    bars: Any = None


@contextmanager
def task(name: str, total: float | None = 1.0) -> Iterator[Report]:
    """Show a bar, and provide the report that moves it. With no `total`, the bar only pulses."""
    from rich.console import Console
    from rich.progress import Progress

    with _Display.lock:
        if _Display.bars is None:
            console = Console(stderr=True)
            _Display.bars = Progress(
                console=console, transient=console.is_terminal, redirect_stdout=False
            )
            _Display.bars.start()
        bars = _Display.bars
        task_id = bars.add_task(name, total=total)
    try:
        yield lambda done: bars.update(task_id, completed=done)
    finally:
        with _Display.lock:
            if len(bars.tasks) > 1:
                bars.remove_task(task_id)
            else:
                _Display.bars = None
                bars.stop()
