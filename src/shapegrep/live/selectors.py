"""The two ways to select the matches of a stream, which cannot wait for all its candidates.

Both are greedy, as `engine/selector.py` is. `SettlingSelector` decides on a window once no later
one can displace it. `DeadlineSelector` decides a given delay after its end.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..engine.scanner import Scanner
from ..engine.selector import verdicts_on
from ..kernels.settle import ALERT_LAST, KEPT, choose_alerts, settling_points
from ..model.durations import Length
from ..model.query import Query
from ..model.series import Array, Series, tick_size, ticks_between
from ..model.windows import END, NO_CANDIDATES, clear_of, joined, ranked
from ..sources.axis import Axis
from ..sources.stream_buffer import LiveSource
from ..support.rounding import JITTER
from .scans import least_span

# A chain of ever better windows could put off a verdict for ever. So a window waits at most this
# many longest windows after its end.
PATIENCE = 1
# Forced verdicts fall on a lattice with this many points to a longest window, so that the way in
# which the samples were cut into blocks cannot change them.
DEADLINES_PER_WINDOW = 4


class Decisions(NamedTuple):
    """Some windows that are kept, in the order in which that became known."""

    table: Array
    samples: Array  # For each window, the sample that decided it, counted among those still held.


_NO_DECISIONS = Decisions(NO_CANDIDATES, np.empty(0, np.int64))


class LiveSelector(ABC):
    """Holds the candidates of a live source until it can decide on them."""

    def __init__(self, source: LiveSource) -> None:
        self._source = source
        self._pending = NO_CANDIDATES

    @property
    def first_pending(self) -> int:
        """The first sample of any window that is still undecided."""
        return int(self._pending["first"].min(initial=END))

    @abstractmethod
    def add(self, table: Array, frontier: float) -> Decisions:
        """Take more candidates, and decide on all that the scan's `frontier` allows."""

    @abstractmethod
    def finish(self, table: Array) -> Decisions:
        """Take the last candidates, and decide on all."""

    @abstractmethod
    def next_decision(self, earliest_end: float) -> float:
        """The position before which no sample can decide a match.

        No window that is still to be found ends before `earliest_end`.
        """

    def _positions(self, samples: Array) -> Array:
        return np.asarray(self._source.positions[samples - self._source.first])


class SettlingSelector(LiveSelector):
    """Gives a search's own matches. Its frontier is a position before which all starts are known.

    A window's *settling point* is the frontier past which its verdict is final.
    """

    def __init__(self, source: LiveSource, longest: float, lag: float) -> None:
        """The `longest` window, and the `lag` of the frontier behind the samples, are in steps."""
        super().__init__(source)
        self._longest = longest
        self._lag = lag
        self._last_deadline = -math.inf  # The latest at which a verdict was forced.
        self._next_point = math.inf  # No pending window is kept before the frontier passes this.

    def next_decision(self, earliest_end: float) -> float:
        return min(earliest_end, self._next_point) + self._lag

    def add(self, table: Array, frontier: float) -> Decisions:
        self._pending = joined([self._pending, table])
        self._next_point = math.inf
        decisions = []
        while len(self._pending):
            table = ranked(self._pending)
            kept = _kept_among(table)
            points = self._settling_points(table, kept)
            deadlines = self._deadlines(table)
            # Windows settle in the usual way up to the first deadline that one of them misses.
            missed = deadlines[points > deadlines].min(initial=math.inf)
            is_decided = (points < frontier) & (points <= missed)
            settled = kept[is_decided[kept]]
            decisions.append(self._decided_at(table[settled], points[settled]))
            self._pending = table[~is_decided]
            if missed >= frontier:
                waiting = kept[~is_decided[kept]]
                coming = np.append(points[waiting], deadlines[~is_decided])
                self._next_point = float(coming.min(initial=math.inf))
                break
            decisions.append(self._force(missed))
        return _joined_decisions(decisions)

    def finish(self, table: Array) -> Decisions:
        table = ranked(joined([self._pending, table]))
        kept = _kept_among(table)
        return self._decided_at(table[kept], np.full(len(kept), math.inf))

    def _settling_points(self, table: Array, kept: Array) -> Array:
        points = np.empty(len(table))
        starts = self._positions(table["first"])
        ends = self._positions(table["last"])
        settling_points(starts, ends, kept, points)
        return np.asarray(np.maximum(points, self._last_deadline))

    def _deadlines(self, table: Array) -> Array:
        interval = self._longest / DEADLINES_PER_WINDOW
        latest = self._positions(table["last"]) + PATIENCE * self._longest
        return np.asarray(np.ceil(latest / interval) * interval)

    def _force(self, deadline: float) -> Decisions:
        """Decide on the pending windows that are due, among those that are known by then."""
        table = self._pending
        is_due = self._deadlines(table) <= deadline
        is_known = self._positions(table["first"]) <= deadline
        known = table[is_known]
        kept = _kept_among(known)
        forced = known[kept[is_due[is_known][kept]]]
        self._pending = clear_of(table[~is_due], forced)
        self._last_deadline = deadline
        return self._decided_at(forced, np.full(len(forced), deadline))

    def _decided_at(self, table: Array, points: Array) -> Decisions:
        """Each window is known at the first sample that takes the frontier past its point."""
        if not len(table):
            return _NO_DECISIONS
        order = np.lexsort((table["first"], points))
        head = self._source.head
        present = np.flatnonzero(head.is_present)
        frontiers = self._source.positions[present] - self._lag
        # A window whose point is never passed is known at the stream's last sample.
        samples = np.append(present, len(head) - 1)
        return Decisions(table[order], samples[frontiers.searchsorted(points[order], "right")])


class DeadlineSelector(LiveSelector):
    """Gives one alert for each event, as soon as a delay allows.

    Each window is decided once its delay is over, against the rivals that have ended by then. The
    frontier is the number of samples that have been tried as ends.
    """

    def __init__(self, source: LiveSource, scanner: Scanner, delay: Length, first: Series) -> None:
        """The `first` samples show the usual step."""
        super().__init__(source)
        group = scanner.pinned_groups[0]
        # Once a sketch's closing rest has begun its event is over, however long that rest lasts.
        self._goes_on = np.array([not _ends_at_rest(plan.query) for plan in scanner.plans])
        self._longest = float(group.lengths[-1])
        self._least_span = least_span(group)
        self._delay_is_time = delay.is_time("delay", first)
        self._delay = delay.in_units_of(first.time_unit).amount
        self._step = 1.0  # The usual step, in the units of the delay.
        if self._delay_is_time and first.times is not None:
            self._step = Axis.of_times(first.times).step

        # A delay in other units than the positions' says nothing of how many steps it lasts.
        is_along_axis = self._delay_is_time == source.axis.is_clock
        delay_in_steps = self._delay / self._step if is_along_axis else 0.0
        self._least_wait = max(min(delay_in_steps, self._longest) - 1, 0)
        self._next_end = math.inf  # Where the first pending window ends that may still be an alert.
        self._first_clear_end = self._least_span  # No earlier end is clear of the last alert.
        self._last_event = np.full(5, -1, np.int64)  # The state of `choose_alerts`.

    def next_decision(self, earliest_end: float) -> float:
        soonest_end = max(min(earliest_end, self._next_end), self._first_clear_end)
        return soonest_end + self._least_wait

    def add(self, table: Array, frontier: float) -> Decisions:
        self._queue(table)
        decisions = self._decide(int(frontier))
        is_clear = self._pending["first"] > self._last_event[ALERT_LAST]
        ends = self._positions(self._pending["last"][is_clear][:1])
        self._next_end = float(ends[0]) if len(ends) else math.inf
        return decisions

    def finish(self, table: Array) -> Decisions:
        self._queue(table)
        return self._decide(END)

    def _queue(self, table: Array) -> None:
        """Add windows that end after all the pending ones: in order of end, and then of rank."""
        if len(table):
            table = ranked(table)
            table = table.take(np.argsort(table["last"], kind="stable"))
            self._pending = joined([self._pending, table])

    def _decide(self, stop: int) -> Decisions:
        """The alerts among the windows that are due before that sample."""
        table = self._pending
        if not len(table):
            return _NO_DECISIONS
        source = self._source
        dues = self._dues(table["last"] - source.first)
        alerts = np.empty(len(table), np.int64)
        decided, count = choose_alerts(
            table, source.first + dues, stop, self._goes_on, self._last_event, alerts
        )
        self._pending = table[decided:].copy()
        if not count:
            return _NO_DECISIONS
        alerts = alerts[:count]
        last_end = float(self._positions(self._last_event[ALERT_LAST]))
        self._first_clear_end = last_end + self._least_span
        return Decisions(table.take(alerts), np.minimum(dues[alerts], len(source.head) - 1))

    def _dues(self, lasts: Array) -> Array:
        """The sample at which each end is decided. Samples are counted among those still held."""
        times = self._source.head.times
        if self._delay_is_time and times is not None:
            clock = ticks_between(times[:1], times) * tick_size(times)
        else:
            clock = np.arange(len(self._source.head), dtype=float)
        after_delay = _last_before_overrun(clock, lasts, self._delay, self._step)
        # Once a longest window has passed, no more rivals can come.
        after_rivals = _last_before_overrun(self._source.positions, lasts, self._longest, step=1)
        return np.asarray(np.maximum(np.minimum(after_delay, after_rivals), lasts))


def _ends_at_rest(query: Query) -> bool:
    sketch = query.lone_sketch
    return sketch is not None and np.array_equal(sketch.values[-1], sketch.values[-2])


def _last_before_overrun(clock: Array, lasts: Array, wait: float, step: float) -> Array:
    """For each end, the first sample after which one more usual step would overrun the wait."""
    return clock.searchsorted(clock[lasts] + (wait - step * (1 - JITTER)), "right")


def _kept_among(table: Array) -> Array:
    """The indices of the ranked windows that greedy selection keeps."""
    return np.flatnonzero(verdicts_on(table) == KEPT)


def _joined_decisions(parts: list[Decisions]) -> Decisions:
    parts = [part for part in parts if len(part.table)]
    if not parts:
        return _NO_DECISIONS
    tables, samples = zip(*parts, strict=True)
    return Decisions(joined(tables), np.concatenate(samples))
