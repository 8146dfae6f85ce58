"""Excel and OpenDocument sheets."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...support.errors import ShapegrepError, count, listed, quoted
from ..tables.table import HEAD_ROWS, Table, with_whole_numbers
from ..tables.typed import as_text, typed_column
from .frames import side_by_side
from .layout import MOST_FOOTER_ROWS, find_layout

MAX_CELLS = 50_000_000

Cells = list[list[Any]]  # An empty one is "".


def read_workbook(file: Path, sheet: str | int | None) -> Table:
    """The table in a sheet: by default, the visible one that holds the most numbers."""
    _check_extent(file)
    try:
        with file.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        names = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible]
        names = names or book.sheet_names if sheet is None else [_named(sheet, book.sheet_names)]
        loaded = ((name, _cells_of(book, name)) for name in names)
        name, rows = max(loaded, key=lambda one: _count_numbers(one[1]) if names[1:] else 0)
    except CalamineError as error:
        raise EOFError(error) from None
    table = _table_in(rows)
    if sheet is None and len(sheets) > 1:
        table.notes += (f"reading sheet {quoted(name)}; `sheet` chooses another",)
    return table


def _named(sheet: str | int, names: list[str]) -> str:
    wanted = str(sheet).strip().casefold()
    by_place = {str(place): name for place, name in enumerate(names, 1)}
    name = (by_place | {name.strip().casefold(): name for name in names}).get(wanted)
    if name is None:
        raise ShapegrepError(f"`sheet` {quoted(sheet)} is not one of its sheets, {listed(names)}")
    return name


def _cells_of(book: CalamineWorkbook, name: str) -> Cells:
    """A key or date that is merged down several rows belongs to each of them."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument.
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def _count_numbers(rows: Cells) -> int:
    return sum(type(cell) in (int, float) for row in rows for cell in row)


def _table_in(rows: Cells) -> Table:
    """Text shows where the data lies, but the data keeps its types."""

    def texts(some: Cells) -> list[list[str]]:
        return [list(map(as_text, row)) for row in some]

    layout = find_layout(texts(rows[:HEAD_ROWS]))
    rows = [row[: len(layout.names)] for row in rows[layout.start :]]
    is_filled = np.array([any(cell != "" for cell in row) for row in rows], bool)
    filled = np.flatnonzero(is_filled)
    footer = layout.count_footer(texts([rows[row] for row in filled[-MOST_FOOTER_ROWS:]]))
    if footer == len(filled):
        raise ShapegrepError("it has no rows of data")
    rows = rows[: filled[-1 - footer] + 1]
    columns = [
        with_whole_numbers(typed_column("", [None if cell == "" else cell for cell in cells]))
        for cells in zip(*rows, strict=True)
    ]
    table = side_by_side(columns, layout.names)
    table.filled_rows = is_filled[: len(rows)]
    table.notes = layout.notes + (f"left out {count(footer, 'row')} below the data",) * bool(footer)
    return table


def _check_extent(file: Path) -> None:
    """The reader makes room for every cell up to the farthest, so one stray cell could end us."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            rows = columns = 0
            with archive.open(name) as member:
                while name.startswith("xl/worksheets/") and (block := member.read(1 << 22)):
                    # A cell that has only a style takes no room.
                    cells = re.findall(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>\s*<[^/]', block)
                    rows = max([rows, *(int(row) for _, row in cells)])
                    for letters in {letters for letters, _ in cells}:
                        columns = max(
                            columns, sum((c - 64) * 26**i for i, c in enumerate(letters[::-1]))
                        )
            if rows * columns > MAX_CELLS:
                raise ShapegrepError(
                    f"a sheet spans {rows:,} rows by {columns:,} columns, and {MAX_CELLS:,} "
                    "cells is the limit: delete stray cells, or save it as CSV"
                )
