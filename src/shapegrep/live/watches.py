"""What a watch looks for, and how it starts the search of a series.

There are three kinds: `PatternWatch` here, and the watches in `sequences/` and `discovery/`.
"""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..engine.scanner import Scanner
from ..fit.models import with_prior_models
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.match import Match
from ..model.pattern import check_channels
from ..model.query import QuerySet
from ..model.series import Array, Series
from ..scoring.lengths import choose_axis, longest_of
from ..scoring.plan import Plan
from ..sources.axis import Axis
from ..sources.stream_buffer import LiveSource
from ..support.errors import ShapegrepError, count
from ..support.pool import Pool
from .scans import ChunkScan, EndScan
from .selectors import DeadlineSelector, SettlingSelector
from .stream import Stream

# A stream's axis is given this many samples, which is more than any window that it can hold.
ENDLESS = 1 << 26


class LiveSearch(Protocol):
    """The search of one series as it grows."""

    @property
    def skipped(self) -> Counter[str]:
        """How many windows could not be scored, by reason."""

    @property
    def tally(self) -> Tally:
        """What the prefilters and rules did."""

    @property
    def idle_steps(self) -> float:
        """How many more steps can give no match, whatever their samples."""

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        """Take more samples. `known` is when each was sure: a time, or a row if there are none."""

    def catch_up(self) -> list[Match]:
        """Search as far as the samples allow. In an idle period, that gives no match."""

    def close(self) -> list[Match]:
        """End the stream, and give the matches that were waiting for later samples."""


class Watch(Protocol):
    """What a watch looks for. In each method, `first` is the start of a stream."""

    @property
    def log(self) -> bool:
        """Whether the logarithms of the values are searched."""

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        """How many channels a sample has, if that is known yet, and any names that they have."""

    def check_channels(self, block: Series, first: Series | None) -> None:
        """Raise if a block has other channels."""

    def check_times(self, first: Series) -> None:
        """Raise at once if the lengths that were asked for do not fit such times."""

    def goes_by_time(self, first: Series) -> bool:
        """Whether lengths are measured in time, and not in rows."""

    def start(self, first: Series, axis: Axis, pool: Pool) -> LiveSearch:
        """The search of samples like the `first`."""

    def wait(self) -> Length:
        """The longest wait after a match's end or, if none was given, the usual one."""


class ChannelsOfFirstSample:
    """The methods of a `Watch` that has no pattern to say which channels there are."""

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        if first is None:
            return None, ()
        return first.columns.shape[1], first.names

    def check_channels(self, block: Series, first: Series | None) -> None:
        if first is not None and block.columns.shape[1] != first.columns.shape[1]:
            raise ShapegrepError(
                f"this push has {count(block.columns.shape[1], 'channel')}, and the first had "
                f"{first.columns.shape[1]}: give the same in each, as (samples, channels)"
            )


class PatternWatch:
    """The `Watch` for some queries. Its streams along like axes share a scanner."""

    def __init__(self, queries: QuerySet) -> None:
        self.queries = queries
        self.delay = queries.first.delay
        self._scanners: dict[Hashable, Scanner] = {}

    @property
    def log(self) -> bool:
        return self.queries.first.log

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        query = self.queries.first
        names = query.pattern.names if isinstance(query.pattern, Series) else ()
        return query.channels, names

    def check_channels(self, block: Series, first: Series | None) -> None:
        check_channels(self.queries.first.pattern, block)

    def check_times(self, first: Series) -> None:
        choose_axis(self.queries, first)
        if self.delay:
            self.delay.is_time("delay", first)

    def goes_by_time(self, first: Series) -> bool:
        return choose_axis(self.queries, first).by_time

    def start(self, first: Series, axis: Axis, pool: Pool) -> LiveSearch:
        scanner = self._scanner_for(first, axis)
        source = LiveSource(first, axis)
        if self.delay is None:
            scan = ChunkScan(scanner, source)
            return Stream(source, scan, SettlingSelector(source, scan.longest, scan.lag))
        selector = DeadlineSelector(source, scanner, self.delay, first)
        return Stream(source, EndScan(scanner, source, pool), selector)

    def wait(self) -> Length:
        if self.delay is not None:
            return self.delay
        # The wait is in proportion to the longest window, so any length will do to measure it.
        trial = Length(999, "rows")
        watch = PatternWatch(self.queries.with_fields(lengths=(trial, trial), max_gap=None))
        head = Series(np.zeros((1, self.queries.first.channels)))
        axis = Axis(ENDLESS)
        scan = ChunkScan(watch._scanner_for(head, axis), LiveSource(head, axis))

        longest = max(map(longest_of, self.queries), key=lambda length: length.amount)
        wait = longest.amount * round(scan.lag / trial.amount, 2)
        if longest.kind == "rows":
            return replace(longest, amount=math.ceil(wait))
        return replace(longest, amount=float(f"{wait:.3g}"))

    def _scanner_for(self, first: Series, axis: Axis) -> Scanner:
        key = (axis, first.times is None, first.has_clock, first.time_unit)
        if key not in self._scanners:
            queries = with_prior_models(self.queries, first, axis)
            self._scanners[key] = Scanner.of(*(Plan.of(query, first, axis) for query in queries))
        return self._scanners[key]
