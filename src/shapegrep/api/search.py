"""The public search."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal, Unpack

from ..io.options import Columns, FileOptions, Reading
from ..model.conditions import Prefilters, Rules
from ..model.durations import Duration, Durations, parse_wait
from ..model.match import Cut, MatchList
from ..model.methods import DTW, PIP
from ..model.query import Query
from ..output.tables import format_score
from ..support.errors import number_within, quoted
from ..support.pool import Pool
from ..support.progress import reporting
from .fitting import Data, with_cuts
from .matches import Matches
from .needs import Needs
from .query import checked_queries, is_automatic, screening


class _Default(int):
    """A number that can be told from the same one given on purpose."""


_DEFAULT_TOP = _Default(10)
LEAST_FORMING = 0.1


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
    min_score: float | Literal["auto"] | None = None,
    prefilter: Prefilters = None,
    rules: Rules = None,
    max_gap: Duration | None = None,
    since: Any = None,
    until: Any = None,
    ending: Duration | None = None,
    forming: float | None = None,
    log: bool = False,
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
            name, a sketch ("0,4,2,6,2,4,0") or a span of the data ("2008..2009", "last 60rows");
            several `examples`; a pattern from `learn`, or its file; or `any_of` several.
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
        min_score: The lowest score to keep; 1 is a perfect match. "auto" keeps all that stand
            apart from the rest, and `top` then applies only if it is given.
        prefilter: What a window must pass: an expression like "var > 2", a function of the
            window, or a list of them.
        rules: The same, but they also see its score and corners: `function(window, corners)`.
        max_gap: The longest gap between samples that a window may hold. By default, a quarter
            of the window and four usual steps.
        since, until: The range to search, as times or like "100rows". Both are inclusive.
        ending: Matches must end within this length of their series' last sample. With a lowest
            score, `top` then applies only if it is given.
        forming: Also find patterns that a series' end cuts off, with at least this share seen.
        log: Compare logarithms, as suits prices. Rules and results stay in the data's units.
        workers: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor, to use in their place.
        progress: Whether a long search shows a bar (by default, on a terminal), or a function
            to call with the share that is done.
        reading: What a file cannot settle itself, as in `read`.

    Raises:
        ShapegrepError: For any bad input.
    """
    is_auto, needs = is_automatic(min_score), Needs.of(pattern, prefilter, rules)
    options = needs.reading(Reading.of(time, value, reading, by, each))
    near = None if ending is None else parse_wait("ending", ending)
    share = None if forming is None else number_within("forming", forming, LEAST_FORMING, 1)
    view, pool = needs.view(since, until, log, near), Pool.of(workers, executor)
    with ExitStack() as cleanup:
        source = Data(data, time, options, view, only, pool, cleanup)
        asked = checked_queries(
            source.patterns(pattern, value, reading, duration),
            duration=duration,
            method=method,
            top=None if top is _DEFAULT_TOP and (is_auto or top_per_series is not None) else top,
            top_per_series=top_per_series,
            min_score=min_score,
            prefilter=prefilter,
            rules=rules,
            max_gap=max_gap,
            log=view.log,
        )
        report = cleanup.enter_context(reporting(progress))
        query, cut = source.fitted(asked, surveys=is_auto)
        query, again = with_cuts(query, cut) if cut else query, for_chance(asked, query)
        if near or share:
            if near and top is _DEFAULT_TOP and query.least_score > -math.inf:
                query = replace(query, top=None)  # A screen must not drop a hit in silence.
            query, again = (screening(one, near, share) for one in (query, again))
            query, cut = source.fitted(query, False)[0], cut and replace(cut, runners_up=())
        found, failed = source.search(query, report)
    found = replace(found, cut=cut)
    found = with_cut_explained(found, cut) if cut else found
    found = replace(found, is_cut_short=top is _DEFAULT_TOP and len(found) == query.top)
    return Matches.of(found, source.origin(again, failed))


def for_chance(asked: Query, fitted: Query) -> Query:
    """A model that was learned from this data favours it, so each surrogate must learn its own."""
    pairs = zip(asked.every, fitted.every, strict=True)
    return Query.of_all([replace(one, surroundings=own.surroundings) for one, own in pairs])


def with_cut_explained(found: MatchList, cut: Cut) -> MatchList:
    if all(match.is_example for match in found) and (found or cut.runners_up):
        note = f"nothing {'else ' * bool(found)}stands apart from the rest"
        for best in cut.runners_up[:1]:
            note += f": the best window scores {format_score(best.score)}"
        return replace(found, notes=(*found.notes[: None if found else -1], note))
    cuts = [f"{c:g}" + f" for {quoted(n)}" * (n is not None) for n, c in cut.by_pattern.items()]
    return replace(found, notes=(f"the cut is at a score of {', '.join(cuts)}", *found.notes))
