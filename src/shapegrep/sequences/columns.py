"""Gives one column of the data as a series, or a source, of its own."""

from dataclasses import dataclass, replace

import numpy as np

from ..io.view import checked_logs
from ..model.series import GIVEN, Array, Series
from ..sources.source import MemorySource, Source


def in_column(series: Series, column: str | None, log: bool) -> Series:
    """The same samples with the values of a column. None leaves the values that are searched."""
    if column is None:
        return series
    others = series.as_given().others
    alone = replace(series, values=series.column(column), names=(column,), others=others)
    if GIVEN in series.others:
        alone = alone.altered(given_values(series, column))
    return checked_logs(alone, f"column {column!r}") if log else alone


def given_values(series: Series, column: str | None) -> Array:
    """A column's values in the user's units, with NaN for any that lie before `since`.

    Such samples are loaded only for rules on the stretch before a match. The search has been kept
    from them by making them missing in the values that it sees.
    """
    given = series.as_given()
    values = given.columns[:, 0] if column is None else given.column(column)
    if GIVEN in series.others:
        is_hidden = np.isnan(series.columns[:, 0]) & np.isfinite(given.columns[:, 0])
        values = np.where(is_hidden, np.nan, values)
    return np.ascontiguousarray(values, float)


def values_in(series: Series, column: str | None, log: bool) -> Array:
    """A column's values as kernels take them."""
    return np.ascontiguousarray(in_column(series, column, log).columns[:, 0], float)


def source_of_column(source: Source, column: str | None, log: bool) -> Source:
    if column is None:
        return source
    if isinstance(source, MemorySource):
        return MemorySource(in_column(source.head, column, log), source.axis)
    return _ColumnOnDisk(source, column, log)


@dataclass
class _ColumnOnDisk(Source):
    """One of the other columns of a source that is not in memory."""

    file: Source
    column: str
    log: bool

    def __post_init__(self) -> None:
        self.axis = self.file.axis
        self.head = in_column(self.file.head, self.column, self.log)

    def load(self, first: int, stop: int, in_full: bool) -> MemorySource:
        piece = self.file.load(first, stop, in_full=True)
        if not len(piece.head):
            return piece
        return MemorySource(in_column(piece.head, self.column, self.log), piece.axis)

    def values(self, first: int, stop: int) -> Array:
        return self.load(first, stop, in_full=False).head.values

    def along(self, by_time: bool, earlier: Source | None = None) -> Source:
        return _ColumnOnDisk(self.file.along(by_time), self.column, self.log)

    def for_windows_up_to(self, longest: float) -> Source:
        suited = self.file.for_windows_up_to(longest)
        return self if suited is self.file else source_of_column(suited, self.column, self.log)
