"""Finds the stretches that are least like the rest, with no pattern given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, Unpack

import numpy as np

from ..constants import ODD_SCORE, SCORE_DECIMALS
from ..io.options import Columns, FileOptions, Reading
from ..io.view import View, as_shown
from ..model.durations import Duration, Durations, parse_durations, parse_length
from ..model.match import LATER_FIELDS, Match
from ..model.methods import DTW
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, number_within, whole_number
from ..support.pool import Pool
from ..support.progress import reporting
from .collection import collect
from .matches import Matches
from .needs import Needs

if TYPE_CHECKING:
    from ..discovery.anomalies import Anomaly
    from ..discovery.tape import Tape

MOST_ANOMALIES = 1000
_ORDINARY = f"nothing stands out: scores under {ODD_SCORE} are what noise gets"


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies(Matches):
    """Matches, oddest first. Each has an `oddity`, and the `normal` stretch most like it."""

    later_fields = (*LATER_FIELDS, "oddity")
    nouns = ("anomaly", "anomalies")

    def chance(self, *_: Any, **__: Any) -> NoReturn:
        """Anomalies have no p-values."""
        raise ShapegrepError(
            f"anomalies have no pattern to try on noise, where a score of {ODD_SCORE} is rare"
        )

    suggest_min_score = chance


def anomalies(
    data: Any,
    duration: Durations | None = None,
    since: Any = None,
    every: Duration | None = None,
    top: int = 10,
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
    """Find the stretches of `data` that are least like anything else in it, oddest first.

    Args:
        duration: One length or (shortest, longest). By default, any length.
        since: Look only from here on. The data before it shows what is normal.
        every: Compare whole periods of this length, like "1d", "1w" or "48rows".
        top: How many to keep.
        min_score: The lowest score to keep. Scores run from 0 to 1, and noise seldom reaches 0.5.

    The other arguments are those of `search`.
    """
    from ..discovery.anomalies import find_anomalies, sliding_frames  # Loads Numba.
    from ..discovery.periods import period_frames
    from ..discovery.tape import Tape

    if duration is not None and every is not None:
        raise ShapegrepError("`every` sets the length itself: leave out `duration`")
    if (top := whole_number("top", top, 1)) > MOST_ANOMALIES:
        raise ShapegrepError(f"`top` is limited to {MOST_ANOMALIES:,} anomalies")
    least = None if min_score is None else number_within("min_score", min_score, 0, 1)
    lengths = None if duration is None else parse_durations(duration)
    period = None if every is None else parse_length("every", every)
    needed = {"duration": lengths[0]} if lengths else {"every": period} if period else {}
    options, pool = Reading.of(time, value, reading, by, each), Pool.of(workers, executor)
    view = Needs.of(None).view(since, until, log)
    with reporting(progress, "seeking anomalies") as report:
        found = collect(data, time, options, replace(view, since=""), only, pool, needed)
        tape, notes = Tape.of(found.named, lengths, max_gap), found.notes
        is_later = _from(view.since, tape)
        if period:
            frames, more = period_frames(tape, period)
            every_length, notes = [frames], notes + more
        else:
            every_length = sliding_frames(tape, is_later)
        odd = find_anomalies(tape, every_length, is_later, top, pool, report)
    matches = tuple(_as_match(tape, one, view.log) for one in odd if one.score >= (least or 0))
    if least and not matches:
        notes += (f"no stretch scores {least:g} or more (lower `min_score`)",)
    elif not odd or odd[0].score < ODD_SCORE:
        notes += (_ORDINARY,)
    held = {key: as_shown(one) for key, one in found.named}
    origin = replace(found.origin, in_memory=held, files={}, view=View(), wait=0.0)
    first = held.get(None, found.named[0][1].between(0, -1))
    whole = Anomalies((), first, {}, notes, errors=found.errors, min_score=least, origin=origin)
    return whole.with_only(matches)


def _from(since: str, tape: "Tape") -> Array:
    """Which samples of the tape's block lie at or after `since`."""
    if not since:
        return np.ones(len(tape.block), bool)

    def later(series: Series) -> Array:
        _, first, stop = View(since).bounds(series)
        return np.arange(len(series)) >= (first if first < stop else math.inf)

    is_later = np.concatenate([later(one.head) for one in tape.members])
    return np.asarray(is_later[tape.block.rows(np.arange(len(tape.block)))])


def _as_match(tape: "Tape", anomaly: "Anomaly", log: bool) -> Match:
    """The normal stretch is its pattern, which is moved to meet it unless its level is odd."""
    from ..engine.results import make_matches  # Loads Numba.
    from ..scoring.plan import outline_of

    places = [*tape.located(anomaly.firsts, anomaly.lasts)]
    windows = [tape.members[member].head.between(first, last) for member, first, last in places]
    ours, theirs = (one.columns[one.is_present] for one in windows)
    meet = (ours.min(axis=0) <= theirs.max(axis=0)) & (theirs.min(axis=0) <= ours.max(axis=0))
    method = DTW(normalize="none" if anomaly.oddity == "level" or meet.all() else "center", warp=0)
    outline = outline_of(windows[1:], method, tape.by_time)
    odd, normal = (
        next(
            make_matches(
                tape.members[member].head,
                replace(outline, log=log),
                np.array([first]),
                np.array([last]),
                key=[tape.keys[member]],
            )
        )
        for member, first, last in places
    )
    score = round(anomaly.score, SCORE_DECIMALS)
    return replace(odd, score=score, oddity=anomaly.oddity, normal=normal)
