"""Gives a series the times that the user asks for: at a fixed rate, or with its values held."""

from dataclasses import replace

import numpy as np

from ...model.series import Array, Series, tick_size
from ...support.errors import ShapegrepError
from ...support.memory import check_fits
from ..options import Reading
from .order import in_time_order
from .stamps import advanced, finer, steps_of

_HELD_PER_STEP = 8  # A short step between rows is drawn with at least so many held samples.
_MOST_HELD = 1_000_000
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400)
_BYTES_PER_HELD_VALUE = 64


def timed(series: Series, reading: Reading) -> Series:
    """The series in time order, with `rate`, `step` and `hold` applied."""
    series = in_time_order(with_even_times(series, reading), reading.merge)
    return held(series, hold_step(series, reading)) if reading.hold else series


def with_even_times(series: Series, reading: Reading, samples_before: int = 0) -> Series:
    """The series with the times that `rate` or `step` gives, if one does."""
    if reading.period is None or (reading.hold and series.times is not None):
        return series
    if series.is_dated:
        raise ShapegrepError(
            f"the data has dates of its own: leave out `{'rate' if reading.rate else 'step'}`"
        )
    notes = ("replaced its own times with even ones",) * (series.times is not None)
    times = even_times(samples_before, samples_before + len(series), reading.period)
    return replace(series, times=times, time_name=None, time_unit=None, notes=series.notes + notes)


def even_times(first: int, stop: int, period: float) -> Array:
    """Elapsed times: in microseconds, unless rounding to those would make them uneven."""
    unit, ticks = "us", period * 1e6
    if ticks < 1000 and abs(ticks - round(ticks)) > 1e-9 * ticks:
        unit, ticks = "ns", period * 1e9
    if stop * ticks >= 2**63:
        raise ShapegrepError("the samples would span more time than can be counted: lower `step`")
    return np.asarray(np.rint(np.arange(first, stop) * ticks), np.int64).view(f"m8[{unit}]")


def hold_step(series: Series, reading: Reading) -> float:
    """The time between held samples, in seconds or the times' own units."""
    if series.times is None:
        raise ShapegrepError("`hold` needs the time of each change: name their column with `time`")
    if reading.period is not None:
        return reading.period / (series.time_unit or 1)
    steps = steps_of(series.times) * tick_size(series.times)
    if not len(steps := steps[steps > 0]):
        return np.inf
    most = max(_MOST_HELD, 4 * len(series))
    wanted = max(np.quantile(steps, 0.1) / _HELD_PER_STEP, steps.sum() / most)
    if series.has_clock and wanted >= 1:
        return max(step for step in _ROUND_SECONDS if step <= wanted)
    decade = 10 ** np.floor(np.log10(wanted))
    return float(max(decade * size for size in (1, 2, 5) if size == 1 or decade * size <= wanted))


def held(series: Series, step: float) -> Series:
    """Each sample, repeated at every `step` until the next one. The copies keep its row."""
    assert series.times is not None
    if len(series) < 2:
        return series
    times = finer(series.times)
    ticks = step / tick_size(times) if times.dtype.kind == "f" else max(step / tick_size(times), 1)
    sizes = np.append(np.maximum(np.rint(steps_of(times) / ticks), 1), 1)
    size = sizes.sum() * series.columns.shape[1] * _BYTES_PER_HELD_VALUE
    check_fits("holding each value", size, "give a longer `step`")
    samples = np.repeat(np.arange(len(series)), sizes.astype(np.int64))
    copies = np.arange(len(samples)) - (sizes.cumsum() - sizes)[samples]
    filled = series.take(samples)
    return replace(filled, times=advanced(times[samples], copies * ticks), notes=series.notes)
