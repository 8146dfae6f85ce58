"""Gives each query of examples its model, after sorting out the windows that it learns from."""

from dataclasses import replace

import numpy as np

from ..model.match import Context
from ..model.pattern import Sketch
from ..model.query import Query, QuerySet
from ..model.series import Series, deviation
from ..scoring.learned_model.days import whole_day_lengths
from ..scoring.learned_model.training import TrainingWindows
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION, Shape
from ..sources.axis import Axis
from ..support.pool import Pool
from .sampler import Sampler, usual_length
from .self_training import learned_model


def with_models(queries: QuerySet, sampler: Sampler, pool: Pool) -> QuerySet:
    """The queries with a model for each that needs one, learned from a sample of the data."""

    def with_model(query: Query) -> Query:
        if not query.needs_model:
            return query
        sample = sampler.sample(usual_length(_free_plan(query, sampler.head, sampler.longest_axis)))
        plan = _free_plan(query, sampler.head, sample.source.axis)
        days = None if query.lengths else whole_day_lengths(plan, sample)
        if days:
            query = replace(query, lengths=days)
            plan = _free_plan(query, sampler.head, sample.source.axis)
        model = learned_model(plan, sample, _training_windows(query, queries), pool)
        return replace(query, model=model)

    return queries.mapped(with_model)


def with_prior_models(queries: QuerySet, head: Series, axis: Axis) -> QuerySet:
    """The queries with models that have seen no data, as at the start of a stream."""

    def with_model(query: Query) -> Query:
        if not query.needs_model:
            return query
        plan = _free_plan(query, head, axis)
        windows = _training_windows(query, queries)
        return replace(query, model=learned_model(plan, None, windows, Pool(1, is_inline=True)))

    return queries.mapped(with_model)


def _free_plan(query: Query, head: Series, axis: Axis) -> Plan:
    """A plan whose windows may end anywhere, since a model learns from all over the sample."""
    return Plan.of(replace(query, ending=None, delay=None), head, axis)


def _training_windows(query: Query, queries: QuerySet) -> TrainingWindows:
    """The windows that a query's model is to find, and those that it is to avoid."""
    rivals: list[Context] = []
    for other in queries:
        if other.name != query.name and other.share == query.share and other.can_learn:
            rivals += _surroundings(other)[: len(other.like)]
    counter_examples = _counter_examples(query)
    rejected = [counter_examples[number] for number in query.rejected]
    unlike = [
        context for number, context in enumerate(counter_examples) if number not in query.rejected
    ]
    return TrainingWindows(_surroundings(query)[: len(query.like)], unlike, rivals, rejected)


def _surroundings(query: Query) -> tuple[Context, ...]:
    """Each example and then each counter-example in its surroundings, as far as it is sought."""
    surroundings = Context.all_of(query.like + query.unlike, query.surroundings)
    if not query.is_forming:
        return surroundings
    return tuple(_first_part(context, query.share) for context in surroundings)


def _first_part(context: Context, share: float) -> Context:
    steps = max(round(share * (context.size - 1)), 1)
    part = context._replace(size=steps + 1)
    # The rest of a lone example must not pass for the surroundings of its first part.
    return Context.alone(part.window) if context.is_alone else part


def _counter_examples(query: Query) -> list[Context]:
    """Each counter-example in its surroundings. A sketch is drawn like the first example."""
    example = query.like[0]
    assert isinstance(example, Series)
    surroundings = _surroundings(query)[len(query.like) :]
    return [
        Context.alone(_drawn_like(pattern, example)) if isinstance(pattern, Sketch) else context
        for pattern, context in zip(query.unlike, surroundings, strict=True)
    ]


def _drawn_like(sketch: Sketch, example: Series) -> Series:
    """A sketch as samples, with the size and the level of an example."""
    present = example.columns[example.is_present].astype(float)
    drawn = Shape.of(sketch, by_time=False).sampled(max(len(example), BASE_RESOLUTION)).T
    drawn_sizes = deviation(drawn)
    gains = deviation(present) / np.where(drawn_sizes, drawn_sizes, 1)
    return Series((drawn - drawn.mean(axis=0)) * gains + present.mean(axis=0))
