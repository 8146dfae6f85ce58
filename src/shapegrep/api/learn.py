"""Learns a pattern once, to use on any data."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Unpack, cast

from ..model.conditions import as_list
from ..model.durations import parse_length
from ..model.learned_pattern import Learned
from ..model.match import Context, Cut
from ..model.pattern import AnyOf, Sketch
from ..model.query import Query, QuerySet
from ..model.sequence import SequencePattern
from ..model.series import Series
from ..support.errors import ShapegrepError
from ..support.options import check_names, takes_options
from .cuts import with_cuts
from .data import Access, Data, open_as_data
from .examples import examples
from .needs import Needs
from .options import DataOptions, MatchingOptions, MinScore, is_automatic, score_option
from .patterns import by_name, has_sequences, loaded
from .pointers import patterns_in
from .queries import checked_queries, first_given

if TYPE_CHECKING:
    from ..sequences.plan import SequenceQuery, ShapeQuery


class LearnOptions(DataOptions, MatchingOptions, total=False):
    """All the options of `learn`."""

    min_score: Annotated[
        MinScore,
        score_option(
            "What a search keeps unless it gives its own. auto is the pattern's cut, which a watch "
            "uses in any case."
        ),
    ]


@takes_options
def learn(data: Any, like: Any, unlike: Any = None, **options: Unpack[LearnOptions]) -> Any:
    """Learn what sets some examples apart from the rest of `data`, and where to cut their scores.

    The pattern is frozen. `search` and `Watcher` take it on any data, and `save` writes it to a
    file. It keeps its `duration`, `method`, `prefilter`, `rules`, `max_gap` and `log`.

    Args:
        data: The recording that the examples belong to, in any form that `search` takes.
        like: The examples: spans of the data, matches, arrays, files or sketches. It may also be a
            table of labels, a sequence, or `any_of` several patterns.
        unlike: Counter-examples, in the same forms.
        **options: Those of `LearnOptions`.

    Returns:
        A `Learned` pattern, a sequence whose shapes are learned or, for several patterns, an
        `AnyOf` that holds one under each name.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> cycle = sg.learn(sunspots, ["1954-04..1964-10", "1784-04..1797-11", "1889-08..1901-06"])
        >>> len(sg.search(sunspots, cycle, min_score="auto"))
        23
    """
    check_names(options, learn)
    pattern = loaded(examples(like, unlike))
    needs = Needs.of(pattern, options.get("prefilter"), options.get("rules"))
    access = Access.of(options, needs)
    options["log"] = access.view.log

    with ExitStack() as cleanup:
        opened = open_as_data(data, access, cleanup)
        if has_sequences(pattern):
            return _learned_with_sequences(opened, pattern, options)
        given = patterns_in(opened, pattern, options.get("duration"))
        # A pattern that was learned elsewhere is learned anew from this data.
        patterns = {name: replace(member, model=None, cut=None) for name, member in given.items()}
        queries, cut = opened.with_models_and_cut(checked_queries(patterns, options))
    if cut is None:
        raise ShapegrepError("none of the files can be searched for these examples: try one alone")
    if is_automatic(options.get("min_score")):
        queries = with_cuts(queries, cut.by_pattern)
    return frozen(patterns, queries, cut, options)


def _learned_with_sequences(data: Data, pattern: Any, options: LearnOptions) -> Any:
    """The pattern with each of its shapes learned, and with the options kept by each sequence."""
    from ..sequences.plan import check_all
    from .sequence_search import fit_of, queries_and_sample  # Loads Numba.

    queries, sample = queries_and_sample(data, pattern, options)
    if data.head is not None:
        check_all(queries, data.head)

    def learned_shape(shape: "ShapeQuery", tests: MatchingOptions) -> Any:
        # As with any pattern, what was learned elsewhere is learned anew from this data.
        unlearned = shape.queries.with_fields(model=None, usual_cut=None)
        fit = fit_of(replace(shape, queries=unlearned), sample, data)
        fitted = fit.queries
        if is_automatic(options.get("min_score")):
            fitted = with_cuts(fitted, fit.cut.by_pattern)
        return frozen({None: shape.examples}, fitted, fit.cut, tests)

    learned = {}
    for query, given in zip(queries, by_name(pattern).values(), strict=True):
        if query.is_plain:
            learned[query.name] = learned_shape(query.shapes[0], options)
            continue
        # The tests are of the whole match, and so are kept by the sequence and not by its shapes.
        by_shape = {shape: learned_shape(shape, {}) for shape in query.distinct_shapes}
        min_score = first_given(options.get("min_score"), given.min_score)
        learned[query.name] = replace(
            given,
            shapes={index: by_shape[shape] for index, shape in query.shapes.items()},
            min_score=None if min_score is None or is_automatic(min_score) else query.min_score,
            duration=query.lengths,
            **_kept_settings(given, query, options),
        )
    return _alone_or_any_of(learned)


def frozen(
    patterns: Mapping[str | None, Learned], queries: QuerySet, cut: Cut, options: MatchingOptions
) -> Learned | AnyOf:
    """The patterns of fitted queries, with all that a search needs and none of the data."""
    learned = {
        query.name: _frozen_pattern(patterns[query.name], query, cut, options)
        for query in queries
        if not query.is_close_form  # A search derives that from the sketch again.
    }
    return cast(Learned | AnyOf, _alone_or_any_of(learned))


def _alone_or_any_of(patterns: Mapping[str | None, Any]) -> Any:
    if None in patterns:
        return patterns[None]
    return AnyOf({str(name): pattern for name, pattern in patterns.items()})


def _kept_settings(
    pattern: Learned | SequencePattern, query: "Query | SequenceQuery", options: MatchingOptions
) -> dict[str, Any]:
    """The attributes that a learned pattern and a learned sequence keep in the same way."""
    return {
        "prefilter": (*pattern.prefilter, *as_list(options.get("prefilter"))),
        "rules": (*pattern.rules, *as_list(options.get("rules"))),
        "max_gap": None if query.max_gap is None else parse_length("max_gap", query.max_gap),
        "log": query.log,
    }


def _frozen_pattern(pattern: Learned, query: Query, cut: Cut, options: MatchingOptions) -> Learned:
    members = pattern.like + pattern.unlike
    surroundings = Context.all_of(members, query.surroundings)
    surroundings = tuple(map(_detached, surroundings))
    copies = tuple(
        member if isinstance(member, Sketch) else context.window
        for member, context in zip(members, surroundings, strict=True)
    )
    model = query.model
    if model is not None:
        model = replace(model, memory=cut.memories.get(query.name))
    return Learned(
        like=copies[: len(pattern.like)],
        unlike=copies[len(pattern.like) :],
        surroundings=surroundings,
        model=model,
        duration=query.lengths,
        method=query.method,
        min_score=None if query.min_score == -math.inf else query.min_score,
        cut=cut.by_pattern[query.name],
        rejected=pattern.rejected,
        **_kept_settings(pattern, query, options),
    )


def _detached(context: Context) -> Context:
    """A copy that holds on to none of the data, and that later changes to the data cannot reach."""
    copy = context.series.as_given().between(0, len(context.series) - 1, copy=True)
    copy.values.flags.writeable = False
    plain = Series(**vars(copy))  # A subclass, such as `Latest`, would still point into the data.
    return context._replace(series=replace(plain, rows=None, others={}))
