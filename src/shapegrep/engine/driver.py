"""Searches any number of sources under one ranking.

Each is searched as it would be alone, but only for scores that can still enter the ranking.
"""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias, cast

from ..io.options import Reading
from ..io.view import View
from ..model.pattern import check_channels
from ..model.query import Query
from ..model.series import Series
from ..scoring.lengths import MAX_STEPS, goes_by_time
from ..scoring.plan import LONGEST_UNSUMMED, Plan
from ..sources.axis import Axis
from ..sources.opening import Member, open_data
from ..sources.packed import LONGEST_MEMBER, PackedSource
from ..sources.source import MemorySource, Source
from ..support.errors import ShapegrepError, in_file
from ..support.pool import Pool
from ..support.progress import Report, part_of, quietly
from . import packs
from .preparing import with_models
from .ranking import Ranking
from .results import left_out_in, matches_in, why_nothing
from .scan import Scanner
from .screening import packed_tails

Work: TypeAlias = Callable[[Report], Ranking]
Trial: TypeAlias = Mapping[str | None, Series]


class Wanted(NamedTuple):
    """How many matches to keep, in all and of each series, and the least that they must score."""

    top: int | None
    each: int | None
    min_score: float

    @classmethod
    def of(cls, query: Query) -> "Wanted":
        return cls(query.top, query.top_per_series, query.least_score)


class Searcher:
    """Runs one query on sources. Those with like axes share a plan, also from call to call."""

    def __init__(self, query: Query, serves_many: bool = False) -> None:
        self.query, self._serves_many = query, serves_many
        self._needs: dict[Hashable, tuple[float, float]] = {}
        self._jobs: dict[Hashable, _Job] = {}

    def search(self, members: list[Member], wanted: Wanted, pool: Pool, report: Report) -> Ranking:
        """Packs and long series take all workers in turn. The other series take one each."""
        ranking, jobs = Ranking(wanted.top), self._jobs_of(members)
        total, done = sum(source.axis.size for _, source in members), 0
        singles: list[tuple[_Job, list[_Entry]]] = []
        packed = packs.LONGEST_MEMBER if wanted.each else LONGEST_MEMBER

        def work(job: _Job, entries: list[_Entry], pool: Pool) -> Work:
            own = wanted._replace(min_score=ranking.threshold(wanted.min_score))
            return partial(job.run, entries, own, pool)

        for job, entries in jobs.items():
            pack = [entry for entry in entries if entry.size <= packed]
            batches = [pack] if pack[1:] and job.can_pack(pool) else []
            for entry in [e for e in entries if not batches or e.size > packed]:
                if len(members) > 1 and entry.size <= LONGEST_MEMBER:
                    singles.append((job, [entry]))
                else:
                    batches.append([entry])
            for batch in batches:
                size = sum(entry.size for entry in batch)
                ranking.merge(work(job, batch, pool)(part_of(report, done / total, size / total)))
                done += size
        if singles:
            rest = part_of(report, done / total, 1 - done / total)
            _gather((work(*one, Pool(1)) for one in singles), len(singles), ranking, pool, rest)
        return ranking

    def best_scores(self, trials: Sequence[Trial], top: int, min_score: float) -> list[float]:
        """The best scores of each trial, found on the calling thread, for measuring chance.

        A pattern that has no model learns one from each, as it did from the real data.
        """
        pool, scores = Pool(1, is_inline=True), list[float]()
        every = [[(key, MemorySource.of(one)) for key, one in own.items()] for own in trials]
        wanted = Wanted(top, None, min_score)
        if len(every[0]) == 1 and not any(one.needs_model for one in self.query.every):
            every, wanted = [[own[0] for own in every]], Wanted(None, top, min_score)
        for members in cast(list[list[Member]], every):
            query = with_models(self.query, members, pool)
            searcher = self if query is self.query else Searcher(query)
            scores += (m.score for m in searcher.search(members, wanted, pool, quietly).matches)
        return scores

    def _jobs_of(self, members: list[Member]) -> dict["_Job", list["_Entry"]]:
        """Lays each source along its axis, and groups those that one plan fits."""
        alike: dict[tuple[Hashable, Hashable], list[_Entry]] = defaultdict(list)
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
            earlier = source = source.along(ways[kind][0], earlier)
            axis = (kind, source.axis.is_clock, source.axis.step)
            own = self._size_class(axis, source) if members[1:] or self._serves_many else None
            alike[axis, own].append(_Entry(place, key, source, head.notes + ways[kind][1]))
        jobs = {}
        for likeness, entries in alike.items():
            source = max((entry.source for entry in entries), key=lambda one: one.axis.extent)
            job = self._job(likeness, source)
            if (other := source.for_windows_up_to(job.longest)) is not source:
                job, entries = self._job(likeness, other), [entries[0]._replace(source=other)]
            jobs[job] = entries
        return jobs

    def _size_class(self, axis: Hashable, source: Source) -> tuple[float, bool]:
        """Series of one class get the same matches from a plan that is made for the longest."""
        if axis not in self._needs:
            plans = self._plans(
                source, Axis(int(MAX_STEPS), source.axis.is_clock, source.axis.step)
            )
            least = max(max([plan.limits.shortest, *plan.own_lengths]) for plan in plans)
            self._needs[axis] = least, max(plan.longest for plan in plans)
        (least, most), extent = self._needs[axis], source.axis.extent
        # A huge one coarsens the grid.
        return min(extent, least) if extent < 1e8 else extent, min(extent, most) > LONGEST_UNSUMMED

    def _job(self, likeness: tuple[Hashable, Hashable], source: Source) -> "_Job":
        most = self._needs[likeness[0]][1] if likeness[1] else math.inf
        if (key := (likeness, min(source.axis.extent, most), source.axis.step)) not in self._jobs:
            self._jobs[key] = _Job(self._plans(source, source.axis))
        return self._jobs[key]

    def _plans(self, source: Source, axis: Axis) -> list[Plan]:
        return [Plan.of(one, source.head, axis) for one in self.query.every]


class _Entry(NamedTuple):
    place: int  # Ties in the ranking go to the earlier.
    key: str | None
    source: Source
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return self.source.axis.size


class _Job:
    """Each pattern's plan, with the scanner that carries them out on a source or a pack."""

    def __init__(self, plans: list[Plan]) -> None:
        self.plans = [plan for plan in plans if not plan.is_too_short] or plans
        self.longest = max(plan.longest for plan in plans)

    @cached_property
    def scanner(self) -> Scanner | None:
        return None if self.plans[0].is_too_short else Scanner.of(*self.plans)

    def can_pack(self, pool: Pool) -> bool:
        """Whether series may share one scan. Their times stay at home, and some tests need them."""
        queries = [plan.query for plan in self.plans]
        asks_for_times = any(one.unit for query in queries for one in query.quantities)
        if pool.is_remote and (asks_for_times or any(query.has_functions for query in queries)):
            return False
        return bool(self.scanner and all(one.can_pack for one in self.scanner.matchers))

    def run(self, entries: list[_Entry], wanted: Wanted, pool: Pool, report: Report) -> Ranking:
        top, each, min_score = wanted
        ranking = Ranking(searched=len(entries), too_short=len(entries) * (not self.scanner))
        source = entries[0].source
        for entry in entries:
            ranking.note(entry.key, entry.notes)
        if self.scanner:
            members = [cast(MemorySource, one.source) for one in entries]
            ending = self.plans[0].query.ending
            if entries[1:] and ending and not self.scanner.groups:
                source = packed_tails(members, self.scanner.pinned, ending)
            elif entries[1:]:
                source = PackedSource(members)
            if each and isinstance(source, PackedSource):
                found = packs.best_of_each(self.scanner, source, each, top, min_score, pool, report)
            else:
                top = min(filter(None, [top, each]), default=None)
                fitted = self.scanner.fitted(source, pool=pool)
                found = fitted.scan(source, top, min_score, pool, report)
            table, ranking.skipped, ranking.tally, left_out = found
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
    query: Query, paths: list[str], reading: Reading, view: View, pool: Pool, report: Report
) -> Ranking:
    """Search many files under one ranking.

    Each worker opens its own files. One that cannot be searched is listed, and left out.
    """
    ranking, own = Ranking(query.top), Pool(max(pool.size // len(paths), 1))
    searcher = Searcher(query, serves_many=True)
    works = (
        partial(
            _search_file,
            Searcher(query) if pool.is_remote else searcher,
            ranking.threshold(query.least_score),
            (place, key, os.path.abspath(os.path.expanduser(key)) if pool.is_remote else key),
            reading,
            view,
            own,
        )
        for place, key in enumerate(paths)
    )
    _gather(works, len(paths), ranking, pool, report)
    return ranking


def _search_file(
    searcher: Searcher,
    min_score: float,
    file: tuple[int, str, str],
    reading: Reading,
    view: View,
    pool: Pool,
    report: Report,
) -> Ranking:
    place, key, path = file
    try:
        with ExitStack() as cleanup:
            opened = open_data(path, None, reading, view, Pool(1), cleanup)
            wanted = Wanted.of(searcher.query)._replace(min_score=min_score)
            ranking = searcher.search(opened.within(key), wanted, pool, report)
    except ShapegrepError as error:
        return Ranking(errors={key: in_file(key, error, path)})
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
