"""Draws surrogates: random series with the texture of a given one.

Each sample is split into a share of the one before and a *shock*, as in an AR(1) process. The share
is near 1 if the series wanders and less if it returns to a level, so the shocks are stationary
either way. The shocks keep their spectrum and get random phases.

What no linear process would do is kept apart. Each jump and glitch comes at a random time, calm and
volatile spells stay where they are, and rounded values are rounded again.

A *move* is the difference between one sample and the next. `volatility.py` measures their sizes.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..kernels.autoregression import accumulate
from ..model.series import Array, Series
from .volatility import (
    PASSES,
    TINY,
    VOLATILITY_RADIUS,
    find_jumps,
    local_volatility,
    scale_by_time_step,
    volatility_exponent,
)

# A spectrum is cut into octaves, of which the lowest have at least this many frequencies.
_FEWEST_IN_OCTAVE = 8

# A burst has this much more power, in means of its octave, than the strongest moment of noise is
# expected to have. Noise passes that in about one octave of fifty.
_BURST_MARGIN = 4.0

# The spectrum is split into bands at these periods, in samples, because a spell may be volatile in
# its quick moves alone.
_BAND_PERIODS = (8, 32)


class Surrogates:
    """Draws surrogates of one series, with its times and with the same samples missing."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._is_present = series.is_present
        ticks, _ = series.ticks
        time_steps = np.diff(ticks[self._is_present])
        # A channel that is constant, or too short to have a texture, is copied as it is.
        self._models: dict[int, _ChannelModel] = {}
        for channel, values in enumerate(series.columns[self._is_present].T.astype(float)):
            if len(values) > 2 and np.ptp(values):
                self._models[channel] = _ChannelModel(values, time_steps)
        self._is_jump = np.any([model.is_jump for model in self._models.values()], axis=0)

    def draw(self, rngs: Sequence[np.random.Generator]) -> list[Series]:
        """Draw one surrogate from each generator. Many short ones are far quicker together."""
        if not self._models:
            return [self._series] * len(rngs)
        # All channels get the same phase shifts and jump times, and so stay in step.
        first_model = next(iter(self._models.values()))
        phase_shifts = first_model.random_phase_shifts(rngs)
        drift_sources = np.array([_retime_jumps(self._is_jump, rng) for rng in rngs])

        original = np.where(self._is_present[:, None], self._series.columns, np.nan)
        draws = np.repeat(original[None].astype(float), len(rngs), axis=0)
        for channel, model in self._models.items():
            draws[:, self._is_present, channel] = model.generate(phase_shifts, drift_sources)
        shape = self._series.values.shape
        return [replace(self._series, values=columns.reshape(shape)) for columns in draws]


class _Band(NamedTuple):
    """One band of the shocks: its spectrum at a constant volatility, and its size at each move."""

    spectrum: Array
    scales: Array


class _ChannelModel:
    """The texture of one channel, fitted on its values scaled to start at 0 and stay within 1."""

    def __init__(self, values: Array, time_steps: Array) -> None:
        self._origin = values[0]
        self._unit = np.abs(values - self._origin).max()
        values = (values - self._origin) / self._unit
        moves = np.diff(values)
        self._quantum = _rounding_quantum(moves)

        step_scales = scale_by_time_step(moves, time_steps)
        moves_per_usual_step = moves / step_scales
        self.is_jump = find_jumps(moves_per_usual_step, self._quantum)
        volatility = local_volatility(moves_per_usual_step, self.is_jump)

        self._persistence, self._drift = _fit_ar1(values, self.is_jump, step_scales * volatility)
        shocks = (values[1:] - self._persistence * values[:-1] - self._drift) / step_scales
        self._standard_shocks = _extended(shocks / volatility)
        self._phases = _unit_phasors(np.fft.rfft(self._standard_shocks))
        self._bands = [
            _Band(band.spectrum, band.scales * step_scales)
            for band in _split_into_bands(shocks, volatility)
        ]
        if self._quantum:
            self._remove_rounding_noise(values)

    def random_phase_shifts(self, rngs: Sequence[np.random.Generator]) -> Array:
        """A complex factor of size 1 for each frequency, as (generators, frequencies).

        The new phases are those of the shuffled shocks, which keeps most of any heavy tails.
        """
        shuffled = np.array([rng.permutation(self._standard_shocks) for rng in rngs])
        shifts = _unit_phasors(np.fft.rfft(shuffled)) * self._phases.conj()
        shifts[:, 0] = 1  # The mean stays as it is.
        return np.asarray(shifts)

    def generate(self, phase_shifts: Array, drift_sources: Array) -> Array:
        """The values of each surrogate, as (surrogates, samples).

        `drift_sources` names, for each move of each surrogate, the move whose drift it takes.
        """
        scaled = self._scaled_values(phase_shifts, self._drift[drift_sources])
        return np.asarray(scaled * self._unit + self._origin)

    def _scaled_values(self, phase_shifts: Array, drift: Array) -> Array:
        move_count = len(self._drift)
        values = np.zeros((len(phase_shifts), move_count + 1))
        values[:, 1:] = drift
        for band in self._bands:
            shocks = np.fft.irfft(band.spectrum * phase_shifts, len(self._standard_shocks))
            values[:, 1:] += band.scales * shocks[:, :move_count]
        accumulate(values, self._persistence)
        if self._quantum:
            return np.asarray(np.round(values / self._quantum) * self._quantum)
        return values

    def _remove_rounding_noise(self, values: Array) -> None:
        """Damp each octave until rounded surrogates have the same power in it as the `values`.

        The spectrum holds the noise of rounding already, so rounding again would double it.
        """
        frequency_count = len(self._phases)
        octave_starts = _octave_starts(frequency_count)
        octave_sizes = np.diff([*octave_starts, frequency_count])

        def octave_powers(series: Array) -> Array:
            moves = np.diff(series) * ~self.is_jump
            powers = np.abs(np.fft.rfft(moves, len(self._standard_shocks))) ** 2
            return np.asarray(np.add.reduceat(powers, octave_starts, axis=-1) + TINY)

        rng = np.random.default_rng(0)
        pilot_shifts = self.random_phase_shifts([rng] * PASSES)
        wanted_powers = len(pilot_shifts) * octave_powers(values)
        undamped = self._bands
        gains = np.ones(len(octave_starts))
        for _ in range(2 * PASSES):
            pilots = self._scaled_values(pilot_shifts, self._drift)
            pilot_powers = octave_powers(pilots).sum(axis=0)
            gains = np.clip(gains * np.sqrt(wanted_powers / pilot_powers), 0.05, 1)
            by_frequency = np.repeat(gains, octave_sizes)
            self._bands = [_Band(band.spectrum * by_frequency, band.scales) for band in undamped]


def _extended(shocks: Array) -> Array:
    """The shocks, mirrored at their end up to the next size that has no prime factor above 5.

    The Fourier transform of another size can take ten times as long.
    """
    size = len(shocks)
    exponents = np.arange(size.bit_length() + 1)
    odd_factors = np.outer(3.0**exponents, 5.0**exponents)
    doublings = np.ceil(np.log2(size / odd_factors)).clip(0)
    fast_size = int((odd_factors * 2**doublings).min())
    return np.pad(shocks, (0, fast_size - size), mode="reflect")


def _rounding_quantum(moves: Array) -> float:
    """The step to which the values were rounded, or 0 if they were not.

    Values that often repeat were rounded, and their smallest move shows to what.
    """
    if np.mean(moves == 0) > 0.02:
        return float(np.abs(moves[moves != 0]).min())
    return 0.0


def _octave_starts(frequency_count: int) -> list[int]:
    """The first frequency of each octave. A last one under half full joins the one below."""
    starts = [0]
    start = _FEWEST_IN_OCTAVE
    while 1.5 * start < frequency_count:
        starts.append(start)
        start *= 2
    return starts


def _retime_jumps(is_jump: Array, rng: np.random.Generator) -> Array:
    """Give the stretches between the jumps random lengths, and keep their order.

    A short stretch, such as the inside of a glitch, keeps its length.

    Returns:
        For each move of a surrogate, the original jump or first move of a stretch that it repeats.
    """
    follows_jump = np.append(True, is_jump[:-1])
    stretch_starts = np.flatnonzero(is_jump | follows_jump)
    lengths = np.diff(stretch_starts, append=len(is_jump))
    is_long = lengths > VOLATILITY_RADIUS
    if is_long.sum() > 1:
        shares = rng.dirichlet(np.ones(is_long.sum()))
        lengths[is_long] = rng.multinomial(lengths[is_long].sum(), shares)
    return np.repeat(stretch_starts, lengths)


def _fit_ar1(values: Array, is_jump: Array, scales: Array) -> tuple[float, Array]:
    """Fit `values[i + 1] = persistence * values[i] + drift[i] + shock` by weighted least squares.

    The drift is the part that is not left to chance. At a jump it is the whole jump. Between two
    jumps it is a constant, since each may have moved the level that the series returns to.

    Returns:
        The persistence, and the drift of each move.
    """
    stretches = np.cumsum(is_jump)
    weights = ~is_jump / scales**2
    stretch_weights = np.maximum(np.bincount(stretches, weights), TINY)

    def stretch_means(terms: Array) -> Array:
        means = np.bincount(stretches, weights * terms) / stretch_weights
        return np.asarray(means[stretches])

    previous = values[:-1]
    following = values[1:]
    centred = previous - stretch_means(previous)
    covariance = (weights * centred) @ following
    variance = weights @ centred**2 + TINY
    persistence = np.clip(covariance / variance, -1, 1)
    residuals = following - persistence * previous
    return float(persistence), np.where(is_jump, residuals, stretch_means(residuals))


def _split_into_bands(shocks: Array, volatility: Array) -> list[_Band]:
    """Split the shocks by frequency, quickest first. Each band follows the volatility its own way.

    One band is enough if the volatility is constant, or if the series is short.
    """
    is_worth_splitting = np.ptp(volatility) and len(shocks) > 8 * _BAND_PERIODS[-1]
    splits = _BAND_PERIODS if is_worth_splitting else ()
    frequencies = np.fft.rfftfreq(len(_extended(shocks)))
    bands = []
    for shortest_period, longest_period in zip([1, *splits], [*splits, math.inf], strict=True):
        scales = volatility ** volatility_exponent(shocks, volatility, shortest_period)
        spectrum = np.fft.rfft(_extended(shocks / scales))
        amplitudes = np.abs(_without_bursts(spectrum))
        is_in_band = (1 / longest_period <= frequencies) & (frequencies < 1 / shortest_period)
        bands.append(_Band(amplitudes * _unit_phasors(spectrum) * is_in_band, scales))
    return bands


def _without_bursts(spectrum: Array) -> Array:
    """A spectrum without the moments that are far stronger than is usual in their octave.

    One great shape is no part of the texture. Left in, it would fill every surrogate with its like.
    """
    spectrum = spectrum.copy()
    start = _FEWEST_IN_OCTAVE
    while start < len(spectrum):
        # The lowest octave also takes all the frequencies below it, except for the mean.
        octave = slice(1 if start == _FEWEST_IN_OCTAVE else start, 2 * start)
        signal = np.fft.ifft(spectrum[octave])
        powers = np.abs(signal) ** 2
        usual_power = np.median(powers) / math.log(2)  # For Gaussian noise, this is the mean.
        is_burst = powers > usual_power * (math.log(len(powers)) + _BURST_MARGIN)
        signal[is_burst] *= np.sqrt(usual_power / powers[is_burst])
        spectrum[octave] = np.fft.fft(signal)
        start *= 2
    return spectrum


def _unit_phasors(spectrum: Array) -> Array:
    """Each coefficient scaled to a size of 1. A coefficient of 0 becomes 1."""
    sizes = np.abs(spectrum)
    is_zero = sizes == 0
    return np.asarray((spectrum + is_zero) * (1 / (sizes + is_zero)))
