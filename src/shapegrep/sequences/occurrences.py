"""Finds every occurrence of one of a sequence's shapes, in whole series.

An ordinary search gives windows that do not overlap, rests and all. That hides the neighbours of a
spike in a close train, and a long window may even take the whole train for one spike. So a shape
that recurs is sought in one octave of lengths at a time, and only the cores must not overlap.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..engine.ranking import Wanted
from ..engine.searcher import Searcher
from ..model.conditions import Tally
from ..model.match import Match
from ..model.pattern import Sketch
from ..model.query import QuerySet
from ..scoring.lengths import choose_axis
from ..sources.open_data import Member
from ..support.pool import Pool
from ..support.progress import Report, part_of
from .plan import ShapeQuery, length_in_steps
from .shapes import shape_events


class Occurrences(NamedTuple):
    """The matches of one shape in one series, with the first sample of each."""

    matches: list[Match]
    firsts: list[int]


def occurrences_of(
    shape: ShapeQuery, members: list[Member], pool: Pool, report: Report, tally: Tally
) -> list[Occurrences]:
    """The occurrences of a shape in each series. What its tests did is added to the `tally`."""
    sketch = shape.sketch_with_rests
    # The neighbours of a pulse share their rests already, through its close form.
    has_close_form = any(query.is_close_form for query in shape.queries)
    if not shape.recurs or sketch is None or has_close_form or not shape.queries.first.lengths:
        return _searched(shape.queries, members, pool, report, tally)

    octaves = list(_octaves(shape.queries, members))
    trains = [_Train(sketch) for _ in members]
    for number, queries in enumerate(octaves):
        report_octave = part_of(report, number / len(octaves), 1 / len(octaves))
        by_series = _searched(queries, members, pool, report_octave, tally)
        for train, found in zip(trains, by_series, strict=True):
            train.add(found)
    return [train.occurrences() for train in trains]


def _searched(
    queries: QuerySet, members: list[Member], pool: Pool, report: Report, tally: Tally
) -> list[Occurrences]:
    ranking = Searcher(queries).search(members, Wanted.of(queries), pool, report)
    tally.add(ranking.tally)
    by_series = [Occurrences([], []) for _ in members]
    for (place, first), match in ranking.ranked:
        by_series[place].matches.append(match)
        by_series[place].firsts.append(first)
    return by_series


def _octaves(queries: QuerySet, members: list[Member]) -> Iterator[QuerySet]:
    """The queries for each octave of their lengths that some series can hold, shortest first."""
    assert queries.first.lengths is not None
    shortest, longest = queries.first.lengths
    sources = [source.along(choose_axis(queries, source.head).by_time) for _, source in members]
    while True:
        doubled = replace(shortest, amount=2 * shortest.amount)
        has_room = any(
            length_in_steps(doubled, source.head, source.axis) < source.axis.extent
            for source in sources
        )
        if doubled.amount >= longest.amount or not has_room:
            yield queries.with_fields(lengths=(shortest, longest))
            return
        yield queries.with_fields(lengths=(shortest, doubled))
        shortest = doubled


class _Kept(NamedTuple):
    """A match that has been kept, after the first and the last sample of its core."""

    core_first: int
    core_last: int
    match: Match
    first: int


class _Train:
    """The matches in one series whose cores do not overlap, in order of time."""

    def __init__(self, sketch: Sketch) -> None:
        self._sketch = sketch
        self._kept: list[_Kept] = []

    def add(self, found: Occurrences) -> None:
        """Take the matches of a longer octave. One may replace a lone poorer match, but not two."""
        cores = shape_events(found.matches, found.firsts, self._sketch)
        new = []
        for core, match, first in zip(cores, found.matches, found.firsts, strict=True):
            candidate = _Kept(int(core["first"]), int(core["last"]), match, first)
            low = bisect_right(self._kept, candidate.core_first, key=lambda kept: kept.core_last)
            high = bisect_left(self._kept, candidate.core_last, key=lambda kept: kept.core_first)
            if high == low:
                new.append(candidate)
            elif high == low + 1 and match.score > self._kept[low].match.score:
                self._kept[low] = candidate
        self._kept = sorted(self._kept + new, key=lambda kept: kept.core_first)

    def occurrences(self) -> Occurrences:
        return Occurrences([kept.match for kept in self._kept], [kept.first for kept in self._kept])
