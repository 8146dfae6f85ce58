"""Rules out most windows of an evenly spaced run, by ever dearer lower bounds on their cost.

The run is taken a tile at a time, and a tile 32 neighbouring windows at a time:

1. LB_Kim and LB_Keogh.
2. The reverse of LB_Keogh. It needs the tile's envelope, which is made only if a window gets here.
3. A pruned DTW. Few neighbours get this far together, so they wait until they fill a vector.
"""

import numpy as np

from ..cost.warp import warp_lanes_within
from ..jit import helper, inlined, kernel
from ..lanes import SINGLE_LANES, at_most, load, lowest_lane, splat
from ..masks import first_lanes, without_lowest_lane
from ..records import AS_IS, Floats, Integers, Scaling, Template, Workspace
from ..window_limits import next_change
from .lower_bounds import Groups, lb_kim, within_lb_keogh
from .tile import Tile, add_up_groups, fill_envelope, fill_tile


@inlined
def _pack(tile: Tile, offset: int, points: int, windows: Floats, lane: int) -> None:
    """Copy the window at `offset` in the tile to one lane of `windows`, and normalise it."""
    channels = tile.samples.shape[0]
    for channel in range(channels):
        source = tile.samples[channel, offset:]
        target = windows[channel * SINGLE_LANES + lane :]
        gain = tile.gains[channel, offset]
        shift = tile.shifts[channel, offset]
        for i in range(points):
            target[np.uintp(i * channels * SINGLE_LANES)] = source[i] * gain + shift


@helper
def _keep_after_dtw(
    template: Template, work: Workspace, max_cost: float, waiting: Integers, survivors: Integers
) -> int:
    """Write to `survivors` the `waiting` windows that DTW lets through, and return how many."""
    costs = warp_lanes_within(template, work, max_cost)
    passed = at_most(costs, splat(work.row, max_cost))
    kept = 0
    while passed:
        survivors[kept] = waiting[lowest_lane(passed)]
        kept += 1
        passed = without_lowest_lane(passed)
    return kept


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
    """List those of the first `offsets` windows of `values` that may cost `max_cost` or less.

    They are written to `survivors` in no order, and their number is returned. `waiting` is scratch
    space that says which window is in each lane of `work`.
    """
    points = template.points.shape[0]
    tile_size = tile.handicaps.size
    limit = splat(work.row, max_cost)
    kept = 0
    packed = 0
    changes_at = 0
    for start in range(0, offsets, tile_size):
        size = min(tile_size, offsets - start)
        samples = size + points - 1
        fill_tile(values, start, size, points, scaling, tile)
        for channel in range(values.shape[0]):
            add_up_groups(tile.samples[channel], tile.totals[channel], samples, groups.size)
        has_envelope = False

        for first in range(0, size, SINGLE_LANES):
            if work.cancelled[0]:
                return 0
            in_tile = first_lanes(size - first)

            # A window that float32 cannot hold survives unseen, unless it is too flat to match.
            untrusted = in_tile & ~at_most(load(tile.handicaps, first), limit)
            while untrusted:
                offset = start + first + lowest_lane(untrusted)
                untrusted = without_lowest_lane(untrusted)
                if changes_at <= offset:
                    changes_at = next_change(values, offset)
                is_flat = changes_at >= offset + points
                if not is_flat or scaling.mode == AS_IS:
                    survivors[kept] = offset
                    kept += 1

            end_costs = lb_kim(template, tile, first)
            alive = in_tile & within_lb_keogh(groups, tile, first, end_costs, limit, False)
            if not alive:
                continue
            if not has_envelope:
                fill_envelope(tile, samples, template.band, groups.size)
                has_envelope = True
            alive &= within_lb_keogh(groups, tile, first, end_costs, limit, True)

            while alive:
                offset = first + lowest_lane(alive)
                alive = without_lowest_lane(alive)
                _pack(tile, offset, points, work.windows, packed)
                waiting[packed] = start + offset
                packed += 1
                if packed == SINGLE_LANES:
                    kept += _keep_after_dtw(template, work, max_cost, waiting, survivors[kept:])
                    packed = 0

    # The windows that are still waiting are too few to fill a vector, so float64 judges them.
    for lane in range(packed):
        survivors[kept + lane] = waiting[lane]
    return kept + packed
