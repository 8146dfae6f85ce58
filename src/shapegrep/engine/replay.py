"""Replays many short streams at once, so that Python's share of the work is paid once for all.

Each gives the alerts that it would give alone. It only records its samples, and they are then
searched in packs, one for each era of the noise floor.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ..matchers.matcher import Threshold
from ..model.conditions import Tally
from ..model.match import Match
from ..model.query import Query
from ..model.series import Array, Series
from ..model.windows import END, NO_CANDIDATES, joined, shifted
from ..sources.axis import Axis
from ..sources.chunks import Chunk, cut_ends
from ..sources.live import FIT_SAMPLES, LiveSource
from ..sources.packed import PackedSource
from ..sources.source import MemorySource, grouped
from ..support.frozen import changed
from ..support.pool import Pool
from .alerts import PromptStream
from .scan import Candidates, Scanner
from .stream import Stream
from .watching import Streams

LONGEST_REPLAYED = FIT_SAMPLES  # Up to here, each era is as long as all before it.

_Found = tuple[Candidates, PackedSource, Array]  # With the number of each series in the pack.


class _Recording(PromptStream):
    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        self._source.append(more, positions, known)
        return []

    def close(self) -> list[Match]:
        return []

    def alerts_among(self, table: Array) -> list[Match]:
        self._queue(table)
        return self._decide(END)


class Replays(Streams):
    """Streams that give their alerts only in the end, if their windows can be packed."""

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self.key: str | None = None  # That of the series which is being fed.
        self._recorded: dict[int, list[tuple[str | None, _Recording, LiveSource]]] = defaultdict(
            list
        )

    def start(self, first: Series, axis: Axis, pool: Pool) -> Stream:
        scanner = self.scanner_for(first, axis)
        if self.query.delay is None or not all(one.can_pack for one in scanner.matchers):
            return super().start(first, axis, pool)
        stream = _Recording(
            scanner, source := LiveSource(first, axis), first, self.query.delay, pool
        )
        self._recorded[id(scanner)].append((self.key, stream, source))
        return stream

    def alerts(self, pool: Pool, tally: Tally, tick: Callable[[], None]) -> Iterator[Match]:
        for scanner in self._scanners.values():
            if not (recorded := self._recorded[id(scanner)]):
                continue
            sources = [one.held() for *_, one in recorded]
            threshold = Threshold(self.query.least_score)
            tables: list[list[Array]] = [[] for _ in recorded]
            try:
                for found, pack, owners in pool.in_order(
                    _works(scanner, sources, threshold), 2, tick
                ):
                    tally.add(found.tally)
                    members = pack.members_at((table := found.tables[0])["first"])
                    for own in grouped(members, table["first"]):
                        member = members[own[0]]
                        tables[owners[member]].append(
                            shifted(table.take(own), -pack.bounds[member])
                        )
            finally:
                threshold.cancelled[0] = 1
            for (key, stream, _), own_tables in zip(recorded, tables, strict=True):
                yield from (
                    changed(one, key=key) for one in stream.alerts_among(joined(own_tables))
                )


def _works(
    scanner: Scanner, sources: list[MemorySource], threshold: Threshold
) -> Iterator[Callable[[], _Found]]:
    """The searches of each era: its ends, with the noise floor of all that came before it."""
    sizes = np.array([one.axis.size for one in sources])
    taken = [NO_CANDIDATES] * len(scanner.matchers)
    has_eras = any(one.plan.measures_clarity for one in scanner.matchers)

    def heads(owners: Array, stop: int) -> PackedSource:
        return PackedSource(
            [sources[i].load(0, min(stop, sizes[i]), True) for i in owners.tolist()]
        )

    def search(fitted: Scanner, pack: PackedSource, owners: Array, chunk: Chunk) -> _Found:
        return fitted.candidates([chunk], pack.itself, threshold, taken), pack, owners

    edges = [1 << power for power in range(1, LONGEST_REPLAYED.bit_length())]
    for start, stop in pairwise(edges if has_eras else [0, LONGEST_REPLAYED]):
        if not len(owners := np.flatnonzero(sizes > start)):
            break
        pack = heads(owners, stop)
        if pack.axis.extent >= scanner.pinned[0].lengths[0] / 2:  # Otherwise no window fits yet.
            fitted = scanner.fitted(heads(owners, start), is_stream=True) if has_eras else scanner
            ends = np.array([pack.bounds[:-1] + start, pack.bounds[1:] - 1])
            for chunk in cut_ends(pack.axis, scanner.pinned[0], ends):
                yield partial(search, fitted, pack, owners, chunk)
