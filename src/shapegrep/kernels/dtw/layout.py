"""What the alignment kernels are given, and how they lay out their memory."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..jit import helper, inlined
from ..lanes import CHAIN, DOUBLE_LANES, NARROW_LANES, lane_count
from ..records import Array
from ..recurrence import ABS, EUCLIDEAN

LANES = DOUBLE_LANES
BATCH_BYTES = 8 * NARROW_LANES  # A batch has a pair in each lane of so wide a vector.
LANE_OF = np.array(CHAIN)  # For each row of a strip.
MARGIN = LANES  # Column j of a row is kept at j + MARGIN.
NO_BOUND = float(np.finfo(float).max)  # Only unreachable cells are over it.
ANY_COST = -1

# A record in an array, because Numba is slow to accept a named tuple from Python.
RULES = np.dtype(
    [
        ("cost", np.int64),
        ("penalty", float),
        ("window", float),
        ("window_percent", float),
        ("slope", float),
        ("double_diagonal", bool),
        ("open_begin", bool),
        ("open_end", bool),
    ],
    align=True,
)
Rules: TypeAlias = Any  # One such record.


class Grid(NamedTuple):
    """One pair's table, of which one row exists at a time. Rows are x, and columns are y."""

    x: Array
    channels: int
    first: Array  # Each row's first allowed column,
    stop: Array  # and the one after its last. Neither ever falls.
    woven: Array  # y, as `weave` leaves it.
    row: Array  # Infinite outside `live`.
    live: Array  # The row's first column within the bound, and the one after its last.
    strip: Array  # Lanes: the cells, each lane's first and last step, and x's channels.


class Extras(NamedTuple):
    """Read or written beside the distance, unless empty. See `strips.py` for the steps."""

    moves: Array  # A word a step: a bit a lane for "from the diagonal", then for "from above".
    moves_at: Array  # Where each strip's step 0 would lie in `moves`.
    open_cells: Array  # A bit a lane for each step; the other cells are unreachable.
    open_at: Array
    costs: Array  # Lanes for each step of one strip, from its first allowed column.
    table: Array  # (n + 1, m + 1), for every cell.


class Collection(NamedTuple):
    """Series end to end, followed by LANES spare values."""

    values: Array
    starts: Array  # In samples, and then the total.
    channels: int


class Batch(NamedTuple):
    """A thread's memory for comparing one series with many."""

    woven: Array  # Lanes: a series in each. These three set the precision.
    row: Array  # Lanes.
    single: Array  # The series that they are compared with.
    first: Array
    stop: Array
    lower: Array
    upper: Array
    queue: Array
    pair_memory: Array  # For `lay_out`.


def grid_size(rows: int, columns: int, channels: int) -> int:
    """The float64 values that `lay_out` needs."""
    return 2 * rows + (4 * channels + 1) * (columns + 2 * MARGIN) + LANES * (channels + 6)


def lay_out(x: Array, columns: int, channels: int, memory: Array) -> Grid:
    rows = len(x) // channels
    # A vector that straddles two cache lines takes two loads.
    memory = memory[-(np.int64(memory.ctypes.data) // 8) % 8 :]
    woven_at = LANES * (channels + 3)
    row_at = woven_at + 4 * channels * (columns + 2 * MARGIN)
    whole_at = row_at + columns + 2 * MARGIN
    whole = memory[whole_at : whole_at + 2 * rows + 2].view(np.int64)
    return Grid(
        x,
        channels,
        whole[:rows],
        whole[rows : 2 * rows],
        memory[woven_at:row_at],
        memory[row_at:whole_at],
        whole[2 * rows :],
        memory[:woven_at],
    )


lay_out_in_kernel = helper(lay_out)


@inlined
def lanes_in(array: Array) -> int:
    """How many pairs a batch in that array's precision holds."""
    return int(lane_count(array) * NARROW_LANES // DOUBLE_LANES)


@inlined
def cost_in(rules: Rules, channels: int) -> int:
    return ABS if rules.cost == EUCLIDEAN and channels == 1 else rules.cost


@inlined
def plain_cost(rules: Rules, channels: int) -> int:
    """The cost, where it is all that there is to a cell; otherwise ANY_COST."""
    plain = channels == 1 and rules.penalty == 0.0 and not rules.double_diagonal
    return cost_in(rules, channels) if plain else ANY_COST
