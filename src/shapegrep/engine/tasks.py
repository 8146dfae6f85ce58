"""What a worker does: search some chunks, in a piece of the series that it reads or is sent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ..conditions import Counts
from ..kernels.windows import SKIP_REASONS, count_skipped
from ..series import Array, Series
from .chunks import Band, Chunk, Loaded, load, rows_of
from .filtering import filtered
from .plan import Plan
from .selector import NO_CANDIDATES, clear_of

PIECE_ROWS = 1 << 22  # Read at once from a stored series.


@dataclass
class Bar:
    """What workers are told while they work."""

    score: float  # Windows that score less are not wanted.
    stop: Array = field(default_factory=lambda: np.zeros(1, np.int64))


class Matcher(Protocol):
    bands: list[Band]  # Shortest first.
    reach: float  # As a share of its length: how far past a window the samples still matter.

    def guess(self, plan: Plan) -> float:
        """A bar to start from, for a series in memory."""

    def candidates(self, chunk: Chunk, loaded: Loaded, bar: Bar) -> Array:
        """At least those of the chunk's candidates that reach the bar."""


class Searched(NamedTuple):
    tables: list[Array]  # The candidates of each chunk.
    skipped: Array
    counts: Counts


def tasks(
    plan: Plan, matcher: Matcher, chunks: list[Chunk], bar: Bar, taken: Array
) -> Iterator[Callable[[], Searched]]:
    """Calls that between them search the chunks, in order."""
    for some, first, stop in _gathered(plan, chunks):
        piece = plan
        if plan.stored or plan.pool.is_remote:
            piece = replace(plan, axis=plan.axis.piece(first, stop))
        if plan.pool.is_remote and not (plan.stored and plan.stored.is_shared):
            piece = read_piece(piece)
        yield partial(search_chunks, piece, matcher, some, bar, taken)


def _gathered(plan: Plan, chunks: list[Chunk]) -> Iterator[tuple[list[Chunk], int, int]]:
    """Chunks that share one reading of a stored series, and the samples that they need."""
    some: list[Chunk] = []
    first = stop = room = 0
    for chunk in chunks:
        low, high = rows_of(plan.axis, chunk) if plan.stored or plan.pool.is_remote else (0, 0)
        if some and (not plan.stored or max(stop, high) - min(first, low) > room):
            yield some, first, stop
            some = []
        first, stop = (min(first, low), max(stop, high)) if some else (low, high)
        room = min(PIECE_ROWS, first)  # Small at first, while the bar is still rising.
        some.append(chunk)
    if some:
        yield some, first, stop


def read_piece(plan: Plan, in_full: bool = False) -> Plan:
    """Times and rows are left out unless something needs them."""
    axis, source = plan.axis, plan.stored
    first, stop = axis.first, axis.first + axis.size
    if in_full or plan.prefilters or plan.rules.functions:
        series = (
            source.between(first, stop - 1) if source else plan.series.numbered(first, stop - 1)
        )
    else:
        series = Series(source.values(first, stop) if source else plan.series.values[first:stop])
    if source and axis.uneven_times is not None:
        axis = replace(
            axis, uneven_times=source.times(first, stop) if series.times is None else series.times
        )
    return replace(plan, series=series, axis=axis, stored=None)


def search_chunks(
    plan: Plan, matcher: Matcher, chunks: list[Chunk], bar: Bar, taken: Array
) -> Searched:
    tables, skipped = [], np.zeros(len(SKIP_REASONS), np.int64)
    if not plan.axis.size:
        return Searched([NO_CANDIDATES] * len(chunks), skipped, plan.tally.counts)
    plan = read_piece(plan) if plan.stored else plan
    taken, skip_flat = shifted(taken, -plan.axis.first), plan.method.normalize != "none"
    for chunk in chunks:
        loaded = load(plan.series.columns, plan.axis, plan.limits, chunk)
        table = matcher.candidates(chunk, loaded, bar) if len(loaded) > 1 else NO_CANDIDATES
        table = clear_of(table[table["score"] >= bar.score], taken)
        tables.append(shifted(filtered(plan, loaded, table, bar.stop), plan.axis.first))
        if len(loaded):
            span = (float(chunk.start), float(chunk.stop), loaded.extents)
            count_skipped(
                loaded.stretch, plan.limits, chunk.band.lengths, *span, skip_flat, skipped
            )
    return Searched(tables, skipped, plan.tally.counts)


def shifted(table: Array, samples: int) -> Array:
    if samples and len(table):
        table = table.copy()
        table["first"] += samples
        table["last"] += samples
    return table
