"""Finds the way around a stretch: from samples to positions and back, and to its parts."""

import numpy as np

from .jit import helper, inlined
from .records import Integers, Stretch


@inlined
def position_of(stretch: Stretch, sample: int) -> float:
    return float(stretch.positions[sample] if stretch.positions.size else stretch.origin + sample)


@inlined
def length_between(stretch: Stretch, first: int, last: int) -> float:
    """The length of the window from one sample to another, in usual steps."""
    return position_of(stretch, last) - position_of(stretch, first)


@inlined
def sample_at_or_before(stretch: Stretch, position: float) -> int:
    """The last sample at or before `position`, or the first sample if there is none."""
    low = stretch.start
    high = stretch.stop - 1
    if not stretch.positions.size:
        return int(min(max(position - stretch.origin, float(low)), float(high)))
    while low < high:
        middle = (low + high + 1) >> 1
        if stretch.positions[middle] <= position:
            low = middle
        else:
            high = middle - 1
    return low


@inlined
def sample_at_or_after(stretch: Stretch, position: float) -> int:
    """The first sample at or after `position`, or `stretch.stop` if there is none."""
    sample = sample_at_or_before(stretch, position)
    is_too_early = position_of(stretch, sample) < position
    return sample + is_too_early


@inlined
def nearest_sample(stretch: Stretch, position: float) -> int:
    """The sample that is nearest to `position`. The earlier of two wins a tie."""
    before = sample_at_or_before(stretch, position)
    after = before + 1
    if after >= stretch.stop:
        return before
    if position_of(stretch, after) - position < position - position_of(stretch, before):
        return after
    return before


@helper
def count_below(ascending: Integers, value: int) -> int:
    """How many elements are less than `value`, by a bisection with no branch to mispredict."""
    low = 0
    size = ascending.size
    while size:
        half = (size + 1) >> 1
        is_below = ascending[np.uintp(low + half - 1)] < value
        low += half * is_below
        size -= half
    return low


@inlined
def part_index(bounds: Integers, sample: int) -> int:
    """The index of the part that holds a sample, given the first sample of each part."""
    return count_below(bounds, sample + 1) - 1


@inlined
def part_of(stretch: Stretch, part: int) -> Stretch:
    """The stretch narrowed to the part with that index. Its samples keep their numbers."""
    start = stretch.bounds[part]
    stop = stretch.bounds[part + 1]
    origin = stretch.origin + (stretch.start - start)
    return Stretch(
        stretch.values,
        stretch.positions,
        origin,
        stretch.gaps,
        stretch.block_starts,
        stretch.block_areas,
        stretch.bounds,
        stretch.noise_floors,
        start,
        stop,
    )


@inlined
def part_around(stretch: Stretch, sample: int) -> Stretch:
    """The stretch narrowed to the part that holds a sample."""
    return part_of(stretch, part_index(stretch.bounds, sample))
