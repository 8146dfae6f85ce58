"""Learns a pattern once, to use on any data."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal, Unpack

from ..io.options import Columns, FileOptions, Reading
from ..model.conditions import Prefilters, Rules, as_list
from ..model.durations import Duration, Durations, parse_length
from ..model.learned import Learned
from ..model.match import Context, Cut
from ..model.methods import DTW, PIP
from ..model.pattern import AnyOf, Sketch
from ..model.query import Query
from ..model.series import Series
from ..support.errors import ShapegrepError
from ..support.pool import Pool
from .examples import examples
from .fitting import Data, with_cuts
from .needs import Needs
from .query import checked_queries, is_automatic


def learn(
    data: Any,
    like: Any,
    unlike: Any = None,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    each: bool = False,
    only: Columns = None,
    duration: Durations | None = None,
    method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
    min_score: float | Literal["auto"] | None = None,
    prefilter: Prefilters = None,
    rules: Rules = None,
    max_gap: Duration | None = None,
    since: Any = None,
    until: Any = None,
    log: bool = False,
    workers: int | None = None,
    **reading: Unpack[FileOptions],
) -> Any:
    """Learn what sets some examples apart from the rest of `data`, and where to cut their scores.

    The pattern is frozen. `search` and `Watcher` take it on any data, and `save` keeps it.

    Args:
        data: The recording that the examples belong to, in any form that `search` takes.
        like: The examples: spans of the data, matches, arrays, files or sketches. It may also be a
            table of labels, or `any_of` several patterns.
        unlike: Counter-examples, in the same forms.
        min_score: What a search keeps unless it gives its own. "auto" is the pattern's `cut`,
            which a watch uses in any case.

    The other arguments are those of `search`. The pattern keeps its `duration`, `method`,
    `prefilter`, `rules`, `max_gap` and `log`.

    Returns:
        A `Learned` pattern or, for several, an `AnyOf` that holds one under each name.
    """
    given = examples(like, unlike)
    needs = Needs.of(given, prefilter, rules)
    options = needs.reading(Reading.of(time, value, reading, by, each))
    view = needs.view(since, until, log)
    with ExitStack() as cleanup:
        source = Data(data, time, options, view, only, Pool.of(workers), cleanup)
        patterns = {
            name: replace(pattern, model=None, cut=None)
            for name, pattern in source.patterns(given, value, reading, duration).items()
        }
        asked = checked_queries(
            patterns,
            duration=duration,
            method=method,
            min_score=min_score,
            prefilter=prefilter,
            rules=rules,
            max_gap=max_gap,
            log=view.log,
        )
        query, cut = source.fitted(asked, surveys=True)
    if cut is None:
        raise ShapegrepError("none of the files can be searched for these examples: try one alone")
    if is_automatic(min_score):
        query = with_cuts(query, cut)
    return frozen(patterns, query, cut, prefilter, rules)


def frozen(
    patterns: Mapping[str | None, Learned],
    query: Query,
    cut: Cut,
    prefilter: Prefilters,
    rules: Rules,
) -> Learned | AnyOf:
    """The patterns of a fitted query, with all that a search needs and none of the data.

    `prefilter` and `rules` are the tests that were given besides the patterns' own.
    """
    learned = {}
    for fitted in query.every:
        if fitted.is_close_form:  # A search derives that from the sketch again.
            continue
        pattern = patterns[fitted.name]
        members = pattern.like + pattern.unlike
        places = [_kept(place) for place in fitted.surroundings or map(Context.alone, members)]
        copies = tuple(
            member if isinstance(member, Sketch) else place.own
            for member, place in zip(members, places, strict=True)
        )
        learned[fitted.name] = Learned(
            like=copies[: len(pattern.like)],
            unlike=copies[len(pattern.like) :],
            surroundings=tuple(places),
            model=fitted.model and replace(fitted.model, memory=cut.memories.get(fitted.name)),
            duration=fitted.lengths,
            method=fitted.method,
            prefilter=(*pattern.prefilter, *as_list(prefilter)),
            rules=(*pattern.rules, *as_list(rules)),
            max_gap=None if fitted.max_gap is None else parse_length("max_gap", fitted.max_gap),
            min_score=None if fitted.min_score == -math.inf else fitted.min_score,
            cut=cut.by_pattern[fitted.name],
            log=fitted.log,
            rejected=pattern.rejected,
        )
    return learned.get(None) or AnyOf({str(name): pattern for name, pattern in learned.items()})


def _kept(place: Context) -> Context:
    """A copy that holds on to none of the data, and that later changes to the data cannot reach."""
    series = place.series.as_given().between(0, len(place.series) - 1, copy=True)
    series.values.flags.writeable = False
    return place._replace(series=replace(Series(**vars(series)), rows=None, others={}))
