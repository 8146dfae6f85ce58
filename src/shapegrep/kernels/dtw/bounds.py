"""LB_Keogh between two series of any lengths, with LB_Kim's exact first and last cells."""

import math

import numpy as np

from ..jit import helper
from ..lanes import add, load, splat, store
from ..records import Array
from ..recurrence import ABS, EUCLIDEAN, SQUARED, channel_cost, excess
from .layout import LANES, Batch, Rules
from .region import fill_region

_ROUNDING = 1 - 1e-9  # The bound's terms are summed in another order than the distance's.


@helper
def fill_envelope(x: Array, length: int, channels: int, rules: Rules, batch: Batch) -> None:
    """Fill the range of x's samples that each sample of a y of that length may meet."""
    samples, queue = len(x) // channels, batch.queue
    first, stop = batch.first[:length], batch.stop[:length]
    fill_region(rules, samples, first, stop)
    stop[0] = 1
    if length > 1:
        first[-1] = samples - 1
    for sign, envelope in ((-1.0, batch.lower), (1.0, batch.upper)):
        for channel in range(channels):
            head = tail = entered = 0  # The queue holds the samples that no later one outdoes.
            for j in range(length):
                while entered < stop[j]:
                    value = sign * x[entered * channels + channel]
                    while tail > head and sign * x[queue[tail - 1] * channels + channel] <= value:
                        tail -= 1
                    queue[tail] = entered
                    tail, entered = tail + 1, entered + 1
                while queue[head] < first[j]:
                    head += 1
                envelope[j * channels + channel] = x[queue[head] * channels + channel]
        for at in range(length * channels, length * channels + LANES):
            envelope[at] = sign * np.inf


@helper
def lower_bound(y: Array, length: int, channels: int, rules: Rules, batch: Batch) -> float:
    """Every sample of y is charged at least once, if both ends are closed."""
    lower, upper = batch.lower, batch.upper
    cost = SQUARED if rules.cost == SQUARED else ABS
    totals = splat(y, 0.0)
    for at in range(0, length * channels, LANES):
        outside = excess(load(y, at), load(lower, at), load(upper, at))
        totals = add(totals, channel_cost(outside, cost))
    store(batch.pair_memory, 0, totals)
    total = 0.0
    for lane in range(LANES):
        total += batch.pair_memory[lane]
    # A vector's length is at least the sum of its parts over the root of their number.
    return _ROUNDING * (total / math.sqrt(channels) if rules.cost == EUCLIDEAN else total)
