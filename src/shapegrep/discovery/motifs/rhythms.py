"""Finds the steady rhythms of a series, such as its day and its week, and cuts it into cycles.

A rhythm agrees with itself everywhere, so the likeness of windows cannot say how long its motif is.
Its period is found as YIN finds a pitch (de Cheveigné and Kawahara, 2002): it is a lag at which the
series differs from itself much less than at shorter lags. The *difference* at a lag is the mean
squared one, divided by its own mean over the lags up to that.

The thresholds were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import numpy as np

from ...model.series import Array
from ...sources.blocks import Block
from ..concatenation import Concatenation
from .motif_sets import MotifSet

# The difference at a period is under this. At the period's multiples it may be twice as large.
MAX_DIFFERENCE = 0.3
# A multiple of the period is a rhythm of its own if it has under this share of the difference.
LONGER_RHYTHM_SHARE = 0.7
# A multiple must lower the difference by this much more, since tiny ones are all as good as none.
NEGLIGIBLE_DIFFERENCE = 0.01
# A period has at least this many steps.
MIN_PERIOD = 8
# The data must hold at least this many cycles of a rhythm.
MIN_CYCLES = 5

# Rhythms are sought in at most this many steps at the start of the longest series.
_MAX_STEPS = 1 << 18


def rhythm_sets(data: Concatenation) -> list[MotifSet]:
    """A set of cycles for each rhythm, from the shortest period to the longest."""
    block = data.block
    series = int(np.diff(block.stretch.bounds).argmax())
    origin, values = _evenly_spaced(block, series)

    sets = []
    for period in _periods(values):
        starts = origin + _cycle_starts(values, period)
        firsts, lasts = block.samples_within(
            np.full(len(starts), series), starts - 0.5, starts + int(period) - 0.5
        )
        # A cycle that has lost many samples is no example.
        spans = lasts - firsts
        is_whole = spans >= max(0.9 * np.median(spans), MIN_PERIOD // 2)
        if is_whole.sum() > 1:
            cycles = MotifSet(firsts, lasts, quality=0.0, is_seed=True, period=period)
            sets.append(cycles.take(is_whole))
    return sets


def _evenly_spaced(block: Block, series: int) -> tuple[float, Array]:
    """The position at which a series starts, and its values at each step from there on."""
    first, stop = block.stretch.bounds[series : series + 2]
    samples = np.arange(first, min(stop, first + _MAX_STEPS))
    positions = block.positions(samples)
    grid = np.arange(positions[0], min(positions[-1], positions[0] + _MAX_STEPS) + 1)
    values = [np.interp(grid, positions, channel[samples]) for channel in block.stretch.values]
    return grid[0], np.array(values)


def _periods(values: Array) -> list[float]:
    """The shortest steady period, and a multiple of it if that fits clearly better."""
    max_period = values.shape[1] // MIN_CYCLES
    if max_period <= MIN_PERIOD:
        return []
    # A period is checked at twice its length.
    differences = _differences(values, 2 * max_period + 2)
    lag = _first_dip(differences, max_period)
    if lag is None:
        return []
    base_period = _refined_period(differences, lag)
    if base_period is None:
        return []

    periods = [base_period]
    multiple = _better_multiple(differences, base_period, max_period)
    if multiple is not None:
        periods.append(multiple)
    return [period for period in periods if period >= MIN_PERIOD]


def _differences(values: Array, lag_count: int) -> Array:
    """YIN's cumulative mean normalised difference at each lag, summed over the channels."""
    size = values.shape[1]
    centred = values - values.mean(axis=1, keepdims=True)
    # The padding keeps the circular correlation from wrapping round.
    padded_size = 1 << (size + lag_count).bit_length()
    power = np.square(np.abs(np.fft.rfft(centred, padded_size))).sum(axis=0)
    products = np.fft.irfft(power, padded_size)[:lag_count]

    lags = np.arange(lag_count)
    totals = np.append(0, np.square(centred).sum(axis=0).cumsum())
    # These are the squares of all but the last `lag` samples, plus those of all but the first.
    squares = totals[size - lags] + totals[size] - totals[lags]
    differences = (squares - 2 * products).clip(min=0) / (size - lags)
    means = differences.cumsum() / lags.clip(min=1)
    return np.asarray(np.divide(differences, means, out=np.ones(lag_count), where=means > 0))


def _first_dip(differences: Array, max_period: int) -> int | None:
    """The lag at the bottom of the first dip that is deep enough for a period, if there is one."""
    lags = np.arange(2, max_period + 1)
    at_lags = differences[lags]
    is_minimum = (at_lags < differences[lags - 1]) & (at_lags <= differences[lags + 1])
    dips = lags[is_minimum & (at_lags < MAX_DIFFERENCE)]
    if not len(dips):
        return None
    # Noise makes many small dips on the way down to a true one.
    near_first = dips[dips < 1.25 * dips[0]]
    return int(near_first[differences[near_first].argmin()])


def _refined_period(differences: Array, lag: int) -> float | None:
    """The period to a fraction of a step, from the dips at ever larger multiples of a lag.

    There is none if the dips fade, as they do when a heart's rate wanders.
    """
    period = float(lag)
    cycles = 2
    while (cycles + 0.25) * period < len(differences) - 1:
        first = round((cycles - 0.25) * period)
        last = round((cycles + 0.25) * period)
        dip = first + int(differences[first : last + 1].argmin())
        if differences[dip] > 2 * MAX_DIFFERENCE:
            return None
        period = dip / cycles
        cycles *= 2
    return period


def _better_multiple(differences: Array, period: float, max_period: int) -> float | None:
    """The first multiple that fits clearly better, and nearly as well as any up to twice itself."""
    base_lag = round(period)
    # A lag is a whole number of steps, so a multiple may fit better only by being nearer to one.
    one_step_off = differences[[base_lag - 1, base_lag + 1]].mean()
    rounding = max(one_step_off - differences[base_lag], 0) / 4
    to_beat = LONGER_RHYTHM_SHARE * (differences[base_lag] - rounding) - NEGLIGIBLE_DIFFERENCE
    for cycles in range(2, int(max_period / period) + 1):
        lag = round(cycles * period)
        if differences[lag] >= to_beat:
            continue
        if LONGER_RHYTHM_SHARE * differences[lag] <= differences[lag : 2 * lag].min():
            return cycles * period
    return None


def _cycle_starts(values: Array, period: float) -> Array:
    """The steps at which cycles start, from the most typical cycle to the less typical."""
    starts, cycles = _cycles(values, period, _centring_phase(values, period))
    cycles -= cycles.mean(axis=2, keepdims=True)
    typical = np.median(cycles, axis=1, keepdims=True)
    misfits = np.square(cycles - typical).sum(axis=(0, 2))
    # The worst fifth is left out, since it may be holidays or faults.
    kept = len(starts) - len(starts) // 5
    return np.asarray(starts[np.argsort(misfits, kind="stable")[:kept]])


def _centring_phase(values: Array, period: float) -> int:
    """The step at which the first cycle must start to have its high part in the middle."""
    length = int(period)
    _, cycles = _cycles(values, period, phase=0)
    typical = np.median(cycles, axis=1)
    heights = (typical - np.median(typical, axis=1, keepdims=True)).clip(min=0)
    weights = np.square(heights).sum(axis=0)
    # The mean of positions on a circle is the angle of their sum.
    angle = np.angle(weights @ np.exp(2j * np.pi * np.arange(length) / length))
    return int(round((angle / (2 * np.pi) + 0.5) * length) % length)


def _cycles(values: Array, period: float, phase: int) -> tuple[Array, Array]:
    """The starts of the whole cycles from a step on, and their (channels, cycles, steps)."""
    length = int(period)
    starts = np.arange(phase, values.shape[1] - length + 0.5, period).round().astype(np.int64)
    return starts, values[:, starts[:, None] + np.arange(length)]
