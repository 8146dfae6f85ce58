"""The public search."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..io.inputs import several_paths
from ..io.options import Columns, FileOptions, Reading, names_in
from ..io.times.spans import key_and_span
from ..model.conditions import Prefilters, Rules
from ..model.durations import Duration, Durations
from ..model.methods import DTW, PIP
from ..model.query import Query
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, listed, quoted, suggestion
from ..support.pool import Pool, thread_count
from ..support.progress import reporting
from ..support.temporary import tidy_on_termination
from .matches import Matches
from .origin import Origin
from .patterns import Spans, as_examples
from .query import checked_query

if TYPE_CHECKING:
    from ..sources.opening import Member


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
            length, a name at its usual lengths, and a plain sketch at every length.
        method: How windows are compared with the pattern.
        top: How many matches to keep. None keeps all that reach `min_score`.
        top_per_series: How many to keep of each series. `top` then applies only if it is given.
        min_score: The lowest score to keep; 1 is a perfect match.
        prefilter: What a window must pass: an expression like "var > 2", a function of the
            window, or a list of them.
        rules: The same, but they also see its score and corners: `function(window, corners)`.
        max_gap: The longest gap between samples that a window may hold. By default, a quarter
            of the window and four usual steps.
        workers: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor, to use in their place.
        progress: Whether a long search shows a bar (by default, on a terminal), or a function
            to call with the share that is done.
        reading: What a file cannot settle itself, as in `read`.

    Raises:
        ShapegrepError: For any bad input.
    """
    from ..engine.driver import Searcher, search_files  # Loads Numba.
    from ..sources.opening import open_data

    options = Reading.of(time, value, reading, by, each)
    pool, paths = Pool.of(workers, executor), several_paths(data)
    is_grouped = options.is_grouped or isinstance(data, Groups)
    if only is not None and (paths or not is_grouped):
        raise ShapegrepError("`only` chooses among the series of one table: give `by` or `each`")
    if (paths or is_grouped) and time is not None and not isinstance(time, str):
        raise ShapegrepError("for several series, `time` must name a column")

    def query_for(head: Series | None, spans: Spans) -> Query:
        return checked_query(
            as_examples(pattern, head, spans, None if each or options.across else value, **reading),
            duration=duration,
            method=method,
            top=None if top is _DEFAULT_TOP and top_per_series is not None else top,
            top_per_series=top_per_series,
            min_score=min_score,
            prefilter=prefilter,
            rules=rules,
            max_gap=max_gap,
        )

    def span_in_files(text: str) -> Series:
        path, span = key_and_span(text, paths or ())
        with ExitStack() as cleanup:
            return open_data(path, None, options, Pool(1), cleanup).span(span.lstrip())

    held: dict[str | None, Series] = {}
    files: dict[str | None, str] = {}
    with ExitStack() as cleanup:
        if paths:
            cleanup.enter_context(tidy_on_termination())  # Other threads read the files.
            query, notes, first = (
                query_for(None, span_in_files),
                tuple[str, ...](),
                Series(np.empty(0)),
            )
            ranking = search_files(
                query, paths, options, pool, cleanup.enter_context(reporting(progress))
            )
            files = {path: path for path in paths if path not in ranking.errors}
        else:
            opened = open_data(data, time, options, pool, cleanup)
            members, notes = _chosen(opened.members, only), opened.notes
            query = query_for(members[0][1].head, opened.span)
            report = cleanup.enter_context(reporting(progress))
            ranking = Searcher(query).search(members, query.top, query.min_score, pool, report)
            held = {key: source.whole for key, source in members if source.whole is not None}
            files = {} if held else {None: os.fspath(data)}
            first = held.get(None, members[0][1].head.between(0, -1))
    files = {key: os.path.abspath(os.path.expanduser(path)) for key, path in files.items()}
    origin = Origin(
        query, held, files, options, thread_count(None) if pool.is_remote else pool.size
    )
    return Matches.of(ranking.as_list(notes, first), origin)


def _chosen(members: "list[Member]", only: Columns) -> "list[Member]":
    wanted = names_in([only] if isinstance(only, int) else only)
    keys = [str(key) for key, _ in members]
    for key in set(wanted) - set(keys):
        raise ShapegrepError(
            f"`only` {quoted(key)} is no key{suggestion(key, keys)}: they are {listed(keys)}"
        )
    return [member for member in members if not wanted or member[0] in wanted]
