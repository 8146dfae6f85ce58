"""Scans one source: cuts it into chunks, sends those to workers, and selects from what they find.

The scan may prune with a threshold that is only a *guess*. Whatever it selects at or above the
guess is still exactly the head of the answer. If that head is too short, a second pass searches
the rest of the series for the remaining matches.
"""

import math
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels.window_limits import SKIP_REASONS
from ..matchers.matcher import Matcher, Threshold
from ..model.conditions import Tally
from ..model.series import Array
from ..model.windows import END, NO_CANDIDATES, joined
from ..sources.axis import Axis
from ..sources.chunks import Chunk, cut, earliest_sample, reach_of
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from ..support.progress import Report, quietly
from ..support.rounding import TOLERANCE
from .coverage import Coverage
from .filters import Filters
from .places import barred_places
from .scanner import Candidates, Scanner
from .screening import screen_chunks
from .selector import Selector

# Work of under this share of a usual chunk stays on the calling thread, as threads start slowly.
_BRIEF_WORK = 0.02


class Selected(NamedTuple):
    """What a scan returns."""

    table: Array  # Disjoint windows, best first.
    skipped: Counter[str]  # How many windows could not be scored, by reason.
    tally: Tally  # What the prefilters and rules did.
    left_out: Array  # A table of the stretches that no window can reach.


def scan(
    scanner: Scanner,
    source: Source,
    top: int | None,
    min_score: float,
    pool: Pool,
    report: Report = quietly,
) -> Selected:
    """The best `top` disjoint windows of a source that reach `min_score`."""
    if top:
        top = min(top, source.axis.size)
    state = Scan(scanner, source, top, min_score, pool, report)
    return state.run(state.first_guess())


class _Pass(NamedTuple):
    """What one pass over the chunks came to."""

    table: Array  # The windows that it selected and that reach its guess.
    guess: float  # The highest guess that it pruned with.
    skipped: Counter[str]


@dataclass
class Scan:
    """The state of one call of `scan`."""

    scanner: Scanner
    source: Source
    top: int | None
    min_score: float
    pool: Pool
    report: Report = quietly
    _tally: Tally = field(default_factory=Tally)
    _coverage: Coverage = field(default_factory=Coverage)

    def first_guess(self) -> float:
        """A threshold to prune with from the start, if a lone matcher can find one quickly."""
        scanner = self.scanner
        is_plain = len(scanner.matchers) == 1 and not scanner.pinned_groups
        is_local = isinstance(self.source, MemorySource) and not self.pool.is_remote
        if not (self.top and is_plain and is_local):
            return -math.inf
        assert isinstance(self.source, MemorySource)
        return scanner.matchers[0].guess(self.source, self.top, self._trial)

    def _trial(self, part: MemorySource, matcher: Matcher, top: int, is_filtered: bool) -> Array:
        """A small scan, from which a matcher makes its guess."""
        filters = self.scanner.filters if is_filtered else (Filters(),)
        min_score = self.min_score if is_filtered else -math.inf
        scanner = Scanner((matcher,), filters, self.scanner.noise_floors)
        trial = Scan(scanner, part, min(top, part.axis.size), min_score, self.pool)
        return trial.run(guess=-math.inf).table

    def run(self, guess: float) -> Selected:
        chunks = self._chunks(guess)
        barred = self._barred()
        latest = self._one_pass(chunks, barred, NO_CANDIDATES, guess)
        found = latest.table
        # Later passes skip the same windows again, so only the first pass's counts are kept.
        counts = latest.skipped
        skipped = Counter({reason: counts[reason] for reason in SKIP_REASONS if counts[reason]})
        while len(found) != self.top and latest.guess > self.min_score:
            chunks = [chunk for chunk in chunks if not _is_covered(self.source.axis, chunk, found)]
            latest = self._one_pass(chunks, barred, found, -math.inf)
            found = joined([found, latest.table])
        return Selected(found, skipped, self._tally, self._coverage.left_out(self.source.bounds))

    def _chunks(self, guess: float) -> list[Chunk]:
        # With no guess, the first chunk is just large enough to give a threshold.
        enough_for_a_threshold = 2 * self.top if self.top and guess == -math.inf else math.inf
        at_the_end: list[Chunk] = []
        for group in self.scanner.pinned_groups:
            ending = self.scanner.plans[group.pinned[0]].query.ending
            assert ending is not None
            at_the_end += screen_chunks(self.source, group, ending)
        return cut(self.source.axis, self.scanner.groups, enough_for_a_threshold, at_the_end)

    def _barred(self) -> list[Array]:
        """For each pattern, a table of the stretches that its matches may not overlap."""
        queries = [plan.query for plan in self.scanner.plans]
        # The queries of one name share their examples, so the data is read once for all of them.
        by_name = {query.name: query for query in queries}
        places = {name: barred_places(query, self.source) for name, query in by_name.items()}
        return [places[query.name] for query in queries]

    def _one_pass(
        self, chunks: list[Chunk], barred: list[Array], found: Array, guess: float
    ) -> _Pass:
        """Select more windows, which overlap none of those that were `found` before."""
        groups = self.scanner.groups
        still_wanted = None if self.top is None else self.top - len(found)
        selector = Selector(still_wanted, self.min_score)
        # Under a long window nothing settles for a long time, so the short ones alone give a guess.
        short_selector = Selector(selector.top) if selector.top and len(groups) > 1 else None
        threshold = Threshold(max(selector.threshold, guess))
        upcoming = zip(chunks, _frontiers(self.source.axis, chunks), strict=False)
        progress = _Progress(self.report, sum(chunk.work for chunk in chunks))
        skipped = Counter[str]()

        taken = [joined([places, found]) for places in barred]
        results = self._send(chunks, threshold, taken, progress)
        try:
            for result in results:
                skipped.update(result.skipped)
                self._tally.add(result.tally)
                self._coverage.add(result.coverage)
                for table, (chunk, frontier) in zip(result.tables, upcoming, strict=False):
                    selector.add(table, frontier)
                    if short_selector and chunk.group is groups[0]:
                        short_selector.add(table, _frontier_in_group(self.source.axis, chunk))
                        guess = max(guess, short_selector.threshold)
                    selector.threshold = max(selector.threshold, guess)
                    threshold.score = selector.threshold
                    progress.done += chunk.work
                progress.show()
        finally:
            threshold.cancelled[0] = 1
            results.close()
        selected = selector.finish()
        return _Pass(selected[selected["score"] >= guess], guess, skipped)

    def _send(
        self, chunks: list[Chunk], threshold: Threshold, taken: list[Array], progress: "_Progress"
    ) -> Generator[Candidates, None, None]:
        """Have the workers find the chunks' candidates. The results come in the chunks' order."""
        needs_rows = any(
            filters.needs_rows or (filters.rules and self.source.head.others)
            for filters in self.scanner.filters
        )
        tasks = (
            partial(self.scanner.candidates, portion, read, threshold, taken, is_offline=True)
            for portion, read in self.source.portions(chunks, self.pool.is_remote, needs_rows)
        )
        pool = self.pool
        if progress.total < _BRIEF_WORK and not pool.executor:
            pool = Pool(1, is_inline=True)
        # Chunks that start before any threshold is known cost the most, so few start at first.
        head_start = 0 if threshold.score == -math.inf else pool.size - 1
        return pool.in_order(tasks, head_start, progress.show)


@dataclass
class _Progress:
    """How much of a pass's work is done."""

    report: Report
    total: float
    done: float = 0.0

    def show(self) -> None:
        self.report(min(self.done / self.total, 1.0))


def _frontiers(axis: Axis, chunks: list[Chunk]) -> list[int]:
    """For each chunk, the sample before which no window of any later chunk starts."""
    next_starts = [earliest_sample(axis, chunk) for chunk in chunks[1:]] + [END]
    frontiers: list[int] = np.minimum.accumulate(next_starts[::-1])[::-1].tolist()
    return frontiers


def _frontier_in_group(axis: Axis, chunk: Chunk) -> int:
    """The sample before which no window of a later chunk of the same length group starts."""
    if chunk.rows:
        return chunk.rows[1]
    return axis.samples_before(chunk.stop - reach_of(chunk.group.lengths[-1]) - TOLERANCE)


def _is_covered(axis: Axis, chunk: Chunk, taken: Array) -> bool:
    """Whether every window of the chunk would start inside one that is taken."""
    if chunk.rows:
        return False
    first = earliest_sample(axis, chunk)
    last = axis.samples_before(chunk.extent[1]) + axis.slack
    return bool(np.any((taken["first"] <= first) & (taken["last"] >= last)))
