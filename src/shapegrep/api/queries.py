"""Checks a search's arguments once, before much data is read, and settles them into queries."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..io.view import checked_logs
from ..model.conditions import as_list, parse_prefilters, with_shared_lock
from ..model.durations import Length, parse_durations
from ..model.learned_pattern import Learned
from ..model.methods import DTW, PIP
from ..model.pattern import Sketch, two_samples_error
from ..model.query import FORMING_STEP, Query, QuerySet
from ..model.series import Series
from ..support.errors import ShapegrepError, number_within, quoted
from .options import MatchingOptions, is_automatic
from .patterns import about

WithExamples = TypeVar("WithExamples", Query, Learned)


def checked_queries(patterns: Mapping[str | None, Learned], options: MatchingOptions) -> QuerySet:
    """The queries of one pattern, or of several by name. Each gets all the options."""
    queries = []
    for name, pattern in patterns.items():
        with about(name):
            query = checked_query(pattern, options)
        queries.append(replace(query, name=name))
    if len({query.channels for query in queries}) > 1:
        raise ShapegrepError("the patterns differ in their number of channels: give all the same")
    close_forms = filter(None, map(_close_form_of, queries))
    return QuerySet((*queries, *close_forms))


def checked_query(pattern: Learned, options: MatchingOptions) -> Query:
    """The query of one pattern. Raises whatever would be wrong with the options on any data."""
    log = bool(options.get("log"))
    if log != pattern.log:
        # What was learned on one scale says nothing of the other.
        pattern = replace(pattern, model=None, cut=None, earlier=None)

    query = _with_settings(pattern, options)
    if query.can_learn:
        query = replace(query, earlier=pattern.earlier)
    if query.can_learn and pattern.model:
        query = replace(query, model=pattern.model, usual_cut=pattern.cut)
    if query.measures_clarity:
        query = replace(query, occurrence_score=_occurrence_score(pattern))
    if log:
        query = _for_logarithms(query)
    return _checked_against_shapes(query)


def _with_settings(pattern: Learned, options: MatchingOptions) -> Query:
    """A query whose settings come from the options, or else the pattern, or else its sketch."""
    method = options.get("method", DTW())
    if method == DTW():
        method = pattern.method
    duration = first_given(options.get("duration"), pattern.duration)
    max_gap = first_given(options.get("max_gap"), pattern.max_gap)
    min_score = first_given(options.get("min_score"), pattern.min_score)
    if not isinstance(method, DTW | PIP):
        raise ShapegrepError(
            f"`method` must be shapegrep.DTW() or shapegrep.PIP(), not {quoted(method)}"
        )
    prefilters, rules = with_shared_lock(
        [*pattern.prefilter, *as_list(options.get("prefilter"))],
        [*pattern.rules, *as_list(options.get("rules"))],
    )

    first, *others = pattern.like
    if (others or pattern.unlike) and not method.is_averaged_dtw:
        raise ShapegrepError(
            "several examples need the default `method`: PIPs and exact mode take one pattern"
        )
    if duration is None and not method.is_exact and _looks_like_a_span(first):
        raise two_samples_error(*first.values.tolist())
    if isinstance(first, Sketch):
        rules = [*first.rules, *rules]
        min_score = first_given(min_score, first.min_score)
        if not others:
            duration = first_given(duration, first.duration)

    return Query(
        like=pattern.like,
        unlike=pattern.unlike,
        method=method,
        lengths=None if duration is None else parse_durations(duration),
        max_gap=max_gap,
        min_score=checked_score(min_score),
        prefilters=parse_prefilters(prefilters),
        rules=tuple(rules),
        surroundings=pattern.surroundings,
        rejected=pattern.rejected,
    )


def first_given(*choices: Any) -> Any:
    """The first of some choices that is not None."""
    return next((choice for choice in choices if choice is not None), None)


def checked_score(min_score: object) -> float:
    """The lowest score as a number. The automatic cut is not known yet, so it keeps everything."""
    if min_score is None or is_automatic(min_score):
        return -math.inf
    if isinstance(min_score, str):
        raise ShapegrepError(
            f"`min_score` must be a number up to 1, or 'auto', not {quoted(min_score)}"
        )
    return number_within("min_score", min_score, -math.inf, 1)


def _looks_like_a_span(pattern: Sketch | Series) -> bool:
    """Whether an example is two bare numbers like (362, 620), rather than a line like (0, 1)."""
    if not isinstance(pattern, Series) or pattern.values.shape != (2,) or pattern.rows is not None:
        return False
    first, last = pattern.values
    return bool(0 <= first < last - 1)


def _occurrence_score(sketches: Learned) -> float:
    """The lowest score that was kept with some sketches, or else the usual one."""
    from ..kernels.cost.clarity import OCCURRENCE_SCORE  # Loads Numba.

    first = sketches.like[0]
    assert isinstance(first, Sketch)
    score: float = first_given(sketches.min_score, first.min_score, OCCURRENCE_SCORE)
    return score


def _for_logarithms(query: Query) -> Query:
    """The query with its examples on the scale of the data's logarithms."""

    def logged(pattern: Sketch | Series) -> Sketch | Series:
        if isinstance(pattern, Series):
            return checked_logs(pattern, "the example")
        if query.method.normalize == "z":
            return pattern  # A sketch's heights have no units, unless its size counts.
        heights = checked_logs(Series(pattern.values), "the sketch")
        return replace(pattern, values=heights.values)

    def with_logged_examples(holder: WithExamples) -> WithExamples:
        like = tuple(map(logged, holder.like))
        unlike = tuple(map(logged, holder.unlike))
        surroundings = tuple(
            context._replace(series=context.series.logged()) for context in holder.surroundings
        )
        return replace(holder, like=like, unlike=unlike, surroundings=surroundings, log=True)

    logged_query = with_logged_examples(query)
    if query.earlier is None:
        return logged_query
    return replace(logged_query, earlier=with_logged_examples(query.earlier))


def _checked_against_shapes(query: Query) -> Query:
    """Refuse a pattern that has no shape, and note what the rules ask for, given its corners."""
    from ..engine.filters import user_tests_of  # Loads Numba.
    from ..scoring.shape import Shape

    # A model can tell a flat counter-example from the examples, but a comparison of shapes cannot.
    compared = query.like if query.can_learn else query.like + query.unlike
    shapes = [Shape.of(pattern, by_time=False) for pattern in compared]
    if any(shape.is_flat for shape in shapes):
        if isinstance(query.method, PIP):
            raise ShapegrepError("the pattern is flat, so it has no ranks: make its points differ")
        if query.method.normalize != "none":
            raise ShapegrepError(
                "the pattern is constant, so it has no shape: "
                'use `normalize="none"` to find its level'
            )
    return replace(query, quantities=user_tests_of(query, shapes[0]).quantities)


def _close_form_of(query: Query) -> Query | None:
    """A query for a sketch with shorter margins, which finds events that follow closely."""
    from ..scoring.trains import close_form  # Loads Numba.

    if not query.measures_clarity or query.lone_sketch is None:
        return None
    sketch = close_form(query.lone_sketch)
    if sketch is None:
        return None
    return replace(query, like=(sketch,), is_close_form=True)


def as_screen(queries: QuerySet, ending: Length | None, forming: float | None) -> QuerySet:
    """The queries for matches near the end, and for the first parts of each pattern at the end."""
    wholes = queries.with_fields(ending=ending)
    parts = []
    for query in queries:
        if query.is_close_form:
            continue
        for share in _forming_shares(forming):
            if _starts_with_a_shape(query, share):
                # A model of the whole pattern does not fit a part, so each part learns its own.
                part = replace(query, share=share, model=None, usual_cut=None)
                parts.append(replace(part, ending=Length(0.0, "rows")))
    return queries.with_queries([*wholes, *parts])


def _forming_shares(least: float | None) -> list[float]:
    """The shares of a pattern that its first parts have, from the `least` up."""
    if least is None or least == 1:
        return []
    shares: list[float] = np.arange(least, 1 - FORMING_STEP / 2, FORMING_STEP).round(4).tolist()
    return shares or [least]


def _starts_with_a_shape(query: Query, share: float) -> bool:
    """Whether each example rises or falls within that first share of it."""
    from ..scoring.shape import Shape  # Loads Numba.

    return not any(Shape.of(pattern, by_time=False).head(share).is_flat for pattern in query.like)


def for_chance(asked: QuerySet, fitted: QuerySet) -> QuerySet:
    """The queries to run on surrogates: as they were asked, with their examples' surroundings.

    A model that was learned from this data favours it, so each surrogate must learn its own.
    """
    return asked.with_queries(
        replace(query, surroundings=fitted_query.surroundings)
        for query, fitted_query in zip(asked, fitted, strict=True)
    )
