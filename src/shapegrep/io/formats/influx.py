"""Reads InfluxDB's answer to a query, when its CSV has a block for each of several sets of columns.

    #group,false,false,false,false,true
    #datatype,string,long,dateTime:RFC3339,double,string
    #default,_result,,,,
    ,result,table,_time,_value,host
    ,,0,2025-05-17T09:30:00Z,63.5,web-a

The annotations, which start with #, are optional. An answer of one block is ordinary CSV.
"""

import csv
import re
from pathlib import Path

import polars as pl

from ...support.errors import ShapegrepError, count, quoted
from ..tables.table import Table
from .cell_grid import check_room
from .prometheus import NO_LABEL
from .unpack import memory_mapped

# The header of a block starts like this.
_HEADER = b",result,table,"
# A query that fails partway ends its answer with a block that has this header.
_ERROR_HEADER = b",error,reference"
# This matches a block's annotations, and the start of its header.
_BLOCK_START = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?(?P<annotations>(?:#.*\n){0,3})(?P<header>%b|%b)"
    % (_HEADER, _ERROR_HEADER)
)
# The first header is sought in this many lines.
_MAX_LINES_ABOVE = 20


def read_influx(file: Path, first_lines: list[str]) -> Table | None:
    """Stack the blocks of a UTF-8 file by their columns' names. Any other file gives None."""
    if not any(line.encode().startswith(_HEADER) for line in first_lines[:_MAX_LINES_ABOVE]):
        return None
    with memory_mapped(file) as text:
        has_one_block = text.find(_HEADER, text.find(_HEADER) + 1) < 0
        if has_one_block and text.find(_ERROR_HEADER) < 0:
            return None
        starts = list(_BLOCK_START.finditer(text))
        stops = [start.start() for start in starts[1:]] + [len(text)]
        blocks = [
            _read_block(text[start.start("header") : stop], start["annotations"])
            for start, stop in zip(starts, stops, strict=True)
        ]
    return _stacked(blocks)


def _read_block(text: bytes, annotations: bytes) -> pl.DataFrame:
    """Read a header and its rows as text. An empty cell takes its column's #default."""
    block = pl.read_csv(text, infer_schema=False, encoding="utf8-lossy")
    block = block.filter(pl.any_horizontal(pl.all().is_not_null()))
    if text.startswith(_ERROR_HEADER):
        reason = " ".join(block["error"].drop_nulls())
        raise ShapegrepError(f"its query failed partway ({quoted(reason)}): export it again")
    if not text.endswith(b"\n") and len(block) and block[-1, -1] is None:
        raise EOFError("its last row is not complete")

    rows = csv.reader(annotations.decode(errors="replace").splitlines())
    defaults = next((row for row in rows if row[:1] == ["#default"]), [])
    filled = [
        cells.fill_null(default)
        for cells, default in zip(block, defaults, strict=False)
        if default != ""
    ]
    # The first column holds only the names of the annotations.
    return block.with_columns(filled)[:, 1:]


def _stacked(blocks: list[pl.DataFrame]) -> Table:
    """Stack the blocks, but for those whose values are text, which would spoil the column."""
    kept = [block for block in blocks if not _holds_text(block)]
    if not kept:
        raise ShapegrepError("column '_value' holds no numbers: export a field that does")
    width = len({name for block in kept for name in block.columns})
    check_room(sum(map(len, kept)), width)

    frame = pl.concat(kept, how="diagonal")
    if "_value" in frame.columns:
        # The values are all in one column, so any column that a block lacks is a tag.
        tags = [name for name in frame.columns if not name.startswith("_")]
        frame = frame.with_columns(frame[name].fill_null(NO_LABEL) for name in tags)
    table = Table(frame, index=[frame.get_column_index("table")])
    if left_out := sum(map(len, blocks)) - len(frame):
        table.notes = (f"left out {count(left_out, 'row')} of fields that hold no numbers",)
    return table


def _holds_text(block: pl.DataFrame) -> bool:
    if "_value" not in block.columns:
        return False
    values = block["_value"]
    return values.cast(pl.Float64, strict=False).count() < values.count() / 2
