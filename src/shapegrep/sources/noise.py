"""Makes noise like a sample of the data, to show how well a pattern fits where it does not occur.

The noise is a phase-randomised surrogate, with the peaks of its spectrum removed. The surrogates of
`stats/surrogates.py` keep a series' rhythms and jumps, to ask whether one match is remarkable.
These keep neither, since a rhythm's cycles are occurrences.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.series import Array, Series
from .sample import Sample, from_zero, spread_over
from .source import MemorySource

# Noise with room for this many windows, end to end, shows what chance can do.
NOISE_LENGTHS = 1024
# Noise for a learned model keeps the data's levels where they last for this many windows.
SLOW_LENGTHS = 16
# A half-octave band is compared with the median of this many bands, of which it is the middle one.
NOISE_BANDS = 9
# A band whose amplitude is more than this many times that median holds a rhythm, and is cut down.
NOISE_PEAK = 1.2
# If a band near a window's length is cut down by more than this factor, the data has no noise to
# speak of.
RHYTHM_PEAK = 2.0


def noise_like(sample: Sample, length: float, keeps_levels: bool) -> Sample:
    """Gaussian noise in place of the sample, or of as much as holds enough windows of `length`.

    It has the data's spectrum less its peaks, its median move and its channels' correlations.
    If it `keeps_levels`, whatever is far slower than a window stays as it is, and a rhythm of
    about that length leaves no noise at all.
    """
    sample_rows = sample.source.axis.size
    wanted_share = min(NOISE_LENGTHS * (length + 1) / sample_rows, 1)
    pieces_worth = len(sample.pieces) * wanted_share
    piece_count = math.ceil(pieces_worth)
    slow_period = SLOW_LENGTHS * (length + 1) if keeps_levels else math.inf

    rng = np.random.default_rng(0)
    pieces = []
    for index in spread_over(len(sample.pieces), piece_count):
        whole_piece = sample.pieces[index]
        rows = math.ceil(whole_piece.axis.size * pieces_worth / piece_count)
        piece = from_zero(whole_piece.load(0, rows, in_full=False))
        noise = noise_for(piece.head, length, slow_period, rng)
        pieces.append(MemorySource(Series(noise), piece.axis))

    noise_rows = sum(piece.axis.size for piece in pieces)
    zeros = np.zeros(len(pieces), np.int64)  # Noise lies nowhere in the data.
    return Sample(pieces, owners=zeros, firsts=zeros, share=noise_rows / sample_rows)


def noise_for(series: Series, length: float, slow_period: float, rng: np.random.Generator) -> Array:
    """Noise in place of one series, as (samples, channels), for windows of about `length`.

    It keeps the series' missing samples, and what is slower than `slow_period` samples.
    """
    is_present = series.is_present
    if np.count_nonzero(is_present) < 3:
        return series.columns
    values = _interpolate_missing(series.columns, is_present)
    size = len(values)
    fft_size = 1 << (size - 1).bit_length()  # Other sizes can take ten times as long.

    def inverse(spectrum: Array) -> Array:
        return np.fft.irfft(spectrum, fft_size, axis=0)[:size]

    # The slow frequencies join the trend, which is kept.
    trend = _line_between_ends(values, length)
    spectrum = np.fft.rfft(values - trend, fft_size, axis=0)
    first_fast = 1 + int(fft_size / slow_period)
    trend += inverse(spectrum[:first_fast])
    spectrum[:first_fast] = 0

    # The fast frequencies are randomised. `fast` is a view, so changing it changes `spectrum`.
    fast = spectrum[first_fast:]
    half_octaves = np.floor(2 * np.log2(np.arange(first_fast, len(spectrum)) - 0.5))
    fast[:] = _randomised(fast, half_octaves, rng)
    noise_with_peaks = inverse(spectrum)

    gains = _gains_against_peaks(np.abs(fast), half_octaves)
    window_octave = math.log2(fft_size / (length + 1))
    if slow_period < math.inf and _has_rhythm_near(window_octave, gains, half_octaves):
        return np.zeros(values.shape)  # Any band of noise so narrow would be cycles too.
    fast *= gains
    noise = inverse(spectrum)

    noise *= _gain_to_match_moves(noise_with_peaks, values - trend, length)
    return np.where(is_present[:, None], noise + trend, np.nan)


def _interpolate_missing(columns: Array, is_present: Array) -> Array:
    samples = np.arange(len(columns))
    present = np.flatnonzero(is_present)
    known = columns[present].astype(float)
    return np.column_stack([np.interp(samples, present, channel) for channel in known.T])


def _line_between_ends(values: Array, length: float) -> Array:
    """The straight line from the level at the start to the level at the end.

    The Fourier transform joins the two ends, and a jump at that seam would become noise too.
    """
    end_rows = 1 + min(len(values) // 32, int(length))
    start_level = values[:end_rows].mean(axis=0)
    end_level = values[-end_rows:].mean(axis=0)
    return np.asarray(np.linspace(start_level, end_level, len(values)))


def _randomised(spectrum: Array, bands: Array, rng: np.random.Generator) -> Array:
    """Shuffle the frequencies within each band, and turn each by a random phase.

    All channels are treated alike, which keeps their correlations.
    """
    shuffle_keys, phases = rng.random((2, len(bands)))
    shuffled = np.argsort(bands + shuffle_keys)
    return np.asarray(spectrum[shuffled] * np.exp(2j * np.pi * phases)[:, None])


def _gains_against_peaks(amplitudes: Array, bands: Array) -> Array:
    """For each frequency and channel, the gain that cuts its band down if that is a peak.

    A band is held near the median of those around it, which leaves a sloping spectrum alone.
    """
    _, band_starts, band_sizes = np.unique(bands, return_index=True, return_counts=True)
    band_means = np.add.reduceat(amplitudes, band_starts) / band_sizes[:, None]
    reach = NOISE_BANDS // 2
    padded = np.pad(band_means, ((reach, reach), (0, 0)), mode="edge")
    local_medians = np.median(sliding_window_view(padded, NOISE_BANDS, axis=0), axis=2)
    ceilings = NOISE_PEAK * local_medians
    gains = np.ones(band_means.shape)
    np.divide(ceilings, band_means, out=gains, where=band_means > ceilings)
    return gains.repeat(band_sizes, axis=0)


def _has_rhythm_near(octave: float, gains: Array, half_octaves: Array) -> bool:
    """Whether some band within an octave of `octave` is a strong peak in every channel."""
    is_near = np.abs(half_octaves / 2 - octave) <= 1
    return bool((RHYTHM_PEAK * gains[is_near].max(axis=1) < 1).any())


def _gain_to_match_moves(noise: Array, detrended: Array, length: float) -> Array:
    """For each channel, the gain that gives noise the data's median move in a quarter of a window.

    Equal power would make the noise too strong, since the events hold much of the data's power.
    """
    lag = min(1 + int(length / 4), len(noise) - 1)
    noise_moves = np.median(np.abs(noise[lag:] - noise[:-lag]), axis=0)
    data_moves = np.median(np.abs(detrended[lag:] - detrended[:-lag]), axis=0)
    gains = np.ones(len(noise_moves))
    np.divide(data_moves, noise_moves, out=gains, where=(data_moves > 0) & (noise_moves > 0))
    return gains
