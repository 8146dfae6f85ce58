"""Gives prefilters and rules the data that they measure, for one block of rows.

An expression may ask about any column, and may count time in rows or on the clock. Each such
combination is a *track*: the column's values against those times, without its missing samples.
A track is built only when something asks for it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..kernels.pip_fit import Line
from ..model.arrays import read_only
from ..model.series import GIVEN, Array, Series
from ..scoring.pips import as_line
from ..sources.axis import PackAxis
from ..sources.blocks import Block
from ..sources.source import MemorySource


class Track(NamedTuple):
    """The samples of one column that have a value.

    Attributes:
        line: Their times and their values.
        rows: The row of each sample, or None if no row is missing.
    """

    line: Line
    rows: Array | None

    def rows_of(self, samples: Array) -> Array:
        return samples if self.rows is None else self.rows[samples]

    def samples_between(self, first_rows: Array, last_rows: Array) -> tuple[Array, Array]:
        """The first and last sample in each range of rows. For an empty range, `last < first`."""
        if self.rows is None:
            return first_rows, last_rows
        return self.rows.searchsorted(first_rows), self.rows.searchsorted(last_rows, "right") - 1


@dataclass(frozen=True)
class Tracks:
    """The tracks through a source's rows from `first` up to `stop`, which are numbered from 0 here.

    Attributes:
        source: The data.
        first: The source's first row that belongs to the tracks.
        stop: The source's row after the last that does.
        compute_positions: A function that gives each row's position on the search's axis.
        unit: One step of those positions, in seconds or in the units of the data's own times.
        is_logged: Whether the search compares the logarithms of the data.
    """

    source: MemorySource
    first: int
    stop: int
    compute_positions: Callable[[], Array]
    unit: float
    is_logged: bool = False
    _cache: dict[object, Track] = field(default_factory=dict, init=False)

    @classmethod
    def of_block(cls, source: MemorySource, block: Block, is_logged: bool) -> "Tracks":
        first = block.first_row
        stop = block.stop_row
        compute_positions = partial(source.axis.positions, slice(first, stop))
        return cls(source, first, stop, compute_positions, source.axis.step, is_logged)

    @cached_property
    def positions(self) -> Array:
        """Each row's position on the search's axis."""
        return read_only(self.compute_positions())

    @cached_property
    def series_starts(self) -> Array:
        """The first row of each series. There are several if short series are packed end to end."""
        axis = self.source.axis
        if not isinstance(axis, PackAxis):
            return np.zeros(1, np.int64)
        starts = axis.starts - axis.first - self.first
        return np.asarray(starts.clip(0), np.int64)

    @cached_property
    def searched(self) -> Track:
        """The track of the first channel, as the search sees it."""
        return self._build_track(self._searched_series, unit=None)

    def track(self, column: str | None, unit: str | None, as_logs: bool) -> Track:
        """The track with those `values` and those `times`."""
        is_transformed = self.is_logged or GIVEN in self._searched_series.others
        if not (column or unit or is_transformed):
            return self.searched
        key = (column, unit, as_logs and self.is_logged)
        if key not in self._cache:
            self._cache[key] = self._build_track(Series(self.values(column, as_logs)), unit)
        return self._cache[key]

    def values(self, column: str | None, as_logs: bool) -> Array:
        """A column's value in every row, as the user gave it. None names the first channel.

        In a search on logarithms, `as_logs` asks for those of the first channel instead.
        """
        if as_logs and self.is_logged:
            return self._logs
        if column is None:
            return self._given_series.columns[:, 0]
        return self._given_series.column(column)

    def times(self, unit: str | None) -> tuple[Array, float]:
        """Each row's time in ticks, and the size of a tick, in the `unit` of a `Quantity`."""
        if unit is None:
            return self.positions, self.unit
        if unit == "rows":
            return np.arange(self.stop - self.first, dtype=float), 1.0
        return self._clock_times

    def series_at(self, rows: Array) -> Series:
        """Those rows with all their columns, as a user's function sees them."""
        return self._as_given(self.source.take(self.first + rows))

    @cached_property
    def _searched_series(self) -> Series:
        return self.source.head.between(self.first, self.stop - 1)

    @cached_property
    def _given_series(self) -> Series:
        return self._as_given(self._searched_series)

    @cached_property
    def _logs(self) -> Array:
        return self._given_series.logged().columns[:, 0]

    @cached_property
    def _clock_times(self) -> tuple[Array, float]:
        return self.source.ticks(self.first, self.stop)

    def _as_given(self, series: Series) -> Series:
        """Undo what was done to the values for the search, such as taking logarithms."""
        if self.is_logged and GIVEN not in series.others:
            # Made-up data, such as a surrogate, has no given values to go back to.
            return replace(series, values=np.exp(series.values))
        return series.as_given()

    def _build_track(self, series: Series, unit: str | None) -> Track:
        times, tick = self.times(unit)
        values = series.columns[:, 0]
        is_present = series.is_present
        if is_present.all():
            return Track(as_line(times, values, tick), rows=None)
        rows = np.flatnonzero(is_present)
        return Track(as_line(times[rows], values[rows], tick), rows)
