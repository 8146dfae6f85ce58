"""Opens CSV and column text. The first lines show its dialect, and Polars later reads the rest.

Polars reads only UTF-8 with strict quoting. A file in any other form is first rewritten to a
temporary copy.
"""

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
from .cell_grid import Rows
from .charsets import guess_encoding
from .dialects import SPACES, guess_separator, split, with_double_quotes
from .influx import read_influx
from .layout import Layout, find_layout
from .no_samples import NoSamples
from .series_rows import read_series_rows
from .text_tables import COMMENT, Body, TextTable
from .unpack import MAX_LINE_BYTES, memory_mapped, scratch_file

# The first lines, which show the dialect, end once they hold this many characters.
_HEAD_CHARACTERS = 1 << 18
# At least this many first lines are read, however long they are.
_MIN_HEAD_LINES = 12
# The last line is sought within this many bytes of the file's end.
_TAIL_BYTES = 1 << 20
# In text, at most this share of the characters are controls. Random bytes have four times as many.
_MAX_CONTROL_SHARE = 0.02

# This matches a control character, but not white space or the ESC of a terminal's colours.
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0e-\x19]")
# This splits a list that has semicolons or white space, where a bare comma may be a decimal mark.
_LIST_SEPARATOR = re.compile(r"\s*[;\t]\s*|,?\s+")
# This pattern, in Polars' syntax, matches one item of a list of numbers.
_LISTED_NUMBER = r"^(?i)([-+]?[\d.,]+(e[-+]?\d+)?|nan)$"

# A splitter takes lines and a separator, and gives numbered rows as `dialects.split` does.
Splitter = Callable[[list[str], str], Iterable[tuple[int, list[str]]]]


class Dialect(NamedTuple):
    """What the first lines of a file or a stream show of how to read it.

    Attributes:
        separator: What stands between the cells.
        layout: The names and the kinds of the columns.
        first_line: The index of the first line of data.
        rows: The rows of data among the first lines, without the empty ones.
    """

    separator: str
    layout: Layout
    first_line: int
    rows: Rows

    @classmethod
    def of(cls, lines: list[str], decimal: str | None, splitter: Splitter = split) -> "Dialect":
        """Judge the first lines, each as `plain_line` gives it. Raises if they hold no data."""
        filled_lines = [line for line in lines if line.strip()]
        separator = guess_separator(filled_lines or [""], decimal)
        # The added line makes sure that there is a row, even if there are no lines.
        row_starts, rows = zip(*splitter([*lines, "\n"], separator), strict=True)
        layout = find_layout(list(rows))
        data_rows = [row for row in rows[layout.start :] if "".join(row).strip()]
        if not data_rows:
            raise NoSamples("it has no rows of data")

        first_line = row_starts[layout.start]
        first_data_line = next(line for line in lines[first_line:] if line.strip())
        layout = _with_header_aligned(layout, separator, first_data_line, data_rows)
        return cls(separator, layout, first_line, data_rows)

    @property
    def decimal_hint(self) -> str | None:
        """The decimal mark that the separator suggests, if it suggests one."""
        return "," if self.separator == ";" else None


def plain_line(line: str) -> str:
    """Rid one of the first lines of single quotes, a carriage return, and a comment's mark.

    The mark goes because a header is often written as a comment.
    """
    return with_double_quotes(line.rstrip("\r\n").removeprefix(COMMENT)) + "\n"


def _with_header_aligned(
    layout: Layout, separator: str, first_data_line: str, data_rows: Rows
) -> Layout:
    """Decide which columns the names belong to, if the header is not as wide as the rows."""
    widest_row = max(map(len, data_rows))
    is_title = separator == SPACES and layout.header_width > widest_row
    if is_title:
        return replace(layout, names=[()] * widest_row, kinds=layout.kinds[:widest_row])
    width = len(layout.names)
    if layout.header_width in (0, width):
        return layout

    # One name may be absent: R leaves its quoted row labels out of the header, and spaces split a
    # stamp into two cells. With commas, a surplus cell is otherwise more likely a lack of quotes.
    starts_with_quote = first_data_line.startswith('"')
    has_row_labels = starts_with_quote and layout.kinds[0] != TIME
    may_lack_a_name = has_row_labels or separator != ","
    if width != layout.header_width + 1 or not may_lack_a_name:
        raise ShapegrepError(
            f"its rows have {width} cells, but the header names {layout.header_width}: "
            "add the names, or put quotes around cells that hold the separator"
        )
    last_column_is_unnamed = (
        is_time_name(layout.names[0][0]) and layout.kinds[1] != TIME and not starts_with_quote
    )
    if last_column_is_unnamed:
        return layout
    return replace(layout, names=[("",), *layout.names[:-1]])


def read_text(file: Path, reading: Reading, cleanup: ExitStack) -> Table:
    """Open a text file as a table. `cleanup` removes any temporary copy that the table reads."""
    _check_line_lengths(file)
    encoding = codecs.lookup(reading.encoding or guess_encoding(file)).name
    try:
        lines, is_whole_file = _first_lines(file, encoding)
        if _is_binary("".join(lines)[:4096]):
            raise ShapegrepError("it is binary, and in no format that shapegrep reads")
        file = _as_utf8(file, encoding, lines, cleanup)
    except UnicodeError:
        raise ShapegrepError(f"it is not in `encoding` {quoted(encoding)}") from None

    plain_lines = [plain_line(line) for line in lines]
    table = read_series_rows(file, lines)
    if table is None:
        table = read_influx(file, lines)
    if table is None and is_whole_file:
        table = _read_list_on_one_line(plain_lines)
    if table is None:
        table = _open_delimited(file, plain_lines, reading.decimal, cleanup)
    if encoding == "cp1252" and not reading.encoding:
        table.notes += (f"read as {encoding}: if names look wrong, give `encoding`",)
    return table


def _check_line_lengths(file: Path) -> None:
    """Raise if a line is over the limit.

    Each step jumps to the last line end within the limit, so the check touches only a page or so
    in every few megabytes.
    """
    with memory_mapped(file) as text:
        line_start = 0
        while line_start + MAX_LINE_BYTES < len(text):
            stop = line_start + MAX_LINE_BYTES + 1
            line_end = text.rfind(b"\n", line_start, stop)
            if line_end < 0:
                line_end = text.rfind(b"\r", line_start, stop)
            if line_end < 0:
                raise ShapegrepError(
                    f"it has a line of more than {MAX_LINE_BYTES / 1e6:.0f} MB, the limit: "
                    "put each sample on its own line"
                )
            line_start = line_end + 1


def _first_lines(file: Path, encoding: str) -> tuple[list[str], bool]:
    """Return the file's first lines with their line ends, and whether it has no more."""
    lines: list[str] = []
    characters = 0
    with file.open(encoding=encoding, errors="replace", newline="") as text:
        for line in text:
            has_enough_text = characters > _HEAD_CHARACTERS and len(lines) >= _MIN_HEAD_LINES
            if has_enough_text or len(lines) == 2 * HEAD_ROWS:
                return lines, False
            characters += len(line)
            if not lines:
                line = line.removeprefix("\N{BYTE ORDER MARK}")
            lines.append(line)
    return lines, True


def _is_binary(text: str) -> bool:
    """Tell whether there are more control characters than the stray few that text may hold."""
    controls = len(_CONTROL_CHARACTER.findall(text))
    return controls > max(_MAX_CONTROL_SHARE * len(text), 1)


def _as_utf8(file: Path, encoding: str, first_lines: list[str], cleanup: ExitStack) -> Path:
    """Return the file, or if need be a copy, in UTF-8 with line feeds and double quotes."""
    has_single_quotes = any(with_double_quotes(line) != line for line in first_lines)
    lacks_line_feeds = any(line.endswith("\r") for line in first_lines)
    if encoding in ("utf-8", "utf-8-sig") and not has_single_quotes and not lacks_line_feeds:
        return file
    source = cleanup.enter_context(file.open(encoding=encoding, errors="replace"))
    copy = scratch_file(cleanup)
    with copy.open("w", encoding="utf-8") as target:
        target.writelines(map(with_double_quotes, source) if has_single_quotes else source)
    return copy


def _read_list_on_one_line(lines: list[str]) -> Table | None:
    """Read a file like "1, 2, 3" as one column. Any other file gives None."""
    filled_lines = [line for line in lines if line.strip()]
    if len(filled_lines) != 1:
        return None
    line = filled_lines[0].strip(" \t\n,;[]")
    has_only_commas = not re.search(r"[;\s]", line)
    cells = pl.Series(line.split(",") if has_only_commas else _LIST_SEPARATOR.split(line))
    if len(cells) > 2 and cells.str.contains(_LISTED_NUMBER).all():
        return Table(cells.to_frame())
    return None


def _open_delimited(file: Path, lines: list[str], decimal: str | None, cleanup: ExitStack) -> Table:
    """Open a UTF-8 file that has a row on each line, given its first lines."""
    dialect = Dialect.of(lines, decimal)
    first_line = dialect.first_line
    # Polars takes neither runs of spaces as a separator nor a quote inside a cell.
    if dialect.separator == SPACES or _has_quote_inside_cell(lines[first_line:], dialect.separator):
        file = _copy_as_strict_csv(file, dialect, cleanup)
        first_line = 0

    rows = dialect.rows
    last_line = _last_line(file)
    _, last_row = next(split([last_line], dialect.separator))
    # A row of data goes before the last one, since a footer counts only below data.
    has_footer = dialect.layout.count_footer([rows[0], last_row]) > 0
    if has_footer:
        # In a short file, the footer is among the first rows.
        rows = rows[: len(rows) - dialect.layout.count_footer(rows)]
    elif not last_line.endswith("\n"):
        narrowest = min(map(len, rows[:-1]), default=0)
        if len(last_row) < narrowest:
            raise ShapegrepError("it is cut short in its last row: complete that row, or remove it")

    table = TextTable(Body(file, first_line, dialect.separator, has_footer), dialect.layout, rows)
    table.decimal_hint = dialect.decimal_hint
    return table


def _has_quote_inside_cell(lines: list[str], separator: str) -> bool:
    inside_cell = rf'[^"\n{re.escape(separator)}]'
    return bool(re.search(f'{inside_cell}"{inside_cell}', "".join(lines)))


def _copy_as_strict_csv(file: Path, dialect: Dialect, cleanup: ExitStack) -> Path:
    """Copy the rows of data, with single separators and proper quotes, to a temporary file."""
    source = cleanup.enter_context(file.open(encoding="utf-8-sig", errors="replace"))
    body = islice(source, dialect.first_line, None)
    lines = (line for line in body if not line.startswith(COMMENT))
    rows = (row for _, row in split(lines, dialect.separator))
    copy = scratch_file(cleanup)
    with copy.open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, delimiter=dialect.separator).writerows(rows)
    return copy


def _last_line(file: Path) -> str:
    """Return the last line that has a filled cell, with its line feed if it has one."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        tail = stream.read()
    without_empty_rows = tail.rstrip(b'\r\n\t ,;|"')
    line_start = without_empty_rows.rfind(b"\n") + 1
    text = tail[line_start:].decode("utf-8-sig", "replace").replace("\r", "")
    line, line_feed, _ = text.partition("\n")
    return line + line_feed
