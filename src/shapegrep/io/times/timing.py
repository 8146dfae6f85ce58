"""Gives a series the times that the user asks for: at a fixed rate, or with its values held."""

from dataclasses import replace

import numpy as np

from ...model.durations import format_seconds
from ...model.series import Array, Series, tick_size
from ...support.errors import ShapegrepError
from ...support.memory import check_fits
from ..options import Reading
from .order import in_time_order
from .stamps import advanced, finer, is_newest_first, steps_of

_HELD_PER_STEP = 8  # A short step between rows is drawn with at least so many held samples.
_MOST_HELD = 1_000_000
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400)
_BYTES_PER_HELD_VALUE = 64
# Even times that stray from a file's dates by over this share of its length contradict them.
_MOST_SHIFT = 0.5


def timed(series: Series, reading: Reading) -> Series:
    """The series in time order, with `rate`, `step` and `hold` applied."""
    if reading.as_written:
        return series
    if series.is_dated and replaces_times(series, reading):
        series = _evenly_dated(series, reading)
    else:
        series = with_even_times(series, reading)
    series = in_time_order(series, reading.merge)
    return held(series, hold_step(series, reading)) if reading.hold else series


def replaces_times(series: Series, reading: Reading) -> bool:
    """Whether `rate` or `step` gives the times. With `hold`, they only space the copies."""
    return reading.period is not None and not (reading.hold and series.times is not None)


def with_even_times(
    series: Series, reading: Reading, samples_before: int = 0, start: Array | None = None
) -> Series:
    """The series with the times that `rate` or `step` gives, if one does.

    Dates stay dates. They count from the first of `start`, or else from the series' own first.
    """
    if reading.period is None or not replaces_times(series, reading):
        return series
    times = even_times(samples_before, samples_before + len(series), reading.period)
    if series.times is None:
        return replace(series, times=times)
    notes = (*series.notes, "replaced its own times with even ones")
    if not series.is_dated:
        return replace(series, times=times, time_name=None, time_unit=None, notes=notes)
    if start is None:
        first = int(np.isfinite(series.times).argmax())
        start = series.times[first : first + 1] - times[first : first + 1]
    return replace(series, times=start[:1] + times, notes=notes)


def _evenly_dated(series: Series, reading: Reading) -> Series:
    """Replace stamps that tell when samples arrived, as in bursts, and not when they were taken."""
    assert series.times is not None
    assert reading.period is not None
    stamps = series.times[np.isfinite(series.times)]
    if is_newest_first(steps_of(stamps)):
        series = replace(series.take(np.arange(len(series))[::-1]), notes=series.notes)
    even = with_even_times(series, reading)
    if not len(stamps):
        return even
    shift = float(np.nanmax(np.abs(even.times - series.times) / np.timedelta64(1, "s")))  # type: ignore[operator]
    if shift > _MOST_SHIFT * len(series) * reading.period:
        option = "rate" if reading.rate else "step"
        raise ShapegrepError(
            f"the data has dates of its own, which lie up to {format_seconds(shift)} from those "
            f"that `{option}` gives: correct it, or leave it out"
        )
    note = f"{even.notes[-1]}, which moved them by up to {format_seconds(shift)}"
    return replace(even, notes=(*series.notes, note))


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
