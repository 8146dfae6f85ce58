"""Prepares the search for windows with *pinned* ends, which must end at given samples.

A screen asks for those that end near the end of each series, and a watch with a delay for those
that end at each new sample. All such patterns share their chunks, and so their probes.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ..io.times.spans import first_within, last_present, size_of
from ..kernels.records import Limits
from ..matchers.pinned import Ends
from ..model.durations import Length
from ..model.series import Array
from ..scoring.plan import Plan
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup, cut_ends
from ..sources.packed import PackedSource
from ..sources.source import MemorySource, Source

# A chunk has at most this many ends, which bounds the memory of their probes.
ENDS_PER_CHUNK = 1 << 16


def pinned_groups(plans: Sequence[Plan]) -> Iterator[LengthGroup]:
    """One length group for the whole patterns that are pinned, and one for their first parts."""
    pinned = [index for index, plan in enumerate(plans) if plan.query.is_pinned]
    for _, group in groupby(pinned, lambda index: plans[index].query.is_forming):
        indices = tuple(group)
        members = [plans[index] for index in indices]
        shortest = min(plan.limits.shortest for plan in members)
        # Rules look back as far as the whole pattern is long.
        longest = max(plan.longest_tried / plan.query.share for plan in members)
        yield LengthGroup(
            np.array([shortest, longest]),
            chunk_rows=ENDS_PER_CHUNK,
            uses_blocks=not all(plan.fits_a_pack for plan in members),
            pinned=indices,
        )


def screen_chunks(source: Source, group: LengthGroup, ending: Length) -> Iterator[Chunk]:
    """The chunks of the windows that end within `ending` of their series' last sample."""
    ranges = []
    for series in source.members:
        last = last_present(series, size_of(series))
        ranges.append((first_within("ending", ending, series, last), last))
    return cut_ends(source.axis, group, np.array(ranges).T + source.bounds[:-1])


def packed_tails(
    sources: list[MemorySource], groups: Sequence[LengthGroup], ending: Length
) -> PackedSource:
    """A pack of as much of each series as a screen needs, if that is at most half of them."""
    look_back = max(group.look_back for group in groups)
    total = sum(source.axis.size for source in sources)
    if total <= 2 * look_back * len(sources):
        return PackedSource(sources)
    firsts = [_first_needed(source, ending, look_back) for source in sources]
    if 2 * sum(firsts) <= total:
        return PackedSource(sources)
    tails = [
        source.load(first, source.axis.size, in_full=True)
        for source, first in zip(sources, firsts, strict=True)
    ]
    return PackedSource(tails, sources)


def _first_needed(source: MemorySource, ending: Length, look_back: float) -> int:
    """The first sample that any window of a screen looks at."""
    last = last_present(source.head, source.axis.size)
    earliest_end = source.axis.position(first_within("ending", ending, source.head, last))
    return source.axis.samples_before(earliest_end - look_back)


def strictest_limits(plans: Sequence[Plan]) -> Limits:
    """Limits under which a block lists every gap that is too long for any of the plans."""
    return plans[0].limits._replace(
        gap_share=min(plan.limits.gap_share for plan in plans),
        gap_floor=min(plan.limits.gap_floor for plan in plans),
    )


def ends_in(block: Block, ranges: Array, plans: Sequence[Plan]) -> Ends | None:
    """The block's samples in some ranges of rows, if there are any. `ranges` is (2, ranges)."""
    firsts = block.samples(ranges[0])
    stops = block.samples(ranges[1] + 1)
    counts = stops - firsts
    samples = np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)
    if not len(samples) or len(block) < 2:
        return None
    shortest = min(plan.limits.shortest for plan in plans)
    longest = max(plan.longest_tried for plan in plans)
    is_screen = plans[0].query.ending is not None
    return Ends(block, samples, shortest, longest, is_screen)


def has_one_winner(ends: Ends, plans: Sequence[Plan]) -> Array:
    """For each series, whether only its best window matters, since all would share a sample."""
    query = plans[0].query
    series_count = len(ends.scores_to_beat)
    if query.is_forming:  # Each series has just one end, its last sample.
        return np.ones(series_count, bool)
    if query.ending is None:  # A watch must see every window, as it selects only later.
        return np.zeros(series_count, bool)
    earliest = np.full(series_count, np.inf)
    latest = np.full(series_count, -np.inf)
    np.minimum.at(earliest, ends.parts, ends.positions[ends.heads])
    np.maximum.at(latest, ends.parts, ends.positions[ends.stops - 1])
    shortest = min(plan.limits.shortest for plan in plans)
    return np.asarray(latest - earliest <= shortest / 2)
