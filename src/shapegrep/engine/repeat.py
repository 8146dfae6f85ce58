"""The same search again, on other values."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ..conditions import Tally, Tests
from ..errors import ShapegrepError
from ..io import as_groups, read_series
from ..io.patterns import check_channels
from ..io.reading import Reading
from ..memory import check_fits
from ..origin import BestScores, Members, Origin
from ..pool import Pool
from ..series import Series
from .many import Many, search_groups
from .plan import Plan, Request
from .run import first_bar, is_too_short, matcher_for
from .scan import scan
from .tasks import Matcher

# A match has beaten the windows that end somewhat later. On random walks, that no longer shows
# after this share of its length.
WAIT = 1 / 3
_BYTES_PER_STORED_BYTE = 8  # With a surrogate and its spectrum.


def origin_of(
    request: Request, members: Callable[[], Members], in_memory: Mapping[str, Series]
) -> Origin:
    has_functions = bool(request.prefilters.functions) or any(map(callable, request.rules))
    alone = replace(request, pool=Pool(1, is_inline=True), tally=Tally())
    threads = Pool.of(None).size if request.pool.is_remote else request.pool.size
    examples = tuple(pattern for pattern in request.like if isinstance(pattern, Series))
    return Origin(
        members, partial(_prepare, alone), threads, WAIT, has_functions, examples, in_memory
    )


def rereading(
    files: dict[str | None, str], reading: Reading, request: Request
) -> Callable[[], Members]:
    """For files, by key, that were let go as they were searched."""
    rooted = {
        key: path if path == "-" else os.path.abspath(os.path.expanduser(path))
        for key, path in files.items()
    }
    return partial(_read_again, rooted, reading, replace(request, prefilters=Tests(), rules=[]))


def _read_again(files: dict[str | None, str], reading: Reading, request: Request) -> Members:
    """Those that could not be searched are left out again."""
    if "-" in files:
        raise ShapegrepError("this reads the files again, which standard input cannot do: save it")
    sizes = sum(os.path.getsize(path) for path in files.values() if os.path.isfile(path))
    check_fits("holding all of the data", _BYTES_PER_STORED_BYTE * sizes, "search a part of it")
    members: Members = []
    for key, path in files.items():
        with suppress(ShapegrepError):
            own: Members
            if reading.is_grouped:
                own = [(f"{key}: {name}", one) for name, one in as_groups(path, reading).members]
            else:
                own = [(key, read_series(path, None, reading))]
            check_channels(request.pattern, own[0][1])
            request.plan(own[0][1])
            members += own
    if not members:
        raise ShapegrepError("the data can no longer be read: search it again")
    return members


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
