"""Lower bounds on the DTW cost, for 32 neighbouring windows of a tile at once.

Neighbours read overlapping samples, so each point of all 32 is one plain load. They also tend to
fail together, so a bound is often abandoned after a few points.

The envelope bounds take the inner points in groups. By convexity, a group's total lies outside
the envelope's total by no more than its points do, so this is still a bound, for a fraction of
the work. Totals are divided by the root of the group's size, so that their squares add up.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import inlined
from ..lanes import Lanes, at_most, load, load_one, multiply, multiply_add, splat, subtract
from ..records import Floats, Integers, Template
from ..recurrence import add_excess
from .tile import Tile

# A bound checks whether any lane is left after this many groups. It must be a power of two.
_GROUPS_PER_CHECK = 4


class Groups(NamedTuple):
    """A template's inner points in groups, with the group that rules out most windows first.

    Attributes:
        size: How many points a group has. It is a power of two.
        starts: The first point of each group.
        points: The totals of the template's points, as (channels, groups).
        lower: The totals of its lower envelope, in the same shape.
        upper: The totals of its upper envelope, in the same shape.
    """

    size: int
    starts: Integers
    points: Floats
    lower: Floats
    upper: Floats


@inlined
def lb_kim(template: Template, tile: Tile, offset: int) -> Lanes:
    """The cost of the first points and the last, which every warping path pairs.

    It is for the windows from `offset` on, and is infinite for those that float32 cannot hold.
    """
    points, channels = template.points.shape
    total = load(tile.handicaps, offset)
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain = load(tile.gains, at)
        shift = load(tile.shifts, at)
        for i in (0, points - 1):
            value = multiply_add(load(tile.samples, at + i), gain, shift)
            difference = subtract(value, load_one(template.points, i * channels + channel))
            total = multiply_add(difference, difference, total)
    return total


@inlined
def within_lb_keogh(
    groups: Groups, tile: Tile, offset: int, total: Lanes, limit: Lanes, reverse: bool
) -> int:
    """A mask of the windows from `offset` on for which `total` plus LB_Keogh is at most `limit`.

    The bound measures each window against the template's envelope or, in `reverse`, the template
    against each window's envelope.
    """
    channels, group_count = groups.points.shape
    root_of_size = math.sqrt(groups.size)
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain = multiply(load(tile.gains, at), splat(tile.gains, 1 / root_of_size))
        shift = multiply(load(tile.shifts, at), splat(tile.gains, root_of_size))
        for group in range(group_count):
            is_time_to_check = (group & (_GROUPS_PER_CHECK - 1)) == 0
            if is_time_to_check and not at_most(total, limit):
                return 0
            in_tile = at + groups.starts[np.uintp(group)]
            in_template = channel * group_count + group
            if reverse:
                value = load_one(groups.points, in_template)
                lower = multiply_add(load(tile.lower, in_tile), gain, shift)
                upper = multiply_add(load(tile.upper, in_tile), gain, shift)
            else:
                value = multiply_add(load(tile.totals, in_tile), gain, shift)
                lower = load_one(groups.lower, in_template)
                upper = load_one(groups.upper, in_template)
            total = add_excess(total, value, lower, upper)
    return int(at_most(total, limit))
