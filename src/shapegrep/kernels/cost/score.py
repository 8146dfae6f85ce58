"""Costs in float64. Every reported number comes from here."""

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
_SMALLEST, _LARGEST = float(np.finfo(np.float64).tiny), float(np.finfo(np.float64).max)


@kernel
def normalize_lanes(work: Workspace, count: int, scaling: Scaling) -> int:
    """Normalise `work.windows` in place, and return a mask of the lanes that can match.

    Each window is measured from its own first point and in its own spread, so neither a large
    offset nor an extreme unit loses precision. A flat channel becomes zeros.
    """
    windows, channels = work.windows, scaling.level.size
    stride, zero, one = channels * DOUBLE_LANES, splat(windows, 0.0), splat(windows, 1.0)
    varying = -1 if scaling.mode == AS_IS else 0
    for channel in range(channels):
        first, stop = channel * DOUBLE_LANES, count * stride
        origin, mean, spread = load(windows, first), zero, zero
        origin = splat(windows, scaling.level[channel]) if scaling.mode == AS_IS else origin
        for at in range(first, stop, stride):
            rise = subtract(load(windows, at), origin)
            mean, spread = add(mean, rise), maximum(spread, absolute(rise))
            store(windows, at, rise)
        mean = multiply(mean, splat(windows, 0.0 if scaling.mode == AS_IS else -1.0 / count))
        noise = multiply_add(absolute(origin), splat(windows, _ROUNDING), splat(windows, _SMALLEST))
        is_flat = at_most(spread, noise)
        varying |= ~is_flat
        gain = splat(windows, scaling.gains[channel])
        if scaling.mode == Z_NORMALIZE:
            gain, squares = divide(one, spread), zero
            shift = multiply(mean, gain)
            for at in range(first, stop, stride):
                deviation = multiply_add(load(windows, at), gain, shift)
                squares = multiply_add(deviation, deviation, squares)
            gain = multiply(gain, square_root(divide(splat(windows, count), squares)))
            gain = where(is_flat, zero, gain)
            store(work.gains, first, gain)
        shift = multiply(mean, gain)
        for at in range(first, stop, stride):
            store(windows, at, multiply_add(load(windows, at), gain, shift))
    return varying


@inlined
def _ready(template: Template, scaling: Scaling, work: Workspace, used: int) -> int:
    """Normalise the first `used` lanes, and return a mask of those that can match."""
    if used < DOUBLE_LANES:  # Copies of a real window cannot hold up pruning.
        for at in range(0, template.points.size * DOUBLE_LANES, DOUBLE_LANES):
            for lane in range(used, DOUBLE_LANES):
                work.windows[at + lane] = work.windows[at]
    return normalize_lanes(work, template.points.shape[0], scaling)


@helper
def score_lanes(template: Template, scaling: Scaling, work: Workspace, used: int) -> None:
    """Leave in `work.row[:used]` the costs of the raw windows in the first `used` lanes.

    A flat window gets infinity.
    """
    varying, rigid = _ready(template, scaling, work, used), splat(work.row, 0.0)
    for at in range(template.points.size):
        step = subtract(load(work.windows, at * DOUBLE_LANES), load_one(template.points, at))
        rigid = multiply_add(step, step, rigid)
    # Beside the penalties a tiny cost is rounded away, but any such is the diagonal's own.
    costs = maximum(warp_lanes(template, work, 0), splat(work.row, 2 * template.penalty))
    store(work.row, 0, where(varying, minimum(rigid, costs), splat(work.row, np.inf)))


@inlined
def score_lanes_within(
    template: Template, scaling: Scaling, work: Workspace, used: int, max_cost: float
) -> None:
    """The same with no penalty, where a window that costs over `max_cost` gets infinity too."""
    varying = _ready(template, scaling, work, used)
    costs = warp_lanes_within(template, work, min(max_cost * (1 + 1e-9), _LARGEST))
    varying &= at_most(costs, splat(work.row, max_cost))
    store(work.row, 0, where(varying, costs, splat(work.row, np.inf)))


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
    count, channels = template.points.shape
    for done in range(0, offsets.size, DOUBLE_LANES):
        if work.cancelled[0]:
            return
        used = min(DOUBLE_LANES, offsets.size - done)
        for lane in range(used):
            for channel in range(channels):
                source = values[channel, offsets[done + lane] :]
                for i in range(count):
                    work.windows[(i * channels + channel) * DOUBLE_LANES + lane] = source[i]
        score_lanes(template, scaling, work, used)
        for lane in range(used):
            costs[done + lane] = work.row[lane]
