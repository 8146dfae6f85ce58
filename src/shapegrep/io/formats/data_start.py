"""Finds the first row of data, below any titles, export details, headers and units.

The first step finds the first row that fits the kinds of the columns. The second moves up over
spoiled samples like "ERR": in a table without times, dropping one would shift all the others.
"""

import re

import numpy as np
import polars as pl

from ...model.series import Array
from ..tables.cells import EMPTY, MEASURE, MISSING, NUMBER, TIME, WORD
from .cell_grid import CellGrid

# A header, with its units and remarks, takes at most this many rows.
MAX_HEADER_ROWS = 8

# Instruments write these in place of a number. The first line of the pattern is case-sensitive,
# because a column may well be named "error" or "Error".
_FAULT = re.compile(
    r"""
    ERR(OR)? | FAULT | FAIL(ED)? | OVER | UNDER | OFF | O\.?L | Err
    | \W+
    | (?i: err(or)? \W* \d+
         | n\.?a\.? | nil | none | null | missing | invalid | unknown | unavailable
         | bad (\ \w+)?
         | no\ ? (data|value|signal)
         | (i/o\ )? time\ ?out
         | ovf | (over|under)\ ? (flow|load|range)
      )
    """,
    re.VERBOSE,
)
# Under a header, these signs are a ruled line or a unit like "[%]", and not a fault.
_RULE_OR_UNIT = re.compile(r"[-=_]+|\W*[%°(\[]\W*")
# This matches the start of a cell like "1.5x", "<3" or "ca. 20".
_NUMBER_WITH_TEXT = re.compile(
    r"""
    (?: [<>~]\ ? | [a-z]+\.?\  )?
    (?P<whole> [-+]?\d+ )
    (?P<fraction> [.,]\d+ )?
    """,
    re.VERBOSE,
)


def first_data_row(grid: CellGrid) -> int:
    """Return the index of the first row of data, or else of the row after the first filled one."""
    if not len(grid.body_rows):
        return int(grid.filled_rows[0]) + 1
    start = _first_fitting_row(grid)
    while start > 0 and _is_spoiled_sample(grid, start - 1):
        start -= 1
    return start


def _first_fitting_row(grid: CellGrid) -> int:
    """Find the first row whose cells fit their columns, and that no new header closely follows."""
    is_misfit = _misfits(grid)
    has_data = (grid.is_data_column & ~is_misfit & (grid.kinds != EMPTY)).any(axis=1)
    has_time = (grid.is_time_column & (grid.kinds == TIME)).any(axis=1)
    # A header holds no data, and has distinct names over most of the columns of data.
    fewest_names = max(2, 0.6 * np.sum(grid.is_data_column))

    def is_header(row: int) -> bool:
        names = {grid.rows[row][column] for column in np.flatnonzero(is_misfit[row])}
        return bool(not has_data[row] and len(names) >= fewest_names)

    def new_header_follows(row: int) -> bool:
        """Tell whether the row is still in the preamble. A header that repeats does not count."""
        next_rows = grid.filled_rows[grid.filled_rows > row][:MAX_HEADER_ROWS]
        rows_above = grid.rows[:row]
        return any(is_header(later) and grid.rows[later] not in rows_above for later in next_rows)

    candidates: list[int] = grid.filled_rows.tolist()
    if _is_pandas_default_header(grid.rows[candidates[0]]):
        del candidates[0]

    is_below_header = False
    for row in candidates:
        # A row with a misfit is still data if it has a proper time. In a table without times, it
        # is still data if a header stands above it.
        is_excused = has_time[row] or (is_below_header and not grid.has_times)
        fits = has_data[row] and (is_excused or not is_misfit[row].any())
        if fits and not new_header_follows(row):
            return row
        if is_header(row):
            is_below_header = True
    return int(grid.filled_rows[0]) + 1


def _misfits(grid: CellGrid) -> Array:
    """Mark the cells whose kind does not belong in their column, as (rows, columns)."""
    kinds = grid.kinds
    is_misfit = grid.is_data_column & (
        (kinds == WORD)
        | ((kinds == NUMBER) & grid.is_time_column)
        | ((kinds == TIME) & grid.is_numeric_column)
        | ((kinds == MEASURE) & (grid.column_kinds != MEASURE))
    )
    if grid.is_data_column.any():
        # A preamble's keys may stand to the left of the table, over columns that are empty.
        margin = np.argmax(grid.column_kinds != EMPTY)
        is_misfit[:, :margin] |= kinds[:, :margin] == WORD
    return np.asarray(is_misfit)


def _is_pandas_default_header(cells: list[str]) -> bool:
    """Tell whether a row is ",0,1,..." or "0,1,2,...", as pandas writes for unnamed columns."""
    numerals = [str(number) for number in range(len(cells))]
    with_index = len(cells) > 1 and cells == ["", *numerals[:-1]]
    without_index = len(cells) > 2 and cells == numerals
    return with_index or without_index


def _is_spoiled_sample(grid: CellGrid, row: int) -> bool:
    """Tell whether a row just above the data is a sample too, with cells like ERR, 1.5x or none."""
    columns: list[int] = np.flatnonzero(grid.is_numeric_column).tolist()
    if grid.has_times or not columns:
        return False
    kinds = grid.kinds[row]
    fills_an_empty_column = (kinds[grid.column_kinds == EMPTY] != EMPTY).any()
    if fills_an_empty_column:
        return False

    cells = [grid.text(row, column) for column in columns]
    is_below_header = bool((grid.kinds[:row, columns] == WORD).all(axis=1).any())
    if not any(cells):
        # A sample without values still has its separators, and all of its labels or none.
        label_kinds = set(kinds[grid.column_kinds == WORD].tolist())
        return is_below_header and len(grid.rows[row]) > 1 and len(label_kinds) < 2

    unreadable = [column for column in columns if kinds[column] not in (NUMBER, MISSING)]
    if not unreadable:
        return False
    # Different texts in all the numeric columns are their names.
    if len(unreadable) == len(columns) and len(set(cells)) > 1:
        return False
    return all(
        _is_spoiled_value(grid.text(row, column), grid, column, is_below_header)
        for column in unreadable
    )


def _is_spoiled_value(cell: str, grid: CellGrid, column: int, is_below_header: bool) -> bool:
    """Tell whether a cell that is no number is a failed measurement, as opposed to a name."""
    number = _NUMBER_WITH_TEXT.match(cell)
    if number is None:
        if is_below_header and _RULE_OR_UNIT.fullmatch(cell):
            return False
        return bool(_FAULT.fullmatch(cell))
    if number["fraction"] or cell[0] in "<>~":
        return True
    # A column may be named 10m or 2024Q1, but hardly after a number that could be one of its own.
    is_number_with_suffix = cell[0].isdigit() and cell != number["whole"]
    return is_number_with_suffix and _could_be_in_column(int(number["whole"]), grid, column)


def _could_be_in_column(number: int, grid: CellGrid, column: int) -> bool:
    """Tell whether the column holds whole numbers, and the number is near them for their range."""
    body = [grid.rows[row] for row in grid.body_rows]
    texts = pl.Series([cells[column] for cells in body if column < len(cells)])
    values = texts.str.strip_chars().cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if not len(values):
        return False
    reach = 2 * np.ptp(values) + 2
    return bool((values % 1 == 0).all() and (np.abs(values - number) <= reach).any())
