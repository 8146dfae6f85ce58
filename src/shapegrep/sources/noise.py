"""Noise like a sample of the data, which shows how well a pattern fits where it does not occur.

`stats/surrogates.py` keeps a series' rhythms and jumps, to ask whether one match is remarkable.
This keeps neither, since a rhythm's cycles are occurrences.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.series import Array, Series
from .sample import Sample, from_zero, spread_over
from .source import MemorySource

# So many windows' worth of noise show what chance can do.
NOISE_LENGTHS = 1024
# A half octave so far over the median of so many is a rhythm.
NOISE_PEAK = 1.2
NOISE_BANDS = 9
# With such a peak near an example's length, there is no noise to speak of.
RHYTHM_PEAK = 2.0
# For a model, noise keeps the levels that last so many windows.
SLOW_LENGTHS = 16


def noise_like(sample: Sample, length: float, keeps_levels: bool) -> Sample:
    """Gaussian noise in place of the sample, or of as much as holds enough windows of `length`.

    It has the data's spectrum less its peaks, its median move and its channels' correlations.
    If it `keeps_levels`, whatever is far slower than a window stays as it is, and a rhythm of
    about that length leaves no noise at all.
    """
    wanted = len(sample.pieces) * min(NOISE_LENGTHS * (length + 1) / sample.source.axis.size, 1)
    slow = SLOW_LENGTHS * (length + 1) if keeps_levels else math.inf
    rng, noisy = np.random.default_rng(0), []
    for index in spread_over(len(sample.pieces), math.ceil(wanted)):
        piece = sample.pieces[index]
        rows = math.ceil(piece.axis.size * wanted / math.ceil(wanted))
        piece = from_zero(piece.load(0, rows, in_full=False))
        noisy.append(MemorySource(Series(noise_for(piece.head, length, slow, rng)), piece.axis))
    size, none = sum(piece.axis.size for piece in noisy), np.zeros(len(noisy), np.int64)
    return Sample(noisy, none, none, size / sample.source.axis.size)


def noise_for(series: Series, length: float, slow: float, rng: np.random.Generator) -> Array:
    """Noise in place of one series, which keeps what is slower than `slow` samples."""
    is_present, size = series.is_present, len(series)
    if len(present := np.flatnonzero(is_present)) < 3:
        return series.columns
    known = series.columns[present].astype(float)
    values = np.column_stack([np.interp(np.arange(size), present, column) for column in known.T])
    end = 1 + min(size // 32, int(length))  # A jump at the seam would be noise too.
    trend = np.linspace(values[:end].mean(axis=0), values[-end:].mean(axis=0), size)
    padded = 1 << (size - 1).bit_length()  # Other sizes can take ten times as long.
    spectrum = np.fft.rfft(values - trend, padded, axis=0)
    first = 1 + int(padded / slow)
    trend += np.fft.irfft(spectrum[:first], padded, axis=0)[:size]

    bands = np.floor(2 * np.log2(np.arange(first, len(spectrum)) - 0.5))  # Half octaves.
    fast, (draws, phases) = spectrum[first:], rng.random((2, len(bands)))
    spectrum[:first] = 0
    fast[:] = fast[np.argsort(bands + draws)] * np.exp(2j * np.pi * phases)[:, None]
    whole = np.fft.irfft(spectrum, padded, axis=0)[:size]
    fast *= (gains := _without_peaks(np.abs(fast), bands))
    is_near = np.abs(bands / 2 - math.log2(padded / (length + 1))) <= 1
    if slow < math.inf and (RHYTHM_PEAK * gains[is_near].max(axis=1) < 1).any():
        return np.zeros(values.shape)  # Any band of noise so narrow would be cycles too.
    noise = np.fft.irfft(spectrum, padded, axis=0)[:size]

    lag = min(1 + int(length / 4), size - 1)  # The events themselves hold much of the power.
    ours, theirs = (np.median(np.abs(v[lag:] - v[:-lag]), axis=0) for v in (whole, values - trend))
    noise *= np.divide(theirs, ours, np.ones(len(ours)), where=(theirs > 0) & (ours > 0))
    return np.where(is_present[:, None], noise + trend, np.nan)


def _without_peaks(amplitudes: Array, bands: Array) -> Array:
    """Gains that hold each band near the median of those around it, which leaves a slope alone."""
    _, firsts, sizes = np.unique(bands, return_index=True, return_counts=True)
    means = np.add.reduceat(amplitudes, firsts) / sizes[:, None]
    padded = np.pad(means, ((NOISE_BANDS // 2,) * 2, (0, 0)), mode="edge")
    medians = np.median(sliding_window_view(padded, NOISE_BANDS, axis=0), axis=2)
    most = NOISE_PEAK * medians
    return np.divide(most, means, np.ones(means.shape), where=means > most).repeat(sizes, axis=0)
