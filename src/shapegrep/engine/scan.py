"""Runs a matcher over the chunks of a series, and selects from what the workers find."""

import math

import numpy as np

from ..kernels.windows import SKIP_REASONS, TOLERANCE
from ..progress import Report
from ..series import Array
from .chunks import Chunk, cut, earliest_sample, reach_of
from .places import rejected_places
from .plan import Plan
from .selector import END, NO_CANDIDATES, Selector, joined
from .tasks import Bar, Matcher, tasks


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
    sides = ([model.pattern for model in side] for side in (plan.like, plan.unlike))
    rejected = rejected_places(next(sides), next(sides), plan.stored or plan.series)
    while True:
        wanted = None if plan.top is None else plan.top - len(found)
        taken = joined([rejected, found])
        more, guess, counts = _one_pass(plan, matcher, chunks, wanted, taken, guess, report)
        found = joined([found, more[more["score"] >= guess]])
        if skipped is None:
            skipped = {reason: int(n) for reason, n in zip(SKIP_REASONS, counts, strict=True) if n}
        if len(found) == plan.top or guess <= plan.min_score:
            return found, skipped
        chunks = [chunk for chunk in chunks if not _is_covered(plan, chunk, found)]
        guess = -math.inf


def _one_pass(
    plan: Plan,
    matcher: Matcher,
    chunks: list[Chunk],
    wanted: int | None,
    taken: Array,
    guess: float,
    report: Report,
) -> tuple[Array, float, Array]:
    selector = Selector(wanted, plan.min_score)
    # Under a long window nothing settles for a long time, so the short ones alone give a guess.
    scout = Selector(wanted) if wanted and len(matcher.bands) > 1 else None
    bar = Bar(max(plan.min_score, guess))
    counts = np.zeros(len(SKIP_REASONS), np.int64)
    done, total = 0.0, sum(chunk.work for chunk in chunks)

    earliest = [earliest_sample(plan.axis, chunk) for chunk in chunks[1:]] + [END]
    upcoming = zip(chunks, np.minimum.accumulate(earliest[::-1])[::-1].tolist(), strict=False)

    def tick() -> None:
        report(min(done / total, 1.0))

    # Few at first: chunks that start before any bar is known cost the most.
    head_start = 0 if bar.score == -math.inf else plan.pool.size - 1
    results = plan.pool.in_order(tasks(plan, matcher, chunks, bar, taken), head_start, tick)
    try:
        for searched in results:
            counts += searched.skipped
            if plan.pool.is_remote:
                plan.tally.add(searched.counts)
            for table, (chunk, frontier) in zip(searched.tables, upcoming, strict=False):
                selector.add(table, frontier)
                if scout and chunk.band is matcher.bands[0]:
                    scout.add(table, _next_in_band(plan, chunk))
                    guess = max(guess, scout.bar)
                bar.score = selector.bar = max(selector.bar, guess)
                done += chunk.work
            tick()
    finally:
        bar.stop[0] = 1
        results.close()
    return selector.finish(), guess, counts


def _next_in_band(plan: Plan, chunk: Chunk) -> int:
    """No window of a later chunk of its band starts before this sample."""
    if chunk.rows:
        return chunk.rows[1]
    return plan.axis.samples_before(chunk.stop - reach_of(chunk.band.lengths[-1]) - TOLERANCE)


def _is_covered(plan: Plan, chunk: Chunk, taken: Array) -> bool:
    """Whether every window of the chunk would start inside one that is taken."""
    if chunk.rows:
        return False
    first = earliest_sample(plan.axis, chunk)
    last = plan.axis.samples_before(chunk.extent[1]) + plan.axis.slack
    return bool(np.any((taken["first"] <= first) & (taken["last"] >= last)))
