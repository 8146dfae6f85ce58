"""A series that lies on disk as plain arrays, from which any piece can be read quickly.

A NumPy file has that form already, and `copying` brings a table into it.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..model.arrays import as_numbers
from ..model.series import Array, Series
from .array_input import without_markers


@dataclass(frozen=True)
class RawColumn:
    """An array that lies in a file as it would in memory, from the byte `offset` on."""

    path: Path
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...] = ()
    offset: int = 0

    def read(self, first: int, stop: int) -> Array:
        """Read some rows. Mapping the file instead would count each page ever read as resident."""
        rows = stop - first
        cells_per_row = int(np.prod(self.row_shape))
        offset = self.offset + first * cells_per_row * self.dtype.itemsize
        cells = np.fromfile(self.path, self.dtype, rows * cells_per_row, offset=offset)
        return cells.reshape(rows, *self.row_shape)


@dataclass
class RawArrays:
    """A `Stored` series whose values, times and rows are each a `RawColumn`.

    Attributes:
        size: The number of samples.
        head: The first sample, which bears the names and the zone.
        markers: The user's markers for a missing value, if the values still hold them.
        is_shared: Whether other processes can read the files too.
    """

    size: int
    head: Series
    value_column: RawColumn
    time_column: RawColumn | None = None
    row_column: RawColumn | None = None
    markers: list[Any] = field(default_factory=list)
    is_shared: bool = False

    def between(self, first: int, last: int) -> Series:
        stop = last + 1
        rows = self.row_column.read(first, stop) if self.row_column else np.arange(first, stop)
        values = self.values(first, stop)
        times = self.times(first, stop) if self.time_column else None
        return replace(self.head, values=values, times=times, rows=rows, notes=())

    def values(self, first: int, stop: int) -> Array:
        values, _ = without_markers(self.value_column.read(first, stop), self.markers)
        return as_numbers("it", values)

    def times(self, first: int, stop: int) -> Array:
        assert self.time_column
        return self.time_column.read(first, stop)
