"""Parses dates as people write them, with or without a time of day.

Each text is split into its date and its time of day. The dates are brought to one spelling, and
read in every possible order of day, month and year. The order that fits the whole column wins.
The patterns are in Polars' syntax.
"""

from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..options import Reading
from ..tables.cells import MONTH, MONTHS, WEEKDAY
from .time_texts import first_unread_row, parse_distinct, unreadable_time_error
from .times_of_day import as_durations, parse_times_of_day, utc_offsets

# These replacements, made in this order, leave a date, then a space, then a time with colons.
_STAMP_REWRITES = {
    WEEKDAY: "",
    # This rewrites 20240307T1830 and 20240307_183000.
    r"^(\d{8})[Tt _-]?(\d\d)(\d\d)(\d\d)?([^\d:]|$)": "$1 $2:$3:$4$5",
    # This rewrites a date with a bare hour, like 2024030718 or 2024-03-07 18.
    r"^(\d{8}|\d{4}-\d\d-\d\d)[Tt _-]?(\d\d)$": "$1 $2:00",
    # This rewrites Mar 7 18:30:00 2024, in which Unix puts the year last.
    r"^(\pL+ +\d\d?) (\d\d:.+) (\d{4})$": "$1 $3 $2",
    # This replaces the T of ISO 8601.
    r"(\d)[Tt](\d)": "$1 $2",
    # This removes the colon that is left over if a time of bare digits had no seconds.
    r":(\D|$)": "$1",
}
# This matches the time of day in a stamp, with what leads to it and whatever follows.
_TIME_OF_DAY_AT_END = r"""(?ix)
    [_\ ]
    \d\d? (?: [:.]\d\d | \ ?[ap]m )    # The hour comes with minutes, or with am or pm.
    .* $
"""

# This matches the "th" of "7th", or the "at" that led to a time of day.
_FILLER_WORD = r"(\d)(st|nd|rd|th)\b|,? at$"
# These stand between the fields of a date, also in Chinese and Japanese.
_DATE_SEPARATORS = r"[-/., 年月日]+"
# A month's name becomes a code like m03, which cannot be taken for a day. A quarter becomes the
# code of its first month.
_MONTH_CODES = {name: f"m{number:02}" for number, name in enumerate(MONTHS, 1)}
_QUARTER_CODES = {"q1": "m01", "q2": "m04", "q3": "m07", "q4": "m10"}

# Each replacement turns a date with dashes and month codes into year-month-day.
_SPELLINGS = {
    r"^(\d{4})-(\d\d?)-(\d\d?)$": "$1-$2-$3",  # 2024-03-07
    r"^(\d{4})(\d\d)(\d\d)$": "$1-$2-$3",  # 20240307
    r"^(\d{4})-?m?(\d\d?)$": "$1-$2-1",  # 2024-03, 2024 Mar, 2024Q1
    r"^(\d{4})-m(\d+)-(\d\d?)$": "$1-$2-$3",  # 2024 Mar 7
    r"^(\d\d?)-?m(\d\d)-?(\d{4}|\d\d)$": "$3-$2-$1",  # 7 Mar 2024, 07MAR24
    r"^m(\d+)-(\d\d?)-(\d{4}|\d\d)$": "$3-$1-$2",  # March 7, 2024
    r"^m(\d+)-(\d{4}|\d\d)$": "$2-$1-1",  # Mar 2024
    r"^(\d\d?)-(\d{4})$": "$2-$1-1",  # 03/2024
}
# A date like 07/03/24 has one further spelling for each order of its fields.
_SPELLINGS_BY_ORDER = {
    "day first": {r"^(\d\d?)-(\d\d?)-(\d{4}|\d\d)$": "$3-$2-$1"},
    "month first": {r"^(\d\d?)-(\d\d?)-(\d{4}|\d\d)$": "$3-$1-$2"},
    "year first": {r"^(\d\d)-(\d\d)-(\d\d)$": "$1-$2-$3"},
}
# A year of two digits lies at most this many years ahead of today.
_FUTURE_YEARS = 20


class ParsedDates(NamedTuple):
    local_times: Array
    offset_minutes: Array | None  # It is None unless the texts give their offsets from UTC.
    notes: list[str]


def parse_dates(texts: pl.Series, reading: Reading) -> ParsedDates:
    """Parse a column of dates, with or without times of day. Nulls become NaT."""
    date_texts, clock_texts = _split_off_times_of_day(texts)
    times_of_day = parse_times_of_day(clock_texts, texts) if clock_texts.count() else None

    candidates = _dates_by_order(date_texts, texts, reading.day_first)
    if times_of_day is not None:
        since_midnight = as_durations(times_of_day.nanoseconds.fill_null(0))
        candidates = {
            order: _add_times_of_day(dates, since_midnight, texts.name)
            for order, dates in candidates.items()
        }
    order, notes = _likeliest_order(candidates, texts)

    if times_of_day is None:
        return ParsedDates(candidates[order], None, notes)
    offsets, zone_notes = utc_offsets(times_of_day, texts, reading.timezone is not None)
    return ParsedDates(candidates[order], offsets, notes + zone_notes)


def _split_off_times_of_day(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the date of each text, and its time of day or null."""
    stamps = texts.str.replace_many(["\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"], [" ", " "])
    for pattern, replacement in _STAMP_REWRITES.items():
        stamps = stamps.str.replace(pattern, replacement)
    dates = stamps.str.replace(_TIME_OF_DAY_AT_END, "")
    # The first character of the match is the separator between the date and the time.
    times_of_day = stamps.str.extract(_TIME_OF_DAY_AT_END, 0).str.slice(1)
    return dates, times_of_day


def _dates_by_order(
    date_texts: pl.Series, whole_texts: pl.Series, day_first: bool | None
) -> dict[str, Array]:
    """Read the dates in each order that fits all rows. Of orders that agree, the first is kept."""
    if day_first is None:
        orders = list(_SPELLINGS_BY_ORDER)
    else:
        orders = ["day first" if day_first else "month first"]
    readings = parse_distinct(date_texts, lambda distinct: _read_in_orders(distinct, orders))

    fitting: dict[str, pl.Series] = {}
    unread_rows = []
    for order in orders:
        dates = readings[order]
        unread_row = first_unread_row(whole_texts, dates)
        if unread_row is not None:
            unread_rows.append(unread_row)
        elif not any(dates.equals(earlier) for earlier in fitting.values()):
            fitting[order] = dates
    if not fitting:
        # The order that gets furthest is probably the right one, so its failure is reported.
        raise unreadable_time_error(whole_texts, max(unread_rows))
    return {order: dates.to_numpy() for order, dates in fitting.items()}


def _read_in_orders(texts: pl.Series, orders: list[str]) -> pl.DataFrame:
    """Return a column of dates for each order, with nulls for the texts that do not fit it."""
    dashed = _with_dashes_and_month_codes(texts)
    return pl.DataFrame(
        {
            order: _read_spellings(dashed, _SPELLINGS | _SPELLINGS_BY_ORDER[order])
            for order in orders
        }
    )


def _with_dashes_and_month_codes(texts: pl.Series) -> pl.Series:
    """Rewrite a date like "March 7th, 2024" as "m03-7-2024"."""
    rewritten = (
        pl.col("text")
        .str.to_lowercase()
        .str.replace(_FILLER_WORD, "$1")
        .str.replace(rf"({MONTH})[a-z]*", "$1")
        .str.replace_many(_MONTH_CODES | _QUARTER_CODES)
        .str.replace_all(_DATE_SEPARATORS, "-")
        .str.strip_chars("-")
    )
    return texts.to_frame("text").select(rewritten).to_series()


def _read_spellings(texts: pl.Series, spellings: dict[str, str]) -> pl.Series:
    """Read each text by the first spelling that matches it."""
    text = pl.col("text")
    attempts = [
        pl.when(text.str.contains(pattern)).then(text.str.replace(pattern, replacement))
        for pattern, replacement in spellings.items()
    ]
    year_month_day = texts.to_frame("text").select(pl.coalesce(attempts)).to_series()

    short_years = year_month_day.str.extract(r"^(\d\d)-").cast(pl.Int64)
    if short_years.count():
        with_full_years = _with_century(short_years).cast(pl.String) + year_month_day.str.slice(2)
        year_month_day = with_full_years.zip_with(short_years.is_not_null(), year_month_day)
    return year_month_day.str.to_date("%Y-%m-%d", strict=False)


def _with_century(short_years: pl.Series) -> pl.Series:
    """Complete years of two digits so that they stay together, and do not lie far ahead."""
    used = short_years.drop_nulls().unique().sort().to_numpy()
    # On a dial of 100 years, the data's last year is the one before the widest gap.
    gaps = np.diff(used, append=used[0] + 100)
    last_short_year = int(used[gaps.argmax()])
    latest_allowed = date.today().year + _FUTURE_YEARS
    last_year = latest_allowed - (latest_allowed - last_short_year) % 100
    years_before_last = (last_short_year - short_years) % 100
    return last_year - years_before_last


def _add_times_of_day(dates: Array, since_midnight: Array, column_name: str) -> Array:
    if since_midnight.dtype == "m8[ns]":
        # In 64 bits, nanoseconds reach only a little further than this from 1970.
        reach = np.timedelta64(106_000, "D")
        if (np.abs(dates - np.datetime64("1970")) > reach).any():
            raise ShapegrepError(
                f"the nanoseconds of {quoted(column_name)} can be kept only from 1680 to 2260"
            )
    return np.asarray(dates + since_midnight)


def _likeliest_order(candidates: dict[str, Array], texts: pl.Series) -> tuple[str, list[str]]:
    """Choose the order that keeps the column sorted and evenly spaced, and give any notes.

    Raises unless it is clearly more even than the next best.
    """
    if len(candidates) == 1:
        return next(iter(candidates)), []
    ticks = {order: times[~np.isnat(times)].astype(np.int64) for order, times in candidates.items()}
    plausible = [order for order in candidates if _is_sorted(ticks[order])]
    if not plausible:
        plausible = list(candidates)

    unevenness = {order: _unevenness(ticks[order]) for order in plausible}
    best, *others = sorted(plausible, key=lambda order: unevenness[order])
    if others and unevenness[others[0]] < 1.5 * unevenness[best]:
        advice = "settle it with `day_first`"
        if "year first" in plausible:
            advice += "; if the year comes first, give `time_format`"
        raise ShapegrepError(
            f"dates like {quoted(texts.drop_nulls()[-1])} in column {quoted(texts.name)} fit "
            f"either order of day and month: {advice}"
        )
    return best, [f"read the dates {best}, which keeps them even; `day_first` settles it"]


def _is_sorted(ticks: Array) -> bool:
    """Tell whether the times are in order, either oldest or newest first."""
    steps = np.diff(ticks)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _unevenness(ticks: Array) -> float:
    """Divide the mean gap between distinct times by the median gap. Even times give 1."""
    gaps = np.diff(np.unique(ticks))
    return float(gaps.mean() / np.median(gaps)) if len(gaps) else 1.0
