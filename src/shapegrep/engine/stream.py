"""The chunked scan on a series that keeps growing, and selection with a deadline.

Everything is decided by positions, so how the samples were cut into blocks changes nothing.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ..kernels.settle import settling_points
from ..kernels.windows import SKIP_REASONS
from ..matches import Match
from ..series import Array, Series, joined_series
from .axis import Axis
from .chunks import Chunk, reach_of
from .plan import Plan
from .run import match_in, matcher_for
from .selector import NO_CANDIDATES, clear_of, joined, ranked
from .tasks import Bar, search_chunks, shifted

PATIENCE = 1  # In longest windows: how long after its end a window waits on a chain of others.
_DEADLINES_PER_WINDOW = 4
_MOST_ROWS_AT_ONCE = 1 << 16


class Stream:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.matcher = plan, matcher_for(plan)
        self.skipped: Counter[str] = Counter()
        bands, reach = self.matcher.bands, self.matcher.reach
        self.longest = float(bands[-1].lengths[-1])
        # A window that is first tried this far back can no longer change.
        self._horizons = [(1 + reach) * float(band.lengths[-1]) + 2 for band in bands]
        self._lag = self._horizons[-1] + (reach_of(self.longest) + 1 if reach else 0)
        self._done = [-reach_of(band.lengths[-1]) for band in bands]
        self._series: Series | None = None
        self._positions, self._known = np.empty(0), np.empty(0)
        self._first = 0  # The number of the first sample that is still held.
        self._pending, self._forced_at = NO_CANDIDATES, -math.inf

    def add(self, block: Series, positions: Array, known: Array) -> list[Match]:
        """`known` is when each sample was sure: a time, or a row if there are none."""
        matches = []
        for first in range(0, len(block), _MOST_ROWS_AT_ONCE):
            part = block.between(first, first + _MOST_ROWS_AT_ONCE - 1)
            self._series = joined_series(self._series or part.between(0, -1), part)
            self._positions = np.append(self._positions, positions[first : first + len(part)])
            self._known = np.append(
                self._known.astype(known.dtype, copy=False), known[first : first + len(part)]
            )
            if (last := _last_present(part.columns)) is not None:
                latest = float(positions[first + last])
                self._search([latest - horizon for horizon in self._horizons], math.inf)
                matches += self._settle(latest - self._lag)
                self._forget()
        return matches

    def close(self) -> list[Match]:
        if self._series is None:
            return []
        extent = float(self._positions[-1])
        self._search([extent + 1] * len(self._done), extent)
        self._pending = ranked(self._pending)
        kept = self._select(self._pending)[0]
        return self._matches(self._pending[kept], np.full(len(kept), math.inf))

    def _piece(self, whole_extent: float) -> Plan:
        assert self._series is not None
        positions, axis = self._positions, self.plan.axis
        size, step = len(positions), axis.step
        if axis.is_clock and not (positions[0].is_integer() and (np.diff(positions) == 1).all()):
            piece = Axis(size, True, step, positions, 1.0, self._first, np.zeros(1), whole_extent)
        else:
            piece = Axis(
                size, axis.is_clock, step, first=int(positions[0]), whole_extent=whole_extent
            )
        return replace(self.plan, series=self._series, axis=piece)

    def _search(self, stops: list[float], whole_extent: float) -> None:
        spans = zip(self.matcher.bands, self._done, stops, strict=True)
        chunks = [Chunk(band, start, stop, 0.0) for band, start, stop in spans if stop > start]
        self._done = list(map(max, self._done, stops))
        plan = self._piece(whole_extent)
        searched = search_chunks(plan, self.matcher, chunks, Bar(plan.min_score), NO_CANDIDATES)
        self.skipped.update(
            {why: int(n) for why, n in zip(SKIP_REASONS, searched.skipped, strict=True) if n}
        )
        if fresh := [
            shifted(table, self._first - plan.axis.first) for table in searched.tables if len(table)
        ]:
            self._pending = joined([self._pending, *fresh])

    def _ends(self, table: Array) -> tuple[Array, Array]:
        return self._positions[table["first"] - self._first], self._positions[
            table["last"] - self._first
        ]

    def _select(self, table: Array) -> tuple[Array, Array]:
        kept, points = np.empty(len(table), np.int64), np.empty(len(table))
        return kept[: settling_points(*self._ends(table), kept, points)], points

    def _settle(self, frontier: float) -> list[Match]:
        """Every window that starts before `frontier` is known."""
        matches, interval = [], self.longest / _DEADLINES_PER_WINDOW
        while len(self._pending):
            table = ranked(self._pending)
            kept, points = self._select(table)
            points = np.maximum(points, self._forced_at)
            deadlines = (
                np.ceil((self._ends(table)[1] + PATIENCE * self.longest) / interval) * interval
            )
            now = deadlines[points > deadlines].min(initial=math.inf)
            decided = (points < frontier) & (points <= now)
            settled = kept[decided[kept]]
            matches += self._matches(table[settled], points[settled])
            self._pending = table[~decided]
            if now >= frontier:
                break
            # A chain of ever better windows has gone on too long: decide by what is known now.
            known = ~decided & (self._ends(table)[0] <= now)
            kept, due = self._select(table[known])[0], deadlines[known] <= now
            forced = table[known][kept[due[kept]]]
            matches += self._matches(forced, np.full(len(forced), now))
            self._pending = clear_of(table[~decided & (deadlines > now)], forced)
            self._forced_at = now
        return matches

    def _matches(self, table: Array, points: Array) -> list[Match]:
        """In order of when they are known."""
        if not len(table):
            return []
        plan = self._piece(math.inf)
        series, order = plan.series, np.lexsort((table["first"], points))
        present = np.flatnonzero(np.isfinite(series.columns).all(axis=1))
        passing = (self._positions[present] - self._lag).searchsorted(points[order], "right")
        samples, known = (
            np.append(present, len(series) - 1)[passing],
            replace(series, times=self._known),
        )
        matches = []
        for sample, window in zip(
            samples.tolist(), shifted(table[order], -self._first).tolist(), strict=True
        ):
            matches.append(replace(match_in(plan, *window), known_at=known.time_at(sample)))
        return matches

    def _forget(self) -> None:
        assert self._series is not None
        oldest = min(self._done) - reach_of(self.longest) - self.longest - 2
        unneeded = min(int(self._positions.searchsorted(oldest)), len(self._positions) - 1)
        unneeded = int(min(unneeded, self._pending["first"].min(initial=2**62) - self._first))
        self._series = self._series.between(unneeded, len(self._series) - 1)
        self._positions, self._first = self._positions[unneeded:], self._first + unneeded
        self._known = self._known[unneeded:]


def _last_present(columns: Array) -> int | None:
    if np.isfinite(columns[-1]).all():
        return len(columns) - 1
    present = np.flatnonzero(np.isfinite(columns).all(axis=1))
    return int(present[-1]) if len(present) else None
