"""Runs a matcher over the chunks of a series, on a pool of threads."""

import math
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..kernels.windows import SKIP_REASONS, TOLERANCE, count_skipped
from ..progress import Report
from ..series import Array
from .chunks import Band, Chunk, Loaded, cut, load, reach_of
from .filtering import filtered
from .plan import Plan
from .selector import NO_CANDIDATES, Selector, clear_of, joined


@dataclass
class Bar:
    """What workers are told while they work."""

    score: float  # Windows that score less are not wanted.
    stop: Array = field(default_factory=lambda: np.zeros(1, np.int64))


class Matcher(Protocol):
    bands: list[Band]  # Shortest first.

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        """At least those of the chunk's candidates that reach the bar."""


def scan(
    plan: Plan, matcher: Matcher, report: Report, guess: float = -math.inf
) -> tuple[Array, dict[str, int]]:
    """The selected windows, best first, and the count of skipped ones by reason.

    A pass may prune with a bar that is only a `guess`. Whatever it selects at or above that bar
    is still exactly the head of the answer, so if the head is too short, another pass searches
    the rest of the series for the rest.
    """
    enough_for_a_bar = 2 * plan.top if plan.top and guess == -math.inf else math.inf
    chunks = cut(plan.axis, matcher.bands, first_windows=enough_for_a_bar)
    found, skipped = NO_CANDIDATES, None
    while True:
        more, guess, counts = _one_pass(plan, matcher, chunks, found, guess, report)
        found = joined([found, more[more["score"] >= guess]])
        if skipped is None:
            skipped = {reason: int(n) for reason, n in zip(SKIP_REASONS, counts, strict=True) if n}
        if len(found) == plan.top or guess <= plan.min_score:
            return found, skipped
        chunks = [chunk for chunk in chunks if not _is_covered(plan, chunk, found)]
        guess = -math.inf


def _one_pass(
    plan: Plan, matcher: Matcher, chunks: list[Chunk], taken: Array, guess: float, report: Report
) -> tuple[Array, float, Array]:
    wanted = None if plan.top is None else plan.top - len(taken)
    selector = Selector(wanted, plan.min_score)
    # Under a long window nothing settles for a long time, so the short ones alone give a guess.
    scout = Selector(wanted) if wanted and len(matcher.bands) > 1 else None
    bar = Bar(max(plan.min_score, guess))
    counts = np.zeros(len(SKIP_REASONS), np.int64)
    done, total = 0.0, sum(chunk.work for chunk in chunks)

    earliest = [chunk.extent[0] for chunk in chunks[1:]] + [math.inf]
    unseen_from = np.minimum.accumulate(earliest[::-1])[::-1][: len(chunks)]

    def search_chunk(chunk: Chunk) -> tuple[Array, Array]:
        loaded = load(plan.series.columns, plan.axis, plan.limits, chunk)
        table = matcher.candidates(chunk, loaded, bar) if len(loaded) > 1 else NO_CANDIDATES
        table = clear_of(table[table["score"] >= bar.score], taken)
        return filtered(plan, loaded, table, bar.stop), _skipped(plan, chunk, loaded)

    def tick() -> None:
        report(min(done / total, 1.0))

    with closing(_in_order(search_chunk, chunks, plan.workers, bar, tick)) as results:
        for chunk, unseen, (table, chunk_counts) in zip(chunks, unseen_from, results, strict=True):
            selector.add(table, plan.axis.samples_before(unseen - TOLERANCE))
            if scout and chunk.band is matcher.bands[0]:
                unseen = chunk.stop - reach_of(chunk.band.lengths[-1])
                scout.add(table, plan.axis.samples_before(unseen - TOLERANCE))
                guess = max(guess, scout.bar)
            bar.score = selector.bar = max(selector.bar, guess)
            counts += chunk_counts
            done += chunk.work
            tick()
    return selector.finish(), guess, counts


def _in_order(
    search_chunk: Callable[[Chunk], tuple[Array, Array]],
    chunks: list[Chunk],
    workers: int,
    bar: Bar,
    tick: Callable[[], None],
) -> Generator[tuple[Array, Array], None, None]:
    """The caller's thread only waits and merges, so it is free to take Ctrl-C."""
    pool = ThreadPoolExecutor(workers, "shapegrep")
    head_start = 0 if bar.score == -math.inf else workers - 1
    running: deque[Future[tuple[Array, Array]]] = deque()
    try:
        for index, chunk in enumerate(chunks):
            running.append(pool.submit(search_chunk, chunk))
            # Few at first: chunks that start before any bar is known cost the most.
            while running and (
                len(running) > min(head_start + index // 2, 2 * workers) or index + 1 == len(chunks)
            ):
                while not wait([running[0]], timeout=0.1).done:
                    tick()
                yield running.popleft().result()
    finally:
        bar.stop[0] = 1
        pool.shutdown(wait=False, cancel_futures=True)


def _is_covered(plan: Plan, chunk: Chunk, taken: Array) -> bool:
    """Whether every window of the chunk would start inside one that is taken."""
    first = plan.axis.samples_before(chunk.extent[0] - TOLERANCE)
    last = plan.axis.samples_before(chunk.extent[1])
    return bool(np.any((taken["first"] <= first) & (taken["last"] >= last)))


def _skipped(plan: Plan, chunk: Chunk, loaded: Loaded) -> Array:
    lengths = chunk.band.lengths
    counts = np.zeros(len(SKIP_REASONS), np.int64)
    first = int(loaded.samples_before(np.array(chunk.start)))
    stops = loaded.samples_before(np.minimum(chunk.stop, plan.axis.extent - lengths + TOLERANCE))
    skip_flat = plan.method.normalize != "none"
    count_skipped(loaded.stretch, plan.limits, lengths, first, stops, skip_flat, counts)
    return counts
