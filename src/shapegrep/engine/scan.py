"""Runs a matcher over the chunks of one source, and selects from what the workers find."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np

from ..kernels.windows import SKIP_REASONS, count_skipped
from ..matchers.choice import matcher_for
from ..matchers.matcher import Matcher, Threshold
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.series import Array
from ..model.windows import END, NO_CANDIDATES, clear_of, joined, ranked, shifted
from ..scoring.plan import Plan
from ..scoring.trains import with_half_margins
from ..sources.axis import Axis
from ..sources.blocks import NO_FLOORS, Block
from ..sources.chunks import Chunk, LengthGroup, cut, earliest_sample, reach_of
from ..sources.noise_floor import fit_noise_floors
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from ..support.progress import Report, quietly
from ..support.rounding import TOLERANCE
from .coverage import Coverage
from .filters import Filters
from .places import barred_places
from .screening import (
    ends_in,
    has_one_winner,
    pinned_groups,
    screen_chunks,
    strictest,
    with_noise_floors,
)
from .selector import Selector
from .tracks import Tracks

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
    noise_floors: Array = field(default_factory=lambda: NO_FLOORS)  # Once they are fitted.

    @classmethod
    def of(cls, *plans: Plan) -> "Scanner":
        filters = tuple(Filters.of(plan.query, plan.whole_shape) for plan in plans)
        return cls(tuple(map(matcher_for, plans)), filters)

    @cached_property
    def groups(self) -> list[LengthGroup]:
        """The length groups of every pattern whose windows may end anywhere."""
        free = (pair for pair in enumerate(self.matchers) if not pair[1].plan.query.is_pinned)
        return [replace(group, pattern=index) for index, one in free for group in one.groups]

    @cached_property
    def pinned(self) -> list[LengthGroup]:
        """The groups of the other patterns."""
        return list(pinned_groups(self.matchers))

    def horizon(self, group: LengthGroup) -> float:
        """How far past the place where a window of the group is first tried samples matter."""
        longest = float(group.lengths[-1])
        matcher = self.matchers[group.pattern]
        whole_shape = self.filters[group.pattern].whole_shape
        look_ahead = whole_shape.look_ahead(longest) if whole_shape else 0.0
        return max(matcher.horizon(longest), longest + matcher.lead(longest) + look_ahead)

    def fitted(
        self, source: Source, is_stream: bool = False, pool: Pool | None = None
    ) -> "Scanner":
        """The scanner with the noise floors of a source or a stream, if it needs them."""
        if not any(matcher.plan.measures_clarity for matcher in self.matchers):
            return self
        return replace(self, noise_floors=fit_noise_floors(source, is_stream, pool))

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
        queries = [matcher.plan.query for matcher in self.matchers]
        at_the_end = (
            chunk
            for group in self.pinned
            for chunk in screen_chunks(source, group, cast(Length, queries[group.pinned[0]].ending))
        )
        chunks = cut(source.axis, self.groups, enough_for_a_threshold, at_the_end)
        named = {query.name: query for query in queries}  # A pattern's parts share its examples.
        barred = {name: barred_places(query, source) for name, query in named.items()}
        rejected = [barred[query.name] for query in queries]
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
        is_plain = not (self.matchers[1:] or self.pinned or pool.is_remote)
        if not (top and is_plain and isinstance(source, MemorySource)):
            return -math.inf

        def trial(part: MemorySource, matcher: Matcher, top: int, is_filtered: bool) -> Array:
            filters, least = (self.filters, min_score) if is_filtered else ((Filters(),), -math.inf)
            scanner = Scanner((matcher,), filters, self.noise_floors)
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

        need_rows = any(one.need_rows or (one.rules and source.head.others) for one in self.filters)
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
            if chunk.group.pinned:
                tables.append(self._ending_in(source, chunk, threshold, taken, tally))
                continue
            index = chunk.group.pattern
            matcher, plan = self.matchers[index], self.matchers[index].plan
            noise_floors = self.noise_floors if plan.measures_clarity else NO_FLOORS
            block, table = source.block(chunk, plan.limits, noise_floors), NO_CANDIDATES
            tracks, own = Tracks.of_block(source, block, plan.query.log), threshold.of(plan)
            if len(block) > 1:
                sieve = self.filters[index].sieve(tracks, block, tally, own.cancelled)
                table = matcher.candidates(chunk, block, own, sieve)
            tables.append(self._passing(index, tracks, block, table, own, taken, tally))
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

    def _ending_in(
        self,
        source: MemorySource,
        chunk: Chunk,
        threshold: Threshold,
        taken: list[Array],
        tally: Tally,
    ) -> Array:
        """The candidates of a pinned chunk. Of those still forming, a series has just its best."""
        assert chunk.ends is not None
        plans = [self.matchers[index].plan for index in chunk.group.pinned]
        block = source.block(chunk, strictest(plans), self.noise_floors)
        if not (ends := ends_in(block, chunk.ends - source.axis.first, plans)):
            return NO_CANDIDATES
        tracks, tables = Tracks.of_block(source, block, plans[0].query.log), []
        is_contest = has_one_winner(ends, plans)

        def parts_of(rows: Array) -> Array:
            return block.parts(block.samples(rows))

        for index, plan in zip(chunk.group.pinned, plans, strict=True):
            own = threshold.of(plan)
            table = self.matchers[index].ending_at(ends, with_noise_floors(block, plan), own)
            if is_contest.any():
                table = table.compress(
                    table["score"] >= ends.scores_to_beat[parts_of(table["last"])]
                )
            tables.append(table := self._passing(index, tracks, block, table, own, taken, tally))
            if is_contest.any():
                parts = parts_of(table["last"] - source.axis.first)
                best = ends.scores_to_beat.copy()
                np.maximum.at(best, parts, np.where(is_contest[parts], table["score"], -np.inf))
                ends = ends.with_scores_to_beat(best)
            if threshold.cancelled[0]:
                break
        if plans[0].query.share == 1:
            return joined(tables)
        table = ranked(joined(tables))
        return table.take(np.unique(table["last"], return_index=True)[1])

    def _passing(
        self,
        index: int,
        tracks: Tracks,
        block: Block,
        table: Array,
        threshold: Threshold,
        taken: list[Array],
        tally: Tally,
    ) -> Array:
        """Those of one pattern's windows that count, numbered as in the whole source."""
        first = tracks.source.axis.first
        table = table.compress(table["score"] >= threshold.score)
        plan = self.matchers[index].plan
        barred = shifted(taken[index], -first)
        if not plan.query.is_close_form:
            table = clear_of(table, barred)
        table = self.filters[index].passing(tracks, block, table, tally, threshold.cancelled)
        if plan.query.is_close_form:
            table = clear_of(with_half_margins(block, plan.limits, table), barred)
            table = table.compress(table["score"] >= threshold.score)
        table["pattern"] = index
        return shifted(table, first)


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
