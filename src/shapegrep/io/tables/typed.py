"""Makes a Polars column of cells that each have a type, as in Python, JSON or a workbook."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from numbers import Real
from typing import Any

import polars as pl

from ..formats.fixed_offsets import allow_fixed_offsets
from ..times.zones import zone_name


def typed_column(name: str, cells: Sequence[Any]) -> pl.Series:
    """A column of the cells' common type, or else of text that keeps the meaning of each."""
    types = _types_of(cells)
    if _are_all(types, Real | Decimal) or types == {str}:
        return pl.Series(name, cells, strict=False)

    if any(issubclass(cell_type, date | timedelta) for cell_type in types):
        # Among times, NaT and NaN are empty cells. They alone differ from themselves.
        cells = [cell if cell == cell else None for cell in cells]
        types = _types_of(cells)

    if types == {time, timedelta}:
        # A spreadsheet shows the first day of a timer as a time of day.
        durations = [_since_midnight(cell) if type(cell) is time else cell for cell in cells]
        return pl.Series(name, durations)
    if _are_all(types, date):
        return _date_column(name, cells, has_mixed_types=len(types) > 1)
    if len(types) == 1:
        return pl.Series(name, cells, strict=False)
    return _text_column(name, cells)


def _types_of(cells: Sequence[Any]) -> set[type]:
    return set(map(type, cells)) - {type(None)}


def _are_all(types: set[type], base: Any) -> bool:
    return all(issubclass(cell_type, base) for cell_type in types)


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(datetime.min, clock) - datetime.min


def _date_column(name: str, cells: Sequence[Any], has_mixed_types: bool) -> pl.Series:
    """A column of dates and instants. It is text if no column type can hold their zones."""
    zones = [getattr(cell, "tzinfo", None) for cell in cells if cell is not None]
    if not any(zones):
        if has_mixed_types:
            # A spreadsheet shows midnight as a bare date.
            cells = [
                datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells
            ]
        return pl.Series(name, cells)
    zone = zones[0]
    if zones.count(zone) == len(zones) and is_known_zone(zone):
        return in_zone(pl.Series(name, cells).dt.convert_time_zone("UTC"), zone)
    return _text_column(name, cells)


def _text_column(name: str, cells: Sequence[Any]) -> pl.Series:
    return pl.Series(name, [None if cell is None else _unambiguous_text(cell) for cell in cells])


def _unambiguous_text(cell: Any) -> str:
    """A cell as text, with a number like 1.234 written as 1234e-3.

    The text in the other cells could make a decimal point look like a mark for thousands.
    """
    text = as_text(cell)
    if not isinstance(cell, Real | Decimal) or "." not in text:
        return text
    number = Decimal(text).as_tuple()
    sign = "-" if number.sign else ""
    digits = "".join(map(str, number.digits))
    return f"{sign}{digits}e{number.exponent}"


def as_text(cell: Any) -> str:
    """A cell as a CSV file would hold it."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, timedelta) and cell >= timedelta(0):
        hours = cell // timedelta(hours=1)
        clock = (datetime.min + cell).time().isoformat()
        minutes_and_seconds = clock.partition(":")[2]
        return f"{hours}:{minutes_and_seconds}"
    return str(cell)


def is_known_zone(zone: tzinfo | None) -> bool:
    """Whether a column's type can hold the zone, by name or as a fixed offset."""
    if zone is None:
        return False
    return zone.utcoffset(None) is not None or zone_name(zone) != "UTC"


def in_zone(instants: pl.Series, zone: Any) -> pl.Series:
    """Times in UTC, as a column whose type names the zone."""
    name = zone_name(zone)
    offset = zone.utcoffset(None)
    if name == "UTC" and offset:  # The zone has no name, so it goes by its offset, like +05:30.
        name = str(timezone(offset)).removeprefix("UTC")
        allow_fixed_offsets()
    return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(name)
