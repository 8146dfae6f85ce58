"""Finds the times that each file of a folder covers.

A few rows of every file are parsed together. So dates like 03/04/2024 are read as the other files
show, and only those few rows need be in memory at once.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ...support.pool import Pool
from ..options import Reading
from ..tables.names import stamp_format
from ..tables.table import Wanted
from ..tables.table_parser import TableParser
from ..times.numerals import TimeAxis
from ..times.parsing import axis_from
from .files import PartFile
from .joining import end_to_end
from .stack import ROW_IN_MESSAGE, Stack

# This many evenly spaced rows stand for a file, or for each piece of a large one.
_SAMPLED_ROWS = 64


class Extent(NamedTuple):
    """The rows of one file.

    Attributes:
        file: The file.
        rows: How many rows it has.
        times: The times of some of them, in the file's order. It is empty if none has a time.
        is_exact: Whether those are sure to include the earliest time and the latest.
    """

    file: PartFile
    rows: int
    times: Array
    is_exact: bool

    @property
    def start(self) -> Any:
        return self.times.min()

    @property
    def end(self) -> Any:
        return self.times.max()


class Survey(NamedTuple):
    """The extents of some files, and how their times are written.

    Attributes:
        extents: One for each file.
        axis: All of the sampled times, or None if the files have no times.
        cells: The cells that those were parsed from.
    """

    extents: list[Extent]
    axis: TimeAxis | None
    cells: list[pl.Series]

    @property
    def is_dated(self) -> bool:
        return self.axis is not None and self.axis.times.dtype.kind == "M"

    @property
    def rows(self) -> int:
        return sum(extent.rows for extent in self.extents)

    def pinned(self, reading: Reading) -> Reading:
        """The reading with which any one file gets the times that it has among all the others."""
        if self.axis is None:
            return reading
        if self.axis.times.dtype.kind not in "Mm":
            return replace(reading, time_format=reading.time_format or "number")
        if reading.day_first is not None or self.cells[0].dtype != pl.String:
            return reading
        for day_first in (True, False):
            attempt = replace(reading, day_first=day_first)
            try:
                times = axis_from(self.cells, attempt).times
            except ShapegrepError:
                continue
            if np.array_equal(times, self.axis.times, equal_nan=True):
                return attempt
        return reading


class _Sample(NamedTuple):
    """Some rows of a file's time columns, with their numbers in the file, which has `height`."""

    height: int
    rows: Array
    cells: list[pl.Series]


def survey(
    stack: Stack, parser: TableParser, wanted: Wanted, likely_rows: dict[str, int]
) -> Survey:
    """Survey the files of a table, reading the `wanted` columns, among them the times.

    `likely_rows` gives the rough size of each file by its name, since a large one needs pieces.
    """
    stack.is_timed = bool(parser.roles.times)

    def sample_file(file: PartFile) -> _Sample:
        pieces = stack.of_files([file]).pieces_with(wanted, [likely_rows[file.part.name]])
        return _sample_of(parser, wanted, pieces)

    samples = Pool.of(None).each(sample_file, stack.files)
    cells = [
        end_to_end([sample.cells[place] for sample in samples], column.name).alias(column.title)
        for place, column in enumerate(parser.roles.times)
    ]
    axis = _parsed(cells, parser.reading, stack.files, samples) if cells else None

    extents = []
    first = 0
    for file, sample in zip(stack.files, samples, strict=True):
        times = np.empty(0) if axis is None else axis.times[first : first + len(sample.rows)]
        first += len(sample.rows)
        is_exact = _sort_as_times(sample.cells, parser.reading)
        extents.append(Extent(file, sample.height, times[np.isfinite(times)], is_exact))
    return Survey(extents, axis, cells)


def _sample_of(parser: TableParser, wanted: Wanted, pieces: Iterable[Stack]) -> _Sample:
    height = 0
    rows = [np.empty(0, int)]
    sampled = {column: [pl.Series(dtype=pl.Null)] for column in parser.roles.times}
    for piece in pieces:
        cells = parser.fetch_sample_rows(piece, wanted)
        time_cells = [cells[column] for column in sampled]
        piece_height = len(next(iter(cells.values())))
        piece_rows = _rows_to_sample(piece_height, time_cells, parser.reading)
        for column, parts in sampled.items():
            parts.append(cells[column].gather(piece_rows))
        rows.append(height + piece_rows)
        height += piece_height
    joined = [
        end_to_end(parts, column.name).alias(column.title) for column, parts in sampled.items()
    ]
    return _Sample(height, np.concatenate(rows), joined)


def _rows_to_sample(height: int, time_cells: list[pl.Series], reading: Reading) -> Array:
    rows = np.linspace(0, height - 1, min(height, _SAMPLED_ROWS), dtype=int).tolist()
    if _sort_as_times(time_cells, reading) and time_cells[0].count():
        rows += [time_cells[0].arg_min(), time_cells[0].arg_max()]
    return np.unique(np.array(rows, int))


def _sort_as_times(time_cells: list[pl.Series], reading: Reading) -> bool:
    """Whether the lowest cell is the earliest time, which is not so for text or for 31012024."""
    if len(time_cells) != 1:
        return False
    cells = time_cells[0]
    spells_dates = "%" in (reading.time_format or "") or stamp_format(cells.name) is not None
    return cells.dtype.is_temporal() or (cells.dtype.is_numeric() and not spells_dates)


def _parsed(
    cells: list[pl.Series], reading: Reading, files: Sequence[PartFile], samples: list[_Sample]
) -> TimeAxis:
    """Parse the sampled times. An error names the file, and the row in that."""

    def row_in_file(named_row: re.Match[str]) -> str:
        origins = [
            f"row {row} of {quoted(file.part.name)}"
            for file, sample in zip(files, samples, strict=True)
            for row in sample.rows
        ]
        return origins[int(named_row[1])]

    try:
        return axis_from(cells, reading)
    except ShapegrepError as error:
        raise ShapegrepError(ROW_IN_MESSAGE.sub(row_in_file, str(error), count=1)) from None
