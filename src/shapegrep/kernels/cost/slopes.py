"""DTW between the slopes of windows and those of an example."""

import math

import numpy as np

from ..jit import kernel
from ..lanes import DOUBLE_LANES, load, maximum, multiply, multiply_add, splat, store, subtract
from ..records import Floats, Integers, Template, Workspace
from .warp import warp_lanes

_SMALLEST = float(np.finfo(np.float64).tiny)


@kernel
def pack_slopes(
    values: Floats, offsets: Integers, span: int, weights: Floats, lanes: Floats, spare: Floats
) -> None:
    """Fill `lanes` [point, channel, lane] with each run's rises across `span` points.

    A channel's root mean square becomes its weight. It is not centred, since a steady rise would
    have nothing left. Lanes past the last offset repeat it.
    """
    channels = values.shape[0]
    stride, zero = channels * DOUBLE_LANES, splat(lanes, 0.0)
    for channel in range(channels):
        own, count = lanes[channel * DOUBLE_LANES :], lanes.size // stride
        for lane in range(DOUBLE_LANES):
            source = values[channel, offsets[min(lane, offsets.size - 1)] :]
            later = source[span:]
            for i in range(count):
                own[np.uintp(i * stride + lane)] = later[i] - source[i]
        steepest = squares = zero
        for i in range(count):
            rise = load(own, i * stride)
            steepest = maximum(steepest, maximum(rise, subtract(zero, rise)))
        store(spare, 0, steepest)
        for lane in range(DOUBLE_LANES):
            spare[lane] = 1.0 / spare[lane] if spare[lane] > _SMALLEST else 0.0
        gain = load(spare, 0)  # First to a peak of 1, so that no square overflows.
        for i in range(count):
            rise = multiply(load(own, i * stride), gain)
            store(own, i * stride, rise)
            squares = multiply_add(rise, rise, squares)
        store(spare, 0, squares)
        for lane in range(DOUBLE_LANES):
            spare[lane] = weights[channel] * math.sqrt(count / max(spare[lane], 0.5))
        for i in range(count):
            store(own, i * stride, multiply(load(own, i * stride), load(spare, 0)))


@kernel
def score_slopes(
    values: Floats,
    offsets: Integers,
    span: int,
    weights: Floats,
    template: Template,
    work: Workspace,
    costs: Floats,
) -> None:
    """Fill `costs` for the runs of `values` (channels, samples) that start at `offsets`."""
    for done in range(0, offsets.size, DOUBLE_LANES):
        if work.cancelled[0]:
            return
        pack_slopes(values, offsets[done:], span, weights, work.windows, work.row)
        store(work.row, 0, warp_lanes(template, work, np.inf, splat(work.row, 0.0)))
        for lane in range(min(DOUBLE_LANES, offsets.size - done)):
            costs[done + lane] = work.row[lane]
