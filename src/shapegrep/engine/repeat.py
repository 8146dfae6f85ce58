"""The same search again, on other values."""

from dataclasses import replace
from functools import partial
from typing import Any

from ..conditions import Tally
from ..origin import BestScores, Members, Origin
from ..pool import Pool
from .many import Many, search_groups
from .plan import Plan, Request
from .run import first_bar, is_too_short, matcher_for
from .scan import scan
from .tasks import Matcher

# A match has beaten the windows that end somewhat later. On random walks, that no longer shows
# after this share of its length.
WAIT = 1 / 3


def origin_of(request: Request, members: Any) -> Origin:
    has_functions = bool(request.prefilters.functions) or any(map(callable, request.rules))
    alone = replace(request, pool=Pool(1, is_inline=True), tally=Tally())
    threads = Pool.of(None).size if request.pool.is_remote else request.pool.size
    return Origin(members, partial(_prepare, alone), threads, WAIT, has_functions)


def _prepare(request: Request, members: Members) -> BestScores:
    if len(members) > 1:
        return partial(_best_of_many, request)
    plan = request.plan(members[0][1])
    return partial(_best_of_one, plan, None if is_too_short(plan) else matcher_for(plan))


def _best_of_one(
    plan: Plan, matcher: Matcher | None, members: Members, top: int, floor: float
) -> list[float]:
    if matcher is None:
        return []
    plan = replace(plan, series=members[0][1], top=top, min_score=floor)
    return list(scan(plan, matcher, _quiet, first_bar(plan, matcher))[0]["score"].tolist())


def _best_of_many(request: Request, members: Members, top: int, floor: float) -> list[float]:
    many, kinds = Many(replace(request, top=top, min_score=floor), None), dict[Any, Any]()
    for key, series in members:  # Files may differ in their kind of time.
        kinds.setdefault(str(getattr(series.times, "dtype", "")), []).append((key, series))
    rankings = (search_groups(many, alike, _quiet) for alike in kinds.values())
    return sorted((m.score for one in rankings for _, m in one.ranked), reverse=True)[:top]


def _quiet(done: float) -> None:
    pass
