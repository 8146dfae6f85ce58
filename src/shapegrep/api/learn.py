"""Learns a pattern once, to use on any data."""

import math
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal, Unpack

from ..io.options import Columns, FileOptions, Reading
from ..model.conditions import Prefilters, Rules, as_list
from ..model.durations import Duration, Durations, parse_length
from ..model.learned import Learned
from ..model.match import Context
from ..model.methods import DTW, PIP
from ..model.pattern import Examples, Sketch, examples
from ..model.series import Series
from ..support.errors import ShapegrepError
from ..support.pool import Pool
from .fitting import Data
from .needs import Needs
from .query import checked_query, is_automatic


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
) -> Learned:
    """Learn what sets some examples apart from the rest of `data`, and where to cut their scores.

    The pattern is frozen. `search` and `Watcher` take it on any data, and `save` keeps it.

    Args:
        data: The recording that the examples belong to, in any form that `search` takes.
        like: The examples: spans of the data, matches, arrays, files or sketches.
        unlike: Counter-examples, in the same forms.
        min_score: What a search keeps unless it gives its own. "auto" is the pattern's `cut`,
            which a watch uses in any case.

    The other arguments are those of `search`. The pattern keeps its `duration`, `method`,
    `prefilter`, `rules`, `max_gap` and `log`.
    """
    if type(like) is Examples:
        given = examples(like.like, like.unlike + (() if unlike is None else examples(unlike).like))
    else:
        given = examples(like, unlike)
    needs = Needs.of(given, prefilter, rules)
    options = needs.reading(Reading.of(time, value, reading, by, each))
    view = needs.view(since, until, log)
    with ExitStack() as cleanup:
        source = Data(data, time, options, view, only, Pool.of(workers), cleanup)
        pattern = replace(source.patterns(given, value, reading)[None], model=None, cut=None)
        query, cut = source.fitted(
            checked_query(
                pattern,
                duration=duration,
                method=method,
                min_score=min_score,
                prefilter=prefilter,
                rules=rules,
                max_gap=max_gap,
                log=view.log,
            ),
            surveys=True,
        )
    if cut is None:
        raise ShapegrepError("none of the files can be searched for these examples: try one alone")
    members = pattern.like + pattern.unlike
    places = [_kept(place) for place in query.surroundings or map(Context.alone, members)]
    own = tuple(
        one if isinstance(one, Sketch) else place.own
        for one, place in zip(members, places, strict=True)
    )
    least = cut.by_pattern[None] if is_automatic(min_score) else query.min_score
    return Learned(
        own[: len(query.like)],
        own[len(query.like) :],
        tuple(places),
        query.model,
        query.lengths,
        query.method,
        (*pattern.prefilter, *as_list(prefilter)),
        (*pattern.rules, *as_list(rules)),
        None if query.max_gap is None else parse_length("max_gap", query.max_gap),
        None if least == -math.inf else least,
        cut.by_pattern[None],
        view.log,
    )


def _kept(place: Context) -> Context:
    """A copy that holds on to none of the data, and that later changes to the data cannot reach."""
    series = place.series.as_given().between(0, len(place.series) - 1, copy=True)
    series.values.flags.writeable = False
    return place._replace(series=replace(Series(**vars(series)), rows=None, others={}))
