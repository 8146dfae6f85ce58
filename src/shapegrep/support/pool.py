"""Runs independent pieces of work, on our own threads or on a user's executor."""

import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from .errors import ShapegrepError, quoted, whole_number

MAX_THREADS = 256

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def thread_count(workers: object) -> int:
    if workers is not None:
        return min(whole_number("workers", workers, 1), MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@dataclass(frozen=True)
class Pool:
    size: int  # How many pieces can run at once.
    executor: Executor | None = None
    is_inline: bool = False  # For brief work that is on a worker's thread already.

    @classmethod
    def of(cls, workers: object, executor: Any = None) -> "Pool":
        if executor is None:
            return cls(thread_count(workers))
        size = getattr(executor, "_max_workers", None)
        if hasattr(executor, "get_executor"):  # A Dask client.
            size, executor = sum(executor.nthreads().values()), executor.get_executor(pure=False)
        if not isinstance(executor, Executor):
            raise ShapegrepError(
                "`executor` must be a dask.distributed.Client or a concurrent.futures.Executor, "
                f"not {quoted(executor)}"
            )
        size = (
            size or thread_count(None) if workers is None else whole_number("workers", workers, 1)
        )
        return cls(size, executor)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Pool, (1,)  # A piece that is sent away has one of its worker's threads.

    @property
    def is_remote(self) -> bool:
        """Whether work is pickled, and so sees no later change."""
        return self.executor is not None and not isinstance(self.executor, ThreadPoolExecutor)

    def in_order(
        self,
        calls: Iterable[Callable[[], Result]],
        head_start: int,
        tick: Callable[[], None] = lambda: None,
    ) -> Generator[Result, None, None]:
        """Takes each call only when it is about to start, and lets more run ahead as it goes.

        The caller's thread only waits, so it is free to take Ctrl-C.
        """
        if self.is_inline:
            yield from (call() for call in calls)
            return
        executor = self.executor or ThreadPoolExecutor(self.size, "shapegrep")
        running: deque[Future[Result]] = deque()

        def next_result() -> Result:
            while not wait([running[0]], timeout=0.1).done:
                tick()
            return running.popleft().result()

        try:
            for index, call in enumerate(calls):
                running.append(_send(executor, call) if self.is_remote else executor.submit(call))
                while len(running) > min(head_start + index // 2, 2 * self.size):
                    yield next_result()
            while running:
                yield next_result()
        finally:
            for future in running:
                future.cancel()
            if self.executor is None:
                executor.shutdown(wait=False)

    def each(self, work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
        pieces = list(pieces)
        if self.executor is None and min(self.size, len(pieces)) <= 1:
            return [work(piece) for piece in pieces]
        return list(self.in_order((partial(work, piece) for piece in pieces), 2 * self.size))


def read_ahead(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The pieces, each made on another thread while the caller works on the one before."""
    source = iter(pieces)
    with ThreadPoolExecutor(1, "shapegrep") as executor:
        coming = executor.submit(list, islice(source, 1))
        while ready := coming.result():
            coming = executor.submit(list, islice(source, 1))
            yield from ready


def _send(executor: Executor, call: Callable[[], Result]) -> Future[Result]:
    import cloudpickle  # Unlike pickle, it takes a rule that is a lambda.

    try:
        pickled = cloudpickle.dumps(call)
    except (TypeError, pickle.PicklingError) as error:
        raise ShapegrepError(f"a function cannot be sent to the `executor`: {error}") from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Data in memory has to travel.
        return executor.submit(_call, pickled)


def _call(pickled: bytes) -> Any:
    return pickle.loads(pickled)()
