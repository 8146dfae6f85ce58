"""Searches any number of series under one ranking.

Each is searched as it would be alone, but only for scores that can still enter the ranking. Series
with like axes share one `Job`, which holds the plans and the scanner for them.
"""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from ..model.pattern import check_channels
from ..model.query import QuerySet
from ..model.series import Series
from ..scoring.lengths import MAX_STEPS, AxisChoice, choose_axis
from ..scoring.plan import LONGEST_UNSUMMED, Plan
from ..sources.axis import Axis
from ..sources.open_data import Member
from ..sources.packed import MAX_PACKED_ROWS
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from ..support.progress import Report, part_of
from . import packs
from .job import Entry, Job
from .ranking import Ranking, Wanted, Work, gather

# A series of this many steps coarsens the grid of lengths, so it shares a plan with no other.
_HUGE_EXTENT = 1e8


class _AxisKind(NamedTuple):
    """Series with the same kind of axis differ only in their extents."""

    series_kind: Hashable
    is_clock: bool
    step: float


class _ExtentRange(NamedTuple):
    """The extents, in steps, between which a series' own extent changes its plan."""

    least: float  # A series this long holds every pattern's shortest window and own length.
    most: float  # A series this long holds the longest window.


class _Likeness(NamedTuple):
    """Series of one likeness get the same matches from a plan that is made for the longest."""

    axis_kind: _AxisKind
    size_class: tuple[float, bool] | None  # None for a series that is searched alone.


class Searcher:
    """Runs some queries on series. It keeps its jobs, so later calls need no new plans."""

    def __init__(self, queries: QuerySet, serves_many: bool = False) -> None:
        """With `serves_many`, even a lone series gets a job that later calls can share."""
        self.queries = queries
        self._serves_many = serves_many
        self._extent_ranges: dict[_AxisKind, _ExtentRange] = {}
        self._jobs: dict[Hashable, Job] = {}

    def search(self, members: list[Member], wanted: Wanted, pool: Pool, report: Report) -> Ranking:
        """Rank the matches of some series.

        A pack of short series, or a long series, takes all the workers in its turn. Short series
        that cannot be packed come last, and take one worker each.
        """
        ranking = Ranking(wanted.top)

        def work(job: Job, entries: list[Entry], workers: Pool) -> Work:
            still_wanted = wanted._replace(min_score=ranking.threshold(wanted.min_score))
            return partial(job.run, entries, still_wanted, workers)

        entries_by_job = self._entries_by_job(members)
        total = sum(source.axis.size for _, source in members)
        done = 0
        singles: list[tuple[Job, Entry]] = []
        for job, entries in entries_by_job.items():
            pack, unpacked = _split_off_pack(job, entries, wanted, pool)
            batches = [pack] if pack else []
            for entry in unpacked:
                if len(members) > 1 and entry.size <= MAX_PACKED_ROWS:
                    singles.append((job, entry))
                else:
                    batches.append([entry])
            for batch in batches:
                size = sum(entry.size for entry in batch)
                run = work(job, batch, pool)
                ranking.merge(run(part_of(report, done / total, size / total)))
                done += size
        if singles:
            works = (work(job, [entry], Pool(1)) for job, entry in singles)
            report_rest = part_of(report, done / total, 1 - done / total)
            gather(works, len(singles), ranking, pool, report_rest)
        return ranking

    def _entries_by_job(self, members: list[Member]) -> dict[Job, list[Entry]]:
        entries_by_job = defaultdict(list)
        for likeness, entries in self._entries_by_likeness(members).items():
            longest = max(
                (entry.source for entry in entries), key=lambda source: source.axis.extent
            )
            job = self._job(likeness, longest)
            for entry in entries:
                # A series on disk may have to be loaded for windows too long for its chunks.
                longest_window = min(job.longest, entry.source.axis.extent)
                suited = entry.source.for_windows_up_to(longest_window)
                if suited is entry.source:
                    entries_by_job[job].append(entry)
                else:
                    own_job = self._job(likeness, suited)
                    entries_by_job[own_job].append(entry._replace(source=suited))
        return entries_by_job

    def _entries_by_likeness(self, members: list[Member]) -> dict[_Likeness, list[Entry]]:
        """Lay each series along its axis, and group those that one plan fits."""
        entries: dict[_Likeness, list[Entry]] = defaultdict(list)
        choices: dict[Hashable, AxisChoice] = {}
        may_share = len(members) > 1 or self._serves_many
        source = None
        for place, (key, given) in enumerate(members):
            head = given.head
            series_kind = _kind_of(head)
            if series_kind not in choices:
                choices[series_kind] = self._axis_choice(head)
            choice = choices[series_kind]
            source = given.along(choice.by_time, source)
            axis_kind = _AxisKind(series_kind, source.axis.is_clock, source.axis.step)
            size_class = self._size_class(axis_kind, source) if may_share else None
            entry = Entry(place, key, source, head.notes + choice.notes)
            entries[_Likeness(axis_kind, size_class)].append(entry)
        return entries

    def _axis_choice(self, head: Series) -> AxisChoice:
        for query in self.queries:
            check_channels(query.pattern, head)
        return choose_axis(self.queries, head)

    def _size_class(self, axis_kind: _AxisKind, source: Source) -> tuple[float, bool]:
        """All that a series' extent changes in its plan, apart from how many lengths fit."""
        if axis_kind not in self._extent_ranges:
            endless = Axis(int(MAX_STEPS), axis_kind.is_clock, axis_kind.step)
            plans = self._plans(source.head, endless)
            least = max(max([plan.limits.shortest, *plan.own_lengths]) for plan in plans)
            most = max(plan.longest for plan in plans)
            self._extent_ranges[axis_kind] = _ExtentRange(least, most)
        extents = self._extent_ranges[axis_kind]
        extent = source.axis.extent
        sums_in_blocks = min(extent, extents.most) > LONGEST_UNSUMMED
        if extent >= _HUGE_EXTENT:
            return extent, sums_in_blocks
        return min(extent, extents.least), sums_in_blocks

    def _job(self, likeness: _Likeness, source: Source) -> Job:
        """The job for series of some likeness, of which the source is the longest."""
        extent = source.axis.extent
        if likeness.size_class is not None:
            # All series that hold the longest window have the same plan.
            extent = min(extent, self._extent_ranges[likeness.axis_kind].most)
        key = (likeness, extent, source.axis.step)
        if key not in self._jobs:
            self._jobs[key] = Job(self._plans(source.head, source.axis))
        return self._jobs[key]

    def _plans(self, head: Series, axis: Axis) -> list[Plan]:
        return [Plan.of(query, head, axis) for query in self.queries]


def _kind_of(head: Series) -> Hashable:
    """What decides how a series' lengths are measured: its kind of times, and its channels."""
    has_clock = None if head.times is None else head.has_clock
    return has_clock, head.time_unit, head.values.shape[1:]


def _split_off_pack(
    job: Job, entries: list[Entry], wanted: Wanted, pool: Pool
) -> tuple[list[Entry], list[Entry]]:
    """The entries that are to be scanned together as a pack, which may be none, and the rest."""
    longest = packs.MAX_ROWS_FOR_BEST_OF_EACH if wanted.top_per_series else MAX_PACKED_ROWS
    pack = []
    rest = []
    for entry in entries:
        is_in_memory = isinstance(entry.source, MemorySource)
        if is_in_memory and entry.size <= longest:
            pack.append(entry)
        else:
            rest.append(entry)
    if len(pack) < 2 or not job.can_pack(pool):
        return [], entries
    return pack, rest
