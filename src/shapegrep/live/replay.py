"""Replays a watch over recorded series, for a back-test.

Each series gives the alerts that it would give alone. Where there are many short ones, their
samples are only recorded at first. They are then scanned in packs, so that Python's share of the
work is paid once for all. A stream refits its noise floor as it grows, and the samples between two
fits are an *era*. Each era has a pack of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..engine.scanner import Candidates, Scanner
from ..io.options import Reading
from ..matchers.matcher import Threshold
from ..model.conditions import Tally
from ..model.match import Match
from ..model.query import QuerySet
from ..model.series import Array, Series
from ..model.windows import joined, shifted
from ..sources.axis import Axis
from ..sources.chunks import Chunk, cut_ends
from ..sources.packed import PackedSource
from ..sources.source import MemorySource, grouped
from ..sources.stream_buffer import FIT_SAMPLES, LiveSource
from ..support.frozen import changed
from ..support.pool import Pool
from ..support.progress import Report
from .follower import Follower
from .selectors import DeadlineSelector
from .stream import matches_of
from .watches import LiveSearch, PatternWatch, Watch

# Only a series of up to this many samples is packed, since its eras all end at powers of two.
_LONGEST_PACKED = FIT_SAMPLES
# A series is fed to its watch in blocks of this many rows, between which progress is reported.
_ROWS_AT_ONCE = 1 << 20
# A watch for anomalies or sequences is slower, so it is fed in smaller blocks.
_FEW_ROWS_AT_ONCE = 1 << 16


class Replay:
    """Feeds some series to watches, and gathers the alerts.

    Attributes:
        tally: What the prefilters and rules did.
    """

    def __init__(
        self, series: Mapping[str | None, Series], reading: Reading, pool: Pool, report: Report
    ) -> None:
        self.tally = Tally()
        self._series = series
        self._reading = reading
        self._pool = pool
        self._report = report
        self._total_rows = max(sum(map(len, series.values())), 1)
        self._searched_rows = 0

    def one_by_one(self, watch: Watch) -> list[Match]:
        """The alerts of a watch whose series cannot be packed, as for anomalies and sequences."""
        alerts = []
        for key in self._series:
            alerts += self._feed(watch, key, _FEW_ROWS_AT_ONCE)
        return alerts

    def matches(self, queries: QuerySet) -> list[Match]:
        watch = PatternWatch(queries)
        recorder = _Recorder(queries)
        may_pack = len(self._series) > 1 and watch.delay is not None and not self._reading.hold
        alerts = []
        for key, series in self._series.items():
            if may_pack and len(series) <= _LONGEST_PACKED:
                alerts += self._feed(recorder, key, _ROWS_AT_ONCE, is_searched=False)
                recorder.file_under(key)
            else:
                alerts += self._feed(watch, key, _ROWS_AT_ONCE)
        for recordings in recorder.by_scanner.values():
            alerts += self._alerts_of_packs(recordings, Threshold(queries.min_score))
        self._report(1.0)
        return alerts

    def _feed(
        self, watch: Watch, key: str | None, rows_at_once: int, is_searched: bool = True
    ) -> list[Match]:
        """Feed one series to a watch. Its rows count as progress only if it `is_searched` now."""
        series = self._series[key]
        follower = Follower(watch, self._reading, key, self._pool)
        alerts = []
        for first in range(0, len(series), rows_at_once):
            block = series.between(first, first + rows_at_once - 1)
            alerts += follower.take(block)
            if is_searched:
                self._searched_rows += len(block)
            self._show_progress()
        alerts += follower.close()
        self.tally.add(follower.tally)
        return alerts

    def _show_progress(self) -> None:
        self._report(self._searched_rows / self._total_rows)

    def _alerts_of_packs(self, recordings: list["_Recording"], threshold: Threshold) -> list[Match]:
        """Scan the recordings that share a scanner, and then select the alerts of each."""
        sources = [recording.source.held() for recording in recordings]
        tasks = _pack_tasks(recordings[0].scanner, sources, threshold)
        try:
            for found, pack, owners in self._pool.in_order(tasks, 2, self._show_progress):
                self.tally.add(found.tally)
                [table] = found.tables
                members = pack.members_at(table["first"])
                for indices in grouped(members, table["first"]):
                    member = members[indices[0]]
                    windows = shifted(table.take(indices), -pack.bounds[member])
                    recordings[owners[member]].candidates.append(windows)
        finally:
            threshold.cancelled[0] = 1
        return [alert for recording in recordings for alert in recording.alerts()]


@dataclass
class _Recording:
    """A `LiveSearch` that only keeps its samples. Its candidates are found later, in a pack."""

    scanner: Scanner
    source: LiveSource
    selector: DeadlineSelector
    key: str | None = None
    candidates: list[Array] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)
    idle_steps: float = 0.0

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        self.source.append(more, positions, known)
        return []

    def catch_up(self) -> list[Match]:
        return []

    def close(self) -> list[Match]:
        return []

    def alerts(self) -> list[Match]:
        decisions = self.selector.finish(joined(self.candidates))
        alerts = matches_of(decisions, self.source, self.scanner)
        return [changed(alert, key=self.key) for alert in alerts]


class _Recorder(PatternWatch):
    """A watch with a delay that records its series, if their windows can be packed.

    Attributes:
        by_scanner: The recordings, by the identity of the scanner that they share.
    """

    def __init__(self, queries: QuerySet) -> None:
        super().__init__(queries)
        self.by_scanner: dict[int, list[_Recording]] = defaultdict(list)
        self._unfiled: list[_Recording] = []

    def start(self, first: Series, axis: Axis, pool: Pool) -> LiveSearch:
        scanner = self._scanner_for(first, axis)
        if not scanner.can_pack:
            return super().start(first, axis, pool)
        assert self.delay is not None
        source = LiveSource(first, axis)
        selector = DeadlineSelector(source, scanner, self.delay, first)
        self._unfiled.append(_Recording(scanner, source, selector))
        return self._unfiled[-1]

    def file_under(self, key: str | None) -> None:
        """Give a key to the latest series' recordings: several, if its clock was set back."""
        for recording in self._unfiled:
            recording.key = key
            self.by_scanner[id(recording.scanner)].append(recording)
        self._unfiled.clear()


class _ScannedPack(NamedTuple):
    found: Candidates
    pack: PackedSource
    owners: Array  # For each series of the pack, the number of its recording.


def _pack_tasks(
    scanner: Scanner, sources: list[MemorySource], threshold: Threshold
) -> Iterator[Callable[[], _ScannedPack]]:
    """The scans of each era: its ends, with the noise floor of all that came before it."""
    sizes = np.array([source.axis.size for source in sources])
    [group] = scanner.pinned_groups

    def pack_of(owners: Array, stop: int) -> PackedSource:
        """The samples before `stop` of some of the series."""
        heads = [
            sources[owner].load(0, min(stop, sizes[owner]), in_full=True)
            for owner in owners.tolist()
        ]
        return PackedSource(heads)

    def scan(fitted: Scanner, pack: PackedSource, owners: Array, chunk: Chunk) -> _ScannedPack:
        return _ScannedPack(fitted.candidates([chunk], pack.itself, threshold), pack, owners)

    if scanner.needs_noise_floors:
        edges = [1 << power for power in range(1, _LONGEST_PACKED.bit_length())]
    else:
        edges = [0, _LONGEST_PACKED]
    for start, stop in pairwise(edges):
        owners = np.flatnonzero(sizes > start)
        if not len(owners):
            break
        pack = pack_of(owners, stop)
        if pack.axis.extent < group.lengths[0] / 2:  # No window fits yet.
            continue
        fitted = scanner
        if scanner.needs_noise_floors:
            fitted = scanner.fitted(pack_of(owners, start), is_stream=True)
        ends = np.array([pack.bounds[:-1] + start, pack.bounds[1:] - 1])
        for chunk in cut_ends(pack.axis, group, ends):
            yield partial(scan, fitted, pack, owners, chunk)
