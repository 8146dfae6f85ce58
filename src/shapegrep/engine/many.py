"""One ranking across many series. Each is searched as it would be alone, but above a shared bar."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial

from ..errors import ShapegrepError, quoted
from ..io import as_groups
from ..io.patterns import check_channels
from ..io.reading import Reading
from ..pool import Pool
from ..progress import Report
from ..series import Series
from .axis import Axis
from .large import open_source
from .lengths import MAX_STEPS
from .packs import LONGEST_MEMBER, can_be_packed, find_in_pack
from .plan import Plan, Request
from .ranking import Ranking
from .run import find, is_too_short, matcher_for, why_nothing
from .tasks import Matcher

Work = Callable[[Report], Ranking]


@dataclass(frozen=True)
class Many:
    request: Request  # Its `top` is for the whole ranking.
    top_per_series: int | None

    def above(self, ranking: Ranking, pool: Pool) -> "Many":
        floor = ranking.floor(self.request.min_score)
        return replace(self, request=replace(self.request, min_score=floor, pool=pool))

    def fitted(self, plan: Plan) -> Plan:
        request = self.request
        top = min(filter(None, [request.top, self.top_per_series]), default=None)
        return replace(plan, top=top, min_score=request.min_score, pool=request.pool)


def search_files(many: Many, paths: list[str], reading: Reading, report: Report) -> Ranking:
    ranking, pool = Ranking(many.request.top), many.request.pool
    own = Pool(max(pool.size // len(paths), 1))
    whole = (
        [os.path.abspath(os.path.expanduser(path)) for path in paths] if pool.is_remote else paths
    )
    works = (
        partial(_search_file, many.above(ranking, own), place, key, path, reading)
        for place, (key, path) in enumerate(zip(paths, whole, strict=True))
    )
    _gather(many.request, works, len(paths), ranking, report)
    return ranking


def _search_file(
    many: Many, place: int, key: str, path: str, reading: Reading, report: Report
) -> Ranking:
    try:
        if reading.is_grouped:
            members, notes = as_groups(path, reading)
            ranking = search_groups(
                many, [(f"{key}: {name}", one) for name, one in members], report
            )
            ranking.ranked = [((place, *order), match) for order, match in ranking.ranked]
            ranking.note(key, notes)
            return ranking
        with ExitStack() as cleanup:
            plan = open_source(path, None, reading, Pool(1), cleanup).plan(many.request)
            return _search_one(many, place, key, plan, None, report)
    except ShapegrepError as error:
        return Ranking(
            errors=[str(error) if quoted(path) in str(error) else f"{quoted(key)}: {error}"]
        )


def _search_one(
    many: Many, place: int, key: str, plan: Plan, matcher: Matcher | None, report: Report
) -> Ranking:
    found = find(many.fitted(plan), report, matcher)
    ranking = Ranking(searched=1, too_short=is_too_short(plan))
    ranking.skipped.update(found.skipped)
    ranking.note(key, plan.notes)
    for match in found.matches:
        ranking.add(place, key, match, None if plan.stored else plan.series)
    if not found.matches:
        ranking.why_nothing = found.why_nothing or why_nothing(plan, found.skipped)
    return ranking


def _gather(
    request: Request, works: Iterable[Work], total: int, ranking: Ranking, report: Report
) -> None:
    pool, done, cancelled = request.pool, 0, threading.Event()

    def check(_: float) -> None:
        if cancelled.is_set():
            raise CancelledError

    calls = (
        partial(_remotely, request, work) if pool.is_remote else partial(work, check)
        for work in works
    )
    try:
        with closing(pool.in_order(calls, pool.size - 1, lambda: report(done / total))) as results:
            for done, result in enumerate(results, 1):
                ranking.merge(result)
                if result.counts:
                    request.tally.add(result.counts)
                report(done / total)
    finally:
        cancelled.set()


def _remotely(request: Request, work: Work) -> Ranking:
    return replace(work(lambda _: None), series={}, counts=request.tally.counts)


def search_groups(many: Many, groups: list[tuple[str, Series]], report: Report) -> Ranking:
    """Packs and long series take all workers in turn. The rest take one each."""
    request, ranking = many.request, Ranking(many.request.top)
    members = [series for _, series in groups]
    check_channels(request.pattern, members[0])
    axes, pool, total, done = _axes(request, members), request.pool, sum(map(len, members)), 0
    singles: list[tuple[int, Plan, Matcher | None]] = []

    def single(place: int, plan: Plan, matcher: Matcher | None, pool: Pool) -> Work:
        key, series = groups[place]
        plan = replace(plan, series=series, axis=axes[place], notes=series.notes)
        return partial(_search_one, many.above(ranking, pool), place, key, plan, matcher)

    def in_turn(work: Work, places: list[int]) -> None:
        nonlocal done
        size = sum(len(members[place]) for place in places)
        ranking.merge(work(partial(_share, report, done / total, size / total)))
        done += size

    for plan, places in _alike(request, members, axes):
        matcher = None if is_too_short(plan) else matcher_for(plan)
        small = [place for place in places if len(members[place]) <= LONGEST_MEMBER]
        if matcher and len(small) > 1 and not many.top_per_series and can_be_packed(plan):
            pack = many.above(ranking, pool).fitted(plan)
            in_turn(partial(_search_pack, pack, matcher, groups, axes, small), small)
        else:
            singles += [(place, plan, matcher) for place in small]
        for place in sorted(set(places) - set(small)):
            in_turn(single(place, plan, matcher, pool), [place])
    rest = partial(_share, report, done / total, 1 - done / total)
    _gather(request, (single(*one, Pool(1)) for one in singles), len(singles), ranking, rest)
    return ranking


def _search_pack(
    plan: Plan,
    matcher: Matcher,
    groups: list[tuple[str, Series]],
    axes: list[Axis],
    places: list[int],
    report: Report,
) -> Ranking:
    members = [groups[place][1] for place in places]
    found, inside = find_in_pack(plan, matcher, members, [axes[place] for place in places], report)
    ranking = Ranking(searched=len(places))
    ranking.skipped.update(found.skipped)
    for place in places:
        ranking.note(groups[place][0], groups[place][1].notes)
    for match, index in zip(found.matches, inside, strict=True):
        ranking.add(places[index], groups[places[index]][0], match, members[index])
    if not found.matches:
        ranking.why_nothing = why_nothing(plan, found.skipped)
    return ranking


def _share(report: Report, before: float, size: float, done: float) -> None:
    report(before + size * done)


def _axes(request: Request, members: Iterable[Series]) -> list[Axis]:
    """Series of one table often have the same times, and then share an axis."""
    axes: list[Axis] = []
    earlier = None
    for series in members:
        if earlier is None or len(series) != len(earlier) or not _same_times(series, earlier):
            axis, earlier = request.axis_of(series), series
        axes.append(axis)
    return axes


def _same_times(series: Series, other: Series) -> bool:
    return series.times is other.times or bool((series.times == other.times).all())  # type: ignore[union-attr]


def _alike(
    request: Request, members: list[Series], axes: list[Axis]
) -> list[tuple[Plan, list[int]]]:
    """The places of the series that one plan and one ladder of lengths fit."""
    longest: dict[float, float] = {}
    groups: dict[tuple[float, float], tuple[Plan, list[int]]] = {}
    for place, (series, axis) in enumerate(zip(members, axes, strict=True)):
        if axis.step not in longest:
            endless = Axis(int(MAX_STEPS), axis.is_clock, axis.step)
            longest[axis.step] = request.plan(series, endless).limits.longest
        extent = axis.extent  # A huge one coarsens the ladder, so it is not merged with others.
        key = (axis.step, min(extent, longest[axis.step]) if extent < 1e8 else -extent)
        if key not in groups:
            groups[key] = (request.plan(series, axis), [])
        groups[key][1].append(place)
    return list(groups.values())
