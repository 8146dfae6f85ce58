"""Following recorded moves back, and choosing SparseDTW's cells."""

import numpy as np

from ..jit import inlined, kernel
from ..records import Array
from .layout import LANE_OF, LANES


@kernel
def walk_back(
    moves: Array, moves_at: Array, top: int, i: int, j: int, path: Array, end: int
) -> tuple[int, int]:
    """Write the path from (i, j) back to row `top`, so that it finishes just before `end`.

    Returns the column where it leaves the row above, and its start in `path`.
    """
    while i >= top:
        end -= 1
        path[end, 0], path[end, 1] = i, j
        move = moves[moves_at[i // LANES] + j + i % LANES] >> LANE_OF[i % LANES]
        if move & 1:
            i, j = i - 1, j - 1
        elif move >> LANES & 1:
            i -= 1
        else:
            j -= 1
    return j, end


@inlined
def _share_bins(x_bins: Array, y_bins: Array, i: int, start: int, stop: int, shared: Array) -> None:
    for j in range(start, stop):
        shared[np.uintp(j)] = 1
    for channel in range(x_bins.shape[1]):
        lowest, highest = x_bins[0, channel, i], x_bins[1, channel, i]
        lows, highs = y_bins[0, channel], y_bins[1, channel]
        for j in range(np.uintp(start), np.uintp(stop)):
            shared[j] &= (lows[j] <= highest) & (highs[j] >= lowest)


@kernel
def open_sparse_cells(
    x_bins: Array,
    y_bins: Array,
    first: Array,
    stop: Array,
    rows: Array,
    open_cells: Array,
    open_at: Array,
) -> None:
    """Open the corners, the cells whose samples share a bin, and a way out of each dead end.

    Bins are (lowest and highest, channels, samples), and `rows` is zeros for two rows.
    """
    count, columns = len(first), stop[-1]
    _share_bins(x_bins, y_bins, 0, first[0], stop[0], rows[0])
    rows[0, 0] = 1
    for i in range(count):
        here, below = rows[i % 2], rows[1 - i % 2]
        below_first, below_stop = (first[i + 1], stop[i + 1]) if i + 1 < count else (0, 0)
        for j in range(first[max(i - 1, 0)], stop[i] + 1):
            below[np.uintp(j)] = 0
        if i + 1 < count:
            _share_bins(x_bins, y_bins, i + 1, below_first, below_stop, below)
        if i + 2 >= count:
            rows[(count - 1) % 2, columns - 1] = 1
        at, lane = open_at[i // LANES] + i % LANES, LANE_OF[i % LANES]
        for j in range(first[i], stop[i]):
            place, right = np.uintp(j), np.uintp(j + 1)
            if here[place] > (here[right] | below[place] | below[right]):
                here[right] = j + 1 < stop[i]
                below[place] = below_first <= j < below_stop
                below[right] = below_first <= j + 1 < below_stop
            open_cells[np.uintp(at + j)] |= here[place] << lane
