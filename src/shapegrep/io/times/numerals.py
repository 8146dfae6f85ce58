"""Times written as numbers: since 1970, as calendar digits, or as a spreadsheet's days."""

from datetime import tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..options import TIME_UNITS, Reading
from ..tables.names import stamp_format, words_of
from ..tables.table import as_array, with_whole_numbers
from .dates import parse_dates

_EPOCH_SECONDS = (1e8, 4.2e9)  # From 1973 to 2103.
_EXCEL_DAYS = (10_000, 80_000)  # From 1927 to 2119.
_EXCEL_1970 = 25_569.0
_CALENDAR_DIGITS = (
    r"^(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){0,2})?)"
)
_HOUR_STAMPS = (1_890_000_000, 10**10)  # Smaller ones are more likely seconds since 1970.


class TimeAxis(NamedTuple):
    times: Array
    zone: tzinfo | None
    notes: list[str]
    unit: float | None = None  # The seconds in each, if they are numbers and their name tells.


def stand_for_dates(numbers: pl.Series) -> bool:
    """Whether they count from 1970, are digits like 20240307, or are a spreadsheet's days."""
    values = _without_stray_epochs(numbers).drop_nulls().to_numpy()
    return bool(len(values)) and (
        are_calendar_digits(numbers)
        or stamp_format(numbers.name) is not None
        or _epoch_powers(values) is not None
        or (_is_named_date(numbers) and _fit_a_spreadsheet(values))
    )


def _is_named_date(numbers: pl.Series) -> bool:
    return not {"date", "datetime", "month"}.isdisjoint(words_of(numbers.name))


def _fit_a_spreadsheet(values: Array) -> bool:
    low, high = _EXCEL_DAYS
    return bool(low < values[0] < high and low < values.min() <= values.max() < high)


def are_calendar_digits(numbers: pl.Series) -> bool:
    """Whether they are like 20240307, with or without the hour, the minute and the second."""
    form, (low, high) = _CALENDAR_DIGITS + ("?$" if _is_named_date(numbers) else "$"), _HOUR_STAMPS
    return all(
        some.dtype.is_integer()
        and some.cast(pl.String).str.contains(form).all()
        and not some.is_between(high // 10, low).any()
        for some in map(with_whole_numbers, (numbers.drop_nulls().head(1000), numbers))
    )


def _epoch_powers(values: Array) -> Array | None:
    """0 for seconds, 1 for milliseconds and so on: one for all the values, or one for each."""
    low, high = _EPOCH_SECONDS
    ends = np.array([values.min(), values.max()], float)
    for some in (ends, values):
        powers = np.searchsorted(high * 1000.0 ** np.arange(3), some)
        if not ((low <= some / 1000.0**powers) & (some <= high * 1e9)).all():
            return None
        if powers.min() == powers.max():
            return powers[:1]
    return powers


def _without_stray_epochs(numbers: pl.Series) -> pl.Series:
    """Times since 1970 without the few that lie far off, like the 0 of an unset clock."""
    head = numbers.head(1000).drop_nulls().to_numpy()
    usual = np.quantile(head, [0.2, 0.8], method="nearest") if len(head) > 4 else np.zeros(2)
    if _epoch_powers(usual) is None or usual[1] > 1.1 * usual[0]:  # A counter would grow more.
        return numbers
    strays = ~numbers.is_between(0.5 * float(usual[0]), 2.0 * float(usual[1])).fill_null(True)
    return numbers.set(strays, None) if 0 < strays.sum() < 0.2 * numbers.count() else numbers


def from_numbers(numbers: pl.Series, reading: Reading) -> TimeAxis:
    form = reading.time_format
    numbers = numbers.fill_nan(None) if numbers.dtype.is_float() else numbers
    if form == "number" or not numbers.count():
        return TimeAxis(as_array(numbers), None, [])
    if form is None and are_calendar_digits(numbers):
        return TimeAxis(
            parse_dates(with_whole_numbers(numbers).cast(pl.String), reading).times, None, []
        )
    values = as_array(numbers.drop_nulls())
    zone: tzinfo | None = None
    notes = []
    powers = (
        np.array([TIME_UNITS.index(form)])
        if form in TIME_UNITS
        else None
        if form
        else _epoch_powers(values)
    )
    if powers is not None:
        times, zone = _since_1970(values, powers, numbers.name), ZoneInfo("UTC")
    elif not form and (sound := _without_stray_epochs(numbers)) is not numbers:
        return from_numbers(sound, reading)
    elif form == "excel" or (not form and _is_named_date(numbers) and _fit_a_spreadsheet(values)):
        milliseconds = np.round((values - _EXCEL_1970) * 864e5)
        times = _since_1970(milliseconds, np.array([1]), numbers.name)
        notes = [] if form else [f"read {quoted(numbers.name)} as a spreadsheet's day numbers"]
    else:
        if _fit_a_spreadsheet(values):
            notes = [
                f"{quoted(numbers.name)} stays numbers; if they are dates, give `time_format` excel"
            ]
        return TimeAxis(as_array(numbers) if numbers.has_nulls() else values, None, notes)
    if numbers.has_nulls():
        every = np.full(len(numbers), np.datetime64("NaT"), times.dtype)
        every[numbers.is_not_null().to_numpy()] = times
        times = every
    return TimeAxis(times, zone, notes)


def _since_1970(values: Array, powers: Array, name: str) -> Array:
    finest = int(powers.max()) if values.dtype.kind != "f" else max(int(powers.max()), 2)
    scale = 1000 ** (finest - powers)
    if values.dtype == np.int64 and (scale == 1).all():
        ticks = values
    else:
        with np.errstate(invalid="ignore"):
            ticks = (
                np.round(values.astype(float) * scale)
                if values.dtype.kind == "f"
                else values.astype(np.int64) * scale
            ).astype(np.int64)
    if max(-float(values.min()), float(values.max())) > min(
        2e11 * 1000.0 ** int(powers.max()), 9e18
    ):
        raise ShapegrepError(f"column {quoted(name)} is too large for that `time_format`")
    return ticks.view(f"M8[{TIME_UNITS[finest]}]")
