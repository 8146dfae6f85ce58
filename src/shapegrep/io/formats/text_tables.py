"""Reads the rows of a text file with Polars, once its dialect is known."""

import copy
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, count, quoted
from ..tables.table import HEAD_ROWS, Column, Table, Wanted
from .cell_grid import Rows
from .layout import MAX_FOOTER_ROWS, Layout, footer_note
from .unpack import MAX_LINE_BYTES, memory_mapped

# A line that starts with this is a comment.
COMMENT = "# "
# A file that may not fit in memory is read in pieces of about this many bytes.
PIECE_BYTES = 1 << 25
# A piece that ends within this many bytes of the file's end takes the rest, so that a footer is
# not cut in two.
_FOOTER_BYTES = 1 << 13


@dataclass(frozen=True)
class Body:
    """The text that holds a table's rows.

    Attributes:
        source: A file in UTF-8, or the bytes of one piece of it.
        first_line: The index of the source's first line of data.
        separator: What stands between the cells.
        has_footer: Whether totals or remarks follow the data in this source.
        is_last: Whether the source reaches to the end of the file.
    """

    source: Path | bytes
    first_line: int
    separator: str
    has_footer: bool
    is_last: bool = True


class TextTable(Table):
    """A table that reads only the wanted columns of its text, as numbers or times where it can."""

    def __init__(self, body: Body, layout: Layout, first_rows: Rows) -> None:
        width = len(layout.names)
        padding = [""] * width
        head = [(row + padding)[:width] for row in first_rows[:HEAD_ROWS]]
        schema = {str(position): pl.String for position in range(width)}
        super().__init__(pl.DataFrame(head, schema, orient="row"), layout.names)
        self.notes = layout.notes
        self._body = body
        self._layout = layout
        # One column more than the layout's is read under this key, to show a row that is too long.
        self._surplus_key = str(width)
        # None stands for unknown. Looking out for comments is slow, so it is put off.
        self._has_comments: bool | None = None

    def pieces(self) -> Iterator[Table]:
        """Yield the table in pieces of whole rows, each of which holds its own text."""
        path = self._body.source
        assert isinstance(path, Path)
        with path.open("rb") as file:
            for _ in range(self._body.first_line):
                file.readline()
            while block := _read_whole_rows(file):
                has_footer = self._body.has_footer and _is_near_end(file, path)
                if has_footer:
                    block += file.read()
                if block.isspace():
                    continue
                piece = copy.copy(self)
                piece._body = Body(
                    source=block,
                    first_line=0,
                    separator=self._body.separator,
                    has_footer=has_footer,
                    is_last=not file.peek(1),
                )
                piece._has_comments = b"#" in block
                yield piece

    def fetch(self, wanted: Wanted) -> dict[Column, pl.Series]:
        """Read some columns in full: in their likely types if all cells fit, or else as text."""
        keys = [column.key for column in wanted]
        # A footer's words would fit no type.
        likely_types = {} if self._body.has_footer else wanted
        try:
            frame = self._scan(likely_types).select(*keys, self._surplus_key).collect()
        except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
            # A cell further down is not like the first ones, or there is a comment.
            frame = self._scan({}).select(*keys, self._surplus_key).collect()
        if self._has_comments is None:
            # This read kept every line, and later reads must count the rows alike.
            self._has_comments = False

        # A row can be empty only if each of these columns has a blank.
        if self._body.has_footer or all(_has_blanks(frame[key]) for key in keys):
            frame = frame[self._rows_of_data()]
        _check_no_surplus(frame[self._surplus_key])
        return self._by_column(frame, wanted)

    def _scan(self, likely_types: Wanted) -> pl.LazyFrame:
        """Plan to read every column: with the type or the parser that is given, or else as text."""
        dtypes: dict[str, Any] = {}
        parsed_columns = []
        for column, type_or_parser in likely_types.items():
            if isinstance(type_or_parser, type):
                dtypes[column.key] = type_or_parser
            elif type_or_parser:
                parsed_columns.append(type_or_parser(pl.col(column.key)))

        # A comment makes a typed read fail, but it would pass for a row of text.
        reads_only_text = not dtypes and not parsed_columns
        source = self._body.source
        if reads_only_text and self._has_comments is None and isinstance(source, Path):
            with memory_mapped(source) as text:
                self._has_comments = text.find(b"#") >= 0

        if dtypes:
            # Boolean is the cheapest type. A surplus cell fails it, and is then read as text.
            dtypes[self._surplus_key] = pl.Boolean
        return pl.scan_csv(
            source,
            has_header=False,
            separator=self._body.separator,
            skip_lines=self._body.first_line,
            comment_prefix=COMMENT if self._has_comments else None,
            schema={key: dtypes.get(key, pl.String) for key in [*self.schema, self._surplus_key]},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
            glob=False,
        ).with_columns(parsed_columns)

    def _rows_of_data(self) -> Array:
        """Return the indices of the rows that are samples, and note what is left out."""
        scan = self._scan({})
        cell_is_blank = pl.col(self.schema.names()).fill_null("").str.strip_chars() == ""
        is_blank = scan.select(pl.all_horizontal(cell_is_blank)).collect().to_series().to_numpy()
        rows = np.flatnonzero(~is_blank)
        if self._body.has_footer and len(rows):
            rows = self._without_footer(rows, scan)
        # With times, blank rows only space out the file.
        if not self.is_timed and is_blank.any():
            missing_samples = self._missing_samples(is_blank, last_filled_row=rows.max(initial=0))
            rows = np.union1d(rows, missing_samples)
        return rows

    def _without_footer(self, filled_rows: Array, scan: pl.LazyFrame) -> Array:
        tail_start = int(filled_rows[-MAX_FOOTER_ROWS:][0])
        tail = scan.slice(tail_start).collect().fill_null("").rows()
        footer_size = self._layout.count_footer([list(row) for row in tail if "".join(row).strip()])
        if footer_size:
            self._add_note(footer_note(footer_size))
        return filled_rows[: len(filled_rows) - footer_size]

    def _missing_samples(self, is_blank: Array, last_filled_row: int) -> Array:
        """Return the blank rows that are missing samples, in a table without times.

        Those are written with empty cells, like , or "". A bare line is no sample.
        """
        blank_rows = np.flatnonzero(is_blank)
        has_cells = self._blank_rows_have_cells(len(blank_rows))
        # A piece that is not the file's last may end in missing samples.
        data_end = last_filled_row if self._body.is_last else len(is_blank)
        is_within_data = blank_rows < data_end
        if len(self.columns) > 1:
            return np.asarray(blank_rows[has_cells & is_within_data])

        # In a single column, the user may have meant a bare line as a missing value.
        bare_lines = int(np.sum(is_within_data & ~has_cells))
        if bare_lines:
            self._add_note(f"left out {count(bare_lines, 'empty row')}; NaN marks a missing value")
        return np.asarray(blank_rows[has_cells])

    def _blank_rows_have_cells(self, blank_row_count: int) -> Array:
        """Tell which blank rows have separators or quotes. Polars does not, so the text is read."""
        marks = re.escape(f'{self._body.separator}"'.encode())
        blank_line = re.compile(rb"^(?!\Z)[ \t\r%b]*$" % marks, re.MULTILINE)
        source = self._body.source
        with memory_mapped(source) if isinstance(source, Path) else nullcontext(source) as text:
            data_start = 0
            for _ in range(self._body.first_line):
                data_start = text.find(b"\n", data_start) + 1
            lines = blank_line.findall(text, data_start)
        if len(lines) != blank_row_count:
            # Some blank lines lie within a cell of several lines, so lines and rows do not pair up.
            return np.zeros(blank_row_count, bool)
        tabs_are_padding = self._body.separator == " " or len(self.columns) == 1
        padding = b" \r\t" if tabs_are_padding else b" \r"
        return np.array([bool(line.strip(padding)) for line in lines])

    def _add_note(self, note: str) -> None:
        """Add a note once, however often the columns are fetched."""
        if note not in self.notes:
            self.notes += (note,)


def _has_blanks(cells: pl.Series) -> bool:
    if cells.has_nulls():
        return True
    return cells.dtype == pl.String and (cells.str.strip_chars() == "").any()


def _check_no_surplus(surplus: pl.Series) -> None:
    """Raise if a row has a filled cell beyond the last column."""
    if not surplus.count():
        return
    long_rows = (surplus.cast(pl.String).str.strip_chars() != "").arg_true()
    if len(long_rows):
        row = long_rows[0]
        raise ShapegrepError(
            f"row {row} has a cell, {quoted(surplus[row])}, beyond the last column: "
            "put quotes around cells that hold the separator"
        )


def _is_near_end(file: IO[bytes], path: Path) -> bool:
    return path.stat().st_size - file.tell() < _FOOTER_BYTES


def _read_whole_rows(file: IO[bytes]) -> bytes:
    """Read the text of the next piece, up to the end of a row. It is empty at the file's end."""
    block = file.read(PIECE_BYTES) + file.readline()
    # Looking for a quote is far quicker than counting them, and most files have none.
    ends_inside_quotes = b'"' in block and block.count(b'"') % 2 == 1
    if ends_inside_quotes:
        block += _read_to_closing_quote(file)
    return block


def _read_to_closing_quote(file: IO[bytes]) -> bytes:
    """Read the remaining lines of a quoted cell, but no more than the limit for a line."""
    rest = bytearray()
    while len(rest) < MAX_LINE_BYTES:
        line = file.readline()
        rest += line
        if not line or line.count(b'"') % 2 == 1:
            break
    return bytes(rest)
