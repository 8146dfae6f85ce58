"""Reads times that are written as numbers.

They may count from 1970 (Unix time), be calendar digits like 20240307, or be a spreadsheet's day
numbers. Any other numbers stay numbers.

The unit of Unix time is handled as a power of 1000: 0 for seconds, 1 for milliseconds, 2 for
microseconds and 3 for nanoseconds. That is also its index in `TIME_UNITS`.
"""

from datetime import tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..options import TIME_UNITS, Reading
from ..tables.names import stamp_format, words_of
from ..tables.table import HEAD_ROWS, as_array, with_whole_numbers
from .dates import parse_dates
from .time_texts import first_filled

# Numbers are taken for Unix time within this range of seconds, which runs from 1973 to 2103.
_UNIX_SECONDS = (1e8, 4.2e9)
# Numbers may be a spreadsheet's days within this range, which runs from 1927 to 2119.
_SPREADSHEET_DAYS = (10_000, 80_000)
# This is a spreadsheet's number for the first day of 1970.
_SPREADSHEET_1970 = 25_569.0

# These patterns, in Polars' syntax, match digits like 202403, 20240307 and 20240307183000.
_YEAR_AND_MONTH = r"(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])"
_DAY_AND_ANY_TIME = r"(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){0,2})?"
_CALENDAR_DIGITS = rf"^{_YEAR_AND_MONTH}{_DAY_AND_ANY_TIME}$"
_CALENDAR_DIGITS_OR_MONTH = rf"^{_YEAR_AND_MONTH}({_DAY_AND_ANY_TIME})?$"
# Ten digits in this range are more likely Unix time than a date and an hour before 1890.
_MORE_LIKELY_UNIX = (10**9, 1_890_000_000)


class TimeAxis(NamedTuple):
    """The times of a table's rows.

    Attributes:
        times: Dates (in UTC, if there is a zone), durations or numbers. NaT and NaN are missing.
        zone: The zone in which dates are reported, if they have one.
        notes: What was assumed in reading them.
        unit: For plain numbers, the seconds in each, if the column's name tells.
    """

    times: Array
    zone: tzinfo | None
    notes: list[str]
    unit: float | None = None


def stand_for_dates(numbers: pl.Series) -> bool:
    """Tell whether the numbers are Unix time, calendar digits, or a spreadsheet's days."""
    values = _without_stray_times(numbers).drop_nulls().to_numpy()
    if not len(values):
        return False
    return (
        are_calendar_digits(numbers)
        or stamp_format(numbers.name) is not None
        or _unix_powers(values) is not None
        or _are_spreadsheet_days(values, numbers.name)
    )


def from_numbers(numbers: pl.Series, reading: Reading) -> TimeAxis:
    """Read a numeric column as `time_format` says, or else as its values and its name suggest."""
    if numbers.dtype.is_float():
        numbers = numbers.fill_nan(None)
    time_format = reading.time_format
    if time_format == "number" or not numbers.count():
        return TimeAxis(as_array(numbers), None, [])
    if time_format is None:
        return _from_numbers_by_guess(numbers, reading)

    values = as_array(numbers.drop_nulls())
    if time_format in TIME_UNITS:
        return _from_unix_time(numbers, values, np.array([TIME_UNITS.index(time_format)]))
    if time_format == "excel":
        return _from_spreadsheet_days(numbers, values, notes=[])
    return _as_plain_numbers(numbers, values)


def _from_numbers_by_guess(numbers: pl.Series, reading: Reading) -> TimeAxis:
    if are_calendar_digits(numbers):
        digits = with_whole_numbers(numbers).cast(pl.String)
        return TimeAxis(parse_dates(digits, reading).local_times, None, [])

    values = as_array(numbers.drop_nulls())
    powers = _unix_powers(values)
    if powers is not None:
        return _from_unix_time(numbers, values, powers)
    without_strays = _without_stray_times(numbers)
    if without_strays is not numbers:
        return from_numbers(without_strays, reading)

    if _are_spreadsheet_days(values, numbers.name):
        note = f"read {quoted(numbers.name)} as a spreadsheet's day numbers"
        return _from_spreadsheet_days(numbers, values, [note])
    return _as_plain_numbers(numbers, values)


def _as_plain_numbers(numbers: pl.Series, values: Array) -> TimeAxis:
    """Leave the numbers as they are. The `values` are those of them that are not null."""
    notes = []
    if _are_in_spreadsheet_range(values):
        name = quoted(numbers.name)
        notes.append(f"{name} stays numbers; if they are dates, give `time_format` excel")
    return TimeAxis(as_array(numbers) if numbers.has_nulls() else values, None, notes)


def _with_missing_rows(times: Array, numbers: pl.Series) -> Array:
    """Put NaT among the times wherever the column that they came from is null."""
    if not numbers.has_nulls():
        return times
    all_rows = np.full(len(numbers), np.datetime64("NaT"), times.dtype)
    all_rows[numbers.is_not_null().to_numpy()] = times
    return all_rows


def _is_date_name(name: str) -> bool:
    return not {"date", "datetime", "month"}.isdisjoint(words_of(name))


# Calendar digits


def are_calendar_digits(numbers: pl.Series) -> bool:
    """Tell whether the numbers are like 20240307, with or without the hour, minute and second.

    Under a name like "date" or "month", 202403 will do.
    """
    pattern = _CALENDAR_DIGITS_OR_MONTH if _is_date_name(numbers.name) else _CALENDAR_DIGITS
    # The first cells go first, since they cheaply rule out most columns.
    return _all_have_digits(first_filled(numbers), pattern) and _all_have_digits(numbers, pattern)


def _all_have_digits(numbers: pl.Series, pattern: str) -> bool:
    integers = with_whole_numbers(numbers)
    return (
        integers.dtype.is_integer()
        and integers.cast(pl.String).str.contains(pattern).all()
        and not integers.is_between(*_MORE_LIKELY_UNIX).any()
    )


# A spreadsheet's days


def _are_spreadsheet_days(values: Array, column_name: str) -> bool:
    return _is_date_name(column_name) and _are_in_spreadsheet_range(values)


def _are_in_spreadsheet_range(values: Array) -> bool:
    low, high = _SPREADSHEET_DAYS
    # The first value cheaply rules out most columns.
    return bool(low < values[0] < high and low < values.min() <= values.max() < high)


def _from_spreadsheet_days(numbers: pl.Series, values: Array, notes: list[str]) -> TimeAxis:
    """Read the numbers as days. The `values` are those of them that are not null."""
    milliseconds = np.round((values - _SPREADSHEET_1970) * 86_400_000.0)
    times = _as_datetimes(milliseconds, np.array([TIME_UNITS.index("ms")]), numbers.name)
    return TimeAxis(_with_missing_rows(times, numbers), None, notes)


# Unix time


def _unix_powers(values: Array) -> Array | None:
    """Find the unit of Unix times: one power for all the values, or one for each if units mix.

    Returns None if the values are not all Unix times.
    """
    extremes = np.array([values.min(), values.max()], float)
    powers = _power_of_each(extremes)
    if powers is None:
        return None
    if powers[0] == powers[1]:
        return powers[:1]
    return _power_of_each(values)


def _power_of_each(values: Array) -> Array | None:
    """Find the unit that puts each value in the range of Unix time. Gives None if any has none."""
    earliest, latest = _UNIX_SECONDS
    powers = np.searchsorted(latest * 1000.0 ** np.arange(3), values)
    is_plausible = (earliest <= values / 1000.0**powers) & (values <= latest * 1e9)
    return powers if is_plausible.all() else None


def _without_stray_times(numbers: pl.Series) -> pl.Series:
    """Blank the few Unix times that lie far from the others, like the 0 of an unset clock.

    If there are none, or the numbers are not Unix times, the very same series is returned.
    """
    head = numbers.head(HEAD_ROWS).drop_nulls().to_numpy()
    if len(head) <= 4:
        return numbers
    usual_range = np.quantile(head, [0.2, 0.8], method="nearest")
    if _unix_powers(usual_range) is None:
        return numbers
    low, high = usual_range
    grows_like_a_counter = high > 1.1 * low
    if grows_like_a_counter:
        return numbers

    is_near = numbers.is_between(0.5 * float(low), 2.0 * float(high))
    is_stray = ~is_near.fill_null(True)
    if 0 < is_stray.sum() < 0.2 * numbers.count():
        return numbers.set(is_stray, None)
    return numbers


def _from_unix_time(numbers: pl.Series, values: Array, powers: Array) -> TimeAxis:
    """Read the numbers as Unix time. The `values` are those of them that are not null."""
    times = _as_datetimes(values, powers, numbers.name)
    return TimeAxis(_with_missing_rows(times, numbers), ZoneInfo("UTC"), [])


def _as_datetimes(values: Array, powers: Array, column_name: str) -> Array:
    """Convert Unix times to dates in the finest of their units, or in microseconds for floats."""
    finest_power = int(powers.max())
    # The limits are about 6,000 years from 1970, and about the range of a 64-bit integer.
    limit = min(2e11 * 1000.0**finest_power, 9e18)
    if max(-float(values.min()), float(values.max())) > limit:
        raise ShapegrepError(f"column {quoted(column_name)} is too large for that `time_format`")

    are_floats = values.dtype.kind == "f"
    tick_power = max(finest_power, TIME_UNITS.index("us")) if are_floats else finest_power
    scale = 1000 ** (tick_power - powers)
    if are_floats:
        with np.errstate(invalid="ignore"):
            ticks = np.round(values.astype(float) * scale).astype(np.int64)
    elif values.dtype == np.int64 and (scale == 1).all():
        ticks = values
    else:
        ticks = values.astype(np.int64) * scale
    return np.asarray(ticks.view(f"M8[{TIME_UNITS[tick_power]}]"))
