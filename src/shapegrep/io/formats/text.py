"""CSV and column text. The first lines show its layout, and Polars reads the rest."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..options import Reading
from ..tables.cells import TIME
from ..tables.names import is_time_name
from ..tables.table import HEAD_ROWS, Table
from .dialects import SPACES, guess_encoding, guess_separator, requoted, split
from .layout import Layout, Rows, find_layout
from .series_rows import read_series_rows
from .text_tables import COMMENT, Body, TextTable
from .unpack import scratch_file

_HEAD_CHARACTERS, _FEWEST_LINES = 1 << 18, 12
_TAIL_BYTES = 1 << 20
_MOST_CONTROLS = 0.02  # As a share of the characters. Random bytes have four times as many.

Splitter = Callable[[list[str], str], Iterable[tuple[int, list[str]]]]  # As `split`.


def read_text(file: Path, reading: Reading, cleanup: ExitStack) -> Table:
    encoding = codecs.lookup(reading.encoding or guess_encoding(file)).name
    try:
        lines, is_whole = _first_lines(file, encoding)
        if _is_binary("".join(lines)[:4096]):
            raise ShapegrepError("it is binary, and in no format that shapegrep reads")
        is_quoted = any(requoted(line) != line for line in lines)
        if (
            is_quoted
            or encoding not in ("utf-8", "utf-8-sig")
            or any(line.endswith("\r") for line in lines)
        ):
            source = cleanup.enter_context(file.open(encoding=encoding, errors="replace"))
            with (file := scratch_file(cleanup)).open("w", encoding="utf-8") as copy:
                copy.writelines(map(requoted, source) if is_quoted else source)
    except UnicodeError:
        raise ShapegrepError(f"it is not in `encoding` {quoted(encoding)}") from None
    plain_lines = list(map(plain_line, lines))
    table = (
        read_series_rows(file, lines)
        or (is_whole and _numbers_on_one_line(plain_lines))
        or _table(file, plain_lines, reading, cleanup)
    )
    if encoding == "cp1252" and not reading.encoding:
        table.notes += (f"read as {encoding}: if names look wrong, give `encoding`",)
    return table


def _is_binary(text: str) -> bool:
    """Text may hold a stray control character, or the colour codes of a terminal."""
    controls = len(re.findall(r"[\0-\x08\x0e-\x19]", text))
    return controls > max(_MOST_CONTROLS * len(text), 1)


def _first_lines(file: Path, encoding: str) -> tuple[list[str], bool]:
    """The file's first lines, and whether it has no more."""
    lines: list[str] = []
    size = 0
    with file.open(encoding=encoding, errors="replace", newline="") as text:
        for line in text:
            if len(lines) == 2 * HEAD_ROWS or (
                size > _HEAD_CHARACTERS and len(lines) >= _FEWEST_LINES
            ):
                return lines, False
            lines.append(line if lines else line.removeprefix("\ufeff"))
            size += len(line)
    return lines, True


def _numbers_on_one_line(lines: list[str]) -> Table | None:
    filled = [line for line in lines if line.strip()]
    if len(filled) != 1:
        return None
    line = filled[0].strip(" \t\n,;[]")
    apart = r"\s*[;\t]\s*|,?\s+" if re.search(r"[;\s]", line) else ","
    cells = pl.Series(re.split(apart, line))
    is_list = len(cells) > 2 and cells.str.contains(r"^(?i)([-+]?[\d.,]+(e[-+]?\d+)?|nan)$").all()
    return Table(cells.to_frame()) if is_list else None


class Dialect(NamedTuple):
    """What the first lines of a file or a stream show."""

    separator: str
    layout: Layout
    first_line: int  # Of the data.
    rows: Rows  # Those of data among the first lines.

    @classmethod
    def of(cls, lines: list[str], decimal: str | None, splitter: Splitter = split) -> "Dialect":
        separator = guess_separator([line for line in lines if line.strip()] or [""], decimal)
        starts, rows = zip(*splitter([*lines, "\n"], separator), strict=True)
        layout = find_layout(list(rows))
        data = [row for row in rows[layout.start :] if "".join(row).strip()]
        if not data:
            raise ShapegrepError("it has no rows of data")
        first = starts[layout.start]
        return cls(
            separator,
            _fitted(layout, separator, next(filter(str.strip, lines[first:])), data),
            first,
            data,
        )

    @property
    def decimal_hint(self) -> str | None:
        return "," if self.separator == ";" else None


def plain_line(line: str) -> str:
    """A first line without a comment's mark, single quotes or a carriage return."""
    return requoted(line.rstrip("\r\n").removeprefix(COMMENT)) + "\n"


def _table(file: Path, lines: list[str], reading: Reading, cleanup: ExitStack) -> Table:
    separator, layout, first_line, data = dialect = Dialect.of(lines, reading.decimal)
    edge = rf'"\n{re.escape(separator)}'
    if separator == SPACES or re.search(rf'[^{edge}]"[^{edge}]', "".join(lines[first_line:])):
        file, first_line = _in_strict_form(file, first_line, separator, cleanup), 0
    last_line = _last_line(file)
    last_row = next(split([last_line], separator))[1]
    has_footer = layout.count_footer([data[0], last_row]) > 0
    if has_footer:
        data = data[: len(data) - layout.count_footer(data)]
    elif not last_line.endswith("\n") and len(last_row) < min(map(len, data[:-1] or [[]])):
        raise ShapegrepError("it is cut short in its last row: complete that row, or remove it")
    table = TextTable(Body(file, first_line, separator, has_footer), layout, data)
    table.decimal_hint = dialect.decimal_hint
    return table


def _fitted(layout: Layout, separator: str, first_line: str, data: Rows) -> Layout:
    """Settles a header that is not as wide as the rows."""
    width = max(map(len, data))
    if separator == SPACES and layout.header_width > width:  # It is a title.
        return replace(layout, names=[()] * width, kinds=layout.kinds[:width])
    if layout.header_width in (0, len(layout.names)):
        return layout
    # R leaves its row labels out of the header, and spaces part a date from its time.
    labelled = first_line.startswith('"') and layout.kinds[0] != TIME
    if len(layout.names) != layout.header_width + 1 or not (labelled or separator != ","):
        raise ShapegrepError(
            f"its rows have {len(layout.names)} cells, but the header names {layout.header_width}: "
            "add the names, or put quotes around cells that hold the separator"
        )
    if (
        layout.kinds[1] != TIME
        and not first_line.startswith('"')
        and is_time_name(layout.names[0][0])
    ):
        return layout  # It is the last column that has no name.
    return replace(layout, names=[("",), *layout.names[:-1]])


def _in_strict_form(file: Path, first_line: int, separator: str, cleanup: ExitStack) -> Path:
    """Polars takes neither runs of spaces nor a quote inside a cell."""
    source = cleanup.enter_context(file.open(encoding="utf-8-sig", errors="replace"))
    lines = (line for line in islice(source, first_line, None) if not line.startswith(COMMENT))
    with (copy := scratch_file(cleanup)).open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, delimiter=separator).writerows(row for _, row in split(lines, separator))
    return copy


def _last_line(file: Path) -> str:
    """The last that is not empty, with its line end if it has one."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        tail = stream.read()
    start = tail.rstrip(b'\r\n\t ,;|"').rfind(b"\n") + 1
    return "".join(
        tail[start:].decode("utf-8-sig", "replace").replace("\r", "").partition("\n")[:2]
    )
