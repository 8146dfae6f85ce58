"""The rows of a text file, once its layout is known."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import count
from .layout import Layout, Rows, blank_rows, check_no_surplus
from .tables import HEAD_ROWS, Column, Table, Wanted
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
                piece._body = replace(self._body, source=block, first_line=0, has_footer=has_footer)
                piece._has_comments = b"#" in block
                if not block.isspace():
                    yield piece

    def _scan(self, wanted: Wanted) -> pl.LazyFrame:
        """With one column more than the header, which shows any row that is too long."""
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
        if self._body.has_footer:
            table = self._layout.without_rest(self._scan({}).collect())
            self.notes = tuple(dict.fromkeys(self.notes + table.notes))
            return table.fetch(wanted)
        keys = [column.key for column in wanted]
        try:
            frame = self._scan(wanted).select(*keys, self._surplus).collect()
        except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
            # A cell further down is not like the first ones.
            frame = self._scan({}).select(*keys, self._surplus).collect()
        self._has_comments = bool(self._has_comments)  # Later reads must count rows alike.
        if all(_has_blanks(frame[key]) for key in keys):
            frame = self._without_empty_rows(frame)
        if frame[self._surplus].count():
            check_no_surplus(frame[self._surplus].cast(pl.String))
        return self._by_column(frame, wanted)

    def _without_empty_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        kept, is_one_column = ~blank_rows(self.schema.names()), len(self.columns) == 1
        if is_one_column:  # Alone on a line, "" is how a missing value differs from an empty row.
            kept |= pl.col("0").eq_missing("")
        rows = self._scan({}).select(kept).collect().to_series().arg_true()
        if is_one_column and len(rows) and (inside := rows[-1] + 1 - len(rows)):
            self.notes += (f"left out {count(inside, 'empty row')}; NaN marks a missing value",)
        return frame[rows]


def _has_blanks(cells: pl.Series) -> bool:
    return cells.has_nulls() or (cells.dtype == pl.String and (cells.str.strip_chars() == "").any())


def _rest_of_cell(file: Any) -> bytes:
    rest = bytearray()
    while len(rest) < MAX_LINE_BYTES and (line := file.readline()):
        rest += line
        if line.count(b'"') % 2:
            break
    return bytes(rest)
