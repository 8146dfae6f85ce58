"""The lines that expressions measure: through any column of some rows, along any axis."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..kernels.pips import Line
from ..model.arrays import read_only
from ..model.series import GIVEN, Array, Series
from ..scoring.pips import as_line
from ..sources.axis import PackAxis
from ..sources.blocks import Block
from ..sources.source import MemorySource


class Track(NamedTuple):
    """The samples of one column that have a value."""

    line: Line
    rows: Array | None  # Of each sample. None if every row has one.

    def rows_of(self, samples: Array) -> Array:
        return samples if self.rows is None else self.rows[samples]

    def between(self, firsts: Array, lasts: Array) -> tuple[Array, Array]:
        """Its first and last sample in each range of rows. With none, the last is the lesser."""
        if self.rows is None:
            return firsts, lasts
        return self.rows.searchsorted(firsts), self.rows.searchsorted(lasts, "right") - 1


@dataclass(frozen=True)
class Tracks:
    """The rows of a series from `first` up to `stop`, which are numbered from 0 here."""

    source: MemorySource
    first: int
    stop: int
    places: Callable[[], Array]  # Of the rows, along the search's axis.
    unit: float  # What one of those is in seconds, or in the axis' own units.
    is_logged: bool = False
    _known: dict[object, Track] = field(default_factory=dict, init=False)

    @classmethod
    def of_block(cls, source: MemorySource, block: Block, is_logged: bool) -> "Tracks":
        places = partial(source.axis.positions, slice(block.first_row, block.stop_row))
        return cls(source, block.first_row, block.stop_row, places, source.axis.step, is_logged)

    @cached_property
    def _series(self) -> Series:
        return self.source.head.between(self.first, self.stop - 1)

    @cached_property
    def axis(self) -> Array:
        return read_only(self.places())

    @cached_property
    def bounds(self) -> Array:
        """The first row of each series, if several lie end to end."""
        axis = self.source.axis
        starts = (
            axis.starts - axis.first - self.first if isinstance(axis, PackAxis) else np.zeros(1)
        )
        return np.asarray(starts.clip(0), np.int64)

    @cached_property
    def _given(self) -> Series:
        return self._as_given(self._series)

    def samples_at(self, rows: Array) -> Series:
        """Those rows, as a user's function sees them."""
        return self._as_given(self.source.take(self.first + rows))

    def _as_given(self, series: Series) -> Series:
        if self.is_logged and GIVEN not in series.others:  # It was made up, as a surrogate is.
            return replace(series, values=np.exp(series.values))
        return series.as_given()

    def values(self, column: str | None, as_logs: bool) -> Array:
        """A column's value in every row."""
        if as_logs and self.is_logged:
            return self._logs
        return self._given.columns[:, 0] if column is None else self._given.column(column)

    @cached_property
    def _logs(self) -> Array:
        return self._given.logged().columns[:, 0]

    def times(self, unit: str | None) -> tuple[Array, float]:
        """Each row's time in a unit of a `Quantity`, as ticks and the size of one."""
        if unit is None:
            return self.axis, self.unit
        if unit == "rows":
            return np.arange(self.stop - self.first, dtype=float), 1.0
        return self._clock

    @cached_property
    def _clock(self) -> tuple[Array, float]:
        return self.source.ticks(self.first, self.stop)

    @cached_property
    def searched(self) -> Track:
        """The first channel, as the search sees it."""
        return self._track(self._series, None)

    def track(self, column: str | None, unit: str | None, as_logs: bool) -> Track:
        if not (column or unit or self.is_logged or GIVEN in self._series.others):
            return self.searched
        if (key := (column, unit, as_logs and self.is_logged)) not in self._known:
            self._known[key] = self._track(Series(self.values(column, as_logs)), unit)
        return self._known[key]

    def _track(self, own: Series, unit: str | None) -> Track:
        (times, size), is_present = self.times(unit), own.is_present
        rows = None if is_present.all() else np.flatnonzero(is_present)
        which = slice(None) if rows is None else rows
        return Track(as_line(times[which], own.columns[which, 0], size), rows)
