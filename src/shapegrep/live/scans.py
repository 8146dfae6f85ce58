"""The two ways to find the candidate windows of a growing series.

`ChunkScan` finds just those that a search would, and so has to wait for the samples after each.
`EndScan` finds windows from their last samples, so each is known as soon as it ends.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from operator import add
from typing import NamedTuple

import numpy as np

from ..engine.scanner import Candidates, Scanner
from ..matchers.matcher import Threshold
from ..model.conditions import Tally
from ..model.series import Array, Series
from ..model.windows import NO_CANDIDATES, joined, shifted
from ..sources.axis import Axis
from ..sources.chunks import Chunk, LengthGroup, cut_ends, reach_of
from ..sources.stream_buffer import History, LiveSource
from ..support.pool import Pool

# A stream searches at the latest once it holds this many samples, which bounds its memory.
MOST_ROWS_AT_ONCE = 1 << 16
# On uneven times a window may fall short of its length, but not to under this share of it.
_LEAST_LENGTH = 0.75


class Scanned(NamedTuple):
    """What a live scan found since it was last asked."""

    table: Array  # The new candidates, numbered from the stream's first sample.
    frontier: float  # How far the scan has come, in the terms that its selector takes.


class LiveScan(ABC):
    """Scans a live source as it grows, and refits the noise floor when that falls due.

    Attributes:
        skipped: How many windows could not be scored, by reason.
        tally: What the prefilters and rules did.
    """

    def __init__(self, scanner: Scanner, source: LiveSource) -> None:
        self.scanner = scanner
        self.skipped = Counter[str]()
        self.tally = Tally()
        self._source = source
        self._min_score = min(plan.query.min_score for plan in scanner.plans)
        self._history = History() if scanner.needs_noise_floors else None

    @property
    @abstractmethod
    def room(self) -> int:
        """The most samples that `take` may be given next."""

    @property
    @abstractmethod
    def earliest_end(self) -> float:
        """No window that is still to be found ends before this position."""

    @property
    @abstractmethod
    def oldest_needed(self) -> float:
        """The scan will never again look at a sample before this position."""

    @abstractmethod
    def take(self, latest: Series) -> bool:
        """Note the samples that the source has just gained. Returns whether to `advance` now."""

    @abstractmethod
    def advance(self) -> Scanned | None:
        """Scan as far as the samples allow. None if that is no further than before."""

    def finish(self) -> Array:
        """The candidates that were waiting for later samples, now that none will come."""
        return NO_CANDIDATES


class ChunkScan(LiveScan):
    """Scans in chunks as a search does, as far as no later sample can change the candidates.

    Its frontier is the position before which every window's start has been tried.

    Attributes:
        longest: The longest window, in steps.
        lag: How many steps the frontier stays behind the latest sample.
    """

    def __init__(self, scanner: Scanner, source: LiveSource) -> None:
        super().__init__(scanner, source)
        self.longest = max(float(group.lengths[-1]) for group in scanner.groups)
        self.lag = 0.0
        self._look_back = max(group.look_back for group in scanner.groups)
        # These three have an entry for each length group, in steps. The few steps that are added
        # or taken off allow for the rounding of a window's ends to samples.
        self._horizons = []  # A window that is first tried this far back can no longer change.
        self._least_ends = []  # A window ends at least this far after where it is first tried.
        self._done = []  # The position up to which windows have been tried.
        for group in scanner.groups:
            matcher = scanner.matchers[group.pattern]
            longest = float(group.lengths[-1])
            horizon = scanner.horizon(group) + 2
            self.lag = max(self.lag, horizon + matcher.lead(longest))
            self._horizons.append(horizon)
            self._least_ends.append(matcher.least_end * float(group.lengths[0]) - 3)
            self._done.append(-reach_of(group.lengths[-1]))
        self._unscanned: float | None = None  # The last present sample's position, if it is new.
        self._next_scanner = scanner

    @property
    def room(self) -> int:
        return self._history.room if self._history else MOST_ROWS_AT_ONCE

    @property
    def earliest_end(self) -> float:
        return float(min(map(add, self._done, self._least_ends)))

    @property
    def oldest_needed(self) -> float:
        return float(min(self._done) - self._look_back)

    def take(self, latest: Series) -> bool:
        last = _last_present(latest)
        if last is not None:
            self._unscanned = float(self._source.positions[last - len(latest)])
        past = self._history.add(latest.columns) if self._history else None
        if past is None:
            return False
        # The new floor must wait until the old one has served the samples that came before it.
        self._next_scanner = self.scanner.fitted(past, is_stream=True)
        return True

    def advance(self) -> Scanned | None:
        scanned = None
        if self._unscanned is not None:
            stops = [self._unscanned - horizon for horizon in self._horizons]
            scanned = Scanned(self._scan(stops, math.inf), self._unscanned - self.lag)
        self._unscanned = None
        self.scanner = self._next_scanner
        return scanned

    def finish(self) -> Array:
        extent = float(self._source.positions[-1])
        return self._scan([extent + 1] * len(self._done), extent)

    def _scan(self, stops: list[float], whole_extent: float) -> Array:
        """The candidates of each length group, up to a position for each."""
        chunks = [
            Chunk(group, start, stop, 0.0)
            for group, start, stop in zip(self.scanner.groups, self._done, stops, strict=True)
            if stop > start
        ]
        self._done = list(map(max, self._done, stops))
        held = self._source.held(whole_extent)
        found = self.scanner.candidates(chunks, held.itself, Threshold(self._min_score))
        self.skipped.update(found.skipped)
        self.tally.add(found.tally)
        return shifted(joined(found.tables), self._source.first - held.axis.first)


class _Era(NamedTuple):
    """The ends that are scored against one noise floor."""

    start: int  # The first of those samples.
    scanner: Scanner


class EndScan(LiveScan):
    """Tries each new sample as the end of a window.

    Its frontier is the number of samples that have been tried.
    """

    def __init__(self, scanner: Scanner, source: LiveSource, pool: Pool) -> None:
        super().__init__(scanner, source)
        [self._group] = scanner.pinned_groups
        self._pool = pool
        self._eras = [_Era(0, scanner)]
        self._scanned_count = 0
        self._scanned_position = -math.inf

    @property
    def room(self) -> int:
        # Several workers each need a few chunks to keep them busy.
        return MOST_ROWS_AT_ONCE * (4 * self._pool.size - 3)

    @property
    def earliest_end(self) -> float:
        return self._scanned_position

    @property
    def oldest_needed(self) -> float:
        return self._scanned_position - self._group.look_back

    def take(self, latest: Series) -> bool:
        """Start an era with each noise floor that falls due among the latest samples."""
        first_new = self._source.first + len(self._source.head) - len(latest)
        done = 0
        while self._history and done < len(latest):
            columns = latest.columns[done : done + self._history.room]
            past = self._history.add(columns)
            done += len(columns)
            start = first_new + done
            # An era lasts at most as long as all before it, so the first few hold no window.
            may_hold_a_window = self._source.axis.is_clock or 2 * start >= self._group.lengths[0]
            if past is not None and may_hold_a_window:
                self._eras.append(_Era(start, self.scanner.fitted(past, is_stream=True)))
        return False

    def advance(self) -> Scanned | None:
        count = self._source.first + len(self._source.head)
        if count == self._scanned_count:
            return None
        held = self._source.held()

        def candidates(task: tuple[Scanner, Chunk]) -> Candidates:
            scanner, chunk = task
            return scanner.candidates([chunk], held.itself, Threshold(self._min_score))

        tables = []
        for found in self._pool.each(candidates, self._tasks(held.axis, count)):
            self.tally.add(found.tally)
            tables += found.tables
        self._eras = self._eras[-1:]
        self._scanned_count = count
        self._scanned_position = float(self._source.positions[-1])
        return Scanned(shifted(joined(tables), self._source.first - held.axis.first), count)

    def _tasks(self, axis: Axis, count: int) -> Iterator[tuple[Scanner, Chunk]]:
        """The chunks of the new ends among the first `count` samples, each with its scanner."""
        stops = [*(era.start for era in self._eras[1:]), count]
        for era, stop in zip(self._eras, stops, strict=True):
            first = max(era.start, self._scanned_count) - self._source.first
            last = stop - 1 - self._source.first
            if first <= last and axis.position(last) >= least_span(self._group):
                for chunk in cut_ends(axis, self._group, np.array([[first], [last]])):
                    yield era.scanner, chunk


def least_span(group: LengthGroup) -> float:
    """No window of a group with pinned ends spans fewer steps than this."""
    return _LEAST_LENGTH * float(group.lengths[0]) - 1


def _last_present(series: Series) -> int | None:
    if np.isfinite(series.columns[-1]).all():
        return len(series) - 1
    present = np.flatnonzero(series.is_present)
    return int(present[-1]) if len(present) else None
