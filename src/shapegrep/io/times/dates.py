"""Dates and clock times as people write them. Each distinct one is parsed once."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..options import Reading
from ..tables.cells import MONTH, MONTHS, WEEKDAY, tidied
from .zones import SHARED_ZONE_NAMES, ZONE_MINUTES

_CLOCK_AT_END = r"(?i)(?:\dT|[_ ])\d\d?(?:[:.]\d\d| ?[ap]m).*$"
_CLOCK = (
    r"(?i)^(?<hour>\d{1,6})(?:[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,:](?<fraction>\d+))?)?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<zone>[a-z]{1,5})? ?"
    r"(?:(?<sign>[-+])(?<hours>\d\d?):?(?<minutes>\d\d)?)?(?: ?[\[(a-z].*)?$"
)
_NUMBERED = r"(\d\d?)-(\d\d?)"
_SPELLINGS = {  # Each as year-month-day, once separators are dashes and months are letters.
    rf"^(\d{{4}})-{_NUMBERED}$": "$1-$2-$3",
    r"^(\d{4})(\d\d)(\d\d)$": "$1-$2-$3",
    r"^(\d{4})-?m?(\d\d?)$": "$1-$2-1",
    r"^(\d{4})-m(\d+)-(\d\d?)$": "$1-$2-$3",
    r"^(\d\d?)-?m(\d\d)-?(\d{4}|\d\d)$": "$3-$2-$1",
    r"^m(\d+)-(\d\d?)-(\d{4}|\d\d)$": "$3-$1-$2",
    r"^m(\d+)-(\d{4}|\d\d)$": "$2-$1-1",
    r"^(\d\d?)-(\d{4})$": "$2-$1-1",
}
_ORDERS = {
    "day first": {rf"^{_NUMBERED}-(\d{{4}}|\d\d)$": "$3-$2-$1"},
    "month first": {rf"^{_NUMBERED}-(\d{{4}}|\d\d)$": "$3-$1-$2"},
    "year first": {r"^(\d\d)-(\d\d)-(\d\d)$": "$1-$2-$3"},
}
_MONTHS = {name: f"m{i:02}" for i, name in enumerate(MONTHS, 1)}
_QUARTERS = {f"q{i + 1}": f"m{3 * i + 1:02}" for i in range(4)}
_FUTURE_YEARS = 20
_DAY = np.timedelta64(1, "D")


class Parsed(NamedTuple):
    times: Array  # As the clock read.
    offsets: Array | None  # In minutes, if they are written.
    notes: list[str]


def parse_dates(texts: pl.Series, reading: Reading) -> Parsed:
    """Dates, with or without a time of day. Nulls become NaT."""
    spaced = texts.str.replace_many(["\xa0", "\u202f"], [" ", " "])  # Spaces that do not break.
    spaced = spaced.str.replace(WEEKDAY, "").str.replace(
        r"^(\d{8})[T _-]?(\d\d)(\d\d)(\d\d)?([^\d:]|$)", "$1 $2:$3:$4$5"
    )
    spaced = spaced.str.replace(r"^(\d{8}|\d{4}-\d\d-\d\d)[T _-]?(\d\d)$", "$1 $2:00")
    spaced = spaced.str.replace(r"^(\pL+ +\d\d?) (\d\d:.+) (\d{4})$", "$1 $3 $2")  # As in Unix.
    spaced = spaced.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r":(\D|$)", "$1")
    days = spaced.str.replace(_CLOCK_AT_END, "")
    clocks = spaced.str.extract(_CLOCK_AT_END, 0).str.slice(1)
    clock = _clock_parts(clocks, texts) if clocks.count() else None
    orders = {True: ["day first"], False: ["month first"], None: list(_ORDERS)}[reading.day_first]
    readings = _once_each(days, lambda distinct: _dates(distinct, orders))

    given = texts.is_not_null()
    unread = {
        order: (given & dates.is_null()).arg_true() for order, dates in readings.to_dict().items()
    }
    if all(len(rows) for rows in unread.values()):
        raise unreadable(texts, max(unread.values(), key=lambda rows: rows[0])[0])
    options: dict[str, Array] = {}
    for order in orders:
        if not len(unread[order]) and not any(readings[order].equals(readings[o]) for o in options):
            options[order] = _with_clock(readings[order].to_numpy(), clock, texts.name)
    order, notes = _likeliest(options, texts)
    offsets, more = (None, []) if clock is None else _offsets(clock, texts, reading)
    notes += more
    return Parsed(options[order], offsets, notes)


def _offsets(
    clock: pl.DataFrame, texts: pl.Series, reading: Reading
) -> tuple[Array | None, list[str]]:
    """Each time's offset in minutes, as written or as its zone's name tells; and notes."""
    offsets, zones = clock["offset"], clock["zone"].str.to_uppercase()
    names = set(zones.filter(offsets.is_null()).drop_nulls().unique())
    unknown, unsure = sorted(names - set(ZONE_MINUTES)), sorted(names & SHARED_ZONE_NAMES)
    is_one = zones.drop_nulls().n_unique() == 1
    if (unknown or unsure) and reading.timezone is not None:
        return None, []
    if is_one and (unknown or unsure == ["IST"]):  # One offset for all changes no shape.
        return None, [f"ignored the zone {quoted(min(names))}; `timezone` names one"]
    if unknown:
        raise ShapegrepError(
            f"the time column {quoted(texts.name)} changes its zone, and {quoted(unknown[0])} is "
            "unknown: give `timezone`, like America/Santiago"
        )
    offsets = (
        offsets.fill_null(zones.replace_strict(ZONE_MINUTES, default=None)) if names else offsets
    )
    if not offsets.count():
        return None, []
    if len(bare := (texts.is_not_null() & offsets.is_null()).arg_true()):
        raise ShapegrepError(
            f"row {bare[0]} of the time column {quoted(texts.name)}, {quoted(texts[bare[0]])}, "
            "has no offset from UTC, though others do: give all of them one, or none"
        )
    notes = [
        f"took {name} as UTC{ZONE_MINUTES[name] / 60:+g}; `timezone` names another"
        for name in unsure
    ]
    return offsets.fill_null(0).to_numpy(), notes * is_one


def parse_clocks(texts: pl.Series) -> Parsed:
    """Times of day, or a timer's readings, as the time since midnight or zero."""
    leads = texts.str.extract(r"^(\d\d?):\d\d$").cast(pl.Int64)
    # 12:34.5 is minutes and seconds, and so is 12:34 on a dial that wraps after 59.
    are_minutes = ((leads.shift() == 59) & (leads == 0)).any()
    form = r"^(\d{1,6}):(\d\d(?:[.,]\d+)%s)$" % ("?" * bool(are_minutes))
    times = _since_midnight(_clock_parts(texts.str.replace(form, "0:00:$2"), texts))
    minutes = texts.str.extract(form).cast(pl.Int64).fill_null(0).to_numpy()
    return Parsed(times + minutes.astype("m8[m]"), None, [])


def unreadable(texts: pl.Series, row: int) -> ShapegrepError:
    return ShapegrepError(
        f"row {row} of the time column {quoted(texts.name)} is {quoted(texts[row])}: "
        "correct it, or give the column's form with `time_format`"
    )


def _once_each(texts: pl.Series, parse: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    distinct = texts.unique().alias("text")
    table = parse(tidied(distinct)).with_columns(distinct)
    return (
        texts.to_frame("text")
        .join(table, on="text", how="left", maintain_order="left")
        .drop("text")
    )


def _clock_parts(clocks: pl.Series, texts: pl.Series) -> pl.DataFrame:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    hour, half, zone = (
        pl.col("hour").cast(pl.Int64, strict=False),
        pl.col("half").str.to_lowercase(),
        pl.col("zone"),
    )
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p"))
    seconds = 3600 * hour + 60 * part("minute") + part("second")
    fraction = (
        pl.col("fraction").str.pad_end(9, "0").str.head(9).cast(pl.Int64, strict=False).fill_null(0)
    )
    offset = (60 * part("hours") + part("minutes")) * pl.col("sign").replace_strict(
        {"+": 1, "-": -1}, default=None
    )
    fields = {
        "nanoseconds": pl.when((part("minute") < 60) & (part("second") <= 60)).then(
            seconds * 10**9 + fraction
        ),
        "offset": pl.coalesce(offset, pl.when(zone.str.contains("(?i)^(z|utc|gmt)$")).then(0)),
        "zone": zone,
    }
    clock = _once_each(
        clocks, lambda c: c.str.extract_groups(_CLOCK).struct.unnest().select(**fields)
    )
    if len(unread := (clocks.is_not_null() & clock["nanoseconds"].is_null()).arg_true()):
        raise unreadable(texts, unread[0])
    return clock


def _since_midnight(clock: pl.DataFrame) -> Array:
    times = clock["nanoseconds"].cast(pl.Duration("ns")).to_numpy()
    return np.array(times, "m8[ns]" if (clock["nanoseconds"] % 1000 > 0).any() else "m8[us]")


def _with_clock(days: Array, clock: pl.DataFrame | None, name: str) -> Array:
    if clock is None:
        return days
    times = _since_midnight(clock.with_columns(pl.col("nanoseconds").fill_null(0)))
    if times.dtype == "m8[ns]" and (np.abs(days - np.datetime64("1970")) > 106_000 * _DAY).any():
        raise ShapegrepError(
            f"the nanoseconds of {quoted(name)} can be kept only from 1680 to 2260"
        )
    return np.asarray(days + times)


def _dates(texts: pl.Series, orders: list[str]) -> pl.DataFrame:
    """A column for each order of day and month."""
    text = pl.col("text").str.to_lowercase().str.replace(r"(\d)(st|nd|rd|th)\b|,? at$", "$1")
    text = text.str.replace(rf"({MONTH})[a-z]*", "$1")
    text = text.str.replace_many(_MONTHS | _QUARTERS).str.replace_all(r"[-/., 年月日]+", "-")
    plain = texts.to_frame("text").select(text.str.strip_chars("-")).to_series()
    return pl.DataFrame({order: _rewritten(plain, _SPELLINGS | _ORDERS[order]) for order in orders})


def _rewritten(texts: pl.Series, spellings: dict[str, str]) -> pl.Series:
    text = pl.col("text")
    forms = (
        pl.when(text.str.contains(old)).then(text.str.replace(old, new))
        for old, new in spellings.items()
    )
    dates = texts.to_frame().select(pl.coalesce(forms)).to_series()
    short = dates.str.extract(r"^(\d\d)-").cast(pl.Int64)
    if short.count():
        full = _with_century(short).cast(pl.String) + dates.str.slice(2)
        dates = full.zip_with(short.is_not_null(), dates)
    return dates.str.to_date("%Y-%m-%d", strict=False)


def _with_century(years: pl.Series) -> pl.Series:
    """Two-digit years in the century that keeps them together and not far ahead."""
    used = years.drop_nulls().unique().sort().to_numpy()
    last = int(used[np.diff(used, append=used[0] + 100).argmax()])
    latest = date.today().year + _FUTURE_YEARS
    return latest - (latest - last) % 100 - (last - years) % 100


def _likeliest(options: dict[str, Array], texts: pl.Series) -> tuple[str, list[str]]:
    """The order that keeps the column sorted and evenly spaced."""
    if len(options) == 1:
        return next(iter(options)), []
    ticks = {order: times[~np.isnat(times)].astype(np.int64) for order, times in options.items()}
    steps = {order: np.diff(known) for order, known in ticks.items()}
    kept = [o for o in options if (steps[o] >= 0).all() or (steps[o] <= 0).all()] or list(options)

    def unevenness(order: str) -> float:
        gaps = np.diff(np.unique(ticks[order]))
        return float(gaps.mean() / np.median(gaps)) if len(gaps) else 1.0

    best, *others = sorted(kept, key=unevenness)
    if others and unevenness(others[0]) < 1.5 * unevenness(best):
        year_first = "; if the year comes first, give `time_format`" if "year first" in kept else ""
        raise ShapegrepError(
            f"dates like {quoted(texts.drop_nulls()[-1])} in column {quoted(texts.name)} fit "
            f"either order of day and month: settle it with `day_first`{year_first}"
        )
    return best, [f"read the dates {best}, which keeps them even; `day_first` settles it"]
