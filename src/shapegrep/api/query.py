"""Checks a search's arguments once, before much data is read, and settles them into a `Query`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..io.view import checked_logs
from ..model.conditions import as_list, one_at_a_time, parse_prefilters
from ..model.durations import Length, parse_durations
from ..model.learned import Learned
from ..model.methods import DTW, PIP, is_exact
from ..model.pattern import Examples, Sketch, pair_error
from ..model.query import FORMING_STEP, Query
from ..model.series import Series
from ..support.errors import ShapegrepError, number_within, quoted, whole_number
from .patterns import about


def is_automatic(min_score: object) -> bool:
    return isinstance(min_score, str) and min_score == "auto"


def _score(given: object) -> float:
    if isinstance(given, str):
        raise ShapegrepError(
            f"`min_score` must be a number up to 1, or 'auto', not {quoted(given)}"
        )
    return number_within("min_score", given, -math.inf, 1)


def checked_queries(patterns: Mapping[str | None, Examples], **arguments: Any) -> Query:
    """The query of one pattern, or of several by name. Each gets all the arguments."""
    queries = []
    for name, examples in patterns.items():
        with about(name):
            queries.append(replace(checked_query(examples, **arguments), name=name))
    if len({one.pattern.values[0].size for one in queries}) > 1:
        raise ShapegrepError("the patterns differ in their number of channels: give all the same")
    return Query.of_all([*queries, *filter(None, map(_close_form_of, queries))])


def _close_form_of(query: Query) -> Query | None:
    """The query that finds a sketch in a close train, if it has margins that would be too long."""
    from ..scoring.trains import close_form  # Loads Numba.

    sketch = query.measures_clarity and query.lone_sketch and close_form(query.lone_sketch)
    return replace(query, like=(sketch,), is_close_form=True) if sketch else None


def checked_query(
    examples: Examples,
    *,
    duration: object = None,
    method: object = DTW(),
    top: object = None,
    top_per_series: object = None,
    min_score: object = None,
    max_gap: Any = None,
    prefilter: object = None,
    rules: object = None,
    log: bool = False,
) -> Query:
    """Raises whatever would be wrong with the arguments on any data."""
    from ..engine.filters import Filters  # Loads Numba.
    from ..scoring.shape import Shape

    kept = examples if isinstance(examples, Learned) else Learned(examples.like)
    method = kept.method if method == DTW() else method
    duration, max_gap, min_score = (
        own if given is None else given
        for own, given in (
            (kept.duration, duration),
            (kept.max_gap, max_gap),
            (kept.min_score, min_score),
        )
    )
    if log != kept.log:  # What was learned on one scale says nothing of the other.
        kept = replace(kept, model=None, cut=None, earlier=None)
    prefilter, rules = [*kept.prefilter, *as_list(prefilter)], [*kept.rules, *as_list(rules)]
    if not isinstance(method, DTW | PIP):
        raise ShapegrepError(
            f"`method` must be shapegrep.DTW() or shapegrep.PIP(), not {quoted(method)}"
        )
    (pattern, *others), (prefilters, all_rules) = examples.like, one_at_a_time(prefilter, rules)
    if (examples.unlike or others) and (isinstance(method, PIP) or is_exact(method)):
        raise ShapegrepError(
            "several examples need the default `method`: PIPs and exact mode take one pattern"
        )
    if duration is None and not is_exact(method) and _looks_like_a_span(pattern):
        raise pair_error(*pattern.values.tolist())
    if isinstance(pattern, Sketch):
        all_rules = [*pattern.rules, *all_rules]
        min_score = pattern.min_score if min_score is None else min_score
        duration = pattern.duration if duration is None and not others else duration
    query = Query(
        examples.like,
        examples.unlike,
        None if duration is None else parse_durations(duration),
        method,
        None if top is None else whole_number("top", top, 1),
        None if top_per_series is None else whole_number("top_per_series", top_per_series, 1),
        -math.inf if min_score is None or is_automatic(min_score) else _score(min_score),
        max_gap,
        parse_prefilters(prefilters),
        tuple(all_rules),
        kept.surroundings,
        kept.rejected,
    )
    if query.can_learn and kept.model:
        query = replace(query, model=kept.model, usual_cut=kept.cut)
    if query.measures_clarity:
        query = replace(query, occurrence_score=_occurrence_score(kept))
    query = _logged(query) if log else query
    if query.can_learn and kept.earlier:
        query = replace(query, earlier=_as_it_was(query, kept.earlier))
    # A model can tell a flat counter-example from the examples, but a comparison of shapes cannot.
    shaped = query.like if query.can_learn else query.like + query.unlike
    shapes = [Shape.of(pattern, by_time=False) for pattern in shaped]
    if any(shape.is_flat for shape in shapes):
        if isinstance(method, PIP):
            raise ShapegrepError("the pattern is flat, so it has no ranks: make its points differ")
        if method.normalize != "none":
            raise ShapegrepError(
                "the pattern is constant, so it has no shape: "
                'use `normalize="none"` to find its level'
            )
    return replace(query, quantities=Filters.of(query, shapes[0]).quantities)


def _as_it_was(query: Query, earlier: Learned) -> Query:
    """The same search, for a learned pattern as it was before it was given more examples."""
    query = replace(
        query,
        like=earlier.like,
        unlike=earlier.unlike,
        surroundings=earlier.surroundings,
        rejected=earlier.rejected,
        model=earlier.model,
        usual_cut=earlier.cut,
    )
    return _logged(query) if query.log else query


def _occurrence_score(sketches: Learned) -> float:
    """The lowest score that was kept with some sketches, or else the usual one."""
    from ..kernels.cost.clarity import OCCURRENCE_SCORE  # Loads Numba.

    first = sketches.like[0]
    assert isinstance(first, Sketch)
    choices = (sketches.min_score, first.min_score, OCCURRENCE_SCORE)
    return next(score for score in choices if score is not None)


def _looks_like_a_span(pattern: Sketch | Series) -> bool:
    """Whether an example is two bare numbers like (362, 620), rather than a line like (0, 1)."""
    if not isinstance(pattern, Series) or pattern.values.shape != (2,) or pattern.rows is not None:
        return False
    first, last = pattern.values
    return bool(0 <= first < last - 1)


def _logged(query: Query) -> Query:
    """The query for logarithms. A sketch's heights have no units, unless its size counts."""

    def logged(pattern: Sketch | Series) -> Sketch | Series:
        if isinstance(pattern, Series):
            return checked_logs(pattern, "the example")
        if query.method.normalize == "z":
            return pattern
        return replace(pattern, values=checked_logs(Series(pattern.values), "the sketch").values)

    like, unlike = (tuple(map(logged, side)) for side in (query.like, query.unlike))
    places = tuple(one._replace(series=one.series.logged()) for one in query.surroundings)
    return replace(query, like=like, unlike=unlike, surroundings=places, log=True)


def screening(query: Query, ending: Length | None, forming: float | None) -> Query:
    """The query for matches near the end, and for the first parts of each pattern at the end."""
    from ..scoring.shape import Shape  # Loads Numba.

    shares = np.arange(forming or 1, 1 - FORMING_STEP / 2, FORMING_STEP).round(4).tolist()
    if forming and forming < 1:
        shares = shares or [forming]
    parts = [
        replace(one, share=share, ending=Length(0.0, "rows"), model=None, usual_cut=None)
        for one in query.every
        for share in shares
        if not one.is_close_form
        if not any(Shape.of(p, by_time=False).head(share).is_flat for p in one.like)
    ]
    return Query.of_all([*(replace(one, ending=ending) for one in query.every), *parts])
