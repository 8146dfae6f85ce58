"""Finds the candidates of several patterns whose windows end at given samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..io.times.spans import first_within, last_present, size_of
from ..kernels.records import Limits
from ..matchers.matcher import Matcher
from ..matchers.pinned import Ends
from ..model.durations import Length
from ..model.series import Array
from ..scoring.plan import Plan
from ..sources.blocks import NO_FLOORS, Block
from ..sources.chunks import Chunk, LengthGroup, cut_ends
from ..sources.packed import PackedSource
from ..sources.source import MemorySource, Source

ENDS_PER_CHUNK = 1 << 16


def pinned_groups(matchers: Sequence[Matcher]) -> Iterator[LengthGroup]:
    """One group for the whole patterns that are pinned, and one for the first parts."""
    pinned = (index for index, one in enumerate(matchers) if one.plan.query.is_pinned)
    for _, group in groupby(pinned, lambda index: matchers[index].plan.query.share < 1):
        indices = tuple(group)
        plans = [matchers[index].plan for index in indices]
        # Rules look back as far as the whole pattern is long.
        longest = max(plan.longest_tried / plan.query.share for plan in plans)
        yield LengthGroup(
            np.array([min(plan.limits.shortest for plan in plans), longest]),
            ENDS_PER_CHUNK,
            not all(plan.fits_a_pack for plan in plans),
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
    """A pack of as much of each series as a screen needs, if that is far less than all."""
    look_back, firsts = max(group.look_back for group in groups), []
    if sum(source.axis.size for source in sources) > 2 * look_back * len(sources):
        for source in sources:
            last = last_present(source.head, source.axis.size)
            earliest = source.axis.position(first_within("ending", ending, source.head, last))
            firsts.append(source.axis.samples_before(earliest - look_back))
    if 2 * sum(firsts) <= sum(source.axis.size for source in sources):
        return PackedSource(sources)
    tails = [
        one.load(first, one.axis.size, True) for one, first in zip(sources, firsts, strict=True)
    ]
    return PackedSource(tails, sources)


def strictest(plans: Sequence[Plan]) -> Limits:
    """Limits under which a block lists every gap that is too long for any of the plans."""
    share, floor = np.min(
        [(plan.limits.gap_share, plan.limits.gap_floor) for plan in plans], axis=0
    )
    return plans[0].limits._replace(gap_share=share, gap_floor=floor)


def ends_in(block: Block, ranges: Array, plans: Sequence[Plan]) -> Ends | None:
    """The block's samples in some ranges of rows, if there are any."""
    firsts, stops = block.samples(ranges[0]), block.samples(ranges[1] + 1)
    counts = stops - firsts
    samples = np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)
    lengths = min(one.limits.shortest for one in plans), max(one.longest_tried for one in plans)
    is_screen = plans[0].query.ending is not None
    return Ends(block, samples, *lengths, is_screen) if len(samples) and len(block) > 1 else None


def has_one_winner(ends: Ends, plans: Sequence[Plan]) -> Array:
    """For each series, whether only its best window matters, since all would share a sample."""
    if plans[0].query.share < 1 or plans[0].query.ending is None:
        return np.full(len(ends.scores_to_beat), plans[0].query.share < 1)
    lows, highs = np.full((2, len(ends.scores_to_beat)), [[np.inf], [-np.inf]])
    np.minimum.at(lows, ends.parts, ends.positions[ends.heads])
    np.maximum.at(highs, ends.parts, ends.positions[ends.stops - 1])
    return np.asarray(highs - lows <= min(plan.limits.shortest for plan in plans) / 2)


def with_noise_floors(block: Block, plan: Plan) -> Block:
    """The block without its noise floors, unless the plan measures clarity."""
    if plan.measures_clarity:
        return block
    return replace(block, stretch=block.stretch._replace(noise_floors=NO_FLOORS))
