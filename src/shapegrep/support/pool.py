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

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# A pool starts at most this many threads, however many workers are asked for.
_MAX_THREADS = 256


def thread_count(workers: object) -> int:
    """Return the number of threads for a `workers` argument. None means one for each core."""
    wanted = _usable_cores() if workers is None else whole_number("workers", workers, 1)
    return min(wanted, _MAX_THREADS)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Pool:
    """Says where work runs. A pool holds no threads between its calls.

    Attributes:
        size: How many pieces of work can run at once.
        executor: The user's executor, or None to start threads as they are needed.
        is_inline: Whether `in_order` runs its calls on the caller's thread. That suits brief work
            that is on a worker's thread already.
    """

    size: int
    executor: Executor | None = None
    is_inline: bool = False

    @classmethod
    def of(cls, workers: object, executor: Any = None) -> "Pool":
        """Make the pool that a public function's `workers` and `executor` ask for."""
        if executor is None:
            return cls(thread_count(workers))

        capacity = getattr(executor, "_max_workers", None)
        is_dask_client = hasattr(executor, "get_executor")
        if is_dask_client:
            capacity = sum(executor.nthreads().values())
            executor = executor.get_executor(pure=False)
        if not isinstance(executor, Executor):
            raise ShapegrepError(
                "`executor` must be a dask.distributed.Client or a concurrent.futures.Executor, "
                f"not {quoted(executor)}"
            )
        if workers is not None:
            return cls(whole_number("workers", workers, 1), executor)
        return cls(capacity or thread_count(None), executor)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        """Unpickle as a single thread, which is all that a piece of work has on a remote worker."""
        return Pool, (1,)

    @property
    def is_remote(self) -> bool:
        """Whether work is pickled, and so sees no change that is made after it is submitted."""
        return self.executor is not None and not isinstance(self.executor, ThreadPoolExecutor)

    def in_order(
        self,
        calls: Iterable[Callable[[], Result]],
        head_start: int,
        tick: Callable[[], None] = lambda: None,
    ) -> Generator[Result, None, None]:
        """Run the calls concurrently, and yield their results in the order of the calls.

        A call is drawn from `calls` only when it is about to start, so it can depend on earlier
        results. The caller's thread only waits, which leaves it free to take Ctrl-C.

        Args:
            calls: The pieces of work.
            head_start: How many calls may at first run ahead of the one whose result is due. The
                number grows by one for every two calls, up to twice the pool's size.
            tick: A function to call ten times a second while a result is awaited.
        """
        if self.is_inline:
            for call in calls:
                yield call()
            return

        executor = self.executor or ThreadPoolExecutor(self.size, "shapegrep")
        running: deque[Future[Result]] = deque()

        def next_result() -> Result:
            while not wait([running[0]], timeout=0.1).done:
                tick()
            return running.popleft().result()

        try:
            for index, call in enumerate(calls):
                if self.is_remote:
                    running.append(_submit_pickled(executor, call))
                else:
                    running.append(executor.submit(call))
                most_ahead = min(head_start + index // 2, 2 * self.size)
                while len(running) > most_ahead:
                    yield next_result()
            while running:
                yield next_result()
        finally:
            for future in running:
                future.cancel()
            if self.executor is None:
                executor.shutdown(wait=False)

    def each(self, work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
        """Apply `work` to all the pieces, and return the results in their order."""
        pieces = list(pieces)
        threads_cannot_help = self.size <= 1 or len(pieces) <= 1
        if self.executor is None and threads_cannot_help:
            return [work(piece) for piece in pieces]
        calls = (partial(work, piece) for piece in pieces)
        return list(self.in_order(calls, head_start=2 * self.size))


def read_ahead(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Yield the pieces, making each on another thread while the caller works on the one before."""
    remaining = iter(pieces)

    def take_next() -> list[Piece]:
        """Return the next piece in a list, which is empty when none is left."""
        return list(islice(remaining, 1))

    with ThreadPoolExecutor(1, "shapegrep") as executor:
        pending = executor.submit(take_next)
        while ready := pending.result():
            pending = executor.submit(take_next)
            yield from ready


def _submit_pickled(executor: Executor, call: Callable[[], Result]) -> Future[Result]:
    import cloudpickle  # Unlike pickle, cloudpickle takes a rule that is a lambda.

    try:
        pickled = cloudpickle.dumps(call)
    except (TypeError, pickle.PicklingError) as error:
        raise ShapegrepError(f"a function cannot be sent to the `executor`: {error}") from None
    with warnings.catch_warnings():
        # Dask warns of large tasks, but data that is in memory has to travel with its task.
        warnings.filterwarnings("ignore", "Sending large graph")
        return executor.submit(_run_pickled, pickled)


def _run_pickled(pickled: bytes) -> Any:
    call = pickle.loads(pickled)
    return call()
