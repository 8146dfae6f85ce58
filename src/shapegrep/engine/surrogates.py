"""Random series with the texture of a given one.

Each sample is split into a share of the one before and a *shock*. The share is near 1 if the series
wanders and less if it returns to a level, so the shocks are stationary either way. A surrogate's
shocks keep their spectrum, and take their phases from a shuffle of them, which keeps most of any
jumps and spikes.
"""

import math
from dataclasses import replace

import numpy as np

from ..kernels.surrogates import accumulate
from ..series import Array, Series

_EVEN_ENOUGH = 0.2
_FEWEST_IN_OCTAVE = 8
_BURST_MARGIN = 4.0  # Noise passes it in about one octave of fifty.


class Surrogates:
    def __init__(self, series: Series) -> None:
        self.series, self.present = series, np.isfinite(series.columns).all(axis=1)
        values = series.columns[self.present].T.astype(float)
        self.varies = values.shape[1] > 2 and bool(np.ptp(values, axis=1).any())
        if not self.varies:
            return
        self.origins = values[:, :1].copy()
        values -= self.origins
        self.units = np.where(peaks := np.abs(values).max(axis=1, keepdims=True), peaks, 1)
        values /= self.units
        before = values[:, :-1] - values[:, :-1].mean(axis=1, keepdims=True)
        squares = np.maximum((before**2).sum(axis=1), np.finfo(float).tiny)
        self.memories = np.clip((before * values[:, 1:]).sum(axis=1) / squares, -1, 1)
        shocks = values[:, 1:] - self.memories[:, None] * values[:, :-1]
        self.means = shocks.mean(axis=1, keepdims=True)
        self.sizes = _sizes_by_step(shocks - self.means, np.diff(series.ticks[0][self.present]))
        shocks = (shocks - self.means) / self.sizes
        # All channels turn with one of them, and so stay in step with each other.
        lead = int(np.argmax(np.ptp(shocks, axis=1) > 0))
        self.lead, spectra = shocks[lead], np.fft.rfft(shocks)
        sizes = np.array([np.abs(_without_bursts(spectrum)) for spectrum in spectra])
        phases = _phases(spectra)
        self.spectra = sizes * phases * phases[lead].conj()
        self.spectra[:, 0] = shocks.sum(axis=1)

    def draw(self, rng: np.random.Generator) -> Series:
        """With the same times, and the same samples missing."""
        if not self.varies:
            return self.series
        phases = _phases(np.fft.rfft(rng.permutation(self.lead)))
        phases[0] = 1
        values = np.zeros((len(self.spectra), len(self.lead) + 1))
        values[:, 1:] = self.means + self.sizes * np.fft.irfft(
            self.spectra * phases, len(self.lead)
        )
        for channel, memory in zip(values, self.memories, strict=True):
            accumulate(channel, memory)
        columns = np.full(self.series.columns.shape, np.nan)
        columns[self.present] = (values * self.units + self.origins).T
        return replace(self.series, values=columns.reshape(self.series.values.shape))


def _sizes_by_step(shocks: Array, steps: Array) -> Array:
    """A walk moves further over a longer step, and noise does not: fit a power of the step."""
    logs = np.log(steps / np.median(steps))
    if np.ptp(logs) < _EVEN_ENOUGH:
        return np.ones((len(shocks), 1))
    sizes = np.abs(shocks)
    sizes = np.log(sizes + sizes.mean(axis=1, keepdims=True) / 100 + np.finfo(float).tiny)
    powers = sizes @ (logs - logs.mean()) / (len(logs) * logs.var())
    return np.asarray(np.exp(np.clip(powers, 0, 0.5)[:, None] * logs))


def _without_bursts(spectrum: Array) -> Array:
    """In each octave, tames the moments that are far stronger than is usual there.

    One great shape is no part of the texture. Left in, it would fill every surrogate with its like.
    """
    spectrum, low = spectrum.copy(), _FEWEST_IN_OCTAVE
    while low < len(spectrum):
        octave = slice(low if low > _FEWEST_IN_OCTAVE else 1, 2 * low)
        moments = np.fft.ifft(spectrum[octave])
        powers = np.abs(moments) ** 2
        usual = np.median(powers) / math.log(2)  # The mean, were they Gaussian noise.
        bursts = powers > usual * (math.log(len(powers)) + _BURST_MARGIN)
        moments[bursts] *= np.sqrt(usual / powers[bursts])
        spectrum[octave], low = np.fft.fft(moments), 2 * low
    return spectrum


def _phases(spectrum: Array) -> Array:
    sizes = np.abs(spectrum)
    return np.asarray(np.divide(spectrum, sizes, np.ones_like(spectrum), where=sizes > 0))
