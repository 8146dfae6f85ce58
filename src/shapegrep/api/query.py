"""Checks a search's arguments once, before much data is read, and settles them into a `Query`."""

import math

from ..model.conditions import one_at_a_time, parse_prefilters
from ..model.durations import Duration, parse_durations
from ..model.methods import DTW, PIP, is_exact
from ..model.pattern import Examples, Sketch
from ..model.query import Query
from ..support.errors import ShapegrepError, number_within, quoted, whole_number


def checked_query(
    examples: Examples,
    *,
    duration: object = None,
    method: object = DTW(),
    top: object = None,
    top_per_series: object = None,
    min_score: object = None,
    max_gap: Duration | None = None,
    prefilter: object = None,
    rules: object = None,
) -> Query:
    """Raises whatever would be wrong with the arguments on any data."""
    from ..engine.filters import Filters  # Loads Numba.
    from ..scoring.shape import Shape

    if not isinstance(method, DTW | PIP):
        raise ShapegrepError(
            f"`method` must be shapegrep.DTW() or shapegrep.PIP(), not {quoted(method)}"
        )
    (pattern, *others), (prefilters, all_rules) = examples.like, one_at_a_time(prefilter, rules)
    if (examples.unlike or others) and (isinstance(method, PIP) or is_exact(method)):
        raise ShapegrepError(
            "several examples need the default `method`: PIPs and exact mode take one pattern"
        )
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
        -math.inf if min_score is None else number_within("min_score", min_score, -math.inf, 1),
        max_gap,
        parse_prefilters(prefilters),
        tuple(all_rules),
    )
    shapes = [Shape.of(one, by_time=False) for one in examples.like + examples.unlike]
    if any(shape.is_flat for shape in shapes):
        if isinstance(method, PIP):
            raise ShapegrepError("the pattern is flat, so it has no ranks: make its points differ")
        if method.normalize != "none":
            raise ShapegrepError(
                "the pattern is constant, so it has no shape: "
                'use `normalize="none"` to find its level'
            )
    Filters.of(query, shapes[0])
    return query
