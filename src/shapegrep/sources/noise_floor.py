"""Fits a series' *noise floor*: the standard deviation that a window needs to stand clear of noise.

The floor depends on the window's length. It is the greater of two heights:

- The height that **noise** can reach. Noise is measured where smooth shapes do not show, in third
  differences, and on the quieter part of the series, so that sharp events do not count either.
- The height of a **flicker**, which is a small fraction of the series' usual large event.

A long series is measured on evenly spread segments. They are placed by its size alone, so its floor
is the same in memory, on disk and in a pack.

The constants without an underscore were chosen on the benchmarks' plain cases and planted shapes,
with seeds that the benchmarks do not report.
"""

import math
from statistics import NormalDist

import numpy as np

from ..kernels.octaves import LONGEST_RHYTHM, Octaves, measure_octaves
from ..kernels.records import NoiseFloors
from ..model.series import Array
from ..support.pool import Pool
from .source import Source

# Noise is measured on this share of a series, the quietest, since sharp events may fill the rest.
QUIET_SHARE = 0.65
# Noise is measured in this many octaves, on blocks of up to 2^5 samples. Slower moves are shapes.
NOISE_OCTAVES = 6
# Noise grows by at most this factor from one octave to the next. A random walk's figure doubles.
MOST_NOISE_GROWTH = 2.3
# A sensor may smooth its readings over this many of the finest octaves.
SMOOTHED_OCTAVES = 2
# Within the `SMOOTHED_OCTAVES`, noise grows by at most this factor from one octave to the next.
MOST_SMOOTHED_GROWTH = 3.0
# Noise strays from its level by at most this many of its deviations. A series that strays twice as
# far wanders, and none of its slow moves are noise.
MOST_WANDER_OF_NOISE = 7.0
# A series has a quick rhythm if its cycles differ by under this share of what seemed to be noise.
MOST_REPEAT_ERROR = 0.5
# Among millions of windows of noise, the best shape is about this many standard errors tall.
FLOOR_IN_STANDARD_ERRORS = 5.0
# In a window of this many samples, outliers count for as much as all other noise.
OUTLIER_SAMPLES = 20.0
# A window is a flicker if its deviation is under this share of the series' usual large swing.
FLICKER_SHARE = 1 / 32
# A step of this many deviations of the noise is a jump.
JUMP_IN_DEVIATIONS = 8.0
# In fewer rows than this, noise cannot be told from shapes, and so everything is taken for a shape.
FEWEST_ROWS_FOR_NOISE = 32

# A series is measured on at most this many segments, so that a fit takes a bounded time.
_SEGMENTS = 16
# A segment has at most this many rows.
_SEGMENT_ROWS = 4096
# At most this many third differences are taken in each octave.
_RIPPLES = 2048
# This many differences between distant samples show whether a series wanders.
_FAR_MOVES = 256
# Swings are measured in this many octaves.
_SWING_OCTAVES = 12
# This many series are measured at a time, as one piece of work for a thread.
_SERIES_AT_ONCE = 128
# There is a floor for windows of 2^k samples for each of these k. The last serves any longer one.
_FLOOR_OCTAVES = np.arange(1, 26)

_GAUSSIAN = NormalDist()
# In Gaussian noise of deviation 1, a third difference has this deviation.
_RIPPLE_DEVIATION = math.sqrt(1 + 9 + 9 + 1)
# In Gaussian noise of deviation 1, the quiet share of the absolute values lies below this.
_QUIET_EDGE = _GAUSSIAN.inv_cdf(0.5 + QUIET_SHARE / 2)
# In Gaussian noise of deviation 1, the quiet share of the absolute values has this mean.
_QUIET_MEAN = 2 * (_GAUSSIAN.pdf(0) - _GAUSSIAN.pdf(_QUIET_EDGE)) / QUIET_SHARE
# In Gaussian noise of deviation 1, the distance between two samples has this mean.
_MEAN_OF_MOVES = 2 / math.sqrt(math.pi)
# In Gaussian noise of deviation 1, the distance between two samples has this lower quartile.
_QUARTILE_OF_MOVES = math.sqrt(2) * _GAUSSIAN.inv_cdf(0.5 + 0.25 / 2)


def fit_noise_floors(
    source: Source, is_stream: bool = False, pool: Pool | None = None
) -> NoiseFloors:
    """Fit the floors of each series of a source, and the least jump that its noise cannot make."""
    samples = source.spread_samples(_SEGMENTS, _SEGMENT_ROWS)

    def fit_batch(first: int) -> NoiseFloors:
        return _floors_of_series(samples[first : first + _SERIES_AT_ONCE], is_stream)

    firsts = range(0, len(samples), _SERIES_AT_ONCE)
    if pool and not pool.is_remote and len(firsts) > 1:
        batches = pool.each(fit_batch, firsts)
    else:
        batches = [fit_batch(first) for first in firsts]
    deviations, least_jumps = zip(*batches, strict=True)
    return NoiseFloors(
        deviations=_safe_for_kernels(np.concatenate(deviations)),
        least_jumps=_safe_for_kernels(np.concatenate(least_jumps)),
    )


def _safe_for_kernels(heights: Array) -> Array:
    """The heights made contiguous, and neither 0 nor infinite, since kernels divide by them."""
    return np.ascontiguousarray(heights.clip(1e-300, 1e300))


def _floors_of_series(samples: list[Array], is_stream: bool) -> NoiseFloors:
    """The floors of some series, given the samples of each."""
    bounds = np.cumsum([0, *map(len, samples)])
    channels = np.concatenate(samples, dtype=float).reshape(bounds[-1], -1).T
    deviations = []
    least_jumps = []
    with np.errstate(all="ignore"):
        for values in channels:
            octaves = _measure(values, bounds)
            noise = _known_noise(octaves, np.diff(bounds), is_stream)
            flickers = _height_of_flickers(octaves.swings)
            deviations.append(np.maximum(_reach_of_noise(noise), flickers))
            least_jumps.append(JUMP_IN_DEVIATIONS * noise[:, 0])
    return NoiseFloors(np.stack(deviations, axis=1), np.stack(least_jumps, axis=1))


def _measure(values: Array, bounds: Array) -> Octaves:
    """Measure one channel of the series that lie end to end in `values`, between `bounds`."""
    count = len(bounds) - 1
    longest = int(np.diff(bounds).max())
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


def _known_noise(octaves: Octaves, sizes: Array, is_stream: bool) -> Array:
    """The noise as (series, octaves), with a stand-in where a series is too short to show it."""
    noise = _noise_by_octave(octaves, int(sizes.max()))
    if is_stream:
        # Until a stream has shown its noise, nothing is known to stand clear of it.
        noise[np.isnan(noise)] = np.inf
    else:
        noise[np.isnan(noise)] = 0
        noise[sizes < FEWEST_ROWS_FOR_NOISE] = 0
    return noise


def _noise_by_octave(octaves: Octaves, longest: int) -> Array:
    """For each series and octave, the deviation of the white noise that would ripple as much.

    White noise gives the same figure in every octave, and noise with memory gives more in each.
    The figure is NaN where it is unknown. `longest` is the size of the longest series.
    """
    block_sizes = 2.0 ** np.arange(NOISE_OCTAVES)
    # Each octave has half as many ripples as the last, and the rest of its row is padding.
    deviations = [
        _quiet_deviations(octaves.ripples[:, octave, : 1 + (longest >> octave)])
        for octave in range(NOISE_OCTAVES)
    ]
    measured = np.column_stack(deviations) / _RIPPLE_DEVIATION * np.sqrt(block_sizes)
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


def _quiet_deviations(ripples: Array) -> Array:
    """For each row, the deviation of the Gaussian whose quiet share has the same mean size."""
    known_counts = np.count_nonzero(np.isfinite(ripples), axis=1)
    quiet_counts = np.ceil(QUIET_SHARE * known_counts).clip(min=1)
    is_quiet = np.arange(ripples.shape[1]) < quiet_counts[:, None]
    totals = np.sort(ripples).sum(axis=1, where=is_quiet)
    return np.asarray(totals / quiet_counts / _QUIET_MEAN)


def _far_deviations(far_moves: Array) -> Array:
    """For each row, the deviation of the white noise whose moves have the same lower quartile."""
    known_counts = np.isfinite(far_moves).sum(axis=1, keepdims=True)
    quartiles = np.take_along_axis(np.sort(far_moves), known_counts // 4, axis=1)
    return np.asarray(quartiles / _QUARTILE_OF_MOVES)


def _reach_of_noise(noise: Array) -> Array:
    """The largest deviation that noise is likely to give to a shape of each length."""
    samples = 2.0**_FLOOR_OCTAVES
    # A shape's rise and fall each take about half of the window, which is one octave less.
    deviations = noise[:, (_FLOOR_OCTAVES - 1).clip(0, NOISE_OCTAVES - 1)]
    standard_errors = deviations / np.sqrt(samples)
    # Real noise has outliers, and they weigh most in a short window.
    for_outliers = np.sqrt(1 + OUTLIER_SAMPLES / samples)
    return np.asarray(FLOOR_IN_STANDARD_ERRORS * standard_errors * for_outliers)


def _height_of_flickers(swings: Array) -> Array:
    """For each length, a small fraction of the usual large event of about that length."""
    # A giant glitch can lie across two segments, so the third largest is taken.
    usual_swings = np.sort(swings)[:, :, -3]
    # Events count from an eighth of a window's length up to 16 times that length.
    near_octaves = _FLOOR_OCTAVES[:, None] + np.arange(-3, 5)
    usual_events = usual_swings[:, near_octaves.clip(0, _SWING_OCTAVES - 1)].max(axis=2)
    return np.asarray(usual_events * FLICKER_SHARE)
