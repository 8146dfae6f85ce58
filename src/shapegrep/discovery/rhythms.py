"""Finds the steady rhythms of a series, such as its day and its week, and cuts it into cycles.

A rhythm agrees with itself everywhere, so the likeness of windows cannot say how long its motif is.
Its period is found as YIN finds a pitch (de Cheveigné and Kawahara, 2002): it is a lag at which the
series differs from itself much less than at shorter lags.
"""

import numpy as np

from ..model.series import Array
from .groups import Group
from .tape import Tape

# At a period, the difference is under this share of its mean over shorter lags. At the period's
# multiples it may be twice as large.
MOST_DIFFERENCE = 0.3
# A longer period is a rhythm of its own if it leaves under this share of the last one's difference.
LONGER_RHYTHM = 0.7
# Differences under this share are all as good as none.
LEAST_DIFFERENCE = 0.01
# A period has at least so many samples, and the data holds at least so many cycles.
SHORTEST_PERIOD = 8
FEWEST_CYCLES = 5

# Rhythms are sought in at most so many steps at the start of the longest series.
_MOST_STEPS = 1 << 18


def rhythm_groups(tape: Tape) -> list[Group]:
    """The cycles of each rhythm, from the shortest period to the longest."""
    block = tape.block
    part = int(np.diff(block.stretch.bounds).argmax())
    first, stop = block.stretch.bounds[part : part + 2]
    samples = np.arange(first, min(stop, first + _MOST_STEPS))
    positions = block.positions(samples)
    grid = np.arange(positions[0], min(positions[-1], positions[0] + _MOST_STEPS) + 1)
    values = np.array([np.interp(grid, positions, row[samples]) for row in block.stretch.values])

    groups = []
    for period in _periods(values):
        starts = grid[0] + _starts_of_cycles(values, period)
        parts = np.full(len(starts), part)
        ends = block.samples_within(parts, starts - 0.5, starts + int(period) - 0.5)
        # A cycle that has lost many samples is no example.
        sizes = ends[1] - ends[0]
        firsts, lasts = ends[:, sizes >= max(0.9 * np.median(sizes), SHORTEST_PERIOD // 2)]
        if len(firsts) > 1:
            groups.append(Group(firsts, lasts, worth=0.0, is_seed=True, period=period))
    return groups


def _periods(values: Array) -> list[float]:
    """The shortest steady period, and a multiple of it if that fits clearly better."""
    longest = values.shape[1] // FEWEST_CYCLES
    if longest <= SHORTEST_PERIOD:
        return []
    differences = _differences(values, 2 * longest + 2)
    lags = np.arange(2, longest + 1)
    at_lags = differences[lags]
    is_dip = (at_lags < differences[lags - 1]) & (at_lags <= differences[lags + 1])
    dips = lags[is_dip & (at_lags < MOST_DIFFERENCE)]
    if not len(dips):
        return []
    # Noise makes many small dips on the way down to a true one.
    near = dips[dips < 1.25 * dips[0]]
    period = _steady_period(differences, int(near[differences[near].argmin()]))
    if period is None:
        return []
    periods = [period, *_longer_period(differences, period, longest)]
    return [period for period in periods if period >= SHORTEST_PERIOD]


def _longer_period(differences: Array, period: float, longest: int) -> list[float]:
    """The first multiple that fits clearly better, and nearly as well as any up to twice itself."""
    lag = round(period)
    # A lag is a whole number of steps, so a multiple may fit better only by being nearer to one.
    rounding = max(differences[[lag - 1, lag + 1]].mean() - differences[lag], 0) / 4
    to_beat = LONGER_RHYTHM * (differences[lag] - rounding) - LEAST_DIFFERENCE
    for cycles in range(2, int(longest / period) + 1):
        lag = round(cycles * period)
        difference = differences[lag]
        if difference < to_beat and LONGER_RHYTHM * difference <= differences[lag : 2 * lag].min():
            return [cycles * period]
    return []


def _differences(values: Array, lags: int) -> Array:
    """The mean squared difference at each lag, over its mean at the lags up to that one."""
    size = values.shape[1]
    values = values - values.mean(axis=1, keepdims=True)
    padded_size = 1 << (size + lags).bit_length()
    power = np.square(np.abs(np.fft.rfft(values, padded_size))).sum(axis=0)
    products = np.fft.irfft(power, padded_size)[:lags]
    totals = np.append(0, np.square(values).sum(axis=0).cumsum())
    shifts = np.arange(lags)
    squares = totals[size - shifts] + totals[size] - totals[shifts]
    differences = (squares - 2 * products).clip(min=0) / (size - shifts)
    means = differences.cumsum() / shifts.clip(min=1)
    return np.asarray(np.divide(differences, means, out=np.ones(lags), where=means > 0))


def _steady_period(differences: Array, lag: int) -> float | None:
    """The period to a fraction of a step, from the dips at ever larger multiples of a lag.

    There is none if the dips fade, as they do when a heart's rate wanders.
    """
    period = float(lag)
    cycles = 2
    while (cycles + 0.25) * period < len(differences) - 1:
        low = round((cycles - 0.25) * period)
        dip = low + int(differences[low : round((cycles + 0.25) * period) + 1].argmin())
        if differences[dip] > 2 * MOST_DIFFERENCE:
            return None
        period = dip / cycles
        cycles *= 2
    return period


def _starts_of_cycles(values: Array, period: float) -> Array:
    """Cycles have their high part in the middle. Those most like the usual one come first."""
    length = int(period)

    def cycles_from(phase: int) -> tuple[Array, Array]:
        starts = np.arange(phase, values.shape[1] - length + 0.5, period).round().astype(np.int64)
        return starts, values[:, starts[:, None] + np.arange(length)]

    usual = np.median(cycles_from(0)[1], axis=1)
    heights = np.square((usual - np.median(usual, axis=1, keepdims=True)).clip(min=0)).sum(axis=0)
    # The mean of positions on a circle is the angle of their sum.
    angle = np.angle(heights @ np.exp(2j * np.pi * np.arange(length) / length))
    starts, cycles = cycles_from(round((angle / (2 * np.pi) + 0.5) * length) % length)
    cycles -= cycles.mean(axis=2, keepdims=True)
    misfits = np.square(cycles - np.median(cycles, axis=1, keepdims=True)).sum(axis=(0, 2))
    # The worst fifth may be holidays or faults.
    return np.asarray(starts[np.argsort(misfits, kind="stable")[: len(starts) - len(starts) // 5]])
