"""Masks of float32 lanes. A mask is an integer in which bit k stands for lane k."""

from .jit import inlined
from .lanes import SINGLE_LANES


@inlined
def first_lanes(count: int) -> int:
    """The mask of the first `count` lanes, or of all of them if there are fewer."""
    return (1 << min(count, SINGLE_LANES)) - 1


@inlined
def without_lowest_lane(mask: int) -> int:
    """The mask without the lane that `lanes.lowest_lane` gives."""
    return mask & (mask - 1)
