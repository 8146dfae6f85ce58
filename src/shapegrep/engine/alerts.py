"""The stream that reports each match within a given delay of its end.

Its candidates have pinned ends, so each is known at its last sample. It is then decided once its
delay is over, against the rivals that have ended by then.
"""

import math

import numpy as np

from ..kernels.settle import ALERT_LAST, choose_alerts
from ..matchers.matcher import Threshold
from ..model.durations import Length
from ..model.match import Match
from ..model.series import Array, Series, tick_size, ticks_between
from ..model.windows import END, NO_CANDIDATES, joined, ranked, shifted
from ..sources.axis import Axis
from ..sources.chunks import Chunk, cut_ends
from ..sources.live import LiveSource
from ..support.pool import Pool
from ..support.rounding import JITTER
from .scan import Candidates, Scanner
from .stream import MOST_ROWS_AT_ONCE, Stream

_LEAST_LENGTH = 0.75  # Of the shortest, where a window falls short on uneven times.


class PromptStream(Stream):
    """Gives one alert for each event, as soon as its delay allows."""

    def __init__(
        self, scanner: Scanner, source: LiveSource, first: Series, delay: Length, pool: Pool
    ) -> None:
        """The `first` samples show the usual step."""
        super().__init__(scanner, source)
        [self._group], self._pool = scanner.pinned, pool
        self._shortest, self._longest = self._group.lengths.tolist()
        self._by_time = delay.is_time("delay", first)
        self._delay, self._step = delay.in_units_of(first.time_unit).amount, 1.0
        if self._by_time and first.times is not None:
            self._step = Axis.of_times(first.times).step
        is_along = self._by_time == source.axis.is_clock
        self._least_wait = min(self._delay / self._step * is_along, self._longest) - 1
        self._eras = [(0, scanner)]  # Each scanner serves the ends from a sample on.
        self._searched = 0  # So many samples have been tried as ends.
        self._opening = _LEAST_LENGTH * self._shortest - 1  # No window is shorter.
        self._earliest = -math.inf  # No alert that is still to come ends before this position,
        self._cleared = self._opening  # nor before this one, which is clear of the last.
        self._event = np.full(5, -1, np.int64)

    @property
    def lull(self) -> float:
        soonest = max(self._earliest, self._cleared) + max(self._least_wait, 0)
        return max(soonest - self._source.positions[-1] - 0.01, 0.0)

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        matches, most = [], MOST_ROWS_AT_ONCE * (4 * self._pool.size - 3)
        for first in range(0, len(more), most):
            part, span = more.between(first, first + most - 1), slice(first, first + most)
            self._source.append(part, positions[span], known[span])
            self._refit(part.columns)
            if not self.lull or len(self._source.head) > MOST_ROWS_AT_ONCE:
                matches += self.catch_up()
        return matches

    def _refit(self, columns: Array) -> None:
        """Start an era with each noise floor that falls due among the latest samples."""
        source, done = self._source, 0
        while self._history and done < len(columns):
            some = columns[done : done + self._history.room]
            seen, done = self._history.add(some), done + len(some)
            start = len(source.head) - len(columns) + done
            # An era lasts at most as long as all before it, so the first few hold no window.
            if seen and (source.axis.is_clock or 2 * (source.first + start) >= self._shortest):
                self._eras.append(
                    (source.first + start, self._scanner.fitted(seen, is_stream=True))
                )

    def catch_up(self) -> list[Match]:
        source = self._source
        if self._searched == (size := source.first + len(source.head)):
            return []
        self._search(size)
        matches = self._decide(size)
        latest, waiting = float(source.positions[-1]), self._pending
        waiting = waiting["last"][waiting["first"] > self._event[ALERT_LAST]]
        self._earliest = (
            float(source.positions[waiting[0] - source.first]) if len(waiting) else latest
        )
        source.forget(latest - self._group.look_back, int(self._pending["first"].min(initial=END)))
        return matches

    def close(self) -> list[Match]:
        return self.catch_up() + self._decide(END)

    def _search(self, stop: int) -> None:
        held, first, works = self._source.held(), self._source.first, []
        taken = [NO_CANDIDATES] * len(self._scanner.matchers)

        def candidates(work: tuple[Scanner, Chunk]) -> Candidates:
            return work[0].candidates([work[1]], held.itself, Threshold(self._min_score), taken)

        stops = [*(start for start, _ in self._eras[1:]), stop]
        for (start, scanner), after in zip(self._eras, stops, strict=True):
            ends = np.array([[max(start, self._searched)], [after - 1]]) - first
            if ends[0] <= ends[1] and held.axis.position(ends[1, 0]) >= self._opening:
                works += [(scanner, chunk) for chunk in cut_ends(held.axis, self._group, ends)]
        self._eras, self._searched = self._eras[-1:], stop
        for found in self._pool.each(candidates, works):
            self.tally.add(found.tally)
            self._queue(shifted(found.tables[0], first - held.axis.first))

    def _queue(self, table: Array) -> None:
        """Add windows that end after all those that are pending."""
        if len(table := ranked(table)):
            table = table.take(np.argsort(table["last"], kind="stable"))
            self._pending = joined([self._pending, table])

    def _decide(self, stop: int) -> list[Match]:
        """The alerts among the windows that are due before that sample."""
        if not len(table := self._pending):
            return []
        source, alerts = self._source, np.empty(len(table), np.int64)
        dues = self._dues(table["last"] - source.first)
        done, count = choose_alerts(table, source.first + dues, stop, self._event, alerts)
        self._pending, alerts = table[done:].copy(), alerts[:count]
        if not count:
            return []
        self._cleared = source.positions[self._event[ALERT_LAST] - source.first] + self._opening
        return self._matches(table.take(alerts), np.minimum(dues[alerts], len(source.head) - 1))

    def _dues(self, lasts: Array) -> Array:
        """The sample at which each end is decided: the first after which a usual step is too late.

        Once a longest window has passed, no more rivals can come.
        """

        def within(clock: Array, wait: float, step: float) -> Array:
            return clock.searchsorted(clock[lasts] + (wait - step * (1 - JITTER)), "right")

        source, times = self._source, self._source.head.times
        clock = np.arange(len(source.head), dtype=float)
        if self._by_time and times is not None:
            clock = ticks_between(times[:1], times) * tick_size(times)
        dues = within(clock, self._delay, self._step), within(source.positions, self._longest, 1)
        return np.asarray(np.maximum(np.minimum(*dues), lasts))
