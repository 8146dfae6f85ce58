"""Classifies the cells and the columns in a table's first rows, from which its layout is judged.

The kinds of cell are those of `tables.cells`, such as NUMBER, TIME, WORD and EMPTY.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError
from ...support.memory import check_fits
from ..tables.cells import EMPTY, MEASURE, NUMBER, TIME, WORD, are_years, kinds_of, usual_kind
from .no_samples import NoSamples

# Rows of text may differ in length.
Rows = list[list[str]]

# A table of text may have at most this many columns.
_MAX_COLUMNS = 20_000
# A header of numbers is sought among this many filled rows at the top.
_MAX_TITLE_ROWS = 100
# Polars takes at least this many bytes for a cell of text, even for an empty one.
_BYTES_PER_CELL = 16


@dataclass(frozen=True)
class CellGrid:
    """The first rows of a table, with the kind of each cell and of each column.

    Attributes:
        rows: The text of the cells.
        kinds: The kind of each cell, as (rows, columns). Short rows are padded with EMPTY.
        filled_rows: The indices of the rows that are not empty.
        body_rows: The indices of some rows that are surely data. There may be none.
        column_kinds: The usual kind of each column in the body rows.
    """

    rows: Rows
    kinds: Array
    filled_rows: Array
    body_rows: Array
    column_kinds: Array

    @classmethod
    def of(cls, rows: Rows) -> "CellGrid":
        """Classify the rows. Raises if they are all empty, or too wide."""
        width = max(map(len, rows), default=0)
        check_width(width)
        kinds = cell_kinds(rows, width) if width else np.zeros((0, 0), int)
        filled_rows = np.flatnonzero((kinds != EMPTY).any(axis=1))
        if not len(filled_rows):
            raise NoSamples("it is empty")
        _mark_numbered_header(rows, kinds, filled_rows)
        body_rows = _body_rows(kinds)
        column_kinds = np.array([usual_kind(column) for column in kinds[body_rows].T])
        return cls(rows, kinds, filled_rows, body_rows, column_kinds)

    @cached_property
    def is_time_column(self) -> Array:
        return np.asarray(self.column_kinds == TIME)

    @cached_property
    def is_numeric_column(self) -> Array:
        return np.isin(self.column_kinds, (NUMBER, MEASURE))

    @cached_property
    def is_data_column(self) -> Array:
        return np.asarray(self.is_time_column | self.is_numeric_column)

    @cached_property
    def has_times(self) -> bool:
        return bool(self.is_time_column.any())

    def text(self, row: int, column: int) -> str:
        """Return a cell's text without its padding, or "" if its row is too short to have it."""
        cells = self.rows[row]
        return cells[column].strip() if column < len(cells) else ""


def check_width(width: int) -> None:
    """Raise if a table has too many columns."""
    if width > _MAX_COLUMNS:
        raise ShapegrepError(
            f"it has {width:,} columns, and {_MAX_COLUMNS:,} is the limit: "
            "put each sample in its own row"
        )


def check_room(rows: int, width: int) -> None:
    """Raise if a table of text would not fit in memory, before parts are stacked to make it."""
    check_width(width)
    table = f"a table of {rows:,} rows by {width:,} columns"
    check_fits(table, _BYTES_PER_CELL * rows * width, "export fewer series or fields")


def cell_kinds(rows: Rows, width: int) -> Array:
    """Return the kind of each cell, as (rows, width). Rows are cut or padded with EMPTY to fit."""
    cells = [cell for row in rows for cell in row[:width]]
    row_lengths = np.array([len(row) for row in rows])
    exists = np.arange(width) < row_lengths[:, None]
    kinds = np.full(exists.shape, EMPTY)
    kinds[exists] = kinds_of(pl.Series(cells, dtype=pl.String))
    return kinds


def _mark_numbered_header(rows: Rows, kinds: Array, filled_rows: Array) -> None:
    """Change the kinds of the first row with several numbers to WORD, if those name the columns."""
    for row in filled_rows[:_MAX_TITLE_ROWS]:
        is_number = kinds[row] == NUMBER
        if np.count_nonzero(is_number) > 2:
            if _numbers_are_names(rows[row], kinds[row], last_row=rows[filled_rows[-1]]):
                kinds[row, is_number] = WORD
            return


def _numbers_are_names(cells: list[str], kinds: Array, last_row: list[str]) -> bool:
    """Tell whether a row is a header like "id,0,1,2,3,4" or "2019,2020,2021"."""
    if TIME in kinds:
        return False
    columns = np.flatnonzero(kinds == NUMBER)
    numbers = [cells[column].strip() for column in columns]

    follow_a_word = WORD in kinds[: columns[0]]
    count_up = numbers in (_numerals(0, len(numbers)), _numerals(1, len(numbers)))
    if follow_a_word and count_up and len(numbers) > 4:
        return True

    if not are_years(pl.Series(numbers)):
        return False
    # Bare numbers that look like years are data, if a row of data has such a number too.
    last_numbers = pl.Series(last_row).str.strip_chars().cast(pl.Float64, strict=False)
    return WORD in kinds or not last_numbers.is_between(1500, 2200).any()


def _numerals(first: int, length: int) -> list[str]:
    return [str(number) for number in range(first, first + length)]


def _body_rows(kinds: Array) -> Array:
    """Find rows that are surely data: the later half of those with a number or a time."""
    has_data = np.isin(kinds, (NUMBER, MEASURE, TIME)).any(axis=1)
    data_rows = np.flatnonzero(has_data)
    later_half = data_rows[len(data_rows) // 2 :]
    if not len(later_half):
        return later_half

    # A long preamble may reach into the later half. The header below it shows where it ends.
    has_several_words = (kinds == WORD).sum(axis=1) > 1
    headers = np.flatnonzero(has_several_words & ~has_data)
    last_header = headers[headers < np.median(later_half)].max(initial=-1)
    return np.asarray(later_half[later_half > last_header])
