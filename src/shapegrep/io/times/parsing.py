"""One column or several as a time axis."""

import re
from datetime import tzinfo
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..forks import uses_polars
from ..formats.frames import as_column
from ..options import Reading
from ..tables.cells import Hint
from ..tables.names import is_hour_name, stamp_format, unit_in, words_of
from ..tables.numbers import numbers_from_text
from ..tables.table import as_array, as_written
from .dates import parse_clocks, parse_dates, unreadable
from .numerals import TimeAxis, from_numbers
from .zones import as_zone, from_local, is_zone_column, zone_of_offsets

_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"


@uses_polars
def times_from_objects(times: Any) -> tuple[Array, tzinfo | None]:
    """Numbers that are given as times stay numbers."""
    if not hasattr(times, "__len__"):
        raise ShapegrepError(f"`time` must be a column's name or a list, not {quoted(times)}")
    column = as_column(times, "time")
    form = "number" if column.dtype.is_numeric() else None
    return axis_from([column], Reading(time_format=form))[:2]


def likely_type(head: pl.Series, reading: Reading) -> Any:
    """The type, or the parser, for a time column that starts with these cells."""
    if "%" in (reading.time_format or "") or not len(head):
        return None
    if not head.cast(pl.Int64, strict=False).has_nulls():
        return pl.Int64
    if not head.cast(pl.Float64, strict=False).has_nulls():
        doubtful = head.str.contains(r"^[0-9]{9,}\.[0-9]{7}").any()  # A float would round it.
        return None if doubtful or reading.decimal == "," else pl.Float64
    iso = re.fullmatch(_ISO + r"(?:([ T])\d\d:\d\d(:\d\d(?:\.\d+)?)?(Z|\+00:?00)?)?", head[0])
    if not iso:
        return None
    if not iso[1]:
        return pl.Date
    seconds = (":%S%.f" if head.str.contains(".", literal=True).any() else ":%S") if iso[2] else ""
    unit: Any = "ns" if head.str.contains(r"\.[0-9]{7}").any() else "us"
    form, zone = f"%Y-%m-%d{iso[1]}%H:%M{seconds}{iso[3] or ''}", "UTC" if iso[3] else None
    return lambda texts: texts.str.to_datetime(form, time_unit=unit, time_zone=zone, cache=False)


def is_clock(head: pl.Series) -> bool:
    """Whether these are times of day, without a date."""
    if head.dtype != pl.String:
        return head.dtype == pl.Time
    dotted = _mostly(head, r"^\d\d?\.[0-5]\d\.[0-5]\d$")
    as_dates = head.str.contains(r"^(0?[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.").all()
    return _mostly(head, r"^\d+:\d\d") or (
        dotted and (not as_dates or words_of(head.name) == ["time"])
    )


def _mostly(texts: pl.Series, pattern: str) -> bool:
    return texts.str.contains(pattern).sum() > len(texts) / 2


def axis_from(
    columns: list[pl.Series], reading: Reading, keys: pl.Series | None = None
) -> TimeAxis:
    """The times that some columns give together. `keys` part a long table's series."""
    cells = columns[0] if len(columns) == 1 else _joined(columns)
    if len(columns) == 1 and not reading.time_format and _fit_their_name(cells):
        cells = _as_text(cells).str.zfill(len(cells.name.strip("#<> ")))
        axis = _from_text(cells, Reading(time_format=stamp_format(cells.name)))
    elif isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum) or (
        "%" in (reading.time_format or "") and cells.dtype.is_numeric()
    ):
        axis = _from_text(as_written(cells), reading)
    elif cells.dtype.is_numeric():
        axis = from_numbers(cells.cast(pl.Float64) if cells.dtype == pl.Decimal else cells, reading)
    elif cells.dtype == pl.Time:
        axis = _from_text(_as_text(cells), reading)
    elif cells.dtype.is_temporal():
        zone = getattr(cells.dtype, "time_zone", None)
        axis = TimeAxis(as_array(cells), as_zone(zone) if zone else None, [])
    else:
        raise ShapegrepError(
            f"column {quoted(cells.name)} holds neither times nor numbers: "
            "choose another with `time`"
        )
    if axis.times.dtype.kind not in "Mm":
        axis = axis._replace(unit=unit_in([cells.name]))
    if reading.timezone is None:
        return axis
    zone = as_zone(reading.timezone)
    if axis.times.dtype.kind != "M":
        raise ShapegrepError(f"`timezone` needs dates, which column {quoted(cells.name)} lacks")
    return TimeAxis(
        axis.times if axis.zone else from_local(axis.times, zone, keys), zone, axis.notes
    )


def _fit_their_name(cells: pl.Series) -> bool:
    """Whether the cells are digits in the form that a name like DDMMYYYY spells out."""
    if not stamp_format(cells.name) or cells.dtype.is_temporal():
        return False
    size = len(cells.name.strip("#<> "))
    return _mostly(_as_text(cells.head(1000)), rf"^\d{{{size - 1},{size}}}$")


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_nanoseconds().cast(pl.Time, strict=False)
    if cells.dtype.is_temporal():
        return cells.dt.to_string("%H:%M:%S%.f" if cells.dtype == pl.Time else "%Y-%m-%d")
    return as_written(cells).str.strip_suffix(".0").replace("", None)


def _joined(columns: list[pl.Series]) -> pl.Series:
    """A date and its time of day or hour, or a year, a month and so on; then any zone."""
    if is_zone_column(columns[-1]):
        zones = _as_text(columns[-1]).fill_null("")
        stamps = _joined(columns[:-1]) if columns[2:] else columns[0].cast(pl.String)
        return stamps + " " + zones
    texts = [_as_text(column) for column in columns]
    if words_of(columns[0].name) == ["year"]:
        joined = texts[0]
        for separator, text in zip("-- ::", texts[1:], strict=False):
            joined = joined + separator + text.str.zfill(2)
        return joined + ":00" * (len(texts) == 4)
    days, clocks = texts[:2]
    if is_hour_name(columns[1].name):
        clocks = clocks + ":" + (texts[2].str.zfill(2) if texts[2:] else "00")
    if _fit_their_name(columns[0]):
        days = _as_text(pl.Series(axis_from(columns[:1], Reading()).times))
    if days.str.contains(r"^\d{5}$").all():
        days = _as_text(
            pl.Series(from_numbers(days.cast(pl.Int64), Reading(time_format="excel")).times)
        )
    if clocks.str.contains(r"^\d{1,6}$").all():  # 93000, or 930.
        clocks = clocks.str.zfill(6 if clocks.str.len_bytes().gt(4).any() else 4)
        clocks = clocks.str.replace_all(r"\d\d", ":$0").str.slice(1)
    days = days.str.replace(r"[ T]00:00(:00)?$", "")
    days = days.forward_fill().zip_with(clocks.is_not_null(), days)  # Written once for each day.
    # A date with no time of day stands for itself, unless other rows show that it has many.
    has_clocks = days.is_in(days.filter(clocks.is_not_null()).implode())
    return (days + " " + clocks).zip_with(has_clocks.fill_null(True), days)


def _from_text(texts: pl.Series, reading: Reading) -> TimeAxis:
    texts = texts.set(~texts.str.contains(r"\d").fill_null(True), None)  # Such rows have no time.
    head, form = texts.drop_nulls().head(1000), reading.time_format or ""
    if not len(head):
        raise ShapegrepError(
            f"column {quoted(texts.name)} holds neither times nor numbers: "
            "choose another with `time`"
        )
    if "%" in form:
        return _with_format(texts, form)
    if form or _mostly(head, r"^[-+]?[\d,]*\.?[\d,]*([eE][-+]?\d+)?$"):
        return _from_numerals(texts, reading)
    parsed = parse_clocks(texts) if is_clock(head) else parse_dates(texts, reading)
    if parsed.offsets is None:
        return TimeAxis(parsed.times, None, parsed.notes)
    instants = parsed.times - parsed.offsets.astype("m8[m]")
    known = ~np.isnat(instants)
    return TimeAxis(instants, zone_of_offsets(instants[known], parsed.offsets[known]), parsed.notes)


def _with_format(texts: pl.Series, form: str) -> TimeAxis:
    chrono = form.replace(".%f", "%.f")  # Polars' own %f is a count of nanoseconds.
    unit: Any = "ns" if texts.str.contains(r"\.\d{7}").any() else "us"
    written = texts
    if re.search("%[-_0]?[HIkl]", form) and not re.search("%[-_0]?[MRTXrcs+]", form):
        chrono, texts = f"{chrono}|%M", texts + "|00"  # Polars wants minutes with every hour.
    try:
        if re.search("%[-_0]?[YyFDsdjcxv+]", form):
            parsed = texts.str.to_datetime(chrono, time_unit=unit, strict=False)
        else:
            parsed = texts.str.to_time(chrono, strict=False).cast(pl.Duration("ns"))
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise ShapegrepError(
            f"`time_format` {quoted(form)} is not valid ({quoted(cause)})"
        ) from None
    if len(unread := (parsed.is_null() & texts.is_not_null()).arg_true()):
        raise ShapegrepError(
            f"row {unread[0]} of the time column {quoted(texts.name)} is "
            f"{quoted(written[unread[0]])}, which does not fit `time_format` {quoted(form)}"
        )
    return axis_from([parsed], Reading())


def _from_numerals(texts: pl.Series, reading: Reading) -> TimeAxis:
    numbers = texts.cast(pl.Int64, strict=False)
    if numbers.count() < texts.count():
        if (
            texts.str.contains(r"^\d{9,10}(\.\d*)?$").all()
            and texts.str.contains(r"\.\d{7}").any()
            and reading.time_format in (None, "s")
        ):
            parts = texts.str.split_exact(".", 1).struct  # A float cannot hold their nanoseconds.
            fraction = parts[1].fill_null("").str.pad_end(9, "0").str.head(9)
            return from_numbers(
                (parts[0] + fraction).cast(pl.Int64, strict=False).alias(texts.name), Reading()
            )
        commas = texts.str.contains(",").any()
        numbers, _ = numbers_from_text(
            texts, reading.decimal, lambda: Hint(None, "," if commas else ".")
        )
    if len(unread := (numbers.is_null() & texts.is_not_null()).arg_true()):
        raise unreadable(texts, unread[0])
    return from_numbers(numbers, reading)
