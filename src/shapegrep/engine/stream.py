"""The chunked scan on a series that keeps growing, and selection with a deadline.

Everything is decided by positions, so how the samples were cut into blocks changes nothing.
"""

import math
from collections import Counter
from dataclasses import replace
from operator import add

import numpy as np

from ..constants import DEADLINES_PER_WINDOW, PATIENCE
from ..kernels.settle import KEPT, settling_points
from ..matchers.matcher import Threshold
from ..model.conditions import Tally
from ..model.match import Match
from ..model.series import Array, Series
from ..model.windows import END, NO_CANDIDATES, clear_of, joined, ranked, shifted
from ..scoring.plan import Plan
from ..sources.chunks import Chunk, reach_of
from ..sources.live import History, LiveSource
from .results import matches_in
from .scan import Scanner
from .selector import verdicts_on

_MOST_ROWS_AT_ONCE = 1 << 16


class Stream:
    """Scans a live source as it grows, and gives each match as soon as it is settled."""

    def __init__(self, plans: list[Plan], source: LiveSource) -> None:
        self.skipped, self.tally = Counter[str](), Tally()
        self._scanner = Scanner.of(*plans)
        self._source = source
        self._min_score = min(plan.query.min_score for plan in plans)
        self._history = History() if any(plan.charges_prominence for plan in plans) else None
        groups = self._scanner.groups
        reaches = [self._scanner.matchers[group.pattern].reach for group in groups]
        longest = [float(group.lengths[-1]) for group in groups]
        self.longest, self._look_back = max(longest), max(group.look_back for group in groups)
        # A window that is first tried this far back can no longer change.
        self._horizons = [(1 + r) * length + 2 for r, length in zip(reaches, longest, strict=True)]
        self._lag = max(self._horizons) + (reach_of(self.longest) + 1 if any(reaches) else 0)
        self._done = [-reach_of(group.lengths[-1]) for group in groups]
        # A window ends at least so far after where it is first tried.
        self._least_ends = [
            self._scanner.matchers[group.pattern].least_end * float(group.lengths[0]) - 3
            for group in groups
        ]
        self._pending, self._forced_at = NO_CANDIDATES, -math.inf
        self._latest: float | None = None  # The last present sample's position, until it is used.
        self._next_point = math.inf  # No pending window is given before the frontier passes this.

    @property
    def lull(self) -> float:
        """So many more steps can settle no match, whatever their samples."""
        unseen = min(map(add, self._done, self._least_ends))
        return max(
            min(unseen, self._next_point) + self._lag - self._source.positions[-1] - 0.01, 0.0
        )

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        """Take more samples. `known` is when each was sure: a time, or a row if there are none."""
        matches, stop = [], 0
        while (first := stop) < len(more):
            stop += self._history.room if self._history else _MOST_ROWS_AT_ONCE
            part = more.between(first, stop - 1)
            self._source.append(part, positions[first:stop], known[first:stop])
            if (last := _last_present(part)) is not None:
                self._latest = float(positions[first + last])
            seen = self._history and self._history.add(part.columns)
            if seen or not self.lull or len(self._source.head) > _MOST_ROWS_AT_ONCE:
                matches += self.catch_up()
            if seen:
                self._scanner = self._scanner.fitted(seen)
        return matches

    def catch_up(self) -> list[Match]:
        """Search as far as the samples allow. In a lull that can wait, and gives no match."""
        if (latest := self._latest) is None:
            return []
        self._search([latest - horizon for horizon in self._horizons], math.inf)
        matches, self._latest = self._settle(latest - self._lag), None
        oldest = min(self._done) - self._look_back
        self._source.forget(oldest, int(self._pending["first"].min(initial=END)))
        return matches

    def close(self) -> list[Match]:
        self.catch_up()
        extent = float(self._source.positions[-1])
        self._search([extent + 1] * len(self._done), extent)
        table = ranked(self._pending)
        kept = _kept(table)
        return self._matches(table[kept], np.full(len(kept), math.inf))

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
            matches += self._matches(table[settled], points[settled])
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
            matches += self._matches(forced, np.full(len(forced), now))
            self._pending = clear_of(table[~decided & (deadlines > now)], forced)
            self._forced_at = now
        return matches

    def _matches(self, table: Array, points: Array) -> list[Match]:
        """The matches for some settled windows, in order of when they are known."""
        if not len(table):
            return []
        source, order = self._source, np.lexsort((table["first"], points))
        present = np.flatnonzero(source.head.is_present)
        passing = (source.positions[present] - self._lag).searchsorted(points[order], "right")
        samples = np.append(present, len(source.head) - 1)[passing].tolist()
        known = replace(source.head, times=source.known)
        found = matches_in(
            source.held(), shifted(table[order], -source.first), self._scanner.matchers
        )
        pairs = zip(samples, found, strict=True)
        return [replace(match, known_at=known.time_at(sample)) for sample, (_, match) in pairs]


def _kept(table: Array) -> Array:
    return np.flatnonzero(verdicts_on(table) == KEPT)


def _last_present(series: Series) -> int | None:
    if np.isfinite(series.columns[-1]).all():
        return len(series) - 1
    present = np.flatnonzero(series.is_present)
    return int(present[-1]) if len(present) else None
