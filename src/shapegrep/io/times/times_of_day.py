"""Parses times of day like "9:30 pm EST", and timers' readings like "12:34.5".

The patterns are in Polars' syntax.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from .time_texts import first_unread_row, parse_distinct, unreadable_time_error
from .zones import AMBIGUOUS_ZONE_NAMES, ZONE_MINUTES

# This splits a time of day into its fields, of which only the hour is required.
_TIME_OF_DAY = r"""(?ix)
    ^ (?<hour> \d{1,6} )                      # A timer may count many hours.
    (?: [:.] (?<minute> \d\d )
        (?: [:.] (?<second> \d\d )
            (?: [.,:] (?<fraction> \d+ ) )?
        )?
    )?
    \ ? (?: (?<am_or_pm> [ap] ) \.? m \.? )?
    \ ? (?<zone> [a-z]{1,5} )?
    \ ? (?: (?<offset_sign> [-+] ) (?<offset_hours> \d\d? ) :? (?<offset_minutes> \d\d )? )?
    (?: \ ? [\[(a-z] .* )? $                  # A remark like [Europe/Berlin] is ignored.
"""
# These names of a zone mean an offset of 0.
_UTC_NAME = "(?i)^(z|utc|gmt)$"

# Both patterns match minutes and seconds. The first needs a fraction, which hours and minutes lack.
_MINUTES_AND_FRACTIONAL_SECONDS = r"^(\d{1,6}):(\d\d[.,]\d+)$"
_MINUTES_AND_SECONDS = r"^(\d{1,6}):(\d\d(?:[.,]\d+)?)$"


class TimesOfDay(NamedTuple):
    """The parts of a column of times of day. Each is null in the rows that do not give it."""

    nanoseconds: pl.Series  # They are counted from midnight.
    offset_minutes: pl.Series  # They are counted ahead of UTC.
    zone_names: pl.Series


def parse_times_of_day(clocks: pl.Series, whole_texts: pl.Series) -> TimesOfDay:
    """Parse the `clocks`. They were cut from the `whole_texts`, which an error quotes."""
    parts = parse_distinct(clocks, _parts_of)
    unread_row = first_unread_row(clocks, parts["nanoseconds"])
    if unread_row is not None:
        raise unreadable_time_error(whole_texts, unread_row)
    return TimesOfDay(parts["nanoseconds"], parts["offset_minutes"], parts["zone"])


def _parts_of(clocks: pl.Series) -> pl.DataFrame:
    groups = clocks.str.extract_groups(_TIME_OF_DAY).struct.unnest()
    return groups.select("zone", nanoseconds=_nanoseconds(), offset_minutes=_offset_minutes())


def _nanoseconds() -> pl.Expr:
    """Compute the time since midnight from the pattern's groups. An impossible time gives null."""
    hour = pl.col("hour").cast(pl.Int64, strict=False)
    am_or_pm = pl.col("am_or_pm").str.to_lowercase()
    hour_of_24 = (
        pl.when(am_or_pm.is_null())
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (am_or_pm == "p"))
    )
    minute = _integer_or_zero(pl.col("minute"))
    second = _integer_or_zero(pl.col("second"))
    fraction = _integer_or_zero(pl.col("fraction").str.pad_end(9, "0").str.head(9))

    whole_seconds = 3600 * hour_of_24 + 60 * minute + second
    is_possible = (minute < 60) & (second <= 60)  # A leap second is numbered 60.
    return pl.when(is_possible).then(whole_seconds * 10**9 + fraction)


def _offset_minutes() -> pl.Expr:
    """Compute the offset from the pattern's groups, if it is written in digits or as UTC."""
    hours = _integer_or_zero(pl.col("offset_hours"))
    minutes = _integer_or_zero(pl.col("offset_minutes"))
    sign = pl.col("offset_sign").replace_strict({"+": 1, "-": -1}, default=None)
    is_utc = pl.col("zone").str.contains(_UTC_NAME)
    return pl.coalesce((60 * hours + minutes) * sign, pl.when(is_utc).then(0))


def _integer_or_zero(digits: pl.Expr) -> pl.Expr:
    return digits.cast(pl.Int64, strict=False).fill_null(0)


def as_durations(nanoseconds: pl.Series) -> Array:
    """Convert counts of nanoseconds to timedeltas, in microseconds if those lose nothing."""
    durations = nanoseconds.cast(pl.Duration("ns")).to_numpy()
    needs_nanoseconds = (nanoseconds % 1000 > 0).any()
    return np.array(durations, "m8[ns]" if needs_nanoseconds else "m8[us]")


def parse_clock_readings(texts: pl.Series) -> Array:
    """Parse times of day without a date, or a timer's readings, as the time since 0:00."""
    # 12:34.5 is minutes and seconds. So is 12:34, if the first number ever wraps from 59 to 0.
    first_numbers = texts.str.extract(r"^(\d\d?):\d\d$").cast(pl.Int64)
    wraps_like_minutes = ((first_numbers.shift() == 59) & (first_numbers == 0)).any()
    in_minutes = _MINUTES_AND_SECONDS if wraps_like_minutes else _MINUTES_AND_FRACTIONAL_SECONDS

    # A timer's minutes may pass 59, so they are taken out before parsing and added afterwards.
    without_minutes = texts.str.replace(in_minutes, "0:00:$2")
    durations = as_durations(parse_times_of_day(without_minutes, texts).nanoseconds)
    minutes = texts.str.extract(in_minutes).cast(pl.Int64).fill_null(0).to_numpy()
    return np.asarray(durations + minutes.astype("m8[m]"))


def utc_offsets(
    times: TimesOfDay, whole_texts: pl.Series, user_gave_zone: bool
) -> tuple[Array | None, list[str]]:
    """Find each row's offset from UTC, as it is written or as its zone's name tells.

    Returns:
        The offsets in minutes, or None if the times are to be taken as local; and any notes.
    """
    offsets = times.offset_minutes
    zones = times.zone_names.str.to_uppercase()
    names_to_resolve = set(zones.filter(offsets.is_null()).drop_nulls().unique())
    unknown = sorted(names_to_resolve - set(ZONE_MINUTES))
    ambiguous = sorted(names_to_resolve & AMBIGUOUS_ZONE_NAMES)
    has_one_zone = zones.drop_nulls().n_unique() == 1

    if user_gave_zone and (unknown or ambiguous):
        return None, []
    # IST alone may be Irish, Indian or Israeli. One offset for all rows changes no shape anyway.
    if has_one_zone and (unknown or ambiguous == ["IST"]):
        return None, [f"ignored the zone {quoted(min(names_to_resolve))}; `timezone` names one"]
    if unknown:
        raise ShapegrepError(
            f"the time column {quoted(whole_texts.name)} changes its zone, and "
            f"{quoted(unknown[0])} is unknown: give `timezone`, like America/Santiago"
        )

    if names_to_resolve:
        offsets = offsets.fill_null(zones.replace_strict(ZONE_MINUTES, default=None))
    if not offsets.count():
        return None, []
    _check_all_have_offsets(whole_texts, offsets)

    notes = []
    # Where a column has two names, the other one settles what an ambiguous one means.
    if has_one_zone:
        for name in ambiguous:
            notes.append(
                f"took {name} as UTC{ZONE_MINUTES[name] / 60:+g}; `timezone` names another"
            )
    return offsets.fill_null(0).to_numpy(), notes


def _check_all_have_offsets(texts: pl.Series, offsets: pl.Series) -> None:
    row = first_unread_row(texts, offsets)
    if row is not None:
        raise ShapegrepError(
            f"row {row} of the time column {quoted(texts.name)}, {quoted(texts[row])}, "
            "has no offset from UTC, though others do: give all of them one, or none"
        )
