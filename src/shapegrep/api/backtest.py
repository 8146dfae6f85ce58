"""Replays a watch over history, and counts what followed its alerts."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any, Literal, Unpack

from ..io.options import Columns, FileOptions, Reading
from ..io.view import as_shown
from ..model.conditions import Prefilters, Rules, Tally
from ..model.durations import Duration, Durations, parse_length
from ..model.match import Match
from ..model.methods import DTW, PIP
from ..model.query import Query
from ..model.series import Series
from ..support.pool import Pool
from ..support.progress import Report, reporting
from .anomalies import Anomalies
from .fitting import Data, check_fit, sole_series
from .matches import Matches
from .needs import Needs, members_of
from .outcomes import Outcomes
from .patterns import is_span
from .watch import anomaly_watch, in_order_known, is_anomaly, watched_query

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..discovery.anomalies.live import AnomalyStreams
    from ..sources.opening import Member

_ROWS_AT_ONCE = 1 << 20
_ANOMALY_ROWS_AT_ONCE = 1 << 16
_HINDSIGHT = (
    "the example is from this data, so only the alerts after it are free of hindsight: give `since`"
)


@dataclass(frozen=True, repr=False)
class Backtest:
    """The alerts that a watch would have given, and what followed them.

    Attributes:
        matches: In the order in which they were known, each with its `known_at`.
        outcomes: The changes from then on, beside those after any moment.
    """

    matches: Matches
    outcomes: Outcomes

    def __repr__(self) -> str:
        return f"{self.matches!r}\n\n{self.outcomes!r}" if self.matches else repr(self.matches)

    def _repr_html_(self) -> str:
        return f"{self.matches._repr_html_()}<pre>{escape(repr(self.outcomes))}</pre>"

    def plot(self, path: str | os.PathLike[str] | None = None, *, panels: int = 12) -> "Figure":
        """The first alerts, over the fan of what followed all. Saved, if there is a `path`."""
        return self.matches.plot(path, panels=panels, outcomes=self.outcomes)


def backtest(
    data: Any,
    pattern: Any,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    each: bool = False,
    only: Columns = None,
    duration: Durations | None = None,
    min_score: float | Literal["auto"] | None = None,
    delay: Duration | None = 0,
    horizon: Duration = "20rows",
    percent: bool = False,
    method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
    prefilter: Prefilters = None,
    rules: Rules = None,
    max_gap: Duration | None = None,
    since: Any = None,
    until: Any = None,
    log: bool = False,
    workers: int | None = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Backtest:
    """Feed `data` to a `Watcher`, and measure what followed from the moment each match was known.

    Args:
        pattern: Any that `search` takes, or "anomaly".
        delay: The longest wait after a match's end. None is the default of a `Watcher`.
        horizon: How far ahead to look, like "30d" or "20rows".
        percent: Measure changes in percent.

    The other arguments are those of `search` and `Watcher`.
    """
    needs, pool = Needs.of(pattern, prefilter, rules), Pool.of(workers)
    options = needs.reading(Reading.of(time, value, reading, by, each))
    view = replace(needs.view(since, until, log), looks_back=False)  # It starts at `since`.
    parse_length("horizon", horizon)
    with ExitStack() as cleanup:
        source = Data(data, time, replace(options, as_written=True), view, only, pool, cleanup)
        matching = {"duration": duration, "method": method, "prefilter": prefilter, "rules": rules}
        replay = _Replay(source, options, pool, cleanup, progress)
        if is_anomaly(pattern):
            watch = anomaly_watch(min_score, delay, max_gap, view.log, **matching)
            alerts = replay.anomalies(watch)
        else:
            patterns = source.patterns(pattern, value, reading)
            query = watched_query(
                patterns, min_score, delay, max_gap=max_gap, log=view.log, **matching
            )
            alerts = replay.matches(query, has_hindsight=any(map(is_span, members_of(pattern))))
    return Backtest(alerts, alerts.outcomes(horizon, percent=percent))


@dataclass(frozen=True)
class _Replay:
    """Feeds some data to a watch, and gathers the alerts."""

    source: Data
    reading: Reading
    pool: Pool
    cleanup: ExitStack
    progress: bool | Callable[[float], None] | None

    def matches(self, query: Query, has_hindsight: bool) -> Matches:
        members, errors = self.source.every_member(partial(check_fit, query))
        report = self.cleanup.enter_context(reporting(self.progress))
        found, tally = _alerts(query, self._streams(members), self.reading, self.pool, report)
        notes = [_HINDSIGHT] if has_hindsight else []
        if not found:
            notes.append(f"no window reaches a score of {query.least_score:g} and passes any tests")
        skipped = {why: n for why, n in tally.conclude(stacklevel=3).items() if why != "prefilter"}
        searched = Query.of_all([replace(member, delay=None) for member in query.every])
        empty = self._empty(Matches, members, errors, notes, searched)
        empty = replace(empty, skipped=skipped, min_score=query.least_score)
        return empty.with_only(tuple(in_order_known(found)))

    def anomalies(self, watch: "AnomalyStreams") -> Matches:
        from ..discovery.anomalies.live import WARM_UP  # Loads Numba.
        from .follower import Follower

        members, errors = self.source.every_member(watch.check_times)
        report = self.cleanup.enter_context(reporting(self.progress))
        streams = self._streams(members)
        total = max(sum(map(len, streams.values())), 1)
        done = 0
        found = []
        for key, series in streams.items():
            follower = Follower(watch, self.reading, key, self.pool)
            for first in range(0, len(series), _ANOMALY_ROWS_AT_ONCE):
                piece = series.between(first, first + _ANOMALY_ROWS_AT_ONCE - 1)
                found += follower.take(piece)
                done += len(piece)
                report(done / total)
            found += follower.close()
        nothing = f"after the first {WARM_UP} samples, nothing scores {watch.min_score:g} or more"
        empty = self._empty(Anomalies, members, errors, [] if found else [nothing], None)
        return replace(empty, min_score=watch.min_score).with_only(tuple(in_order_known(found)))

    def _streams(self, members: "list[Member]") -> dict[str | None, Series]:
        arrivals = self.source.arrivals()
        return {key: arrivals[key] for key, _ in members}

    def _empty(
        self,
        kind: type[Matches],
        members: "list[Member]",
        errors: dict[str, str],
        last_notes: list[str],
        searched: Query | None,
    ) -> Matches:
        """A result that has everything but its matches."""
        of_series = dict.fromkeys(note for _, member in members for note in member.head.notes)
        return kind(
            (),
            as_shown(sole_series(members)),
            {},
            (*self.source.notes, *of_series, *last_notes),
            errors=tuple(errors.values()),
            origin=replace(self.source.origin(searched, errors), wait=0.0),
        )


def _alerts(
    query: Query, every: Mapping[str | None, Series], reading: Reading, pool: Pool, report: Report
) -> tuple[list[Match], Tally]:
    """Feed each series to a watch of its own. The short ones are then searched together."""
    from ..engine.replay import LONGEST_REPLAYED, Replays  # Loads Numba.
    from ..engine.watching import Streams
    from .follower import Follower

    streams = Streams(query)
    replays = Replays(query)
    matches = []
    tally = Tally()
    done = 0
    total = max(sum(map(len, every.values())), 1)
    for key, series in every.items():
        is_packed = len(every) > 1 and len(series) <= LONGEST_REPLAYED and not reading.hold
        replays.key = key
        follower = Follower(replays if is_packed else streams, reading, key, pool)
        for first in range(0, len(series), _ROWS_AT_ONCE):
            piece = series.between(first, first + _ROWS_AT_ONCE - 1)
            matches += follower.take(piece)
            if not is_packed or query.delay is None:
                done += len(piece)
            report(done / total)
        matches += follower.close()
        tally.add(follower.tally)
    matches += replays.alerts(pool, tally, lambda: report(done / total))
    report(1.0)
    return matches, tally
