"""Gives a series the times that the user asks for with `rate`, `step` and `hold`.

`rate` and `step` replace the times with even ones. `hold` treats the rows as a log of changes, and
repeats each value until the next (a zero-order hold).
"""

from dataclasses import replace

import numpy as np

from ...model.durations import format_seconds
from ...model.series import Array, Series, tick_size
from ...support.errors import ShapegrepError
from ...support.memory import check_fits
from ..options import Reading
from .order import in_time_order
from .stamps import advanced, is_newest_first, steps_of, with_finer_ticks

# Even times contradict a file's dates if they stray from them by over this share of its duration.
_MAX_SHIFT_SHARE = 0.5
# Even times are computed in blocks of this many samples, which stay in the processor's cache.
_BLOCK_SAMPLES = 1 << 15

# By default, a short step between rows is filled with at least this many held samples.
_HELD_PER_SHORT_STEP = 8
# The default step aims for at most this many held samples, or four for each row if that is more.
_MAX_HELD_SAMPLES = 1_000_000
# On a clock, a default step of a second or more is one of these numbers of seconds.
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400)
# The check of free memory allows this many bytes for each held value.
_BYTES_PER_HELD_VALUE = 64


def timed(series: Series, reading: Reading) -> Series:
    """Put the series in time order, and apply `rate`, `step` and `hold`."""
    if reading.as_written:
        return series
    if series.is_dated and replaces_times(series, reading):
        series = _with_even_dates(series, reading)
    else:
        series = with_even_times(series, reading)
    series = in_time_order(series, reading.merge)
    if reading.hold:
        series = held(series, hold_step(series, reading))
    return series


# Even times


def replaces_times(series: Series, reading: Reading) -> bool:
    """Tell whether `rate` or `step` gives the times. With `hold`, they only space the copies."""
    holds_between_own_times = reading.hold and series.times is not None
    return reading.period is not None and not holds_between_own_times


def with_even_times(
    series: Series, reading: Reading, samples_before: int = 0, start: Array | None = None
) -> Series:
    """Give the series the times that `rate` or `step` asks for, if either does. Dates stay dates.

    Args:
        series: A whole recording, or one block of it.
        reading: The user's choices.
        samples_before: The number of the recording's samples that precede this block.
        start: An array that begins with the date of the recording's first sample. By default, the
            first date in the series stays as it is, and the others count from it.
    """
    if reading.period is None or not replaces_times(series, reading):
        return series
    elapsed = even_times(samples_before, samples_before + len(series), reading.period)
    if series.times is None:
        return replace(series, times=elapsed)
    notes = (*series.notes, "replaced its own times with even ones")
    if not series.is_dated:
        return replace(series, times=elapsed, time_name=None, time_unit=None, notes=notes)
    if start is None:
        first_dated = int(np.isfinite(series.times).argmax())
        start = series.times[[first_dated]] - elapsed[[first_dated]]
    return replace(series, times=start[:1] + elapsed, notes=notes)


def _with_even_dates(series: Series, reading: Reading) -> Series:
    """Replace dates that tell when samples arrived, as in bursts, and not when they were taken.

    Raises if the even dates lie so far from the written ones that the rate must be wrong.
    """
    assert series.times is not None
    assert reading.period is not None
    stamps = series.times[np.isfinite(series.times)]
    if is_newest_first(steps_of(stamps)):
        backwards = np.arange(len(series))[::-1]
        series = replace(series.take(backwards), notes=series.notes)
    even = with_even_times(series, reading)
    if not len(stamps):
        return even

    assert series.times is not None
    assert even.times is not None
    shifts = np.abs(even.times - series.times) / np.timedelta64(1, "s")
    largest_shift = float(np.nanmax(shifts))
    if largest_shift > _MAX_SHIFT_SHARE * len(series) * reading.period:
        option = "rate" if reading.rate else "step"
        raise ShapegrepError(
            f"the data has dates of its own, which lie up to {format_seconds(largest_shift)} from "
            f"those that `{option}` gives: correct it, or leave it out"
        )
    note = f"{even.notes[-1]}, which moved them by up to {format_seconds(largest_shift)}"
    return replace(even, notes=(*series.notes, note))


def even_times(first: int, stop: int, period: float) -> Array:
    """Return the elapsed times of the samples from `first` up to `stop`, `period` seconds apart.

    They are in microseconds, unless rounding to those would make them noticeably uneven.
    """
    microseconds = period * 1e6
    is_fractional = abs(microseconds - round(microseconds, 0)) > 1e-9 * microseconds
    if microseconds < 1000 and is_fractional:
        unit = "ns"
        ticks_per_sample = period * 1e9
    else:
        unit = "us"
        ticks_per_sample = microseconds
    if stop * ticks_per_sample >= 2**63:
        raise ShapegrepError("the samples would span more time than can be counted: lower `step`")
    return _rounded_multiples(first, stop, ticks_per_sample).view(f"m8[{unit}]")


def _rounded_multiples(first: int, stop: int, factor: float) -> Array:
    """Return the nearest whole number to `factor` times each number from `first` up to `stop`."""
    whole = round(factor)
    if whole and stop * abs(factor - whole) < 0.25:  # The fraction never adds up to a tick.
        return np.arange(first * whole, stop * whole, whole, dtype=np.int64)
    multiples = np.empty(max(stop - first, 0), np.int64)
    for start in range(first, stop, _BLOCK_SAMPLES):
        block = np.arange(start, min(start + _BLOCK_SAMPLES, stop), dtype=float)
        block *= factor
        multiples[start - first :][: len(block)] = np.rint(block, out=block)
    return multiples


# Held values


def hold_step(series: Series, reading: Reading) -> float:
    """Choose the time between held samples, in seconds or in the times' own units."""
    if series.times is None:
        raise ShapegrepError("`hold` needs the time of each change: name their column with `time`")
    if reading.period is not None:
        return reading.period / (series.time_unit or 1)

    steps = steps_of(series.times) * tick_size(series.times)
    steps = steps[steps > 0]
    if not len(steps):
        return np.inf
    short_step = np.quantile(steps, 0.1)
    most_samples = max(_MAX_HELD_SAMPLES, 4 * len(series))
    step = max(short_step / _HELD_PER_SHORT_STEP, steps.sum() / most_samples)
    if series.has_clock and step >= 1:
        return max(seconds for seconds in _ROUND_SECONDS if seconds <= step)
    return _rounded_down(step)


def _rounded_down(number: float) -> float:
    """Round a positive number down to 1, 2 or 5 times a power of ten."""
    power_of_ten = 10 ** np.floor(np.log10(number))
    for factor in (5, 2):
        if power_of_ten * factor <= number:
            return float(power_of_ten * factor)
    return float(power_of_ten)


def held(series: Series, step: float) -> Series:
    """Repeat each sample at every `step` until the next one. The copies keep its row number."""
    assert series.times is not None
    if len(series) < 2:
        return series
    times = with_finer_ticks(series.times)
    ticks_per_step = step / tick_size(times)
    if times.dtype.kind != "f":
        ticks_per_step = max(ticks_per_step, 1)

    steps_to_next = np.rint(steps_of(times) / ticks_per_step)
    # Every sample appears at least once, and the last appears just once.
    copy_counts = np.append(np.maximum(steps_to_next, 1), 1)
    byte_count = copy_counts.sum() * series.columns.shape[1] * _BYTES_PER_HELD_VALUE
    check_fits("holding each value", byte_count, "give a longer `step`")

    originals = np.repeat(np.arange(len(series)), copy_counts.astype(np.int64))
    first_copies = copy_counts.cumsum() - copy_counts
    steps_since_original = np.arange(len(originals)) - first_copies[originals]
    held_times = advanced(times[originals], steps_since_original * ticks_per_step)
    return replace(series.take(originals), times=held_times, notes=series.notes)
