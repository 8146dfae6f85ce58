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

ABS, SQUARED, EUCLIDEAN, GIVEN = range(4)


@inlined
def ones(like: Array) -> Lanes:
    """AMD takes minimums and sums in the same two pipes, and multiply-adds in two others.
    Multiplying by a one that the optimiser cannot see moves a sum there, and changes no bit."""
    return splat(like, opaque(1))


@inlined
def plain_cell(
    x: Lanes, y: Lanes, diagonal: Lanes, beside: Lanes, latest: Lanes, cost: int, one: Lanes
) -> Lanes:
    """One cell of the recurrence.

    For one channel and no penalty. The neighbour that is known last has least to wait for.
    """
    difference = multiply_add(negated(y), one, x)
    best = minimum(minimum(diagonal, beside), latest)
    if cost == SQUARED:
        return multiply_add(difference, difference, best)
    return multiply_add(absolute(difference), one, best)


@inlined
def sideways(above: Lanes, left: Lanes, penalty: Lanes) -> Lanes:
    """The better way into a cell that is not the diagonal."""
    return add(minimum(above, left), penalty)


@inlined
def channel_cost(difference: Lanes, cost: int) -> Lanes:
    return absolute(difference) if cost == ABS else multiply(difference, difference)


@inlined
def cell_cost(channel_total: Lanes, cost: int) -> Lanes:
    return square_root(channel_total) if cost == EUCLIDEAN else channel_total


@inlined
def charged(best: Lanes, costs: Lanes, difference: Lanes, only_square: bool) -> Lanes:
    """Where a cell's cost is one square, it is rounded as in `plain_cell`, so all kernels agree."""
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
