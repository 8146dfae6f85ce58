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
from .fitting import Data, check_fit, sole_series
from .matches import Matches
from .needs import Needs, members_of
from .outcomes import Outcomes
from .patterns import is_span
from .watch import in_order_known, watched_query

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_AT_ONCE = 1 << 20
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
        query = watched_query(
            source.patterns(pattern, value, reading),
            min_score,
            delay,
            duration=duration,
            method=method,
            max_gap=max_gap,
            prefilter=prefilter,
            rules=rules,
            log=view.log,
        )
        members, errors = source.every_member(partial(check_fit, query))
        arrivals = source.arrivals()
        streams = {key: arrivals[key] for key, _ in members}
        report = cleanup.enter_context(reporting(progress))
        found, tally = _alerts(query, streams, options, pool, report)
    searched = Query.of_all([replace(one, delay=None) for one in query.every])
    found, origin = in_order_known(found), replace(source.origin(searched, errors), wait=0.0)
    notes = [*source.notes, *dict.fromkeys(note for _, one in members for note in one.head.notes)]
    notes += [_HINDSIGHT] * any(map(is_span, members_of(pattern)))
    if not found:
        notes.append(f"no window reaches a score of {query.least_score:g} and passes any tests")
    whole = Matches(
        (),
        as_shown(sole_series(members)),
        {why: n for why, n in tally.conclude(stacklevel=2).items() if why != "prefilter"},
        tuple(notes),
        errors=tuple(errors.values()),
        min_score=query.least_score,
        origin=origin,
    )
    alerts = whole.with_only(tuple(found))
    return Backtest(alerts, alerts.outcomes(horizon, percent=percent))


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
