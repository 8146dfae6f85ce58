"""Measures how the size of a series' moves varies, so that surrogates can vary in the same way.

A *move* is the difference between one sample and the next. It may be large because its time step
is long, because it is a jump, or because it lies in a volatile spell.
"""

import numpy as np

from ..model.series import Array

# The volatility at a move is a mean over this many moves on each side of it.
VOLATILITY_RADIUS = 20

# Each fit that is found by iteration takes this many passes.
PASSES = 4

# This is added, or taken as a floor, to keep logarithms and quotients finite.
TINY = 1e-100

# Time steps count as even if their logarithms span less than this.
_EVEN_ENOUGH = 0.2

# The logarithm of the volatility has this variance by chance alone.
_CHANCE_VARIANCE = 0.03

# A move is a jump if it is over this many times the mean move around it.
_JUMP_RATIO = 6


def scale_by_time_step(moves: Array, time_steps: Array) -> Array:
    """The size that each move's time step gives it, beside that of a usual step.

    A random walk moves further over a longer step, and noise does not. So the size is fitted as a
    power of the step, from 0 for noise to 0.5 for a walk.
    """
    log_steps = np.log(time_steps / np.median(time_steps))
    if np.ptp(log_steps) < _EVEN_ENOUGH:
        return np.ones(len(moves))
    sizes = np.abs(moves - np.median(moves))
    log_sizes = np.log(sizes + sizes.mean() / 100 + TINY)
    slope = log_sizes @ (log_steps - log_steps.mean()) / (len(log_steps) * log_steps.var())
    return np.asarray(np.exp(np.clip(slope, 0, 0.5) * log_steps))


def find_jumps(moves: Array, quantum: float) -> Array:
    """Which moves are far larger than those around them, and than the `quantum` of rounding.

    Each pass leaves out the jumps that are known so far, and so uncovers lesser ones.
    """
    sizes = np.abs(moves - np.median(moves))
    is_ordinary = np.ones(len(moves), bool)
    for _ in range(PASSES):
        totals = _sum_of_neighbours(sizes * is_ordinary)
        counts = _sum_of_neighbours(is_ordinary.astype(int))
        usual_sizes = np.maximum(totals / np.maximum(counts, 1), quantum)
        is_ordinary &= sizes <= _JUMP_RATIO * usual_sizes
    return ~is_ordinary


def local_volatility(moves: Array, is_jump: Array) -> Array:
    """The size of the shocks at each move, around 1. It is constant unless it varies beyond chance.

    It goes by second differences, so that a smooth shape is not taken for a volatile spell.
    """
    is_clear_of_jumps = ~is_jump & np.append(True, ~is_jump[:-1])
    bends = is_clear_of_jumps * np.abs(np.diff(moves, prepend=np.median(moves)))
    # A series that seldom moves needs a wider window to see as many moves.
    radius = int(VOLATILITY_RADIUS / max(np.mean(moves != 0), 0.02))
    counts = _moving_sum(is_clear_of_jumps.astype(int), radius)
    sizes = _moving_sum(bends, radius) / np.maximum(counts, 1)
    smoothed = _moving_sum(sizes, radius // 4) / _moving_sum(np.ones(len(sizes)), radius // 4)

    floor = max(np.median(smoothed) / 30, smoothed.mean() / 1000, TINY)
    log_sizes = np.log(np.maximum(smoothed, floor))
    share_beyond_chance = max(1 - _CHANCE_VARIANCE / (log_sizes.var() + TINY), 0)
    return np.asarray(np.exp((log_sizes - log_sizes.mean()) * share_beyond_chance))


def volatility_exponent(shocks: Array, volatility: Array, shortest_period: int) -> float:
    """How closely the shocks of that period and longer follow the volatility, from 0 to 1.

    It is the slope of their log size on the log volatility. Where the volatility varies little
    more than by chance, the slope is shrunk towards 1.
    """
    if shortest_period == 1:  # The volatility was measured on the quickest shocks.
        return 1.0
    low_passed = _moving_sum(_moving_sum(shocks, shortest_period // 3), shortest_period // 5)
    powers = _moving_sum(low_passed**2, VOLATILITY_RADIUS)
    log_sizes = np.log(np.maximum(powers, TINY)) / 2
    log_volatility = np.log(volatility)
    covariance = log_sizes @ log_volatility / len(log_volatility)
    slope = (covariance + _CHANCE_VARIANCE) / (log_volatility.var() + _CHANCE_VARIANCE)
    return float(np.clip(slope, 0, 1))


def _moving_sum(values: Array, radius: int) -> Array:
    """The sum of each value and of up to `radius` values on each side of it."""
    totals = np.pad(np.append(0, values.cumsum()), radius, "edge")
    return np.asarray(totals[2 * radius + 1 :] - totals[: len(values)])


def _sum_of_neighbours(values: Array) -> Array:
    """The sum of the values within `VOLATILITY_RADIUS` of each, leaving that value itself out."""
    return np.asarray(_moving_sum(values, VOLATILITY_RADIUS) - values)
