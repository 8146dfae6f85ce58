"""The public search."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from .conditions import Prefilters, Rules
from .durations import Duration, Durations
from .errors import ShapegrepError, listed, quoted, suggestion, whole_number
from .io import Columns, FileOptions, as_groups, several_paths
from .io.patterns import Spans, as_examples
from .io.reading import Reading, names_in
from .io.spans import key_and_span, span_of
from .matches import Matches
from .methods import DTW, PIP
from .origin import Members
from .pool import Pool
from .progress import reporting
from .series import Groups, Series
from .temporary import tidy_on_termination


class _Default(int):
    """A number that can be told from the same one given on purpose."""


_DEFAULT_TOP = _Default(10)


def search(
    data: Any,
    pattern: Any,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    each: bool = False,
    only: Columns = None,
    duration: Durations | None = None,
    method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
    top: int | None = _DEFAULT_TOP,
    top_per_series: int | None = None,
    min_score: float | None = None,
    prefilter: Prefilters = None,
    rules: Rules = None,
    max_gap: Duration | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Matches:
    """Find where `pattern` occurs in `data`: best first, and never overlapping.

    Args:
        data: An array, list, `Series`, pandas, Polars or Arrow series or table; a path; or, for
            one ranking across several series, a list of paths, a glob or `Groups`.
        pattern: A `sketch`; an example, in any form that `data` may take; or text: a catalogue
            name, a sketch ("0,4,2,6,2,4,0") or a span of the data ("2008-01-01..2009-01-01");
            or several `examples`.
        time: The time column's name, or the times themselves.
        value: The column to search, or a list for several channels.
        by: The column, or columns, whose keys tell apart the series of a long table.
        each: Search each column of numbers, or each of `value`, as a series of its own.
        only: The key, or keys, of the series to search. A span may still come from another.
        duration: One length or (shortest, longest), each like "90d" or "60rows", a timedelta, or
            a number in the time axis' units. By default an example is sought near its own
            length, and a plain sketch at every length.
        method: How windows are compared with the pattern.
        top: How many matches to keep. None keeps all that reach `min_score`.
        top_per_series: How many to keep of each series. `top` then applies only if it is given.
        min_score: The lowest score to keep; 1 is a perfect match.
        prefilter: What a window must pass: an expression like "var > 2", a function of the
            window, or a list of them.
        rules: The same, but they also see its score and PIPs: `function(window, pips)`.
        max_gap: The longest gap between samples that a window may hold. By default, a fifth of
            the window.
        workers: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor, to use in their place.
        progress: Whether a long search shows a bar (by default, on a terminal), or a function
            to call with the share that is done.
        reading: What a file cannot settle itself, as in `read`.

    Raises:
        ShapegrepError: For any bad input.
    """
    from .engine import many  # Loads Numba.
    from .engine.large import open_source
    from .engine.plan import Request
    from .engine.repeat import origin_of, rereading
    from .engine.run import run

    options = Reading.of(time, value, reading, by, each)
    if top_per_series is not None:
        top_per_series = whole_number("top_per_series", top_per_series, 1)
        top = None if top is _DEFAULT_TOP else top
    pool, paths = Pool.of(workers, executor), several_paths(data)
    is_grouped = options.is_grouped or isinstance(data, Groups)
    if only is not None and (paths or not is_grouped):
        raise ShapegrepError("`only` chooses among the series of one table: give `by` or `each`")
    if (paths or is_grouped) and time is not None and not isinstance(time, str):
        raise ShapegrepError("for several series, `time` must name a column")

    def request(like: Series | None, spans: Spans | None) -> Request:
        shape = as_examples(
            pattern, like, spans, None if each or options.across else value, **reading
        )
        checked = Request.of(
            shape,
            duration=duration,
            method=method,
            top=top,
            min_score=min_score,
            prefilter=prefilter,
            rules=rules,
            max_gap=max_gap,
            pool=pool,
        )
        checked.check()
        return checked

    members: Callable[[], Members]
    chosen: list[tuple[str, Series]] = []
    with ExitStack() as cleanup:
        if paths:
            cleanup.enter_context(tidy_on_termination())  # Other threads read the files.
            asked = request(None, partial(_span_in_files, paths, options))
            report = cleanup.enter_context(reporting(progress))
            ranking = many.search_files(many.Many(asked, top_per_series), paths, options, report)
            matches = ranking.as_matches(asked, (), Series(np.empty(0)))
            members = rereading(dict(zip(paths, paths, strict=True)), options, asked)
        elif is_grouped:
            groups = as_groups(data, options)
            chosen = _chosen(groups, only)
            like = chosen[0][1]
            asked = request(like, partial(_span_in_groups, groups))
            report = cleanup.enter_context(reporting(progress))
            ranking = many.search_groups(many.Many(asked, top_per_series), chosen, report)
            matches = ranking.as_matches(asked, groups.notes + asked.goes_by_time(like)[1], like)
            members = partial(list, chosen)
        else:
            source = open_source(data, time, options, pool, cleanup)
            asked = request(source.series, source.span)
            plan = source.plan(asked)
            plan = replace(plan, top=min(filter(None, [plan.top, top_per_series]), default=None))
            matches = run(plan, cleanup.enter_context(reporting(progress)))
            members = partial(list, [(None, plan.series)])
            if plan.stored:
                members = rereading({None: os.fspath(data)}, options, asked)
    return replace(matches, origin=origin_of(asked, members, dict(chosen)))


def _chosen(groups: Groups, only: Columns) -> list[tuple[str, Series]]:
    wanted, keys = names_in([only] if isinstance(only, int) else only), dict(groups.members)
    for key in wanted:
        if key not in keys:
            raise ShapegrepError(
                f"`only` {quoted(key)} is no key{suggestion(key, keys)}: they are {listed(keys)}"
            )
    return [member for member in groups.members if not wanted or member[0] in wanted]


def _span_in_groups(groups: Groups, text: str) -> Series:
    members = dict(groups.members)
    key, span = key_and_span(text, members)
    return span_of(span, members[key])


def _span_in_files(paths: list[str], reading: Reading, text: str) -> Series:
    from .engine.large import open_source

    path, span = key_and_span(text, paths)
    if reading.is_grouped:
        return _span_in_groups(as_groups(path, reading), span.lstrip())
    with ExitStack() as cleanup:
        return open_source(path, None, reading, Pool(1), cleanup).span(span)
