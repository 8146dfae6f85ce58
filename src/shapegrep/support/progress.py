"""The progress bar of a long search."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .errors import ShapegrepError, quoted

Report = Callable[[float], None]

_QUIET_SECONDS = 0.7


@contextmanager
def reporting(progress: bool | Report | None) -> Iterator[Report]:
    """A function to call with the share done. The bar appears once the work has proved slow."""
    if callable(progress):
        yield progress
        return
    if progress not in (None, True, False):
        raise ShapegrepError(
            f"`progress` must be True, False or a function, not {quoted(progress)}"
        )
    wanted = progress or (progress is None and sys.stderr is not None and sys.stderr.isatty())
    shown_from = time.monotonic() + (0 if progress else _QUIET_SECONDS)
    with ExitStack() as cleanup:
        update: Report | None = None

        def report(done: float) -> None:
            nonlocal update
            if update is None and wanted and time.monotonic() >= shown_from:
                update = cleanup.enter_context(_bar())
            if update:
                update(done)

        yield report


@contextmanager
def _bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("searching", total=1.0)
        yield lambda done: bar.update(task, completed=done)


def quietly(done: float) -> None:
    """A `Report` for work whose progress nobody follows."""
