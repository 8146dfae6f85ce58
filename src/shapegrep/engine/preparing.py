"""Fits what a query needs before the scan: its examples' models."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..model.match import Context
from ..model.pattern import Sketch, check_channels
from ..model.query import Query
from ..model.series import Series, are_same_kind, deviation
from ..scoring.days import whole_day_lengths
from ..scoring.lengths import goes_by_time
from ..scoring.plan import Plan
from ..scoring.shape import Shape
from ..scoring.training import TrainingWindows
from ..sources.axis import Axis
from ..sources.opening import Member
from ..sources.sample import sample_of, spread_over
from ..sources.source import Source
from ..support.pool import Pool
from .learning import learned_model
from .places import surroundings_of

# A series whose usual step differs more from the others' is left out.
FITTING_STEP_RATIO = 1.25
# A sketch has no length of its own to size the sample by.
SKETCH_SAMPLE_LENGTH = 32

_MOST_SERIES = 1024


def with_surroundings(query: Query, sources: Sequence[Source]) -> Query:
    """The query with the samples around each example, where one of the sources holds it.

    They hold the data as it was given.
    """

    def around(example: Series) -> Context:
        place = surroundings_of(example.as_given(), sources)
        return place._replace(series=place.series.logged()) if query.log else place

    def placed(one: Query) -> Query:
        members = one.like + one.unlike
        known = one.surroundings or [Context.alone(member) for member in members]
        found = (
            around(member) if place.is_alone and isinstance(member, Series) else place
            for member, place in zip(members, known, strict=True)
        )
        return replace(one, surroundings=tuple(found))

    return Query.of_all([placed(one) if one.needs_model else one for one in query.every])


def with_models(query: Query, members: Sequence[Member], pool: Pool) -> Query:
    """The query with a model for each pattern that needs one, learned from these series."""
    if not any(one.needs_model for one in query.every):
        return query
    alike = [source for _, source in laid_out(query, members)]
    return _with_models(
        query, alike[0].head, max(alike, key=lambda one: one.axis.size).axis, alike, pool
    )


def with_prior_models(query: Query, head: Series, axis: Axis) -> Query:
    """The same with no data, as at the start of a stream."""
    return _with_models(query, head, axis, [], Pool(1, is_inline=True))


def _with_models(
    query: Query, head: Series, axis: Axis, sources: Sequence[Source], pool: Pool
) -> Query:
    def learned(one: Query) -> Query:
        free = replace(one, ending=None, delay=None)
        plan, sample = Plan.of(free, head, axis), None
        if sources:
            sample = sample_of(sources, usual_length(plan))
            plan = Plan.of(free, head, sample.source.axis)
            if not one.lengths and (days := whole_day_lengths(plan, sample)):
                one = replace(one, lengths=days)
                plan = Plan.of(replace(free, lengths=days), head, sample.source.axis)
        places = _places(one)
        rivals = [
            place
            for other in every
            if other.name != one.name and other.share == one.share and other.can_learn
            for place in _places(other)[: len(other.like)]
        ]
        counter_examples = dict(enumerate(_counter_examples(one)))
        rejected = [counter_examples.pop(number) for number in one.rejected]
        unlike = list(counter_examples.values())
        windows = TrainingWindows(places[: len(one.like)], unlike, rivals, rejected)
        return replace(one, model=learned_model(plan, sample, windows, pool))

    every = query.every
    return Query.of_all([learned(one) if one.needs_model else one for one in every])


def _places(query: Query) -> tuple[Context, ...]:
    """The examples in their surroundings, or as much of each as is sought."""
    places = query.surroundings or tuple(map(Context.alone, query.like + query.unlike))
    if query.share == 1:
        return places
    parts = (one._replace(size=max(round(query.share * (one.size - 1)), 1) + 1) for one in places)
    return tuple(
        Context.alone(part.own) if one.is_alone else part
        for one, part in zip(places, parts, strict=True)
    )


def _counter_examples(query: Query) -> list[Context]:
    """Each in its surroundings. A sketch is drawn at the first example's size and level."""
    first, places = query.like[0], list(_places(query)[len(query.like) :])
    assert isinstance(first, Series)
    own = first.columns[first.is_present].astype(float)
    for index, one in enumerate(query.unlike):
        if isinstance(one, Sketch):
            drawn = Shape.of(one, by_time=False).sampled(max(len(first), 32)).T
            gains = deviation(own) / np.where(sizes := deviation(drawn), sizes, 1)
            values = (drawn - drawn.mean(axis=0)) * gains + own.mean(axis=0)
            places[index] = Context.alone(Series(values))
    return places


def laid_out(query: Query, members: Sequence[Member]) -> list[Member]:
    """The series that are like the first, or enough of them, along the query's axis."""
    head, laid = members[0][1].head, list[Member]()
    for one in query.every:
        check_channels(one.pattern, head)
    by_time = goes_by_time(query, head)[0]
    for key, source in (members[index] for index in spread_over(len(members), _MOST_SERIES)):
        if _is_like(source.head, head):
            laid.append((key, source.along(by_time, laid[-1][1] if laid else None)))
    steps = np.log([source.axis.step for _, source in laid])
    apart = np.abs(steps - np.quantile(steps, 0.5, method="lower"))
    return list(compress(laid, apart < math.log(FITTING_STEP_RATIO)))


def _is_like(series: Series, other: Series) -> bool:
    if series.times is None or other.times is None:
        same_times = series.times is other.times
    else:
        same_times = are_same_kind(series.times.dtype, other.times.dtype)
    return same_times and series.columns.shape[1] == other.columns.shape[1]


def usual_length(plan: Plan) -> float:
    """About how long the windows are that matter most, in steps."""
    own = plan.own_lengths.tolist() or [SKETCH_SAMPLE_LENGTH]
    return float(np.clip(np.median(own), plan.limits.shortest, plan.limits.longest))
