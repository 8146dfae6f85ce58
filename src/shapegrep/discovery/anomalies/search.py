"""Finds the anomalies of a whole recording.

1. Windows of doubling lengths are measured in several views (`views.py`).
2. Each window that lies beyond what is normal for its view (`normal.py`) casts a vote (`votes.py`).
   So does each change that is too long for any window (`changes.py`).
3. The votes are joined into anomalies (`election.py`). Each takes its ends and its words from the
   vote that explains it best (`accounts.py`, `extents.py` and `reports.py`).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.errors import ShapegrepError
from ...support.pool import Pool
from ...support.progress import Report
from ...support.rounding import TOLERANCE
from ..lengths import lengths_to_try
from ..tape import Tape
from ..walks import is_walk
from . import CLEAR_SCORE
from .changes import MOST_CHANGES, lasting_changes
from .election import Anomaly, elected, elected_periods
from .extents import Extent
from .layout import Layout
from .likeness import normal_stretch
from .normal import LENGTHS_PER_FAULT
from .signals import STARTS_PER_LENGTH, Windows
from .views import BINS, COMPARISONS, View
from .votes import Poll

# The data must hold so many windows of the shortest length that is asked for, or so many periods.
FEWEST_WINDOWS = 4
# With no duration, that length is this one, and the ones below are tried as well.
SHORTEST_REQUIRED = 8
SHORT_LENGTHS = (1, 2, 4)
# Faults that take more than this share of the samples are normal for their channel.
MOST_ODD_SHARE = 0.1
# A walk often strays far by chance, so a high or low level of one counts for this much.
WALK_WEIGHT = 0.5


class Finding(NamedTuple):
    """An anomaly and its normal stretch, each as its first and last sample in the tape's block."""

    odd: tuple[int, int]
    normal: tuple[int, int]
    channel: int
    view: View
    score: float


def find_anomalies(
    tape: Tape,
    is_later: Array,
    periods: tuple[Array, Array] | None,
    top: int,
    least_score: float,
    pool: Pool,
    report: Report,
) -> list[Finding]:
    """The `top` oddest stretches. All but the first must reach the `least_score`.

    Args:
        is_later: Which samples of the tape's block may be odd. Any others are known to be normal.
        periods: The first and last samples of whole periods, if only those are to be compared.
    """
    layout = Layout.of(tape, is_later)
    if periods:
        windows = layout.periods(*periods)
        _check_both_sides(layout, windows)
        poll = Poll(layout.signals, windows, windows, layout.is_later)
        votes = _votes([poll], 1, pool, report)
        anomalies = _oddest(layout, elected_periods(votes), top, least_score)
    else:
        anomalies = _of_any_start(layout, top, least_score, pool, report)

    clear = [anomaly.extent for anomaly in anomalies if anomaly.score >= CLEAR_SCORE]
    normal = _normal_pieces(layout, clear, windows if periods else None)
    return [_finding(layout, anomaly, normal) for anomaly in anomalies[:top]]


def _of_any_start(
    layout: Layout, top: int, least_score: float, pool: Pool, report: Report
) -> list[Anomaly]:
    """The anomalies among sliding windows and lasting changes."""
    lengths = _window_lengths(layout)
    allowed = _allowed_lengths(layout.tape)
    votes = _votes(_sliding_polls(layout, lengths), len(lengths), pool, report)
    votes = np.concatenate([votes, *_changes(layout, allowed)])
    _discount_levels_of_walks(layout, votes)
    anomalies = _oddest(layout, elected(layout, votes, allowed), top, least_score)

    # With `since`, what is new is odd however much of the data it takes.
    busy = _busy_channels(layout, anomalies) if layout.is_later.all() else []
    if not busy:
        return anomalies
    is_busy = np.isin(votes["channel"], busy)
    votes["evidence"][is_busy] = votes["lead"][is_busy]
    votes = votes[votes["evidence"] > 0]
    return _oddest(layout, elected(layout, votes, allowed), top, least_score)


def _oddest(
    layout: Layout, ranked: Iterator[Anomaly], top: int, least_score: float
) -> list[Anomaly]:
    """Those that are wanted, and all that are clear, so that nothing depends on the `top`."""
    anomalies: list[Anomaly] = []
    for anomaly in ranked:
        is_wanted = not anomalies or (len(anomalies) < top and anomaly.score >= least_score)
        if not is_wanted and anomaly.score < CLEAR_SCORE:
            break
        if layout.samples(anomaly.extent.first, anomaly.extent.stop):
            anomalies.append(anomaly)
    return anomalies


def _busy_channels(layout: Layout, anomalies: list[Anomaly]) -> list[int]:
    """The channels whose supposed faults are their way of life, like the cycles of a fridge."""
    lengths = defaultdict(list)
    for extent, score in anomalies:
        if score >= CLEAR_SCORE:
            lengths[extent.channel].append(extent.length)
    # The longest few may be lasting changes.
    covered = {channel: sum(sorted(found)[:-MOST_CHANGES]) for channel, found in lengths.items()}
    most = MOST_ODD_SHARE * len(layout.is_later)
    return [channel for channel, samples in covered.items() if samples > most]


def _window_lengths(layout: Layout) -> list[int]:
    """The lengths that have windows on both sides of `since`."""
    tape = layout.tape
    tried = lengths_to_try(tape, 2, SHORTEST_REQUIRED, LENGTHS_PER_FAULT, FEWEST_WINDOWS)
    lengths = sorted({round(length) for length in tried})
    _check_both_sides(layout, layout.windows(lengths[0], 1))
    lengths = [length for length in lengths if not _lack(layout, layout.windows(length, 1))]
    return lengths if tape.limits.shortest else [*SHORT_LENGTHS, *lengths]


def _lack(layout: Layout, windows: Windows) -> str | None:
    """Why some windows cannot be judged, if they cannot."""
    later = int(layout.is_later[windows.firsts].sum())
    if not later:
        return "too little data lies after `since` to hold a window: make it earlier"
    if len(windows.firsts) - later < 2 and not layout.is_later.all():
        return "too little data lies before `since` to show what is normal: make it later"
    return None


def _check_both_sides(layout: Layout, windows: Windows) -> None:
    if lack := _lack(layout, windows):
        raise ShapegrepError(lack)


def _allowed_lengths(tape: Tape) -> range:
    """The numbers of samples that an anomaly may have."""
    shortest = math.ceil(tape.limits.shortest - TOLERANCE) + 1
    longest = math.floor(min(tape.limits.longest, tape.source.axis.extent) + TOLERANCE) + 1
    return range(shortest, max(longest, shortest) + 1)


def _sliding_polls(layout: Layout, lengths: list[int]) -> Iterator[Poll]:
    for length in lengths:
        # Short windows are compared only if no longer ones will be.
        is_compared = length >= min(BINS, lengths[-1])
        references = layout.windows(length, BINS) if is_compared else None
        windows = layout.windows(length, STARTS_PER_LENGTH)
        yield Poll(layout.signals, windows, references, layout.is_later)


def _votes(polls: Iterable[Poll], count: int, pool: Pool, report: Report) -> Array:
    cancelled = np.zeros(1, np.int64)
    calls = (partial(poll.votes, cancelled) for poll in polls)
    tables = []
    try:
        with closing(pool.in_order(calls, pool.size - 1)) as results:
            for table in results:
                tables.append(table)
                report(len(tables) / count)
    finally:
        cancelled[0] = 1
    return np.concatenate(tables)


def _changes(layout: Layout, allowed: range) -> Iterator[Array]:
    for first, stop in pairwise(layout.series_bounds()):
        since = stop - int(layout.is_later[first:stop].sum())
        for channel, signal in enumerate(layout.signals):
            votes = lasting_changes(signal, channel, first, stop, since)
            lengths = votes["stop"] - votes["first"]
            yield votes[(lengths >= allowed.start) & (lengths < allowed.stop)]


def _discount_levels_of_walks(layout: Layout, votes: Array) -> None:
    """Lower the evidence of high and low votes in each channel of each series that is a walk."""
    bounds = layout.series_bounds()
    are_walks = np.array(
        [
            [is_walk(signal.values[first:stop]) for signal in layout.signals]
            for first, stop in pairwise(bounds)
        ]
    )
    series = np.searchsorted(bounds, votes["first"], "right") - 1
    is_level = np.isin(votes["view"], (View.HIGH, View.LOW))
    for column in ("evidence", "lead"):
        votes[column][is_level & are_walks[series, votes["channel"]]] *= WALK_WEIGHT


def _normal_pieces(
    layout: Layout, anomalies: list[Extent], periods: Windows | None
) -> tuple[Array, Array]:
    """The firsts and stops of the gapless pieces that are left between the anomalies."""
    is_normal = ~layout.is_later | layout.is_later.all()
    for extent in anomalies:
        is_normal[extent.first : extent.stop] = False
    if periods:
        is_kept = is_normal[periods.firsts]
        return periods.firsts[is_kept], periods.stops[is_kept]
    pieces = layout.signals[0].pieces
    is_cut = (np.diff(pieces) > 0) | np.diff(is_normal)
    edges = np.concatenate([[0], 1 + np.flatnonzero(is_cut), [len(pieces)]])
    is_kept = is_normal[edges[:-1]]
    return edges[:-1][is_kept], edges[1:][is_kept]


def _finding(layout: Layout, anomaly: Anomaly, normal: tuple[Array, Array]) -> Finding:
    extent = anomaly.extent
    odd = layout.samples(extent.first, extent.stop)
    assert odd
    by_surroundings = extent.view not in COMPARISONS
    beside = normal_stretch(
        layout.signals[extent.channel], extent.first, extent.stop, normal, by_surroundings
    )
    return Finding(odd, layout.samples(*beside) or odd, extent.channel, extent.view, anomaly.score)
