"""Reads the table in a sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...support.errors import ShapegrepError, listed, quoted
from ..tables.table import HEAD_ROWS, Table, with_whole_numbers
from ..tables.typed import as_text, typed_column
from .cell_grid import Rows
from .frames import side_by_side
from .layout import MAX_FOOTER_ROWS, find_layout, footer_note
from .no_samples import NoSamples

# The cells of a sheet keep their types, and an empty one is "".
TypedRows = list[list[Any]]

# A sheet may span at most this many cells, from A1 to its farthest row and column.
_MAX_CELLS = 50_000_000

# This matches a cell with content in a sheet's XML. A cell that has only a style takes no memory.
_FILLED_CELL = re.compile(
    rb"""
    c\ r=" ([A-Z]{1,3}) (\d{1,9}) "    # The reference has the column's letters and the row.
    [^>/]* >                           # The tag does not close itself.
    \s* < [^/]                         # The next tag opens a child.
    """,
    re.VERBOSE,
)


def read_workbook(file: Path, sheet: str | int | None) -> Table:
    """Read the table in a sheet: by default, in the visible one that holds the most numbers."""
    _check_extent(file)
    try:
        with file.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if sheet is None:
            name, rows = _sheet_with_most_numbers(book)
        else:
            name = _find_sheet(sheet, book.sheet_names)
            rows = _read_sheet(book, name)
    except CalamineError as error:
        raise EOFError(error) from None
    table = _table_in(rows)
    if sheet is None and len(_worksheets(book)) > 1:
        table.notes += (f"reading sheet {quoted(name)}; `sheet` chooses another",)
    return table


def _worksheets(book: CalamineWorkbook) -> list[Any]:
    """Return the metadata of the sheets that hold cells, as opposed to charts or macros."""
    return [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _sheet_with_most_numbers(book: CalamineWorkbook) -> tuple[str, TypedRows]:
    """Return the name and rows of the default sheet. Hidden sheets count only if all are hidden."""
    names = [sheet.name for sheet in _worksheets(book) if sheet.visible == SheetVisibleEnum.Visible]
    if not names:
        names = book.sheet_names
    if len(names) == 1:
        return names[0], _read_sheet(book, names[0])
    named_rows = ((name, _read_sheet(book, name)) for name in names)
    return max(named_rows, key=lambda name_and_rows: _count_numbers(name_and_rows[1]))


def _count_numbers(rows: TypedRows) -> int:
    return sum(type(cell) in (int, float) for row in rows for cell in row)


def _find_sheet(sheet: str | int, names: list[str]) -> str:
    """Return the name of the sheet that the user gave by name, or else by its number from 1."""
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    by_name = {name.strip().casefold(): name for name in names}
    found = (by_number | by_name).get(str(sheet).strip().casefold())
    if found is None:
        raise ShapegrepError(f"`sheet` {quoted(sheet)} is not one of its sheets, {listed(names)}")
    return found


def _read_sheet(book: CalamineWorkbook, name: str) -> TypedRows:
    """Read a sheet's cells. A key or date that is merged down several rows is copied to each."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # Calamine cannot list them in an OpenDocument file.
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python()

    rows = sheet.to_python()
    # The rows start at the first cell in use, but merged ranges are counted from A1.
    row_offset, column_offset = sheet.start or (0, 0)
    for top_left, bottom_right in sheet.merged_cell_ranges or ():
        top = top_left[0] - row_offset
        bottom = bottom_right[0] - row_offset
        column = top_left[1] - column_offset
        if 0 <= top < len(rows) and 0 <= column < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return rows


def _table_in(sheet_rows: TypedRows) -> Table:
    """Cut the table out of a sheet. The cells' text shows the layout, but they keep their types."""
    layout = find_layout(_as_texts(sheet_rows[:HEAD_ROWS]))
    width = len(layout.names)
    rows = [row[:width] for row in sheet_rows[layout.start :]]

    is_filled = np.array([any(cell != "" for cell in row) for row in rows], bool)
    filled = np.flatnonzero(is_filled)
    last_rows = [rows[row] for row in filled[-MAX_FOOTER_ROWS:]]
    footer_size = layout.count_footer(_as_texts(last_rows))
    if footer_size == len(filled):
        raise NoSamples("it has no rows of data")
    last_data_row = filled[-1 - footer_size]
    rows = rows[: last_data_row + 1]

    columns = [_as_column(cells) for cells in zip(*rows, strict=True)]
    table = side_by_side(columns, layout.names)
    table.filled_rows = is_filled[: len(rows)]
    table.notes = layout.notes
    if footer_size:
        table.notes += (footer_note(footer_size),)
    return table


def _as_texts(rows: TypedRows) -> Rows:
    return [list(map(as_text, row)) for row in rows]


def _as_column(cells: tuple[Any, ...]) -> pl.Series:
    with_nulls = [None if cell == "" else cell for cell in cells]
    return with_whole_numbers(typed_column("", with_nulls))


def _check_extent(file: Path) -> None:
    """Refuse an xlsx file in which a sheet spans too many cells.

    Calamine allocates every cell up to the farthest, so one stray cell could exhaust the memory.
    """
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if not name.startswith("xl/worksheets/"):
                    continue
                height, width = _extent_of_sheet(member)
            if height * width > _MAX_CELLS:
                raise ShapegrepError(
                    f"a sheet spans {height:,} rows by {width:,} columns, and {_MAX_CELLS:,} "
                    "cells is the limit: delete stray cells, or save it as CSV"
                )


def _extent_of_sheet(xml: IO[bytes]) -> tuple[int, int]:
    """Return the numbers of the last row and the last column that hold anything."""
    height = 0
    width = 0
    while block := xml.read(1 << 22):
        references = _FILLED_CELL.findall(block)
        row_numbers = [int(row) for _, row in references]
        column_letters = {letters for letters, _ in references}
        height = max([height, *row_numbers])
        width = max([width, *map(_column_number, column_letters)])
    return height, width


def _column_number(letters: bytes) -> int:
    """Convert a column's letters to its number, so that A is 1 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
