"""Lower bounds on the DTW cost, for 32 neighbouring windows of a tile at once.

Neighbours read overlapping samples, so each point of all 32 is one plain load, and they tend to
fail together, so a bound is usually abandoned after a few points. Each returns a mask of the
lanes that stay at or under `limit`.
"""

from .jit import helper, inlined
from .lanes import Lanes, at_most, load, load_one, multiply_add, subtract
from .records import Integers, Template
from .tile import Tile
from .warp import add_excess

_POINTS_PER_CHECK = 4


@inlined
def end_points(template: Template, tile: Tile, offset: int) -> Lanes:
    """LB_Kim: every path pairs the first points and the last. Infinite for doubtful windows."""
    count, channels = template.points.shape
    total = load(tile.doubt, offset)
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain, shift = load(tile.gains, at), load(tile.shifts, at)
        for i in (0, count - 1):
            value = multiply_add(load(tile.samples, at + i), gain, shift)
            step = subtract(value, load_one(template.points, i * channels + channel))
            total = multiply_add(step, step, total)
    return total


@helper
def within_template_envelope(
    template: Template, order: Integers, tile: Tile, offset: int, total: Lanes, limit: Lanes
) -> int:
    """LB_Keogh: add to `total` how far the windows' inner points lie outside the envelope."""
    channels = template.points.shape[1]
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain, shift = load(tile.gains, at), load(tile.shifts, at)
        for rank in range(order.size):
            if rank % _POINTS_PER_CHECK == 0 and not at_most(total, limit):
                return 0
            i = order[rank]
            value = multiply_add(load(tile.samples, at + i), gain, shift)
            lower = load_one(template.lower, i * channels + channel)
            upper = load_one(template.upper, i * channels + channel)
            total = add_excess(total, value, lower, upper)
    return int(at_most(total, limit))


@helper
def within_window_envelope(
    template: Template, order: Integers, tile: Tile, offset: int, total: Lanes, limit: Lanes
) -> int:
    """LB_Keogh reversed: the template's inner points against each window's envelope."""
    channels = template.points.shape[1]
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain, shift = load(tile.gains, at), load(tile.shifts, at)
        for rank in range(order.size):
            if rank % _POINTS_PER_CHECK == 0 and not at_most(total, limit):
                return 0
            i = order[rank]
            lower = multiply_add(load(tile.lower, at + i), gain, shift)
            upper = multiply_add(load(tile.upper, at + i), gain, shift)
            value = load_one(template.points, i * channels + channel)
            total = add_excess(total, value, lower, upper)
    return int(at_most(total, limit))
