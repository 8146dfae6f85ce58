"""Finds the stretches that are least like the rest, with no pattern given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, Unpack

import numpy as np

from ..discovery.anomalies import CLEAR_SCORE
from ..io.options import Columns, FileOptions, Reading
from ..io.view import View, as_shown
from ..model.durations import Duration, Durations, parse_durations, parse_length
from ..model.match import Match
from ..model.schema import ColumnGroup
from ..model.series import Array
from ..support.errors import ShapegrepError, count, number_within, whole_number
from ..support.pool import Pool
from ..support.progress import reporting
from .collection import collect
from .matches import Matches
from .needs import Needs

if TYPE_CHECKING:
    from ..discovery.anomalies.search import Finding
    from ..discovery.tape import Tape

MOST_ANOMALIES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies(Matches):
    """Matches that each have an `oddity`, a `description` and a `normal` stretch."""

    later_fields = ColumnGroup.COMMON | ColumnGroup.ANOMALY
    nouns = ("anomaly", "anomalies")

    def chance(self, *_: Any, **__: Any) -> NoReturn:
        """Anomalies have no p-values."""
        raise ShapegrepError(
            f"anomalies have no pattern to try on noise, where a score of {CLEAR_SCORE} is rare"
        )

    suggest_min_score = chance


def anomalies(
    data: Any,
    duration: Durations | None = None,
    since: Any = None,
    every: Duration | None = None,
    top: int | None = None,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    each: bool = False,
    only: Columns = None,
    min_score: float | None = None,
    max_gap: Duration | None = None,
    until: Any = None,
    log: bool = False,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Anomalies:
    """Find the stretches of `data` that lie furthest from what is normal for it, oddest first.

    With neither `top` nor `min_score`, the result has all that stand out. If none does, it has the
    oddest stretch, and a note.

    Args:
        duration: One length or (shortest, longest). By default, from one sample to half the data.
        since: Look only from here on. The data before it shows what is normal.
        every: Compare whole periods of this length, like "1d", "1w" or "48rows".
        top: How many to keep, whether or not they stand out.
        min_score: The lowest score to keep. Scores run from 0 to 1, and noise seldom reaches 0.5.

    The other arguments are those of `search`.
    """
    from ..discovery.anomalies.search import FEWEST_WINDOWS, find_anomalies  # Loads Numba.
    from ..discovery.periods import whole_periods
    from ..discovery.tape import Tape

    if duration is not None and every is not None:
        raise ShapegrepError("`every` sets the length itself: leave out `duration`")
    most = MOST_ANOMALIES if top is None else whole_number("top", top, 1)
    if most > MOST_ANOMALIES:
        raise ShapegrepError(f"`top` is limited to {MOST_ANOMALIES:,} anomalies")
    if min_score is not None:
        least = min_score = number_within("min_score", min_score, 0, 1)
    else:
        least = CLEAR_SCORE if top is None else 0.0
    lengths = None if duration is None else parse_durations(duration)
    period = None if every is None else parse_length("every", every)
    needed = {"duration": lengths[0]} if lengths else {"every": period} if period else {}
    options = Reading.of(time, value, reading, by, each)
    pool = Pool.of(workers, executor)
    view = Needs.of(None).view(since, until, log)

    with reporting(progress, "seeking anomalies") as report:
        collection = collect(data, time, options, replace(view, since=""), only, pool, needed)
        notes = list(collection.notes)
        tape = Tape.of(collection.named, lengths, max_gap)
        periods = None
        if period:
            firsts, lasts, incomplete = whole_periods(tape, period, FEWEST_WINDOWS)
            periods = firsts, lasts
            if incomplete:
                notes.append(f"left out {count(incomplete, 'incomplete period')}")
        is_later = _from(view.since, tape)
        findings = find_anomalies(tape, is_later, periods, most, least, pool, report)

    wanted = [finding for finding in findings if finding.score >= least]
    if min_score and not wanted:
        notes.append(f"no stretch scores {min_score:g} or more (lower `min_score`)")
    elif not findings or findings[0].score < CLEAR_SCORE:
        notes.append(f"nothing stands out: scores under {CLEAR_SCORE} are what noise gets")
        wanted = wanted or findings[:1]
    elif top is None and len(wanted) == most:
        notes.append(f"these are the oddest {most:,}, and there may be more")

    held = {key: as_shown(series) for key, series in collection.named}
    origin = replace(collection.origin, in_memory=held, files={}, view=View(), wait=0.0)
    shown = held.get(None, collection.named[0][1].between(0, -1))
    empty = Anomalies(
        (), shown, {}, tuple(notes), errors=collection.errors, min_score=min_score, origin=origin
    )
    return empty.with_only(tuple(_as_match(tape, finding, view.log) for finding in wanted))


def _from(since: str, tape: "Tape") -> Array:
    """Which samples of the tape's block lie at or after `since`."""
    if not since:
        return np.ones(len(tape.block), bool)
    is_later = []
    for member in tape.members:
        _, first, stop = View(since).bounds(member.head)
        is_later.append((np.arange(len(member.head)) >= first) & (first < stop))
    return np.asarray(np.concatenate(is_later)[tape.block.rows(np.arange(len(tape.block)))])


def _as_match(tape: "Tape", finding: "Finding", log: bool) -> Match:
    from ..discovery.anomalies.reports import Stretch, anomaly_match  # Loads Numba.

    firsts, lasts = np.array([finding.odd, finding.normal]).T
    odd, normal = (
        Stretch(tape.members[member].head, first, last, tape.keys[member])
        for member, first, last in tape.located(firsts, lasts)
    )
    return anomaly_match(
        odd, normal, finding.channel, finding.view, finding.score, by_time=tape.by_time, log=log
    )
