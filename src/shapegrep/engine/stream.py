"""The scan of a series that keeps growing.

Everything is decided by positions, so how the samples were cut into blocks changes nothing.
"""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace

from ..model.conditions import Tally
from ..model.match import Match
from ..model.series import Array, Series
from ..model.windows import NO_CANDIDATES, shifted
from ..sources.live import History, LiveSource
from ..support.frozen import changed
from .results import matches_in
from .scan import Scanner

MOST_ROWS_AT_ONCE = 1 << 16


class Stream(ABC):
    """Scans a live source as it grows, and gives each match once."""

    def __init__(self, scanner: Scanner, source: LiveSource) -> None:
        self.skipped, self.tally = Counter[str](), Tally()
        self._scanner, self._source, self._pending = scanner, source, NO_CANDIDATES
        plans = [matcher.plan for matcher in scanner.matchers]
        self._min_score = min(plan.query.min_score for plan in plans)
        self._history = History() if any(plan.measures_clarity for plan in plans) else None

    @property
    @abstractmethod
    def lull(self) -> float:
        """So many more steps can give no match, whatever their samples."""

    @abstractmethod
    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        """Take more samples. `known` is when each was sure: a time, or a row if there are none."""

    @abstractmethod
    def catch_up(self) -> list[Match]:
        """Search as far as the samples allow. In a lull that can wait, and gives no match."""

    @abstractmethod
    def close(self) -> list[Match]:
        """End the stream, and give the matches that were waiting for later samples."""

    def _matches(self, table: Array, samples: Array) -> list[Match]:
        """The matches for some windows, each known at one of the samples that are held."""
        source = self._source
        found = matches_in(source.held(), shifted(table, -source.first), self._scanner.matchers)
        moments = replace(source.head, times=source.known).times_at(samples)
        return [changed(one, known_at=at) for (_, one), at in zip(found, moments, strict=True)]
