"""Finds the table among rows of text: its header, its width, and any footer of totals or remarks.

`cell_grid` classifies the first rows, `data_start` finds where the data begins, and this module
then chooses the header among the rows above that.
"""

import re
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.errors import count
from ..tables.cells import EMPTY, MEASURE, NUMBER, TIME, WORD
from ..tables.names import VALUE_NAMES, is_time_name, words_of
from .cell_grid import CellGrid, Rows, cell_kinds
from .data_start import MAX_HEADER_ROWS, first_data_row

# A footer is sought among this many filled rows at the bottom.
MAX_FOOTER_ROWS = 50

# A cell that matches this labels a row of totals or averages.
_TOTAL_LABEL = re.compile(r"(?i)\s*(grand )?(totals?|sum|average|mean|summe|gesamt)\s*:?\s*")
# A row whose first cell matches this is one of InfluxDB's annotations.
_ANNOTATION = re.compile(r"#(datatype|group|default|constant|concat|timezone)( .*)?")


@dataclass(frozen=True)
class Layout:
    """Where a table's data starts, and what its columns are.

    Attributes:
        start: The index of the first row of data.
        names: For each column, its name and then whatever else stands above it.
        kinds: For each column, the usual kind of its cells.
        header_width: The number of columns up to the header's last name, or 0 without a header.
        notes: What to tell the user about rows that were left out.
    """

    start: int
    names: list[tuple[str, ...]]
    kinds: Array
    header_width: int
    notes: tuple[str, ...]

    def count_footer(self, last_rows: Rows) -> int:
        """Count the totals and remarks at the end of a table's last rows, none of which is empty.

        If every row looks like a footer, they are taken for data, and the count is 0.
        """
        rows = last_rows[-MAX_FOOTER_ROWS:]
        kinds = cell_kinds(rows, len(self.kinds))
        for row in reversed(range(len(rows))):
            if not self._is_footer_row(rows[row], kinds[row]):
                return len(rows) - 1 - row
        return 0

    def _is_footer_row(self, cells: list[str], kinds: Array) -> bool:
        is_time_column = self.kinds == TIME
        if not is_time_column.any():
            is_total = any(map(_TOTAL_LABEL.fullmatch, cells))
            has_data = np.isin(kinds, (NUMBER, MEASURE, TIME)).any()
            return is_total or (WORD in kinds and not has_data)
        if TIME in kinds[is_time_column]:
            return False
        # A number in place of the time is a closing count, unless there are values beside it.
        return not (NUMBER in kinds[is_time_column] and NUMBER in kinds[~is_time_column])


def footer_note(rows: int) -> str:
    """Write the note that tells the user of a footer."""
    return f"left out {count(rows, 'row')} below the data"


def find_layout(first_rows: Rows) -> Layout:
    """Find a table's layout from its first rows. Their later half shows what the data is like."""
    grid = CellGrid.of(first_rows)
    start = first_data_row(grid)
    row_widths = _row_widths(grid)
    body_widths: list[int] = row_widths[grid.body_rows].tolist()

    rows_above = _rows_that_may_name(grid, start)
    header = _best_header(grid, rows_above, data_width=max(body_widths, default=0))
    if header is None:
        name_rows = []
        header_width = 0
        # Without a header, rows may differ in length, and all of their cells are data.
        earlier_widths = row_widths[start : grid.body_rows.max(initial=0)].tolist()
        width = max(body_widths + earlier_widths, default=0)
    else:
        name_rows = [header, *(row for row in rows_above if row != header)]
        header_cells = enumerate(first_rows[header], 1)
        header_width = max(number for number, cell in header_cells if cell.strip())
        # A row that is longer than most, and than the header, is a remark or a mistake.
        usual_width = median_low(body_widths) if body_widths else 0
        width = max(header_width, usual_width)

    names = [tuple(grid.text(row, column) for row in name_rows) for column in range(width)]
    notes = _preamble_notes(grid, start, has_header=header is not None)
    return Layout(start, names, grid.column_kinds[:width], header_width, notes)


def _row_widths(grid: CellGrid) -> Array:
    """Count the cells of each row, up to its last one that is not empty."""
    column_numbers = np.arange(1, len(grid.column_kinds) + 1)
    return np.asarray(np.where(grid.kinds != EMPTY, column_numbers, 0).max(axis=1))


def _rows_that_may_name(grid: CellGrid, start: int) -> list[int]:
    """List the last few filled rows above the data, without any that belong to a preamble.

    A preamble ends with the last row of one cell, such as "[Data]", above a complete header.
    """
    kinds = grid.kinds[:start]
    cell_counts = (kinds != EMPTY).sum(axis=1)
    rows = np.flatnonzero(cell_counts)

    names_all_data = (kinds[:, grid.is_data_column] == WORD).all(axis=1)
    complete_headers = np.flatnonzero(names_all_data & (cell_counts > 1))
    if len(complete_headers):
        lone_cell_rows = np.flatnonzero(cell_counts[: complete_headers[-1]] == 1)
        rows = rows[rows > lone_cell_rows.max(initial=-1)]
    last_rows: list[int] = rows[-MAX_HEADER_ROWS:].tolist()
    # A header may itself start with #group, but then no other stands with it.
    return [row for row in last_rows if not _ANNOTATION.fullmatch(grid.text(row, 0))] or last_rows


class _HeaderMerit(NamedTuple):
    """How well a row names the columns. Rows are compared by these fields, in this order."""

    named_data_columns: int  # The first column is not counted.
    names_the_time: bool
    adjoins_last_candidate: bool  # No empty row lies between them.
    fits_the_width: bool
    has_value_name: bool
    distinct_words: int
    earliness: int


def _best_header(grid: CellGrid, rows_above: list[int], data_width: int) -> int | None:
    """Choose the row above the data that names its columns best, if any does."""
    # Without a column of times, the first column's name is the one that may mean a time.
    time_column = int(np.argmax(grid.is_time_column))

    def merit(row: int) -> _HeaderMerit:
        cells = grid.rows[row]
        kinds = grid.kinds[row]
        is_named = kinds != EMPTY
        candidates_below = len(rows_above) - 1 - rows_above.index(row)
        words = {cell for cell, kind in zip(cells, kinds, strict=False) if kind == WORD}
        return _HeaderMerit(
            named_data_columns=int(np.sum(is_named[1:] & grid.is_data_column[1:])),
            names_the_time=time_column < len(cells) and is_time_name(cells[time_column]),
            adjoins_last_candidate=row + candidates_below == rows_above[-1],
            fits_the_width=not is_named[data_width:].any(),
            has_value_name=any("".join(words_of(cell)) in VALUE_NAMES for cell in cells[1:]),
            distinct_words=len(words),
            earliness=-row,
        )

    candidates = rows_above
    if data_width > 1:
        # Over several columns, a row that fills only its first cell is a title.
        candidates = [row for row in rows_above if (grid.kinds[row, 1:] != EMPTY).any()]
    return max(candidates, key=merit, default=None)


def _preamble_notes(grid: CellGrid, start: int, has_header: bool) -> tuple[str, ...]:
    left_out = int(np.sum(grid.filled_rows < start))
    if has_header:
        left_out -= 1
    if not left_out:
        return ()
    return (f"left out {count(left_out, 'row')} above the data, besides any header",)
