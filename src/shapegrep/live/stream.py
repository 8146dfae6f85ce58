"""The search for patterns in one series that keeps growing."""

from collections import Counter
from dataclasses import replace

from ..engine.results import matches_in
from ..engine.scanner import Scanner
from ..model.conditions import Tally
from ..model.match import Match
from ..model.series import Array, Series
from ..model.windows import shifted
from ..sources.stream_buffer import LiveSource
from ..support.frozen import changed
from .scans import MOST_ROWS_AT_ONCE, LiveScan
from .selectors import Decisions, LiveSelector

# The idle period ends this many steps early, so that rounding cannot make a match late.
_IDLE_MARGIN = 0.01


class Stream:
    """Joins a scan and a selector of one live source, and gives each match once."""

    def __init__(self, source: LiveSource, scan: LiveScan, selector: LiveSelector) -> None:
        self._source = source
        self._scan = scan
        self._selector = selector

    @property
    def skipped(self) -> Counter[str]:
        return self._scan.skipped

    @property
    def tally(self) -> Tally:
        return self._scan.tally

    @property
    def idle_steps(self) -> float:
        next_decision = self._selector.next_decision(self._scan.earliest_end)
        return max(next_decision - float(self._source.positions[-1]) - _IDLE_MARGIN, 0.0)

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        matches = []
        first = 0
        while first < len(more):
            stop = first + self._scan.room
            part = more.between(first, stop - 1)
            self._source.append(part, positions[first:stop], known[first:stop])
            must_search = self._scan.take(part)
            is_full = len(self._source.head) > MOST_ROWS_AT_ONCE
            if must_search or is_full or not self.idle_steps:
                matches += self.catch_up()
            first = stop
        return matches

    def catch_up(self) -> list[Match]:
        scanned = self._scan.advance()
        if scanned is None:
            return []
        matches = self._matches(self._selector.add(scanned.table, scanned.frontier))
        self._source.forget(self._scan.oldest_needed, self._selector.first_pending)
        return matches

    def close(self) -> list[Match]:
        matches = self.catch_up()
        return matches + self._matches(self._selector.finish(self._scan.finish()))

    def _matches(self, decisions: Decisions) -> list[Match]:
        return matches_of(decisions, self._source, self._scan.scanner)


def matches_of(decisions: Decisions, source: LiveSource, scanner: Scanner) -> list[Match]:
    """The matches for the windows that a selector has kept, each with its `known_at`."""
    if not len(decisions.table):
        return []
    table = shifted(decisions.table, -source.first)
    found = matches_in(source.held(), table, scanner.matchers)
    moments = replace(source.head, times=source.known).times_at(decisions.samples)
    return [
        changed(match, known_at=moment) for (_, match), moment in zip(found, moments, strict=True)
    ]
