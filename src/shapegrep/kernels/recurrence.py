"""The steps of the DTW recurrence, which the search and every alignment share.

    D[i, j] = cost(i, j) + min(D[i-1, j-1], D[i-1, j] + penalty, D[i, j-1] + penalty)

Kernels differ only in which cells they put side by side in the lanes.
"""

from .jit import inlined
from .lanes import (
    Lanes,
    absolute,
    add,
    maximum,
    minimum,
    multiply,
    multiply_add,
    negated,
    opaque,
    splat,
    square_root,
    subtract,
)
from .records import Array

# The cost of a cell is the sum of its channels' absolute differences, the sum of their squares,
# the root of that sum, or a number that the caller gives.
ABS = 0
SQUARED = 1
EUCLIDEAN = 2
GIVEN = 3


@inlined
def ones(like: Array) -> Lanes:
    """A vector of ones whose value the optimiser cannot see.

    AMD processors take minimums and sums in the same two pipes, and multiply-adds in two others.
    Multiplying by these ones moves a sum to the idle pipes, and changes no bit.
    """
    return splat(like, opaque(1))


@inlined
def plain_cell(
    x: Lanes, y: Lanes, diagonal: Lanes, beside: Lanes, latest: Lanes, cost: int, unity: Lanes
) -> Lanes:
    """One cell of the recurrence, for the points `x` and `y` of one channel, with no penalty.

    Of the cell's three neighbours, `latest` is the one that was computed last. It enters the
    minimum last, so that least work waits for it. `unity` comes from `ones`.
    """
    difference = multiply_add(negated(y), unity, x)
    best = minimum(minimum(diagonal, beside), latest)
    if cost == SQUARED:
        return multiply_add(difference, difference, best)
    return multiply_add(absolute(difference), unity, best)


@inlined
def sideways(above: Lanes, left: Lanes, penalty: Lanes) -> Lanes:
    """The cheaper of the two ways into a cell that are not diagonal."""
    return add(minimum(above, left), penalty)


@inlined
def channel_cost(difference: Lanes, cost: int) -> Lanes:
    """What one channel adds to the total from which `cell_cost` is taken."""
    return absolute(difference) if cost == ABS else multiply(difference, difference)


@inlined
def cell_cost(channel_total: Lanes, cost: int) -> Lanes:
    """The cost of a cell, given the sum of `channel_cost` over its channels."""
    return square_root(channel_total) if cost == EUCLIDEAN else channel_total


@inlined
def charged(best: Lanes, costs: Lanes, difference: Lanes, only_square: bool) -> Lanes:
    """The `best` way into a cell, plus the cell's cost.

    A cost that is only the square of one `difference` is rounded as in `plain_cell`, so that all
    kernels agree to the bit.
    """
    return multiply_add(difference, difference, best) if only_square else add(costs, best)


@inlined
def excess(value: Lanes, lower: Lanes, upper: Lanes) -> Lanes:
    """How far `value` lies outside an envelope."""
    return subtract(value, minimum(maximum(value, lower), upper))


@inlined
def add_excess(total: Lanes, value: Lanes, lower: Lanes, upper: Lanes) -> Lanes:
    """Add one term of LB_Keogh, for a squared cost."""
    outside = excess(value, lower, upper)
    return multiply_add(outside, outside, total)
