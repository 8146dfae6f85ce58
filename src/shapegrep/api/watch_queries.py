"""Checks the options of a watch, for `Watcher` and for `backtest`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from ..discovery.anomalies import CLEAR_SCORE
from ..model.durations import Duration, Durations, parse_wait
from ..model.expressions import AFTER, sides_of
from ..model.learned_pattern import Learned
from ..model.methods import DTW
from ..model.pattern import Sketch
from ..model.query import Query, QuerySet
from ..support.errors import ShapegrepError, number_within
from ..support.options import Option, Section
from .options import MatchingOptions, MinScore, is_automatic, score_option
from .patterns import about
from .queries import checked_queries

if TYPE_CHECKING:
    from ..discovery.anomalies.online import AnomalyWatch

# This word takes the place of a pattern in a watch for anomalies.
ANOMALY = "anomaly"


class AlertOptions(MatchingOptions, total=False):
    """The options that say what a watch reports."""

    duration: Annotated[
        Durations | None,
        Option(
            "One length or a range: 90d, 40..160rows. An example needs none.",
            Section.NARROWING,
            "LENGTH",
        ),
    ]
    min_score: Annotated[
        MinScore,
        score_option("The lowest score to report. Names, sketches and learned patterns have one."),
    ]


def delay_option(help: str, default: Duration | None) -> Option:
    """The declaration of `delay`. On the command line, auto stands for None."""
    return Option(
        help,
        Section.NARROWING,
        "LENGTH|auto",
        in_python="None stands for auto.",
        default=default,
        parse=lambda text: None if text == "auto" else text,
    )


def is_anomaly(pattern: Any) -> bool:
    return isinstance(pattern, str) and pattern == ANOMALY


def anomaly_watch(options: AlertOptions, delay: Duration | None) -> "AnomalyWatch":
    """Make a watch for anomalies, and refuse the options that only a pattern can have."""
    from ..discovery.anomalies.online import AnomalyWatch  # Loads Numba.

    for name in ("duration", "method", "prefilter", "rules"):
        given = options.get(name)
        if given and given != DTW():
            raise ShapegrepError(f"a watch for anomalies has no pattern: leave out `{name}`")
    if delay is not None:
        parse_wait("delay", delay)  # Any delay is met, since each alert is given at once.
    given_score = options.get("min_score")
    if given_score is None or is_automatic(given_score):
        given_score = CLEAR_SCORE
    min_score = number_within("min_score", given_score, 0, 1)
    if not min_score:
        raise ShapegrepError("every sample would be an anomaly: raise `min_score` above 0")
    return AnomalyWatch(min_score, options.get("max_gap"), options["log"])


def watch_queries(
    patterns: Mapping[str | None, Learned], options: AlertOptions, delay: Duration | None
) -> QuerySet:
    """The queries of a watch, each of which needs a lowest score and a longest window."""
    is_auto = is_automatic(options.get("min_score"))
    if is_auto:
        options = {**options, "min_score": None}
    has_cut = {}
    with_scores = dict(patterns)
    for name, pattern in patterns.items():
        # A cut holds only on the scale on which it was learned.
        has_cut[name] = pattern.cut is not None and pattern.log == options["log"]
        if has_cut[name] and (is_auto or pattern.min_score is None):
            with_scores[name] = replace(pattern, min_score=pattern.cut)
    wait = None if delay is None else parse_wait("delay", delay)

    def watched(query: Query) -> Query:
        if is_auto and query.occurrence_score is None and not has_cut[query.name]:
            raise ShapegrepError("a watch cannot choose a cut: learn one from a recording first")
        if query.occurrence_score is not None and query.min_score == -math.inf:
            query = replace(query, min_score=query.occurrence_score)
        has_duration = (
            options.get("duration") is not None or patterns[query.name].duration is not None
        )
        # The usual lengths of a name from the catalogue serve only if a delay was given. They are
        # so long that the watch would otherwise seem to hang.
        if wait is not None and query.lengths is not None:
            has_duration = True
        with about(query.name):
            _check_bounded(query, has_duration)
            if wait is not None and AFTER in sides_of(query.quantities):
                raise ShapegrepError(
                    "a rule on what comes after a match must wait for it: leave out `delay`, "
                    "or in a back-test set it to auto (None in Python)"
                )
        return replace(query, delay=wait)

    return checked_queries(with_scores, options).mapped(watched)


def _check_bounded(query: Query, has_duration: bool) -> None:
    if query.min_score == -math.inf:
        raise ShapegrepError("a watch has no best match, so it needs a `min_score`, such as 0.9")
    has_no_length = all(
        isinstance(pattern, Sketch) and pattern.intervals is None for pattern in query.like
    )
    is_open_ended = query.lengths is not None and query.lengths[1].amount == math.inf
    if (has_no_length and not has_duration) or is_open_ended:
        raise ShapegrepError("a watch needs a `duration`, such as 30d..180d or 40..160rows")
