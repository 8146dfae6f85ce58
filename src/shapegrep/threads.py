"""How many threads to use, and running independent pieces of work on them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .errors import whole_number

MAX_WORKERS = 256

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def thread_count(workers: object) -> int:
    if workers is not None:
        return min(whole_number("workers", workers, 1), MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def each(work: Callable[[Piece], Result], pieces: Iterable[Piece], threads: int) -> list[Result]:
    """In order. An error or Ctrl-C drops the pieces that have not started."""
    pieces = list(pieces)
    if min(threads, len(pieces)) <= 1:
        return [work(piece) for piece in pieces]
    pool = ThreadPoolExecutor(threads, "shapegrep")
    try:
        return list(pool.map(work, pieces))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
