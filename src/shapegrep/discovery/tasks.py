"""Runs the search of each window length on a pool, and stops the others if one is interrupted."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from functools import partial
from typing import TypeVar

from ..support.pool import Pool

Result = TypeVar("Result")


class Cancellation:
    """Tells tasks that their results are no longer wanted.

    Unlike a `threading.Event`, it can be pickled. A task in another process gets a copy, and so
    runs to its end.
    """

    def __init__(self) -> None:
        self._is_cancelled = False

    def cancel(self) -> None:
        self._is_cancelled = True

    def check(self) -> None:
        """Raise if the search has been cancelled. A task calls this between batches of work."""
        if self._is_cancelled:
            raise CancelledError


@contextmanager
def running(
    tasks: Iterable[Callable[[Cancellation], Result]], pool: Pool, head_start: int
) -> Iterator[Iterator[Result]]:
    """Give the results of some tasks in order, and cancel any that still run after the `with`.

    Each task is taken from `tasks` only when it is about to start, so few are in memory at once.
    The `head_start` is that of `Pool.in_order`.
    """
    cancellation = Cancellation()
    calls = (partial(task, cancellation) for task in tasks)
    try:
        with closing(pool.in_order(calls, head_start)) as results:
            yield results
    finally:
        cancellation.cancel()
