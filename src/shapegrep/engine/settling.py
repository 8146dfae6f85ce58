"""The stream that gives a search's own matches, each once no later window can displace it."""

import math
from operator import add

import numpy as np

from ..kernels.settle import KEPT, settling_points
from ..matchers.matcher import Threshold
from ..model.match import Match
from ..model.series import Array, Series
from ..model.windows import END, NO_CANDIDATES, clear_of, joined, ranked, shifted
from ..sources.chunks import Chunk, reach_of
from ..sources.live import LiveSource
from .scan import Scanner
from .selector import verdicts_on
from .stream import MOST_ROWS_AT_ONCE, Stream

# In longest windows: how long after its end a window waits on a chain of better ones.
PATIENCE = 1
# Deadlines fall on a lattice, so that blocks cannot change them.
DEADLINES_PER_WINDOW = 4


class SettlingStream(Stream):
    """Scans in chunks as a search does, and selects with a deadline."""

    def __init__(self, scanner: Scanner, source: LiveSource) -> None:
        super().__init__(scanner, source)
        groups = self._scanner.groups
        pairs = [(scanner.matchers[one.pattern], float(one.lengths[-1])) for one in groups]
        self.longest = max(longest for _, longest in pairs)
        self._look_back = max(group.look_back for group in groups)
        # A window that is first tried this far back can no longer change.
        self._horizons = [scanner.horizon(group) + 2 for group in groups]
        leads = [matcher.lead(longest) for matcher, longest in pairs]
        self.lag = max(map(add, self._horizons, leads))
        self._done = [-reach_of(group.lengths[-1]) for group in groups]
        # A window ends at least so far after where it is first tried.
        self._least_ends = [
            self._scanner.matchers[group.pattern].least_end * float(group.lengths[0]) - 3
            for group in groups
        ]
        self._forced_at = -math.inf
        self._latest: float | None = None  # The last present sample's position, until it is used.
        self._next_point = math.inf  # No pending window is given before the frontier passes this.

    @property
    def lull(self) -> float:
        unseen = min(map(add, self._done, self._least_ends))
        return max(
            min(unseen, self._next_point) + self.lag - self._source.positions[-1] - 0.01, 0.0
        )

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        matches, stop = [], 0
        while (first := stop) < len(more):
            stop += self._history.room if self._history else MOST_ROWS_AT_ONCE
            part = more.between(first, stop - 1)
            self._source.append(part, positions[first:stop], known[first:stop])
            if (last := _last_present(part)) is not None:
                self._latest = float(positions[first + last])
            seen = self._history and self._history.add(part.columns)
            if seen or not self.lull or len(self._source.head) > MOST_ROWS_AT_ONCE:
                matches += self.catch_up()
            if seen:
                self._scanner = self._scanner.fitted(seen, is_stream=True)
        return matches

    def catch_up(self) -> list[Match]:
        if (latest := self._latest) is None:
            return []
        self._search([latest - horizon for horizon in self._horizons], math.inf)
        matches, self._latest = self._settle(latest - self.lag), None
        oldest = min(self._done) - self._look_back
        self._source.forget(oldest, int(self._pending["first"].min(initial=END)))
        return matches

    def close(self) -> list[Match]:
        self.catch_up()
        extent = float(self._source.positions[-1])
        self._search([extent + 1] * len(self._done), extent)
        table = ranked(self._pending)
        kept = _kept(table)
        return self._at(table[kept], np.full(len(kept), math.inf))

    def _search(self, stops: list[float], whole_extent: float) -> None:
        spans = zip(self._scanner.groups, self._done, stops, strict=True)
        chunks = [Chunk(group, start, stop, 0.0) for group, start, stop in spans if stop > start]
        self._done, held = list(map(max, self._done, stops)), self._source.held(whole_extent)
        taken = [NO_CANDIDATES] * len(self._scanner.matchers)
        found = self._scanner.candidates(
            chunks, held.itself, Threshold(self._min_score), taken, surveys=False
        )
        self.skipped.update(found.skipped)
        self.tally.add(found.tally)
        shift = self._source.first - held.axis.first
        if fresh := [shifted(table, shift) for table in found.tables if len(table)]:
            self._pending = joined([self._pending, *fresh])

    def _ends(self, table: Array) -> tuple[Array, Array]:
        positions, first = self._source.positions, self._source.first
        return positions[table["first"] - first], positions[table["last"] - first]

    def _settle(self, frontier: float) -> list[Match]:
        """Every window that starts before `frontier` is known."""
        matches, interval = [], self.longest / DEADLINES_PER_WINDOW
        self._next_point = math.inf
        while len(self._pending):
            table = ranked(self._pending)
            kept, points = _kept(table), np.empty(len(table))
            settling_points(*self._ends(table), kept, points)
            points = np.maximum(points, self._forced_at)
            deadlines = (
                np.ceil((self._ends(table)[1] + PATIENCE * self.longest) / interval) * interval
            )
            now = deadlines[points > deadlines].min(initial=math.inf)
            decided = (points < frontier) & (points <= now)
            settled = kept[decided[kept]]
            matches += self._at(table[settled], points[settled])
            self._pending = table[~decided]
            if now >= frontier:
                waiting = kept[~decided[kept]]
                self._next_point = np.append(points[waiting], deadlines[~decided]).min(
                    initial=math.inf
                )
                break
            # A chain of ever better windows has gone on too long: decide by what is known now.
            known = ~decided & (self._ends(table)[0] <= now)
            kept, due = _kept(table[known]), deadlines[known] <= now
            forced = table[known][kept[due[kept]]]
            matches += self._at(forced, np.full(len(forced), now))
            self._pending = clear_of(table[~decided & (deadlines > now)], forced)
            self._forced_at = now
        return matches

    def _at(self, table: Array, points: Array) -> list[Match]:
        """The matches for some settled windows, in order of when they are known."""
        if not len(table):
            return []
        source, order = self._source, np.lexsort((table["first"], points))
        present = np.flatnonzero(source.head.is_present)
        passing = (source.positions[present] - self.lag).searchsorted(points[order], "right")
        return self._matches(table[order], np.append(present, len(source.head) - 1)[passing])


def _kept(table: Array) -> Array:
    return np.flatnonzero(verdicts_on(table) == KEPT)


def _last_present(series: Series) -> int | None:
    if np.isfinite(series.columns[-1]).all():
        return len(series) - 1
    present = np.flatnonzero(series.is_present)
    return int(present[-1]) if len(present) else None
