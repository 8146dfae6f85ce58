"""Random series with the texture of a given one.

Each sample is split into a share of the one before and a *shock*. The share is near 1 if the series
wanders and less if it returns to a level, so the shocks are stationary either way. What no linear
process would do is kept apart: each jump and glitch comes at a random time, calm and wild spells
stay where they are, and rounded values are rounded again. The rest keeps its spectrum and gets
random phases.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..kernels.surrogates import accumulate
from ..model.series import Array, Series

_EVEN_ENOUGH = 0.2  # Log steps that vary less than this are not told apart.
_FEWEST_IN_OCTAVE = 8
_BURST_MARGIN = 4.0  # Noise passes it in about one octave of fifty.
_SPELL_REACH = 20  # The size of the shocks is a mean over so many moves on each side.
_SPELL_NOISE = 0.03  # The variance that its log has by chance alone.
_JUMP_MOVES = 6  # A jump is over so many times the mean move around it.
_PASSES = 4  # Of each fit that is found by iteration.
_BAND_PERIODS = (8, 32)  # In samples. A spell may be wild in its quick moves alone.
_TINY = 1e-100


class Surrogates:
    """Draws surrogates of one series, with its times and with the same samples missing."""

    def __init__(self, series: Series) -> None:
        self._series, self._present = series, series.is_present
        steps = np.diff(series.ticks[0][self._present])
        self._models = {
            channel: _Model(values, steps)
            for channel, values in enumerate(series.columns[self._present].T.astype(float))
            if len(values) > 2 and np.ptp(values)
        }
        self._is_jump = np.any([model.is_jump for model in self._models.values()], axis=0)

    def draw(self, rngs: Sequence[np.random.Generator]) -> list[Series]:
        """One from each generator. Many short ones are far quicker together."""
        if not self._models:
            return [self._series] * len(rngs)
        # All channels turn with the first, and so stay in step with each other.
        turns = next(iter(self._models.values())).random_turns(rngs)
        places = np.array([_retimed(self._is_jump, rng) for rng in rngs])
        own = np.where(self._present[:, None], self._series.columns, np.nan)
        columns = np.repeat(own[None].astype(float), len(rngs), axis=0)
        for channel, model in self._models.items():
            columns[:, self._present, channel] = model.turned(turns, places)
        shape = self._series.values.shape
        return [replace(self._series, values=one.reshape(shape)) for one in columns]


class _Model:
    """The texture of one channel that varies."""

    def __init__(self, values: Array, steps: Array) -> None:
        self._origin, self._unit = values[0], np.abs(values - values[0]).max()
        values = (values - self._origin) / self._unit
        moves = np.diff(values)
        # Values that often repeat were rounded, and their smallest move shows to what.
        self._quantum = np.abs(moves[moves != 0]).min() if np.mean(moves == 0) > 0.02 else 0.0
        by_step = _sizes_by_step(moves - np.median(moves), steps)
        is_jump = self.is_jump = _jumps(moves / by_step, self._quantum)
        spells = _spells(moves / by_step, is_jump)
        self._memory, self._fixed = _autoregression(values, is_jump, by_step * spells)
        shocks = (values[1:] - self._memory * values[:-1] - self._fixed) / by_step
        self._shocks = shocks / spells
        self._phases = _phases(np.fft.rfft(self._shocks))
        self._bands = [(spectrum, sizes * by_step) for spectrum, sizes in _bands(shocks, spells)]
        if self._quantum:
            self._discount_rounding(values, is_jump)

    def random_turns(self, rngs: Sequence[np.random.Generator]) -> Array:
        """How far to turn each frequency. Phases from a shuffle keep most of any heavy tails."""
        shuffled = np.array([rng.permutation(self._shocks) for rng in rngs])
        turns = _phases(np.fft.rfft(shuffled)) * self._phases.conj()
        turns[:, 0] = 1
        return np.asarray(turns)

    def turned(self, turns: Array, places: Array) -> Array:
        """Each surrogate's values. `places` is where each move takes its jump or mean from."""
        return np.asarray(self._values(turns, places) * self._unit + self._origin)

    def _values(self, turns: Array, places: Array | slice = slice(None)) -> Array:
        values = np.zeros((len(turns), len(self._fixed) + 1))
        values[:, 1:] = self._fixed[places]
        for spectrum, sizes in self._bands:
            values[:, 1:] += sizes * np.fft.irfft(spectrum * turns, len(sizes))
        accumulate(values, self._memory)
        return np.round(values / self._quantum) * self._quantum if self._quantum else values

    def _discount_rounding(self, own: Array, is_jump: Array) -> None:
        """The spectrum holds the noise of rounding already, so rounding again would double it."""
        rng, frequencies = np.random.default_rng(0), len(self._phases)
        firsts = [0, *(_FEWEST_IN_OCTAVE << i for i in range(60) if 12 << i < frequencies)]

        def octave_powers(values: Array) -> Array:
            powers = np.abs(np.fft.rfft(np.diff(values) * ~is_jump)) ** 2
            return np.asarray(np.add.reduceat(powers, firsts, -1) + _TINY)

        pilots = self.random_turns([rng] * _PASSES)
        wanted = len(pilots) * octave_powers(own)
        bands, gains = self._bands, np.ones(len(firsts))
        for _ in range(2 * _PASSES):
            found = octave_powers(self._values(pilots)).sum(axis=0)
            gains = np.clip(gains * np.sqrt(wanted / found), 0.05, 1)
            each = np.repeat(gains, np.diff([*firsts, frequencies]))
            self._bands = [(spectrum * each, sizes) for spectrum, sizes in bands]


def _sizes_by_step(moves: Array, steps: Array) -> Array:
    """A walk moves further over a longer step, and noise does not: fit a power of the step."""
    logs = np.log(steps / np.median(steps))
    if np.ptp(logs) < _EVEN_ENOUGH:
        return np.ones(len(moves))
    sizes = np.log(np.abs(moves) + np.abs(moves).mean() / 100 + _TINY)
    power = sizes @ (logs - logs.mean()) / (len(logs) * logs.var())
    return np.asarray(np.exp(np.clip(power, 0, 0.5) * logs))


def _sums_around(values: Array, reach: int) -> Array:
    totals = np.pad(np.append(0, values.cumsum()), reach, "edge")
    return np.asarray(totals[2 * reach + 1 :] - totals[: len(values)])


def _jumps(moves: Array, quantum: float) -> Array:
    """Which moves are far larger than those around them. Each pass uncovers lesser ones."""
    sizes, is_usual = np.abs(moves - np.median(moves)), np.ones(len(moves), bool)
    for _ in range(_PASSES):
        total, number = (
            _sums_around(x, _SPELL_REACH) - x for x in (sizes * is_usual, is_usual * 1)
        )
        is_usual &= sizes <= _JUMP_MOVES * np.maximum(total / np.maximum(number, 1), quantum)
    return ~is_usual


def _retimed(is_jump: Array, rng: np.random.Generator) -> Array:
    """The moves in order, with the stretches between the jumps given random lengths.

    A short stretch, such as the inside of a glitch, keeps its own.
    """
    firsts = np.flatnonzero(is_jump | np.append(True, is_jump[:-1]))
    lengths = np.diff(firsts, append=len(is_jump))
    if (is_free := lengths > _SPELL_REACH).sum() > 1:
        shares = rng.dirichlet(np.ones(is_free.sum()))
        lengths[is_free] = rng.multinomial(lengths[is_free].sum(), shares)
    return np.repeat(firsts, lengths)


def _spells(moves: Array, is_jump: Array) -> Array:
    """The size of the shocks at each move, around 1. Constant unless it varies beyond chance.

    It goes by how the moves change, so that a smooth shape is not taken for a wild spell.
    """
    counts = ~is_jump & np.append(True, ~is_jump[:-1])
    bends = counts * np.abs(np.diff(moves, prepend=np.median(moves)))
    reach = int(_SPELL_REACH / max(np.mean(moves != 0), 0.02))
    sizes = _sums_around(bends, reach) / np.maximum(_sums_around(counts * 1, reach), 1)
    sizes = _sums_around(sizes, reach // 4) / _sums_around(np.ones(len(sizes)), reach // 4)
    logs = np.log(np.maximum(sizes, max(np.median(sizes) / 30, sizes.mean() / 1000, _TINY)))
    return np.asarray(
        np.exp((logs - logs.mean()) * max(1 - _SPELL_NOISE / (logs.var() + _TINY), 0))
    )


def _autoregression(values: Array, is_jump: Array, sizes: Array) -> tuple[float, Array]:
    """Each sample's share of the one before, and the part of each shock that is no chance.

    That part is the whole of a jump, and otherwise the mean between two jumps, which may each
    have moved the level that the series returns to.
    """
    stretches, weights = np.cumsum(is_jump), ~is_jump / sizes**2

    def means(terms: Array) -> Array:
        totals = np.bincount(stretches, weights * terms)
        return np.asarray((totals / np.maximum(np.bincount(stretches, weights), _TINY))[stretches])

    before = values[:-1] - means(values[:-1])
    memory = np.clip((weights * before) @ values[1:] / (weights @ before**2 + _TINY), -1, 1)
    shocks = values[1:] - memory * values[:-1]
    return float(memory), np.where(is_jump, shocks, means(shocks))


def _bands(shocks: Array, spells: Array) -> list[tuple[Array, Array]]:
    """The shocks' spectrum in a few bands, each with the sizes that the spells give it."""
    periods = _BAND_PERIODS if np.ptp(spells) and len(shocks) > 8 * _BAND_PERIODS[-1] else ()
    frequencies, logs, bands = np.fft.rfftfreq(len(shocks)), np.log(spells), []
    for shortest, lowest in zip(
        [1, *periods], [*(1 / period for period in periods), 0], strict=True
    ):
        power = 1.0
        if shortest > 1:
            slow = _sums_around(_sums_around(shocks, shortest // 3), shortest // 5)
            own = np.log(np.maximum(_sums_around(slow**2, _SPELL_REACH), _TINY)) / 2
            power = (own @ logs / len(logs) + _SPELL_NOISE) / (logs.var() + _SPELL_NOISE)
        sizes = spells ** np.clip(power, 0, 1)
        spectrum = np.fft.rfft(shocks / sizes)
        within = (lowest <= frequencies) & (frequencies < 1 / shortest)
        bands.append((np.abs(_without_bursts(spectrum)) * _phases(spectrum) * within, sizes))
    return bands


def _without_bursts(spectrum: Array) -> Array:
    """A spectrum without the moments that are far stronger than is usual in their octave.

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
    return np.asarray((spectrum + (sizes == 0)) * (1 / (sizes + (sizes == 0))))
