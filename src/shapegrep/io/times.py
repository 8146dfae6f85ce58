"""A column as a time axis."""

from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from ..errors import ShapegrepError, quoted
from ..series import Array

ISO_DATE = r"^\d{4}-\d\d(-\d\d|$)"


def times_from_objects(times: Any) -> tuple[Array, tzinfo | None]:
    from .tables import as_column

    if not hasattr(times, "__len__"):
        raise ShapegrepError(f"`time` must be a column's name or a list, not {quoted(times)}")
    return times_from_column(as_column(times, "time"))


def times_from_column(column: pl.Series) -> tuple[Array, tzinfo | None]:
    if column.dtype in (pl.String, pl.Categorical):
        column = _parse(column.cast(pl.String).str.strip_chars().replace("", None))
    if column.dtype == pl.Time:
        column = column.cast(pl.Duration("ns"))
    if column.dtype == pl.Decimal:
        column = column.cast(pl.Float64)
    if not (column.dtype.is_temporal() or column.dtype.is_numeric()):
        raise ShapegrepError(
            f"column {quoted(column.name)} holds neither times nor numbers: "
            "choose another with `time`"
        )
    zone = getattr(column.dtype, "time_zone", None)
    return np.asarray(column.to_numpy()), ZoneInfo(zone) if zone else None


def _parse(texts: pl.Series) -> pl.Series:
    """Numbers or ISO 8601. Other spellings of a date can be read in more than one way."""
    first = texts.drop_nulls().head(1)
    if first.str.contains(ISO_DATE).any():
        parsed = _parse_iso(texts)
    else:
        parsed = texts.cast(pl.Int64, strict=False)
        if parsed.null_count() > texts.null_count():
            parsed = texts.cast(pl.Float64, strict=False)
    unread = (parsed.is_null() & texts.is_not_null()).arg_true()
    if len(unread):
        raise ShapegrepError(
            f"row {unread[0]} of the time column {quoted(texts.name)} is {quoted(texts[unread[0]])}"
            ": write every time in one form, as a number or like 2024-03-07 18:30:00"
        )
    return parsed


def _parse_iso(texts: pl.Series) -> pl.Series:
    lengths = texts.str.len_bytes()
    if (lengths <= len("2024-03-07")).all():
        days = texts + "-01" if (lengths == len("2024-03")).all() else texts
        return days.str.to_date("%Y-%m-%d", strict=False)
    texts = texts.str.replace("T", " ", literal=True)
    offset = "%#z" if texts.drop_nulls().head(1).str.contains(r":.*[-+Z]").any() else ""
    unit: Any = "ns" if texts.str.contains(r"\.\d{7}").any() else "us"
    parsed = None
    for form in (f"%Y-%m-%d %H:%M:%S%.f{offset}", f"%Y-%m-%d %H:%M{offset}", "%Y-%m-%d"):
        attempt = texts.str.to_datetime(form, time_unit=unit, strict=False, cache=False)
        parsed = attempt if parsed is None else parsed.fill_null(attempt)
        if parsed.null_count() == texts.null_count() or (offset and "%S" not in form):
            break
    assert parsed is not None
    return parsed
