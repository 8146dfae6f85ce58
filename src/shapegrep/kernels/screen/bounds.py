"""Lower bounds on the DTW cost, for 32 neighbouring windows of a tile at once.

Neighbours read overlapping samples, so each point of all 32 is one plain load, and they tend to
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

_GROUPS_PER_CHECK = 4


class Groups(NamedTuple):
    """A template's totals, each (channels, groups), the most telling group first."""

    size: int  # A power of two.
    starts: Integers
    points: Floats
    lower: Floats
    upper: Floats


@inlined
def end_points(template: Template, tile: Tile, offset: int) -> Lanes:
    """LB_Kim: every path pairs the first points and the last. Infinite for untrusted windows."""
    count, channels = template.points.shape
    total = load(tile.handicaps, offset)
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain, shift = load(tile.gains, at), load(tile.shifts, at)
        for i in (0, count - 1):
            value = multiply_add(load(tile.samples, at + i), gain, shift)
            step = subtract(value, load_one(template.points, i * channels + channel))
            total = multiply_add(step, step, total)
    return total


@inlined
def within_envelope(
    groups: Groups, tile: Tile, offset: int, reverse: bool, total: Lanes, limit: Lanes
) -> int:
    """A mask of the lanes in which `total` plus LB_Keogh is at most `limit`.

    It measures the windows against the template's envelope or, in `reverse`, the template
    against each window's.
    """
    channels, count = groups.points.shape
    root = math.sqrt(groups.size)
    for channel in range(channels):
        at = channel * tile.samples.shape[1] + offset
        gain = multiply(load(tile.gains, at), splat(tile.gains, 1 / root))
        shift = multiply(load(tile.shifts, at), splat(tile.gains, root))
        for rank in range(count):
            if not rank & (_GROUPS_PER_CHECK - 1) and not at_most(total, limit):
                return 0
            i, group = at + groups.starts[np.uintp(rank)], channel * count + rank
            if reverse:
                value = load_one(groups.points, group)
                lower = multiply_add(load(tile.lower, i), gain, shift)
                upper = multiply_add(load(tile.upper, i), gain, shift)
            else:
                value = multiply_add(load(tile.totals, i), gain, shift)
                lower, upper = load_one(groups.lower, group), load_one(groups.upper, group)
            total = add_excess(total, value, lower, upper)
    return int(at_most(total, limit))
