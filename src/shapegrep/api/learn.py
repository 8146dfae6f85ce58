"""Learns a pattern once, to use on any data."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Any, Unpack

from ..model.conditions import as_list
from ..model.durations import parse_length
from ..model.learned_pattern import Learned
from ..model.match import Context, Cut
from ..model.pattern import AnyOf, Sketch
from ..model.query import Query, QuerySet
from ..model.series import Series
from ..support.errors import ShapegrepError
from ..support.options import check_names, takes_options
from .cuts import with_cuts
from .data import Access, open_as_data
from .examples import examples
from .needs import Needs
from .options import DataOptions, MatchingOptions, MinScore, is_automatic, score_option
from .pointers import patterns_in
from .queries import checked_queries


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
            table of labels, or `any_of` several patterns.
        unlike: Counter-examples, in the same forms.
        **options: Those of `LearnOptions`.

    Returns:
        A `Learned` pattern or, for several, an `AnyOf` that holds one under each name.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> cycle = sg.learn(sunspots, ["1954-04..1964-10", "1784-04..1797-11", "1889-08..1901-06"])
        >>> len(sg.search(sunspots, cycle, min_score="auto"))
        23
    """
    check_names(options, learn)
    pattern = examples(like, unlike)
    needs = Needs.of(pattern, options.get("prefilter"), options.get("rules"))
    access = Access.of(options, needs)
    options["log"] = access.view.log

    with ExitStack() as cleanup:
        opened = open_as_data(data, access, cleanup)
        given = patterns_in(opened, pattern, options.get("duration"))
        # A pattern that was learned elsewhere is learned anew from this data.
        patterns = {name: replace(member, model=None, cut=None) for name, member in given.items()}
        queries, cut = opened.with_models_and_cut(checked_queries(patterns, options))
    if cut is None:
        raise ShapegrepError("none of the files can be searched for these examples: try one alone")
    if is_automatic(options.get("min_score")):
        queries = with_cuts(queries, cut.by_pattern)
    return frozen(patterns, queries, cut, options)


def frozen(
    patterns: Mapping[str | None, Learned], queries: QuerySet, cut: Cut, options: MatchingOptions
) -> Learned | AnyOf:
    """The patterns of fitted queries, with all that a search needs and none of the data."""
    learned = {
        query.name: _frozen_pattern(patterns[query.name], query, cut, options)
        for query in queries
        if not query.is_close_form  # A search derives that from the sketch again.
    }
    if None in learned:
        return learned[None]
    return AnyOf({str(name): pattern for name, pattern in learned.items()})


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
        prefilter=(*pattern.prefilter, *as_list(options.get("prefilter"))),
        rules=(*pattern.rules, *as_list(options.get("rules"))),
        max_gap=None if query.max_gap is None else parse_length("max_gap", query.max_gap),
        min_score=None if query.min_score == -math.inf else query.min_score,
        cut=cut.by_pattern[query.name],
        log=query.log,
        rejected=pattern.rejected,
    )


def _detached(context: Context) -> Context:
    """A copy that holds on to none of the data, and that later changes to the data cannot reach."""
    copy = context.series.as_given().between(0, len(context.series) - 1, copy=True)
    copy.values.flags.writeable = False
    plain = Series(**vars(copy))  # A subclass, such as `Latest`, would still point into the data.
    return context._replace(series=replace(plain, rows=None, others={}))
