"""A user's choices for reading a table: its columns, and what a file cannot settle itself."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from numbers import Real
from typing import TypeAlias, TypedDict

from ..errors import ShapegrepError, one_of, quoted

Columns: TypeAlias = str | Sequence[str] | None
Marker: TypeAlias = float | str

TIME_UNITS = ("s", "ms", "us", "ns")


class FileOptions(TypedDict, total=False):
    """The keywords of `read`, besides the columns."""

    time_format: str | None
    day_first: bool | None
    timezone: str | tzinfo | None
    missing: Marker | Sequence[Marker] | None
    decimal: str | None
    encoding: str | None
    sheet: str | int | None


@dataclass(frozen=True)
class Reading:
    time: str | None = None
    value: Columns = None
    time_format: str | None = None
    day_first: bool | None = None
    timezone: str | tzinfo | None = None
    missing: Marker | Sequence[Marker] | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    by: Columns = None
    each: bool = False

    def __post_init__(self) -> None:
        for name, columns in (("value", self.value), ("by", self.by)):
            if columns is not None and not (isinstance(columns, str | list | tuple) and columns):
                raise ShapegrepError(
                    f"`{name}` must be a column's name or a list, not {quoted(columns)}"
                )
        form = self.time_format
        if form not in (None, *TIME_UNITS, "excel", "number") and "%" not in str(form):
            raise ShapegrepError(
                f"`time_format` must be like '%d.%m.%Y %H:%M', a unit since 1970 "
                f"(s, ms, us or ns), excel or number, not {quoted(form)}"
            )
        if self.day_first not in (None, True, False):
            raise ShapegrepError(f"`day_first` must be True or False, not {quoted(self.day_first)}")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if not all(isinstance(marker, Real | str) for marker in self.markers):
            raise ShapegrepError(f"`missing` must be numbers or words, not {quoted(self.missing)}")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, TypeError, ValueError):
                raise ShapegrepError(
                    f"`encoding` {quoted(self.encoding)} is unknown: try utf-8, cp1252 or utf-16"
                ) from None

    @property
    def markers(self) -> list[Marker]:
        if isinstance(self.missing, list | tuple):
            return list(self.missing)
        return [] if self.missing is None else [self.missing]  # type: ignore[list-item]


def names_in(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns or ()))
