"""Costs in float64. Every reported number comes from here."""

import math

import numpy as np

from ..jit import helper, kernel
from ..lanes import DOUBLE_LANES, add, load, maximum, multiply, multiply_add, splat, store, subtract
from ..records import AS_IS, Z_NORMALIZE, Floats, Integers, Scaling, Template, Workspace
from .warp import warp_lanes

# Values that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 4 * float(np.finfo(np.float64).eps)
_SMALLEST = float(np.finfo(np.float64).tiny)


@kernel
def normalize_lanes(work: Workspace, count: int, scaling: Scaling) -> int:
    """Normalise `work.windows` in place, and return a mask of the lanes that can match.

    Each window is measured from its own first point and in its own spread, so neither a large
    offset nor an extreme unit loses precision. A flat channel becomes zeros.
    """
    windows, factors = work.windows, work.row
    channels = scaling.level.size
    stride = channels * DOUBLE_LANES
    zero = splat(windows, 0.0)
    varying = -1 if scaling.mode == AS_IS else 0
    for channel in range(channels):
        first = channel * DOUBLE_LANES
        origin, mean = splat(windows, scaling.level[channel]), zero
        gain = splat(windows, scaling.gains[channel])
        if scaling.mode != AS_IS:
            origin, spread = load(windows, first), zero
            for i in range(count):
                rise = subtract(load(windows, first + i * stride), origin)
                mean = add(mean, rise)
                spread = maximum(spread, maximum(rise, subtract(zero, rise)))
            mean = multiply(mean, splat(windows, 1.0 / count))
            store(factors, 0, spread)
            for lane in range(DOUBLE_LANES):
                varies = factors[lane] > _ROUNDING * abs(windows[first + lane]) + _SMALLEST
                factors[lane] = 1.0 / factors[lane] if varies else 0.0
                varying |= varies << lane
        if scaling.mode == Z_NORMALIZE:
            gain, squares = load(factors, 0), zero
            for i in range(count):
                rise = subtract(load(windows, first + i * stride), origin)
                deviation = multiply(subtract(rise, mean), gain)
                squares = multiply_add(deviation, deviation, squares)
            store(factors, DOUBLE_LANES, squares)
            for lane in range(DOUBLE_LANES):
                if factors[lane] > 0.0:
                    factors[lane] *= math.sqrt(count / factors[DOUBLE_LANES + lane])
            gain = multiply(load(factors, 0), splat(windows, scaling.gains[channel]))
        for i in range(count):
            rise = subtract(load(windows, first + i * stride), origin)
            store(windows, first + i * stride, multiply(subtract(rise, mean), gain))
    return varying


@helper
def score_lanes(
    template: Template, scaling: Scaling, work: Workspace, used: int, max_cost: float
) -> None:
    """Leave in `work.row[:used]` the costs of the raw windows in the first `used` lanes.

    A flat window, and one that costs more than `max_cost`, gets infinity.
    """
    if used < DOUBLE_LANES:  # Copies of a real window cannot hold up early abandoning.
        for at in range(0, template.points.size * DOUBLE_LANES, DOUBLE_LANES):
            for lane in range(used, DOUBLE_LANES):
                work.windows[at + lane] = work.windows[at]
    varying = normalize_lanes(work, template.points.shape[0], scaling)
    store(work.row, 0, warp_lanes(template, work, max_cost * (1 + 1e-9), splat(work.row, 0.0)))
    for lane in range(used):
        if not (varying >> lane & 1 and work.row[lane] <= max_cost):
            work.row[lane] = np.inf


@kernel
def score_offsets(
    values: Floats,
    offsets: Integers,
    template: Template,
    scaling: Scaling,
    work: Workspace,
    max_cost: float,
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
        score_lanes(template, scaling, work, used, max_cost)
        for lane in range(used):
            costs[done + lane] = work.row[lane]
