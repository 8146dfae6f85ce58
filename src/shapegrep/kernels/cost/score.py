"""Normalises a vector of windows and takes their DTW costs, in float64.

Every cost that is reported comes from here. The windows lie in `Workspace.windows` as
[point, channel, lane], so the same point of all 16 is one load, and lanes never exchange values.
"""

import numpy as np

from ..jit import helper, inlined, kernel
from ..lanes import (
    DOUBLE_LANES,
    absolute,
    add,
    at_most,
    divide,
    load,
    load_one,
    maximum,
    minimum,
    multiply,
    multiply_add,
    splat,
    square_root,
    store,
    subtract,
    where,
)
from ..records import AS_IS, Z_NORMALIZE, Floats, Integers, Scaling, Template, Workspace
from .warp import warp_lanes, warp_lanes_within

# Values that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 4 * float(np.finfo(np.float64).eps)
_SMALLEST = float(np.finfo(np.float64).tiny)
_LARGEST = float(np.finfo(np.float64).max)
_ALL_LANES = -1


@kernel
def normalize_lanes(work: Workspace, count: int, scaling: Scaling) -> int:
    """Normalise `work.windows`, which have `count` points, in place.

    Each window is measured from its own first point and in its own spread, so neither a large
    offset nor an extreme unit loses precision. A flat channel becomes zeros.

    Returns:
        A mask of the lanes that can match. A window that is flat in every channel cannot, unless
        it is compared as it is.
    """
    windows = work.windows
    channels = scaling.level.size
    stride = channels * DOUBLE_LANES
    stop = count * stride
    zero = splat(windows, 0.0)
    is_as_is = scaling.mode == AS_IS
    can_match = _ALL_LANES if is_as_is else 0
    for channel in range(channels):
        first = channel * DOUBLE_LANES

        # Replace each point with its rise from the origin.
        origin = splat(windows, scaling.level[channel]) if is_as_is else load(windows, first)
        total = zero
        spread = zero
        for at in range(first, stop, stride):
            rise = subtract(load(windows, at), origin)
            total = add(total, rise)
            spread = maximum(spread, absolute(rise))
            store(windows, at, rise)
        minus_mean = multiply(total, splat(windows, 0.0 if is_as_is else -1.0 / count))
        rounding_error = multiply_add(
            absolute(origin), splat(windows, _ROUNDING), splat(windows, _SMALLEST)
        )
        is_flat = at_most(spread, rounding_error)
        can_match |= ~is_flat

        gain = splat(windows, scaling.gains[channel])
        if scaling.mode == Z_NORMALIZE:
            # Deviations are squared in units of the spread, where they cannot overflow.
            gain = divide(splat(windows, 1.0), spread)
            shift = multiply(minus_mean, gain)
            squares = zero
            for at in range(first, stop, stride):
                deviation = multiply_add(load(windows, at), gain, shift)
                squares = multiply_add(deviation, deviation, squares)
            gain = multiply(gain, square_root(divide(splat(windows, count), squares)))
            gain = where(is_flat, zero, gain)
            store(work.gains, first, gain)

        shift = multiply(minus_mean, gain)
        for at in range(first, stop, stride):
            store(windows, at, multiply_add(load(windows, at), gain, shift))
    return can_match


@inlined
def _pad_and_normalize(template: Template, scaling: Scaling, work: Workspace, used: int) -> int:
    """Normalise the first `used` lanes, and return a mask of those that can match."""
    # The spare lanes get copies of a real window, so that they cannot hold up pruning.
    if used < DOUBLE_LANES:
        for at in range(0, template.points.size * DOUBLE_LANES, DOUBLE_LANES):
            for lane in range(used, DOUBLE_LANES):
                work.windows[at + lane] = work.windows[at]
    return normalize_lanes(work, template.points.shape[0], scaling)


@helper
def score_lanes(template: Template, scaling: Scaling, work: Workspace, used: int) -> None:
    """Leave in `work.row[:used]` the costs of the raw windows in the first `used` lanes.

    A window that cannot match, because it is flat, gets infinity.
    """
    can_match = _pad_and_normalize(template, scaling, work, used)
    rigid_costs = splat(work.row, 0.0)
    for at in range(template.points.size):
        difference = subtract(load(work.windows, at * DOUBLE_LANES), load_one(template.points, at))
        rigid_costs = multiply_add(difference, difference, rigid_costs)
    # DTW rounds a tiny cost away beside its penalties. Any path that leaves the diagonal pays two
    # of those, so a lower cost must be the diagonal's, which was just summed without them.
    warped_costs = maximum(warp_lanes(template, work, 0), splat(work.row, 2 * template.penalty))
    costs = minimum(rigid_costs, warped_costs)
    store(work.row, 0, where(can_match, costs, splat(work.row, np.inf)))


@inlined
def score_lanes_within(
    template: Template, scaling: Scaling, work: Workspace, used: int, max_cost: float
) -> None:
    """Do as `score_lanes` with no step penalty, and give infinity for any cost over `max_cost`."""
    can_match = _pad_and_normalize(template, scaling, work, used)
    # The bound is widened so that rounding cannot prune a window that just reaches it.
    costs = warp_lanes_within(template, work, min(max_cost * (1 + 1e-9), _LARGEST))
    can_match &= at_most(costs, splat(work.row, max_cost))
    store(work.row, 0, where(can_match, costs, splat(work.row, np.inf)))


@kernel
def score_offsets(
    values: Floats,
    offsets: Integers,
    template: Template,
    scaling: Scaling,
    work: Workspace,
    costs: Floats,
) -> None:
    """Fill `costs` for the runs of `values` (channels, samples) that start at `offsets`."""
    points, channels = template.points.shape
    for done in range(0, offsets.size, DOUBLE_LANES):
        if work.cancelled[0]:
            return
        used = min(DOUBLE_LANES, offsets.size - done)
        for lane in range(used):
            for channel in range(channels):
                source = values[channel, offsets[done + lane] :]
                for i in range(points):
                    work.windows[(i * channels + channel) * DOUBLE_LANES + lane] = source[i]
        score_lanes(template, scaling, work, used)
        for lane in range(used):
            costs[done + lane] = work.row[lane]
