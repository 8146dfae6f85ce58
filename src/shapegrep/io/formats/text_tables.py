"""The rows of a text file, once its layout is known."""

import copy
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, count, quoted
from ..tables.table import HEAD_ROWS, Column, Table, Wanted
from .layout import MOST_FOOTER_ROWS, Layout, Rows
from .unpack import MAX_LINE_BYTES, mapped

COMMENT = "# "
PIECE_BYTES = 1 << 25
_FOOTER_BYTES = 1 << 13


@dataclass(frozen=True)
class Body:
    source: Path | bytes
    first_line: int
    separator: str
    has_footer: bool
    is_last: bool = True


class TextTable(Table):
    """Reads only the wanted columns, and as numbers or times straight away where it can."""

    def __init__(self, body: Body, layout: Layout, data: Rows) -> None:
        self._body, self._layout, width = body, layout, len(layout.names)
        self._has_comments: bool | None = None  # Unknown. Looking out for them is slow.
        rows = [(row + [""] * width)[:width] for row in data[:HEAD_ROWS]]
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        super().__init__(pl.DataFrame(rows, schema, orient="row"), layout.names)
        self.notes, self._surplus = layout.notes, str(width)

    def pieces(self) -> Iterator[Table]:
        assert isinstance(self._body.source, Path)
        with self._body.source.open("rb") as file:
            for _ in range(self._body.first_line):
                file.readline()
            while block := file.read(PIECE_BYTES) + file.readline():
                if (
                    b'"' in block and block.count(b'"') % 2
                ):  # It ends inside a cell of several lines.
                    block += _rest_of_cell(file)
                has_footer = (
                    self._body.has_footer
                    and self._body.source.stat().st_size - file.tell() < _FOOTER_BYTES
                )
                block += file.read() if has_footer else b""
                piece = copy.copy(self)
                piece._body = Body(block, 0, self._body.separator, has_footer, not file.peek(1))
                piece._has_comments = b"#" in block
                if not block.isspace():
                    yield piece

    def _scan(self, wanted: Wanted) -> pl.LazyFrame:
        """A lazy read with one column more than the header, to show any row that is too long."""
        types: dict[str, Any] = {
            c.key: kind for c, kind in wanted.items() if isinstance(kind, type)
        }
        parsed = [kind(pl.col(c.key)) for c, kind in wanted.items() if kind and c.key not in types]
        source = self._body.source
        if self._has_comments is None and not (types or parsed) and isinstance(source, Path):
            with mapped(source) as text:
                self._has_comments = text.find(b"#") >= 0
        if types:  # The cheapest type. Any text in it fails, and is then read as text.
            types[self._surplus] = pl.Boolean
        return pl.scan_csv(
            source,
            has_header=False,
            separator=self._body.separator,
            skip_lines=self._body.first_line,
            comment_prefix=COMMENT if self._has_comments else None,
            schema={key: types.get(key, pl.String) for key in [*self.schema, self._surplus]},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
            glob=False,
        ).with_columns(parsed)

    def fetch(self, wanted: Wanted) -> dict[Column, pl.Series]:
        keys = [column.key for column in wanted]
        try:
            types = {} if self._body.has_footer else wanted
            frame = self._scan(types).select(*keys, self._surplus).collect()
        except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
            # A cell further down is not like the first ones.
            frame = self._scan({}).select(*keys, self._surplus).collect()
        self._has_comments = bool(self._has_comments)  # Later reads must count rows alike.
        if self._body.has_footer or all(_has_blanks(frame[key]) for key in keys):
            frame = frame[self._rows_of_data()]
        surplus = frame[self._surplus]
        if surplus.count() and len(
            rows := (surplus.cast(pl.String).str.strip_chars() != "").arg_true()
        ):
            raise ShapegrepError(
                f"row {rows[0]} has a cell, {quoted(surplus[rows[0]])}, beyond the last column: "
                "put quotes around cells that hold the separator"
            )
        return self._by_column(frame, wanted)

    def _rows_of_data(self) -> Array:
        """The rows that hold samples. Those of empty cells do, unless the table has times."""
        scan, notes = self._scan({}), []
        blanks = pl.col(self.schema.names()).fill_null("").str.strip_chars() == ""
        is_blank = scan.select(pl.all_horizontal(blanks)).collect().to_series().to_numpy()
        rows = np.flatnonzero(~is_blank)
        if self._body.has_footer and len(rows):
            last = scan.slice(int(rows[-MOST_FOOTER_ROWS:][0])).collect().fill_null("").rows()
            footer = self._layout.count_footer([list(row) for row in last if "".join(row).strip()])
            rows = rows[: len(rows) - footer]
            notes += [f"left out {count(footer, 'row')} below the data"] * bool(footer)
        if not self.is_timed and is_blank.any():
            empty = np.flatnonzero(is_blank)
            has_cells = self._which_have_cells(len(empty))
            # A piece that is not the file's last may end in missing samples.
            inside = empty < (rows.max(initial=0) if self._body.is_last else len(is_blank))
            if len(self.columns) == 1 and (spaces := int(np.sum(inside & ~has_cells))):
                notes.append(f"left out {count(spaces, 'empty row')}; NaN marks a missing value")
            is_marked = has_cells & (inside | (len(self.columns) == 1))
            rows = np.union1d(rows, empty[is_marked])
        self.notes = tuple(dict.fromkeys([*self.notes, *notes]))
        return rows

    def _which_have_cells(self, empty_rows: int) -> Array:
        """Which of the empty rows are written as "," or "", rather than as bare lines."""
        source, marks = self._body.source, re.escape(f'{self._body.separator}"'.encode())
        with mapped(source) if isinstance(source, Path) else nullcontext(source) as text:
            start = 0
            for _ in range(self._body.first_line):
                start = text.find(b"\n", start) + 1
            lines = re.compile(rb"(?m)^(?!\Z)[ \t\r%b]*$" % marks).findall(text, start)
        if len(lines) != empty_rows:  # Some lie within a cell of several lines.
            return np.zeros(empty_rows, bool)
        is_spaced = self._body.separator == " " or len(self.columns) == 1
        return np.array([bool(line.strip(b" \r\t" if is_spaced else b" \r")) for line in lines])


def _has_blanks(cells: pl.Series) -> bool:
    return cells.has_nulls() or (cells.dtype == pl.String and (cells.str.strip_chars() == "").any())


def _rest_of_cell(file: Any) -> bytes:
    rest = bytearray()
    while len(rest) < MAX_LINE_BYTES and (line := file.readline()):
        rest += line
        if line.count(b'"') % 2:
            break
    return bytes(rest)
