"""The float32 cascade that rules out most windows of an evenly spaced run."""

import numpy as np

from ..cost.warp import warp_lanes_within
from ..jit import helper, inlined, kernel
from ..lanes import SINGLE_LANES, at_most, load, lowest_lane, splat
from ..records import AS_IS, Floats, Integers, Scaling, Template, Workspace
from .bounds import Groups, end_points, within_envelope
from .tile import Tile, add_up_groups, fill_envelope, fill_tile


@inlined
def _pack(tile: Tile, offset: int, count: int, windows: Floats, lane: int) -> None:
    channels = tile.samples.shape[0]
    for channel in range(channels):
        source, target = tile.samples[channel, offset:], windows[channel * SINGLE_LANES + lane :]
        gain, shift = tile.gains[channel, offset], tile.shifts[channel, offset]
        for i in range(count):
            target[np.uintp(i * channels * SINGLE_LANES)] = source[i] * gain + shift


@helper
def next_change(values: Floats, sample: int) -> int:
    """The first later sample that differs from this one in some channel, or the length."""
    for other in range(sample + 1, values.shape[1]):
        for channel in range(values.shape[0]):
            if values[channel, other] != values[channel, sample]:
                return other
    return int(values.shape[1])


@kernel
def screen_offsets(
    values: Floats,
    offsets: int,
    template: Template,
    groups: Groups,
    scaling: Scaling,
    tile: Tile,
    work: Workspace,
    max_cost: float,
    waiting: Integers,
    survivors: Integers,
) -> int:
    """List, in no order, those of the first `offsets` windows that may cost `max_cost` or less.

    Tile by tile: LB_Kim, LB_Keogh and its reverse across neighbouring windows. What passes is
    packed into lanes (`waiting` says which is where) for a pruned DTW. Returns how
    many `survivors` there are.
    """
    count = template.points.shape[0]
    tile_size = tile.handicaps.size
    limit = splat(work.row, max_cost)
    found = packed = changes_at = 0
    for start in range(0, offsets, tile_size):
        size = min(tile_size, offsets - start)
        fill_tile(values, start, size, count, scaling, tile)
        length, has_envelope = size + count - 1, False
        for channel in range(values.shape[0]):
            add_up_groups(tile.samples[channel], tile.totals[channel], length, groups.size)
        for block in range(0, size, SINGLE_LANES):
            if work.cancelled[0]:
                return 0
            real = (1 << min(SINGLE_LANES, size - block)) - 1
            untrusted = real & ~at_most(load(tile.handicaps, block), limit)
            while untrusted:
                offset = start + block + lowest_lane(untrusted)
                untrusted &= untrusted - 1
                if changes_at <= offset:
                    changes_at = next_change(values, offset)
                if changes_at < offset + count or scaling.mode == AS_IS:
                    survivors[found] = offset
                    found += 1

            ends = end_points(template, tile, block)
            alive = real & within_envelope(groups, tile, block, False, ends, limit)
            if not alive:
                continue
            if not has_envelope:
                fill_envelope(tile, length, template.band, groups.size)
                has_envelope = True
            alive &= within_envelope(groups, tile, block, True, ends, limit)

            while alive:
                offset = block + lowest_lane(alive)
                alive &= alive - 1
                _pack(tile, offset, count, work.windows, packed)
                waiting[packed] = start + offset
                packed += 1
                if packed == SINGLE_LANES:
                    packed = 0
                    costs = warp_lanes_within(template, work, max_cost)
                    passed = at_most(costs, limit)
                    while passed:
                        survivors[found] = waiting[lowest_lane(passed)]
                        passed &= passed - 1
                        found += 1
    for lane in range(packed):  # Too few to fill a vector: float64 will judge them.
        survivors[found + lane] = waiting[lane]
    return found + packed
