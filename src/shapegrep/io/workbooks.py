"""Excel and OpenDocument sheets."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

import fastexcel
import polars as pl

from ..errors import ShapegrepError, listed, quoted
from .layout import find_layout
from .tables import HEAD_ROWS, Table

MAX_CELLS = 50_000_000


def read_workbook(file: Path, sheet: str | int | None) -> Table:
    """By default, the visible sheet that holds the most numbers."""
    _check_extent(file)
    try:
        book = fastexcel.read_excel(file.read_bytes())
        names = book.sheet_names if sheet is None else [_named(sheet, book.sheet_names)]
        sheets = {name: book.load_sheet(name, header_row=None, dtypes="float") for name in names}
        numbers = {name: pl.DataFrame(loaded) for name, loaded in sheets.items()}
        name = max(
            names,
            key=lambda one: (
                sheets[one].visible == "visible",
                sum(c.count() for c in numbers[one]),
            ),
        )
        texts = pl.DataFrame(book.load_sheet(name, header_row=None, dtypes="string"))
    except fastexcel.FastExcelError as error:
        raise EOFError(error) from None

    cells = pl.DataFrame(
        {str(i): _as_text(*both) for i, both in enumerate(zip(texts, numbers[name], strict=True))}
    )
    layout = find_layout([[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()])
    table = layout.without_rest(cells[layout.start :, : len(layout.names)])
    if len(names) > 1:
        table.notes += (f"reading sheet {quoted(name)}; `sheet` chooses another",)
    return table


def _named(sheet: str | int, names: list[str]) -> str:
    wanted = str(sheet).strip().casefold()
    by_place = {str(place): name for place, name in enumerate(names, 1)}
    name = (by_place | {name.strip().casefold(): name for name in names}).get(wanted)
    if name is None:
        raise ShapegrepError(f"`sheet` {quoted(sheet)} is not one of its sheets, {listed(names)}")
    return name


def _as_text(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As CSV would hold it. fastexcel's own text rounds numbers, and adds a day to a clock time."""
    texts = texts.str.replace(r"^(1899-12-3[01]|1904-01-01) (\d\d:)", "$2")
    texts = texts.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts)


def _check_extent(file: Path) -> None:
    """The reader makes room for every cell up to the farthest, so one stray cell could end us."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            rows = columns = 0
            with archive.open(name) as member:
                while name.startswith("xl/worksheets/") and (block := member.read(1 << 22)):
                    rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,9})"', block))])
                    for letters in set(re.findall(rb'c r="([A-Z]{1,3})\d+"[^>/]*>', block)):
                        columns = max(
                            columns, sum((c - 64) * 26**i for i, c in enumerate(letters[::-1]))
                        )
            if rows * columns > MAX_CELLS:
                raise ShapegrepError(
                    f"a sheet spans {rows:,} rows by {columns:,} columns, and {MAX_CELLS:,} "
                    "cells is the limit: delete stray cells, or save it as CSV"
                )
