"""Searches any number of sources under one ranking.

Each is searched as it would be alone, but only for scores that can still enter the ranking.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple, TypeAlias, cast

from ..io.options import Reading
from ..model.pattern import check_channels
from ..model.query import Query
from ..model.series import Series
from ..scoring.lengths import MAX_STEPS, goes_by_time
from ..scoring.plan import Plan
from ..sources.axis import Axis
from ..sources.opening import Member, open_data
from ..sources.packed import LONGEST_MEMBER, PackedSource
from ..sources.source import MemorySource, Source
from ..support.errors import ShapegrepError, quoted
from ..support.pool import Pool
from ..support.progress import Report, quietly
from .preparing import with_models
from .ranking import Ranking
from .results import left_out_in, matches_in, why_nothing
from .scan import Scanner

Work: TypeAlias = Callable[[Report], Ranking]


class Searcher:
    """Runs one query on sources. Those with like axes share a plan, also from call to call."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self._longest: dict[Hashable, float] = {}
        self._jobs: dict[Hashable, _Job] = {}

    def search(
        self, members: list[Member], top: int | None, min_score: float, pool: Pool, report: Report
    ) -> Ranking:
        """Packs and long series take all workers in turn. The other series take one each."""
        ranking, jobs = Ranking(top), self._jobs_of(members)
        top = min(filter(None, [top, self.query.top_per_series]), default=None)
        total, done = sum(source.axis.size for _, source in members), 0
        singles: list[tuple[_Job, list[_Entry]]] = []

        def work(job: _Job, entries: list[_Entry], pool: Pool) -> Work:
            return partial(job.run, entries, top, ranking.threshold(min_score), pool)

        for job, entries in jobs.items():
            is_short = [len(members) > 1 and e.source.axis.size <= LONGEST_MEMBER for e in entries]
            short = list(compress(entries, is_short))
            batches = [[entry] for entry, small in zip(entries, is_short, strict=True) if not small]
            if len(short) > 1 and job.can_pack:
                batches.insert(0, short)
            else:
                singles += [(job, [entry]) for entry in short]
            for batch in batches:
                size = sum(entry.source.axis.size for entry in batch)
                ranking.merge(
                    work(job, batch, pool)(partial(_share, report, done / total, size / total))
                )
                done += size
        if singles:
            rest = partial(_share, report, done / total, 1 - done / total)
            _gather((work(*one, Pool(1)) for one in singles), len(singles), ranking, pool, rest)
        return ranking

    def best_scores(
        self, members: Mapping[str | None, Series], top: int, min_score: float
    ) -> list[float]:
        """The best scores in other series, found on the calling thread, for measuring chance.

        A pattern that has no model learns one from them, as it did from the real data.
        """
        sources: list[Member] = [(key, MemorySource.of(series)) for key, series in members.items()]
        pool = Pool(1, is_inline=True)
        query = with_models(self.query, sources, pool)
        searcher = self if query is self.query else Searcher(query)
        ranking = searcher.search(sources, top, min_score, pool, quietly)
        return [match.score for match in ranking.matches]

    def _jobs_of(self, members: list[Member]) -> dict["_Job", list["_Entry"]]:
        """Lays each source along its axis, and groups those that one plan fits."""
        jobs: dict[_Job, list[_Entry]] = defaultdict(list)
        ways: dict[Hashable, tuple[bool, tuple[str, ...]]] = {}
        earlier = None
        for place, (key, source) in enumerate(members):
            head = source.head
            kind = (
                None if head.times is None else head.has_clock,
                head.time_unit,
                head.values.shape[1:],
            )
            if kind not in ways:
                for one in self.query.every:
                    check_channels(one.pattern, head)
                ways[kind] = goes_by_time(self.query, head)
            source = source.along(ways[kind][0], earlier)
            job = self._job(kind, source, len(members) > 1)
            if (other := source.for_windows_up_to(job.longest)) is not source:
                source, job = other, self._job(kind, other, len(members) > 1)
            jobs[job].append(_Entry(place, key, source, head.notes + ways[kind][1]))
            earlier = source
        return jobs

    def _job(self, kind: Hashable, source: Source, is_one_of_many: bool) -> "_Job":
        axis, extent = source.axis, source.axis.extent
        alike = (kind, axis.is_clock, axis.step)
        # Series that are longer than the longest window have the same length grid. A huge one
        # coarsens the grid, so it shares with no other.
        if is_one_of_many and extent < 1e8:
            if alike not in self._longest:
                endless = Axis(int(MAX_STEPS), axis.is_clock, axis.step)
                plans = self._plans(source, endless)
                self._longest[alike] = max(plan.limits.longest for plan in plans)
            extent = min(extent, self._longest[alike])
        if (alike, extent) not in self._jobs:
            self._jobs[alike, extent] = _Job(self._plans(source, axis))
        return self._jobs[alike, extent]

    def _plans(self, source: Source, axis: Axis) -> list[Plan]:
        return [Plan.of(one, source.head, axis) for one in self.query.every]


class _Entry(NamedTuple):
    place: int  # Ties in the ranking go to the earlier.
    key: str | None
    source: Source
    notes: tuple[str, ...]


class _Job:
    """Each pattern's plan, with the scanner that carries them out on a source or a pack."""

    def __init__(self, plans: list[Plan]) -> None:
        self.plans = [plan for plan in plans if not plan.is_too_short] or plans
        self.longest = max(plan.longest for plan in plans)

    @cached_property
    def scanner(self) -> Scanner | None:
        return None if self.plans[0].is_too_short else Scanner.of(*self.plans)

    @property
    def can_pack(self) -> bool:
        """Whether series may share one scan. Users' functions need each series' own times."""
        if any(plan.query.has_functions or plan.query.top_per_series for plan in self.plans):
            return False
        return bool(self.scanner and all(one.can_pack for one in self.scanner.matchers))

    def run(
        self, entries: list[_Entry], top: int | None, min_score: float, pool: Pool, report: Report
    ) -> Ranking:
        ranking = Ranking(searched=len(entries), too_short=len(entries) * (not self.scanner))
        source = entries[0].source
        for entry in entries:
            ranking.note(entry.key, entry.notes)
        if self.scanner:
            if entries[1:]:
                source = PackedSource([cast(MemorySource, entry.source) for entry in entries])
            table, ranking.skipped, ranking.tally, left_out = self.scanner.fitted(source).scan(
                source, top, min_score, pool, report
            )
            keys = [entry.key for entry in entries]
            for member, match in matches_in(source, table, self.scanner.matchers, keys):
                ranking.add(entries[member].place, match, entries[member].source.whole)
            for member, note in left_out_in(source, left_out):
                ranking.note(keys[member], (note,))
        if not ranking.ranked:
            ranking.why_nothing = why_nothing(
                self.plans[0], entries[0].source, min_score, ranking.skipped, ranking.tally
            )
        return ranking


def search_files(
    query: Query, paths: list[str], reading: Reading, pool: Pool, report: Report
) -> Ranking:
    """Search many files under one ranking.

    Each worker opens its own files. One that cannot be searched is listed, and left out.
    """
    ranking, own = Ranking(query.top), Pool(max(pool.size // len(paths), 1))
    works = (
        partial(
            _search_file,
            query,
            ranking.threshold(query.least_score),
            (place, key, os.path.abspath(os.path.expanduser(key)) if pool.is_remote else key),
            reading,
            own,
        )
        for place, key in enumerate(paths)
    )
    _gather(works, len(paths), ranking, pool, report)
    return ranking


def _search_file(
    query: Query,
    min_score: float,
    file: tuple[int, str, str],
    reading: Reading,
    pool: Pool,
    report: Report,
) -> Ranking:
    place, key, path = file
    try:
        with ExitStack() as cleanup:
            opened = open_data(path, None, reading, Pool(1), cleanup)
            ranking = Searcher(query).search(opened.within(key), query.top, min_score, pool, report)
    except ShapegrepError as error:
        return Ranking(
            errors={key: str(error) if quoted(path) in str(error) else f"{quoted(key)}: {error}"}
        )
    ranking.ranked = [((place, *order), match) for order, match in ranking.ranked]
    ranking.note(key, opened.notes)
    return ranking


def _gather(
    works: Iterable[Work], total: int, ranking: Ranking, pool: Pool, report: Report
) -> None:
    """Run each work on one worker, and merge its result into the ranking."""
    done, cancelled = 0, threading.Event()

    def check(_: float) -> None:
        if cancelled.is_set():
            raise CancelledError

    calls = (partial(_remotely, work) if pool.is_remote else partial(work, check) for work in works)
    try:
        with closing(pool.in_order(calls, pool.size - 1, lambda: report(done / total))) as results:
            for done, result in enumerate(results, 1):
                ranking.merge(result)
                report(done / total)
    finally:
        cancelled.set()


def _remotely(work: Work) -> Ranking:
    return replace(work(quietly), series={})


def _share(report: Report, before: float, size: float, done: float) -> None:
    report(before + size * done)
