"""Fits a series' *noise floor*: the standard deviation that a window needs to stand clear of noise.

The floor depends on the window's length. It is the greater of two heights:

- The height that **noise** can reach. Noise is measured where smooth shapes do not show, in third
  differences, and on the quieter part of the series, so that sharp events do not count either.
- The height of a **flicker**, which is a small fraction of the series' usual large event.

A long series is measured on evenly spread segments. They are placed by its size alone, so its floor
is the same in memory, on disk and in a pack.
"""

import math
from statistics import NormalDist

import numpy as np

from ..kernels.octaves import LONGEST_RHYTHM, Octaves, measure_octaves
from ..model.series import Array
from ..support.pool import Pool
from .source import Source

# Noise is measured on this share of a series, the quietest, since sharp events may fill the rest.
QUIET_SHARE = 0.65
# It is measured in blocks of up to 2^5 samples. What is slower than that is a shape.
NOISE_OCTAVES = 6
# From one octave to the next, a random walk's figure doubles. Noise grows by little more than
# that,
MOST_NOISE_GROWTH = 2.3
# but a sensor may smooth its readings over this many octaves,
SMOOTHED_OCTAVES = 2
# and there it may grow by this much.
MOST_SMOOTHED_GROWTH = 3.0
# Noise strays from its level by at most so many of its deviations. At twice this, a series
# wanders.
MOST_WANDER_OF_NOISE = 7.0
# and is one if its cycles differ by under this share of what seemed to be noise.
MOST_REPEAT_ERROR = 0.5
# Among millions of windows of noise, the best shape is about this many standard errors tall.
FLOOR_IN_STANDARD_ERRORS = 5.0
# In a window of this many samples, outliers count for as much as all other noise.
OUTLIER_SAMPLES = 20.0
# A window is a flicker if its deviation is under this share of the series' usual large swing.
FLICKER_SHARE = 1 / 32
# A step of this many deviations of the noise is a jump.
JUMP_IN_DEVIATIONS = 8.0
# In fewer rows, noise cannot be told from shapes, and so everything is taken for a shape.
FEWEST_ROWS_FOR_NOISE = 32

# These limit how much of each series is measured, so that a fit takes a bounded time.
_SEGMENTS = 16
_SEGMENT_ROWS = 4096
_RIPPLES = 2048
_FAR_MOVES = 256
_SWING_OCTAVES = 12

_SERIES_AT_ONCE = 128
_OCTAVES = np.arange(26)  # There is a floor for 2^k samples. The last serves any longer window.

_GAUSSIAN = NormalDist()
_RIPPLE_DEVIATION = math.sqrt(1 + 9 + 9 + 1)  # That of a third difference, in noise of deviation 1.
_QUIET_EDGE = _GAUSSIAN.inv_cdf(0.5 + QUIET_SHARE / 2)
_QUIET_MEAN = 2 * (_GAUSSIAN.pdf(0) - _GAUSSIAN.pdf(_QUIET_EDGE)) / QUIET_SHARE
_MEAN_OF_MOVES = 2 / math.sqrt(math.pi)  # The distance between two samples of that noise.
_QUARTILE_OF_MOVES = math.sqrt(2) * _GAUSSIAN.inv_cdf(0.5 + 0.25 / 2)


def fit_noise_floors(source: Source, is_stream: bool = False, pool: Pool | None = None) -> Array:
    """The floors as (series, channels, octaves).

    Column k is for a window of 2^k samples. No window has one sample, so column 0 holds the least
    step from one sample to the next that is a jump and not noise.
    """
    samples = source.spread_samples(_SEGMENTS, _SEGMENT_ROWS)

    def floors_of_batch(first: int) -> Array:
        batch = samples[first : first + _SERIES_AT_ONCE]
        bounds = np.cumsum([0, *map(len, batch)])
        channels = np.concatenate(batch, dtype=float).reshape(bounds[-1], -1).T
        with np.errstate(all="ignore"):
            floors = [_floors_of_channel(channel, bounds, is_stream) for channel in channels]
        return np.stack(floors, axis=1)

    firsts = range(0, len(samples), _SERIES_AT_ONCE)
    if pool and not pool.is_remote and len(firsts) > 1:
        batches = pool.each(floors_of_batch, firsts)
    else:
        batches = [floors_of_batch(first) for first in firsts]
    # The kernels divide by a floor, so it may be neither 0 nor infinite.
    return np.concatenate(batches).clip(1e-300, 1e300)


def _floors_of_channel(values: Array, bounds: Array, is_stream: bool) -> Array:
    """The floors as (series, octaves), for series that lie end to end."""
    longest = int(np.diff(bounds).max())
    octaves = _measured(values, bounds, longest)
    noise = _noise_by_octave(octaves, longest)
    if is_stream:
        # Until a stream has shown its noise, nothing is known to stand clear of it.
        noise[np.isnan(noise)] = np.inf
    else:
        noise[np.isnan(noise)] = 0
        noise[np.diff(bounds) < FEWEST_ROWS_FOR_NOISE] = 0
    floors = np.maximum(_reach_of_noise(noise), _height_of_flickers(octaves.swings))
    floors[:, 0] = JUMP_IN_DEVIATIONS * noise[:, 0]
    return np.asarray(floors)


def _measured(values: Array, bounds: Array, longest: int) -> Octaves:
    count = len(bounds) - 1
    octaves = Octaves(
        ripples=np.empty((count, NOISE_OCTAVES, np.clip(longest, 1, _RIPPLES))),
        swings=np.empty((count, _SWING_OCTAVES, _SEGMENTS)),
        far_moves=np.empty((count, _FAR_MOVES)),
        repeat_errors=np.empty(count),
    )
    means = np.empty(longest)
    totals = np.empty(LONGEST_RHYTHM + 1)
    measure_octaves(np.ascontiguousarray(values), bounds, means, totals, octaves)
    return octaves


def _noise_by_octave(octaves: Octaves, longest: int) -> Array:
    """For each octave, the deviation of the white noise that would ripple as much. NaN if unknown.

    White noise gives the same figure in every octave. Noise with memory gives more in each.
    """
    block_sizes = 2.0 ** np.arange(NOISE_OCTAVES)
    # Each octave has half as many ripples as the last, and the rest of its row is padding.
    ripples = [octaves.ripples[:, k, : 1 + (longest >> k)] for k in range(NOISE_OCTAVES)]
    deviations = np.column_stack([_quiet_deviations(sizes) for sizes in ripples])
    measured = deviations / _RIPPLE_DEVIATION * np.sqrt(block_sizes)
    finest = measured[:, :1]
    growth = measured[:, 1:] / measured[:, :-1]

    # What grows faster than any noise does is the series' own shapes, which begin to show.
    is_smoothed = np.arange(growth.shape[1]) < SMOOTHED_OCTAVES
    most_growth = np.where(is_smoothed, MOST_SMOOTHED_GROWTH, MOST_NOISE_GROWTH)
    growth = np.where(growth <= most_growth, growth.clip(min=1), 1)

    # Noise stays near a level. Where a series wanders off, as prices do, its slow moves are shapes.
    wander = np.nan_to_num(_far_deviations(octaves.far_moves) / finest)
    share_that_is_noise = (2 - wander / MOST_WANDER_OF_NOISE).clip(0, 1)
    growth[:, ~is_smoothed] **= share_that_is_noise

    noise = np.cumprod(np.hstack([finest, growth]), axis=1)

    # Noise does not repeat itself. In a quick rhythm, it is only what differs between the cycles.
    between_cycles = octaves.repeat_errors[:, None] / _MEAN_OF_MOVES
    is_rhythm = between_cycles < MOST_REPEAT_ERROR * finest
    return np.where(is_rhythm, between_cycles, noise)


def _quiet_deviations(sizes: Array) -> Array:
    """The deviation of Gaussian noise whose smallest sizes would have the same mean."""
    known = np.count_nonzero(np.isfinite(sizes), axis=1)
    quiet = np.ceil(QUIET_SHARE * known).clip(min=1)
    is_quiet = np.arange(sizes.shape[1]) < quiet[:, None]
    totals = np.sort(sizes).sum(axis=1, where=is_quiet)
    return np.asarray(totals / quiet / _QUIET_MEAN)


def _far_deviations(far_moves: Array) -> Array:
    """The deviation of the white noise whose moves would have the same lower quartile."""
    known = np.isfinite(far_moves).sum(axis=1, keepdims=True)
    quartiles = np.take_along_axis(np.sort(far_moves), known // 4, axis=1)
    return np.asarray(quartiles / _QUARTILE_OF_MOVES)


def _reach_of_noise(noise: Array) -> Array:
    """The largest deviation that noise is likely to give to a shape of each length."""
    samples = 2.0**_OCTAVES
    # A shape's rise and fall each take about half of the window, which is one octave less.
    deviations = noise[:, (_OCTAVES - 1).clip(0, NOISE_OCTAVES - 1)]
    standard_errors = deviations / np.sqrt(samples)
    # Real noise has outliers, and they weigh most in a short window.
    for_outliers = np.sqrt(1 + OUTLIER_SAMPLES / samples)
    return np.asarray(FLOOR_IN_STANDARD_ERRORS * standard_errors * for_outliers)


def _height_of_flickers(swings: Array) -> Array:
    """A fraction of the usual large event, among those of about each length."""
    # A giant glitch can lie across two segments, so the third largest is taken.
    usual_swings = np.sort(swings)[:, :, -3]
    # Events count from an eighth of a window's length up to 16 times that length.
    near_octaves = _OCTAVES[:, None] + np.arange(-3, 5)
    usual_events = usual_swings[:, near_octaves.clip(0, _SWING_OCTAVES - 1)].max(axis=2)
    return np.asarray(usual_events * FLICKER_SHARE)
