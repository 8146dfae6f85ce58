"""Replays a watch over history, and counts what followed its alerts."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from ..io.view import as_shown
from ..model.durations import Duration, parse_length
from ..model.query import QuerySet
from ..support.options import Option, Section, check_names, switch, takes_options
from ..support.progress import Report, reporting
from .anomalies import Anomalies
from .data import Access, Data, Usable, check_searchable, open_as_data, sole_series
from .matches import DEFAULT_PANELS, Matches
from .needs import Needs, members_of
from .options import DataOptions, ProgressOptions
from .outcomes import Outcomes
from .patterns import has_sequences, is_span, loaded
from .pointers import examples_in, patterns_in
from .watch import in_order_known
from .watch_queries import AlertOptions, anomaly_watch, delay_option, is_anomaly, watch_queries

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..discovery.anomalies.online import AnomalyWatch
    from ..live.replay import Replay
    from ..sequences.search import SequenceSearch
    from ..sequences.watch import SequenceWatch

# Unless it is told otherwise, a back-test looks this far past each alert.
DEFAULT_HORIZON = "20rows"

_HINDSIGHT = (
    "the example is from this data, so only the alerts after it are free of hindsight: give `since`"
)


class BacktestOptions(DataOptions, AlertOptions, ProgressOptions, total=False):
    """All the options of `backtest`."""

    delay: Annotated[
        Duration | None,
        delay_option(
            "The longest wait after a match; 0 by default. auto is a watch's own.", default=0
        ),
    ]
    horizon: Annotated[
        Duration,
        Option(
            f"How far past an alert to look; {DEFAULT_HORIZON} by default.",
            Section.CHANCE,
            "LENGTH",
            default=DEFAULT_HORIZON,
            flags=("--horizon", "--next"),
        ),
    ]
    percent: Annotated[bool, switch("Give that change in percent.", Section.CHANCE)]


@dataclass(frozen=True, repr=False)
class Backtest:
    """The alerts that a watch would have given, and what followed them. `backtest` makes one.

    Attributes:
        matches: The alerts, in the order in which they were known, each with its `known_at`.
        outcomes: The changes from then on, beside those after any moment.
    """

    matches: Matches
    outcomes: Outcomes

    def __repr__(self) -> str:
        return f"{self.matches!r}\n\n{self.outcomes!r}" if self.matches else repr(self.matches)

    def _repr_html_(self) -> str:
        return f"{self.matches._repr_html_()}<pre>{escape(repr(self.outcomes))}</pre>"

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, panels: int = DEFAULT_PANELS
    ) -> "Figure":
        """Draw the alerts on the series, over the fan of what followed them.

        Args:
            path: Where to save the picture. Without it, the result is a pyplot figure to show.
            panels: How many of the first alerts get a panel of their own.

        Returns:
            The figure.
        """
        return self.matches.plot(path, panels=panels, outcomes=self.outcomes)


@takes_options
def backtest(data: Any, pattern: Any, **options: Unpack[BacktestOptions]) -> Backtest:
    """Feed `data` to a `Watcher`, and measure what followed from the moment each match was known.

    Args:
        data: The history, in any form that `search` takes.
        pattern: Any that `search` takes, or "anomaly".
        **options: Those of `BacktestOptions`.

    Returns:
        The alerts, and what followed them.

    Example:
        >>> import shapegrep as sg
        >>> tested = sg.backtest("examples/sunspots_monthly.csv", "peak", duration="8y..14y")
        >>> all(alert.known_at == alert.end for alert in tested.matches)
        True
    """
    check_names(options, backtest)
    pattern = loaded(pattern)
    needs = Needs.of(pattern, options.get("prefilter"), options.get("rules"))
    # A watch that starts at `since` has seen nothing before, and gets samples as they were written.
    access = Access.of(options, needs).with_view(looks_back=False)
    access = replace(access, reading=replace(access.reading, as_written=True))
    options["log"] = access.view.log
    delay = options.get("delay", 0)
    horizon = options.get("horizon", DEFAULT_HORIZON)
    parse_length("horizon", horizon)  # A replay may be long, so a bad length is refused first.

    with ExitStack() as cleanup:
        opened = open_as_data(data, access, cleanup)
        report = cleanup.enter_context(reporting(options.get("progress")))
        has_hindsight = any(map(is_span, members_of(pattern)))
        if is_anomaly(pattern):
            alerts = _replay_anomalies(opened, anomaly_watch(options, delay), report)
        elif has_sequences(pattern):
            from .sequence_queries import sequence_watch  # Loads Numba.

            watch = sequence_watch(pattern, options, delay, partial(examples_in, opened))
            alerts = _replay_sequences(opened, watch, has_hindsight, report)
        else:
            queries = watch_queries(patterns_in(opened, pattern), options, delay)
            alerts = _replay_patterns(opened, queries, has_hindsight, report)
    return Backtest(alerts, alerts.outcomes(horizon, percent=options.get("percent", False)))


def _replay_patterns(data: Data, queries: QuerySet, has_hindsight: bool, report: Report) -> Matches:
    usable = data.usable(partial(check_searchable, queries))
    replay = _replay_of(data, usable, report)
    alerts = replay.matches(queries)
    skipped = replay.tally.conclude(stacklevel=3)
    skipped.pop("prefilter", None)  # That count would depend on how much was pruned.

    notes = [_HINDSIGHT] if has_hindsight else []
    if not alerts:
        notes.append(f"no window reaches a score of {queries.min_score:g} and passes any tests")
    result = _empty_result(Matches, data, usable, notes, queries.with_fields(delay=None))
    result = replace(result, skipped=skipped, min_score=queries.min_score)
    return result.with_only(tuple(in_order_known(alerts)))


def _replay_sequences(
    data: Data, watch: "SequenceWatch", has_hindsight: bool, report: Report
) -> Matches:
    from ..sequences.search import SequenceSearch  # Loads Numba.

    usable = data.usable(watch.check_times)
    replay = _replay_of(data, usable, report)
    alerts = replay.one_by_one(watch)
    replay.tally.conclude(stacklevel=3)

    notes = [_HINDSIGHT] if has_hindsight else []
    if not alerts:
        notes.append("the sequence never occurs")
    search = SequenceSearch(tuple(query.without_delay() for query in watch.queries))
    result = _empty_result(Matches, data, usable, notes, search)
    return replace(result, min_score=search.min_score).with_only(tuple(in_order_known(alerts)))


def _replay_anomalies(data: Data, watch: "AnomalyWatch", report: Report) -> Matches:
    from ..discovery.anomalies.online import WARM_UP  # Loads Numba.

    usable = data.usable(watch.check_times)
    alerts = _replay_of(data, usable, report).one_by_one(watch)

    notes = []
    if not alerts:
        score = f"{watch.min_score:g}"
        notes.append(f"after the first {WARM_UP} samples, nothing scores {score} or more")
    result = _empty_result(Anomalies, data, usable, notes, None)
    result = replace(result, min_score=watch.min_score)
    return result.with_only(tuple(in_order_known(alerts)))


def _replay_of(data: Data, usable: Usable, report: Report) -> "Replay":
    from ..live.replay import Replay  # Loads Numba.

    arrivals = data.arrivals()
    series = {key: arrivals[key] for key, _ in usable.members}
    return Replay(series, data.access.reading, data.access.pool, report)


def _empty_result(
    result_type: type[Matches],
    data: Data,
    usable: Usable,
    last_notes: list[str],
    queries: "QuerySet | SequenceSearch | None",
) -> Matches:
    """A result that has everything but its matches."""
    return result_type(
        (),
        series=as_shown(sole_series(usable.members)),
        skipped={},
        notes=(*data.notes, *usable.notes, *last_notes),
        errors=tuple(usable.errors.values()),
        # Outcomes start once an alert is known, so they need not wait for a look ahead.
        origin=replace(data.origin(queries, usable.errors), wait=0.0),
    )
