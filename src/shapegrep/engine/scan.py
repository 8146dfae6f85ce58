"""Runs a matcher over the chunks of one source, and selects from what the workers find."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..constants import LONGEST_PROBE, TOLERANCE
from ..kernels.windows import SKIP_REASONS, count_skipped
from ..matchers.choice import matcher_for
from ..matchers.matcher import Matcher, Threshold
from ..model.conditions import Tally
from ..model.series import Array
from ..model.windows import END, NO_CANDIDATES, clear_of, joined, shifted
from ..scoring.plan import Plan
from ..sources.axis import Axis
from ..sources.background import usual_moves
from ..sources.blocks import NO_MOVES
from ..sources.chunks import Chunk, LengthGroup, cut, earliest_sample, reach_of
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from ..support.progress import Report, quietly
from .coverage import Coverage
from .filters import Filters
from .places import rejected_places
from .selector import Selector

_BRIEF_WORK = 0.02  # In chunks.


class Candidates(NamedTuple):
    """What a worker returns for some chunks."""

    tables: list[Array]  # The candidates of each chunk.
    skipped: Counter[str]
    tally: Tally
    coverage: Coverage


class Selected(NamedTuple):
    """What a scan returns."""

    table: Array  # Disjoint windows, best first.
    skipped: Counter[str]
    tally: Tally
    left_out: Array  # A table of the stretches that no window can reach.


@dataclass(frozen=True)
class Scanner:
    """A matcher and filters for each pattern. It can scan any source whose axis fits the plans."""

    matchers: tuple[Matcher, ...]
    filters: tuple[Filters, ...]
    moves: Array = field(default_factory=lambda: NO_MOVES)  # The background, once it is fitted.

    @classmethod
    def of(cls, *plans: Plan) -> "Scanner":
        filters = tuple(Filters.of(plan.query, plan.shape) for plan in plans)
        return cls(tuple(map(matcher_for, plans)), filters)

    @cached_property
    def groups(self) -> list[LengthGroup]:
        """The length groups of every pattern."""
        matchers = enumerate(self.matchers)
        return [replace(group, pattern=index) for index, one in matchers for group in one.groups]

    def fitted(self, source: Source) -> "Scanner":
        """The scanner with the source's background, if a score needs one."""
        longest = [one.plan.longest for one in self.matchers if one.plan.charges_prominence]
        return (
            replace(self, moves=usual_moves(source, LONGEST_PROBE * max(longest)))
            if longest
            else self
        )

    def scan(
        self,
        source: Source,
        top: int | None,
        min_score: float,
        pool: Pool,
        report: Report = quietly,
        guess: float | None = None,
    ) -> Selected:
        """The best `top` disjoint windows that reach `min_score`.

        A pass may prune with a threshold that is only a `guess`, by default the matcher's. Whatever
        it selects at or above that is still exactly the head of the answer, so if the head is too
        short, another pass searches the rest of the series for the rest.
        """
        top = top and min(top, source.axis.size)
        guess = self._guess(source, top, min_score, pool) if guess is None else guess
        enough_for_a_threshold = 2 * top if top and guess == -math.inf else math.inf
        chunks = cut(source.axis, self.groups, enough_for_a_threshold)
        queries = [matcher.plan.query for matcher in self.matchers]
        rejected = [rejected_places(query.like, query.unlike, source) for query in queries]
        found, skipped, tally, coverage = NO_CANDIDATES, None, Tally(), Coverage()
        while True:
            selector = Selector(top and top - len(found), min_score)
            taken = [joined([own, found]) for own in rejected]
            guess, counts = self._one_pass(
                source, chunks, selector, taken, guess, tally, coverage, pool, report
            )
            more, skipped = selector.finish(), counts if skipped is None else skipped
            found = joined([found, more[more["score"] >= guess]])
            if len(found) == top or guess <= min_score:
                return Selected(
                    found,
                    Counter({why: skipped[why] for why in SKIP_REASONS if skipped[why]}),
                    tally,
                    coverage.left_out(source.bounds),
                )
            chunks = [chunk for chunk in chunks if not _is_covered(source.axis, chunk, found)]
            guess = -math.inf

    def _guess(self, source: Source, top: int | None, min_score: float, pool: Pool) -> float:
        if not top or pool.is_remote or self.matchers[1:] or not isinstance(source, MemorySource):
            return -math.inf

        def trial(part: MemorySource, matcher: Matcher, top: int, is_filtered: bool) -> Array:
            filters, least = (self.filters, min_score) if is_filtered else ((Filters(),), -math.inf)
            scanner = Scanner((matcher,), filters, self.moves)
            return scanner.scan(part, top, least, pool, guess=-math.inf).table

        return self.matchers[0].guess(source, top, trial)

    def _one_pass(
        self,
        source: Source,
        chunks: list[Chunk],
        selector: Selector,
        taken: list[Array],
        guess: float,
        tally: Tally,
        coverage: Coverage,
        pool: Pool,
        report: Report,
    ) -> tuple[float, Counter[str]]:
        """Feed the selector. Returns the highest guess that was used, and what was skipped."""
        groups, axis = self.groups, source.axis
        # Under a long window nothing settles for a long time, so the short ones alone give a guess.
        short_ones = Selector(selector.top) if selector.top and len(groups) > 1 else None
        threshold, skipped = Threshold(max(selector.threshold, guess)), Counter[str]()
        done, total = 0.0, sum(chunk.work for chunk in chunks)
        earliest = [earliest_sample(axis, chunk) for chunk in chunks[1:]] + [END]
        upcoming = zip(chunks, np.minimum.accumulate(earliest[::-1])[::-1].tolist(), strict=False)

        def tick() -> None:
            report(min(done / total, 1.0))

        need_rows = any(filters.need_rows for filters in self.filters)
        portions = source.portions(chunks, pool.is_remote, need_rows)
        tasks = (partial(self.candidates, *portion, threshold, taken) for portion in portions)
        if total < _BRIEF_WORK and not pool.executor:  # Threads would take longer to start.
            pool = Pool(1, is_inline=True)
        # Few at first: chunks that start before any threshold is known cost the most.
        results = pool.in_order(tasks, 0 if threshold.score == -math.inf else pool.size - 1, tick)
        try:
            for result in results:
                skipped.update(result.skipped)
                tally.add(result.tally)
                coverage.add(result.coverage)
                for table, (chunk, frontier) in zip(result.tables, upcoming, strict=False):
                    selector.add(table, frontier)
                    if short_ones and chunk.group is groups[0]:
                        short_ones.add(table, _next_in_group(axis, chunk))
                        guess = max(guess, short_ones.threshold)
                    threshold.score = selector.threshold = max(selector.threshold, guess)
                    done += chunk.work
                tick()
        finally:
            threshold.cancelled[0] = 1
            results.close()
        return guess, skipped

    def candidates(
        self,
        chunks: list[Chunk],
        read: Callable[[], MemorySource],
        threshold: Threshold,
        taken: list[Array],
        surveys: bool = True,
    ) -> Candidates:
        """A worker's task: the candidates that pass the filters and overlap none `taken`.

        Each pattern has its own table of what is taken. If it `surveys`, it also looks for data
        that no window can reach.
        """
        source, tally, coverage = read(), Tally(), Coverage()
        if not source.axis.size:
            return Candidates([NO_CANDIDATES] * len(chunks), Counter(), tally, coverage)
        tables, skipped = [], np.zeros(len(SKIP_REASONS), np.int64)
        for chunk in chunks:
            index = chunk.group.pattern
            matcher, plan, own = self.matchers[index], self.matchers[index].plan, threshold
            if plan.query.min_score > threshold.score:
                own = Threshold(plan.query.min_score, threshold.cancelled)
            filters = self.filters[index]
            moves = self.moves if plan.charges_prominence else NO_MOVES
            block, table = source.block(chunk, plan.limits, moves), NO_CANDIDATES
            if len(block) > 1:
                table = matcher.candidates(
                    chunk, block, own, filters.sieve(source, block, tally, own.cancelled)
                )
            table = table.compress(table["score"] >= own.score)
            table = clear_of(table, shifted(taken[index], -source.axis.first))
            table = filters.passing(source, block, table, tally, threshold.cancelled)
            table["pattern"] = index
            tables.append(shifted(table, source.axis.first))
            if len(block):
                span = (float(chunk.start), float(chunk.stop), block.extents)
                skips_flat = plan.method.normalize != "none"
                count_skipped(
                    block.stretch, plan.limits, chunk.group.lengths, *span, skips_flat, skipped
                )
            if len(block) and surveys:
                is_shortest = chunk.group.lengths[0] == matcher.groups[0].lengths[0]
                coverage.survey(chunk, block, plan.limits, is_shortest, source.axis.first)
        counts = zip(SKIP_REASONS, skipped.tolist(), strict=True)
        return Candidates(tables, Counter({why: n for why, n in counts if n}), tally, coverage)


def _next_in_group(axis: Axis, chunk: Chunk) -> int:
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
