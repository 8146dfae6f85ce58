"""Cells that have types of their own, from Python, JSON or a workbook, as a column."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from numbers import Real
from typing import Any

import polars as pl

from ..formats.offsets import allow_fixed_offsets
from ..times.zones import zone_name

_DAY_ZERO = datetime.min


def typed_column(name: str, cells: Sequence[Any]) -> pl.Series:
    """A column of the cells' common type, or else of text that keeps the meaning of each."""
    kinds = set(map(type, cells)) - {type(None)}
    if all(issubclass(kind, Real | Decimal) for kind in kinds) or kinds == {str}:
        return pl.Series(name, cells, strict=False)
    if any(
        issubclass(kind, date | timedelta) for kind in kinds
    ):  # NaT and NaN differ from themselves.
        cells = [cell if cell == cell else None for cell in cells]
        kinds = set(map(type, cells)) - {type(None)}
    if kinds == {time, timedelta}:  # A spreadsheet shows the first day of a timer as a clock.
        cells = [
            datetime.combine(_DAY_ZERO, c) - _DAY_ZERO if type(c) is time else c for c in cells
        ]
        return pl.Series(name, cells)
    if all(issubclass(kind, date) for kind in kinds):
        zones = [getattr(cell, "tzinfo", None) for cell in cells if cell is not None]
        if not any(zones):
            if len(kinds) > 1:  # A spreadsheet shows midnight as a bare date.
                cells = [datetime.combine(c, time()) if type(c) is date else c for c in cells]
            return pl.Series(name, cells)
        if zones.count(zones[0]) == len(zones) and is_known_zone(zones[0]):
            return in_zone(pl.Series(name, cells).dt.convert_time_zone("UTC"), zones[0])
    elif len(kinds) == 1:
        return pl.Series(name, cells, strict=False)
    return pl.Series(name, [None if cell is None else _unambiguous(cell) for cell in cells])


def as_text(cell: Any) -> str:
    """A cell as a CSV file would hold it."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, timedelta) and cell >= timedelta(0):
        return f"{cell // timedelta(hours=1)}:{(_DAY_ZERO + cell).time().isoformat()[3:]}"
    return "" if cell is None else str(cell)


def _unambiguous(cell: Any) -> str:
    """A number gets no decimal mark, which the text around it could turn into one for thousands."""
    text = as_text(cell)
    if isinstance(cell, Real | Decimal) and "." in text:
        sign, digits, exponent = Decimal(text).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return text


def is_known_zone(zone: tzinfo | None) -> bool:
    """Whether a column's type can hold it, by name or as a fixed offset."""
    return zone is not None and (zone.utcoffset(None) is not None or zone_name(zone) != "UTC")


def in_zone(instants: pl.Series, zone: Any) -> pl.Series:
    """Times in UTC, as a column whose type names the zone."""
    name, offset = zone_name(zone), zone.utcoffset(None)
    if name == "UTC" and offset:
        name = str(timezone(offset)).removeprefix("UTC")
        allow_fixed_offsets()
    return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(name)
