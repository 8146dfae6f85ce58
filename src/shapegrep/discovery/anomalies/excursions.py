"""Finds an *excursion*: a stretch that starts with a jump, and ends with one that undoes it.

On a rhythm or a walk, the level of an excursion may be ordinary, so that only its ends are odd.
"""

import numpy as np

from ...model.series import Array
from .extents import Extent
from .signals import Signal
from .views import View

# An odd stretch of at most this many samples is a mere jump or spike.
MAX_JUMP_SAMPLES = 4
# A jump is undone by an opposite one only within this many samples.
MAX_EXCURSION = 512
# The smaller jump is at least this share of the larger, since an edge of a cycle may add to one.
MIN_JUMP_SHARE = 0.55
# This share of all moves, the largest ones, may be the edges of a cycle.
EDGE_SHARE = 1 / 256
# A jump must be this many times as large as the edges of a cycle may be.
EDGE_MARGIN = 1.15
# The jump that was detected must be this many times as large as the mean move between the two
# jumps.
JUMP_RATIO = 8


def find_excursion(signal: Signal, channel: int, near: range, free: range) -> Extent | None:
    """The excursion that starts or ends with the largest jump in the samples `near`, if any.

    It lies within the `free` samples.
    """
    region_first = max(near.start - MAX_EXCURSION, free.start)
    region_stop = min(near.stop + MAX_EXCURSION, free.stop)
    # Rise i leads from sample i of the region to the next.
    rises = np.diff(signal.values[region_first:region_stop])
    moves = np.abs(rises)
    first_near = max(near.start - region_first - 1, 0)
    moves_near = moves[first_near : near.stop - region_first]
    if not len(moves_near):
        return None
    jump = first_near + int(moves_near.argmax())
    opposite = _opposite_jump(rises, jump)
    if opposite is None:
        return None

    start = min(jump, opposite)
    end = max(jump, opposite)
    # A spike has no moves between its jumps, so it is compared with those of the whole region.
    usual_moves = moves[start + 1 : end] if end > start + 1 else moves
    if JUMP_RATIO * usual_moves.mean() > moves[jump]:
        return None
    view = View.ABOVE if rises[start] > 0 else View.BELOW
    return Extent(region_first + start + 1, region_first + end + 1, channel, view, is_clear=True)


def has_two_jumps(signal: Signal, extent: Extent) -> bool:
    """Whether the largest move in or beside an extent has another that is half as large."""
    values = signal.values[max(extent.first - 2, 0) : extent.stop + 2]
    moves = np.sort(np.abs(np.diff(values)))
    return len(moves) > 1 and bool(2 * moves[-2] >= moves[-1])


def _opposite_jump(rises: Array, jump: int) -> int | None:
    """The nearest rise that undoes a jump. There is none if either may be the edge of a cycle."""
    moves = np.abs(rises)
    size = moves[jump]
    largest_edge = EDGE_MARGIN * np.quantile(moves, 1 - EDGE_SHARE)
    if size <= largest_edge:
        return None
    is_opposite = rises * rises[jump] < 0
    is_large_enough = moves >= max(largest_edge, MIN_JUMP_SHARE * size)
    is_small_enough = MIN_JUMP_SHARE * moves <= size
    opposites = np.flatnonzero(is_opposite & is_large_enough & is_small_enough)
    if not len(opposites):
        return None
    return int(opposites[np.abs(opposites - jump).argmin()])
